import "./results.css";
import { Play } from "lucide-react";
import { useState } from "react";
import { create } from "zustand";
import type { Call, Kind, StepStatus } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { Tabs } from "../ui/Tabs";
import { titled } from "../ui/words";
import { outline, type Result } from "./ask";
import { Builder } from "./Builder";
import { Downloads } from "./Downloads";
import { Findings } from "./Findings";
import { Grid } from "./Grid";
import { Pending } from "./Pending";
import { Statistics } from "./Statistics";

interface Props {
  name: string;
  status: StepStatus | undefined;
  onRun: () => void;
  onAddStep: (call: Call, output?: string) => void;
}

type Tab = "Data" | "Statistics" | "Findings" | "Tables" | "Chart builder";

/** The tab last chosen for each kind of result, so that going from step to step compares like with like. */
const useTabs = create<Record<Kind, Tab>>(() => ({ table: "Data", model: "Findings", result: "Findings" }));

function tabsOf({ kind, tables }: Result): Tab[] {
  if (kind === "table") return ["Data", "Statistics", "Findings", "Chart builder"];
  if (!tables.length) return ["Findings"];
  return tables[0]?.title ? ["Findings", "Tables"] : ["Findings", "Tables", "Chart builder"];
}

/** What the selected step gave when it last ran. */
export function Results(props: Props) {
  const { status } = props;
  return status?.result ? <Shown {...props} id={status.result} status={status} /> : <NotYet {...props} />;
}

function NotYet({ name, status, onRun }: Props) {
  const busy = status?.state === "running" || status?.state === "queued";
  if (busy) return <Pending>{status.progress?.task || "Running"}…</Pending>;
  return (
    <div className="empty">
      <p className={status?.state === "failed" || status?.state === "invalid" ? "notice bad" : ""}>
        {status?.message ?? `${name} ${status?.state === "bypassed" ? "is bypassed" : "has not run yet"}.`}
      </p>
      {(status?.state === "stale" || status?.state === "failed") && (
        <button type="button" className="button" onClick={onRun}>
          <Play /> Run to this step
        </button>
      )}
    </div>
  );
}

function Shown({ id, name, status, onRun, onAddStep }: Props & { id: string; status: StepStatus }) {
  const [wantedOutput, setOutput] = useState("");
  const [wantedTitle, setTitle] = useState("");
  const chosenTabs = useTabs();
  const { data, error } = useAnswer(async () => {
    const own = await outline(id);
    const outputId = own.outputs[wantedOutput];
    return { own, output: outputId ? wantedOutput : "", result: outputId ? await outline(outputId) : own };
  }, [id, wantedOutput]);
  if (error || !data) return <Pending error={error} />;

  const { own, output, result } = data;
  const tabs = tabsOf(result);
  const tab = tabs.includes(chosenTabs[result.kind]) ? chosenTabs[result.kind] : "Findings";
  const table = result.tables.find(({ title }) => title === wantedTitle) ?? result.tables[0];
  const showsGrid = tab === "Data" || tab === "Tables";
  return (
    <div className="results">
      <Tabs names={tabs} current={tab} onChange={(chosen) => useTabs.setState({ [result.kind]: chosen })}>
        {Object.keys(own.outputs).length > 0 && (
          <select aria-label="Output" value={output} onChange={(event) => setOutput(event.target.value)}>
            {["", ...Object.keys(own.outputs)].map((each) => (
              <option key={each} value={each}>
                {each ? `${name}.${each}` : name}
              </option>
            ))}
          </select>
        )}
        {showsGrid && result.tables.length > 1 && (
          <select aria-label="Table" value={table?.title} onChange={(event) => setTitle(event.target.value)}>
            {result.tables.map(({ title }) => (
              <option key={title} value={title}>
                {title || (result.kind === "table" ? "Rows" : "Main table")}
              </option>
            ))}
          </select>
        )}
        <span className="spacer" />
        <span className="size muted clipped">{result.kind === "table" ? result.summary : ""}</span>
        <Downloads
          result={result}
          table={showsGrid ? table : result.tables[0]}
          name={[name, output].filter(Boolean).join("-")}
        />
      </Tabs>
      <Outdated status={status} onRun={onRun} />
      {showsGrid && table && <Grid id={result.id} table={table} isData={result.kind === "table" && !table.title} />}
      {tab === "Statistics" && <Statistics id={result.id} />}
      {tab === "Findings" && <Findings result={result} />}
      {tab === "Chart builder" && (
        <Builder key={output} result={result} onAddStep={(call) => onAddStep(call, output || undefined)} />
      )}
    </div>
  );
}

/** Old numbers must not pass for those of the process as it is now. */
function Outdated({ status, onRun }: { status: StepStatus; onRun: () => void }) {
  if (status.state === "done") return null;
  const isFault = status.state === "failed" || status.state === "invalid";
  const why =
    status.message ?? (status.state === "stale" ? "Something has changed since." : `${titled(status.state)}.`);
  return (
    <p className={isFault ? "outdated bad" : "outdated"} role="status">
      <b>From an earlier run.</b>
      <span className="clipped" title={why}>
        {why}
      </span>
      {status.state === "stale" && (
        <button type="button" className="link" onClick={onRun}>
          Run it again
        </button>
      )}
    </p>
  );
}
