import { useReactFlow } from "@xyflow/react";
import type { Step } from "../api/types";
import { COMMANDS } from "../editor/commands";
import { Prose } from "../ui/Prose";

/** For a step whose operator Kutna lacks: why, what can be done, and the settings that it came with. */
export function Placeholder({ step }: { step: Step }) {
  const flow = useReactFlow();
  return (
    <section className="placeholder">
      <p className="notice">
        <Prose text={step.unsupported ?? "Kutna has no operator of this name."} />
      </p>
      <div>
        <button type="button" className="button" onClick={() => COMMANDS.replace.run(flow)}>
          Replace it…
        </button>
        <button type="button" className="button" onClick={COMMANDS.bypass.run}>
          {step.bypass ? "Stop bypassing it" : "Bypass it"}
        </button>
      </div>
      <dl>
        {Object.entries(step.settings).map(([name, value]) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd>{typeof value === "string" ? value : JSON.stringify(value)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
