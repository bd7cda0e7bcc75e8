import type { Operator, Step } from "../api/types";
import { describe } from "../canvas/StateBadge";
import { CommandButton } from "../editor/CommandButton";
import { COMMANDS } from "../editor/commands";
import { useStatus } from "../editor/session";
import { current, edit, endGesture, useCatalogue } from "../editor/store";
import { SettingsForm } from "../forms/SettingsForm";
import { operatorOf } from "../graph/ports";
import { only } from "../graph/selection";
import { nameFault, renameStep, withSetting } from "../graph/steps";
import { changeStep } from "../graph/wiring";
import { Emblem } from "../palette/Emblem";
import { NameField } from "../ui/NameField";
import { Prose } from "../ui/Prose";
import { tell } from "../ui/toasts";
import { titled } from "../ui/words";
import { Inputs } from "./Inputs";
import { Placeholder } from "./Placeholder";
import { useSurroundings } from "./useSurroundings";

const TOOLS = [COMMANDS.replace, COMMANDS.bypass, COMMANDS.duplicate, COMMANDS.remove];

function rename(old: string, name: string) {
  const { draft, catalogue } = current();
  const fault = nameFault(draft, old, name);
  if (fault) tell(fault);
  else edit(renameStep(draft, old, name, catalogue), { selection: only(name) });
}

function change(name: string, changes: (step: Step) => Partial<Step>, gesture?: string) {
  edit(changeStep(current().draft, name, changes), { gesture });
}

export function Inspector({ step, samples }: { step: Step; samples: string[] }) {
  const operator = operatorOf(step, useCatalogue());
  const { state, text } = describe(step, operator, useStatus(step.name));
  return (
    <div className="inspector" onBlur={endGesture} onPointerDown={endGesture}>
      <header>
        <Emblem {...operator} />
        <div>
          <NameField id="step-name" label="Step name" name={step.name} onRename={(name) => rename(step.name, name)} />
          <p className="muted clipped">{operator ? `${titled(operator.name)} · ${operator.family}` : step.op}</p>
        </div>
      </header>
      <div className="scroll">
        {operator ? <About operator={operator} /> : <Placeholder step={step} />}
        <Inputs step={step} />
        {operator && <Settings step={step} operator={operator} samples={samples} />}
        <section>
          <h3 className="caps">Step</h3>
          <textarea
            aria-label="Remark"
            placeholder="A remark on this step"
            value={step.note ?? ""}
            onChange={({ target }) => change(step.name, () => ({ note: target.value || null }), "remark")}
          />
          <label className="check">
            <input
              type="checkbox"
              checked={step.freeze}
              onChange={({ target }) => change(step.name, () => ({ freeze: target.checked }))}
            />
            <span>
              Freeze <small>Validation does not refit it in each fold, so scores below it may be too good.</small>
            </span>
          </label>
        </section>
      </div>
      {/* Below the form, so that the fields stay where they are as it comes and goes. */}
      {(state === "failed" || state === "invalid") && (
        <p className={state === "failed" ? "notice bad" : "notice"} role="alert">
          <Prose text={text} />
        </p>
      )}
      <footer>
        <button type="button" className="button" onClick={COMMANDS.runTo.run}>
          <COMMANDS.runTo.icon /> Run to here
        </button>
        <span className="spacer" />
        {TOOLS.map((command) => (
          <CommandButton key={command.label} command={command} />
        ))}
      </footer>
    </div>
  );
}

function About({ operator: { summary, description } }: { operator: Operator }) {
  return (
    <details className="about">
      <summary>
        <Prose text={summary} /> {description && <span className="link">More</span>}
      </summary>
      {description.split("\n\n").map((paragraph, index) => (
        <p key={index}>
          <Prose text={paragraph} />
        </p>
      ))}
    </details>
  );
}

function Settings({ step, operator, samples }: { step: Step; operator: Operator; samples: string[] }) {
  const surroundings = useSurroundings(step, operator, samples);
  const strangers = Object.keys(step.settings).filter((key) => operator.settings.every(({ name }) => name !== key));
  function set(key: string, value: unknown) {
    change(step.name, ({ settings }) => ({ settings: withSetting(settings, key, value) }), key);
  }
  if (!operator.settings.length && !strangers.length) return null;
  return (
    <section>
      {strangers.map((key) => (
        <p key={key} className="notice">
          This operator has no setting <code>{key}</code>.{" "}
          <button type="button" className="link" onClick={() => set(key, undefined)}>
            Remove it
          </button>
        </p>
      ))}
      <SettingsForm settings={operator.settings} values={step.settings} surroundings={surroundings} onChange={set} />
    </section>
  );
}
