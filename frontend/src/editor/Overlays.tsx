import { useReactFlow } from "@xyflow/react";
import type { KeyboardEvent } from "react";
import type { Point } from "../api/types";
import { Picker } from "../palette/Picker";
import { Dialog } from "../ui/Dialog";
import { Popover } from "../ui/Popover";
import { type Command, COMMANDS, isEnabled, keysInWords } from "./commands";
import { showOverlay, useEditor, useSelection } from "./store";

const { runTo, runAgain, add, bypass, rename, replace, duplicate, remove, note, selectAll, tidy, fit } = COMMANDS;

const GESTURES = {
  "Add a step": "Double-click the canvas",
  "See the steps that fit": "Drop a wire on the canvas",
  "Insert a step": "Drop it on a wire",
  "Select several": "Shift and drag, or Mod and click",
  "Move the view": "Drag the canvas, or scroll",
  Zoom: "Mod and scroll, or pinch",
  "Copy, cut, paste": "Mod+C, Mod+X, Mod+V",
  "Go to the next step": "Arrows",
  "Move steps": "Shift and arrows",
  "Go to the settings, and back": "Enter, Escape",
};

const close = () => showOverlay(null);

export function Overlays() {
  const overlay = useEditor((editor) => editor.overlay);
  if (overlay?.kind === "picker") return <Picker at={overlay.at} place={overlay.place} onClose={close} />;
  if (overlay?.kind === "menu") return <Menu at={overlay.at} />;
  return overlay && <Help />;
}

function moveFocus({ key, target }: KeyboardEvent) {
  const item = target as HTMLElement;
  const next = { ArrowDown: item.nextElementSibling, ArrowUp: item.previousElementSibling }[key];
  if (next instanceof HTMLElement) next.focus();
}

function Menu({ at }: { at: Point }) {
  const flow = useReactFlow();
  const selected = Object.values(useSelection()).flat().length > 0;
  const commands: Command[] = selected
    ? [runTo, add, bypass, rename, replace, duplicate, remove]
    : [add, note, selectAll, tidy, fit, runAgain];
  return (
    <Popover at={at} className="menu" onClose={close}>
      <div role="menu" onKeyDown={moveFocus}>
        {commands.filter(isEnabled).map((command) => (
          <button
            key={command.label}
            type="button"
            role="menuitem"
            onClick={() => {
              close();
              command.run(flow, at);
            }}
          >
            <command.icon /> {command.label} <small>{keysInWords(command.keys[0]!)}</small>
          </button>
        ))}
      </div>
    </Popover>
  );
}

function Help() {
  const mod = keysInWords("Mod+").replace("+", "");
  return (
    <Dialog title={COMMANDS.help.label} onClose={close}>
      <dl className="key-help">
        {Object.entries(GESTURES).map(([what, how]) => (
          <div key={what}>
            <dt>{what}</dt>
            <dd className="muted">{how.replaceAll("Mod", mod)}</dd>
          </div>
        ))}
        {Object.values<Command>(COMMANDS).map(({ label, keys }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <kbd>{keysInWords(keys[0]!)}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
