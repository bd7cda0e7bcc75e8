import { Check, CloudOff, FileDown, PanelLeft, Play, Square } from "lucide-react";
import { address } from "../api/client";
import { IconButton } from "../ui/IconButton";
import { NameField } from "../ui/NameField";
import { ThemeButton, TopBar } from "../ui/Screen";
import { complain } from "../ui/toasts";
import { CommandButton } from "./CommandButton";
import { COMMANDS, keysInWords } from "./commands";
import { usePanels } from "./panels";
import { cancel, renameFile, run, stemOf, useSession } from "./session";
import { useDraft } from "./store";

export function EditorBar() {
  const { path, unsaved, refusal, running, steps } = useSession();
  const palette = usePanels((panels) => panels.palette);
  const empty = !useDraft().steps.length;
  const anyDone = [...steps.values()].some((step) => step.state === "done");
  return (
    <TopBar title={stemOf(path)}>
      <IconButton
        icon={PanelLeft}
        label={palette ? "Hide the operators" : "Show the operators"}
        onClick={() => usePanels.setState({ palette: !palette })}
      />
      <span className="divider" />
      <span className="muted clipped">{path.replace(/[^/]*$/, "")}</span>
      <NameField
        label="Process name"
        title={path}
        name={stemOf(path)}
        onRename={(name) => void renameFile(name).catch(complain)}
      />
      <span className={refusal ? "save-state bad" : "save-state"} role="status">
        {refusal ? <CloudOff /> : <Check />}
        {refusal ? "Not saved" : unsaved ? "Saving" : "Saved"}
      </span>
      <span className="spacer" />
      <CommandButton command={COMMANDS.undo} />
      <CommandButton command={COMMANDS.redo} />
      <span className="divider" />
      <CommandButton command={COMMANDS.help} />
      <ThemeButton />
      <span className="divider" />
      <a
        className="button"
        title="Download the report of the steps that are done"
        aria-disabled={!anyDone}
        href={anyDone ? address("/api/process/report", path) : undefined}
        download
      >
        <FileDown /> Report
      </a>
      {running ? (
        <button type="button" className="button run" title={keysInWords(COMMANDS.cancel.keys[0]!)} onClick={cancel}>
          <Square /> Cancel
        </button>
      ) : (
        <button
          type="button"
          className="button primary run"
          title={keysInWords(COMMANDS.run.keys[0]!)}
          disabled={empty}
          onClick={() => run()}
        >
          <Play /> Run
        </button>
      )}
    </TopBar>
  );
}
