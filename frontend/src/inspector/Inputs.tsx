import type { Step } from "../api/types";
import { edit, useCatalogue, useDraft } from "../editor/store";
import { inputsOf, outputsOf, referenceTo, refusal } from "../graph/ports";
import { connect, disconnect } from "../graph/wiring";
import { titled } from "../ui/words";

/** The step's wires as lists of what fits, so that they can be made without a mouse. */
export function Inputs({ step }: { step: Step }) {
  const [draft, catalogue] = [useDraft(), useCatalogue()];
  const ports = inputsOf(step, catalogue);
  if (!ports.length) return null;
  const references = draft.steps.flatMap((each) =>
    outputsOf(each, draft, catalogue).map((output) => referenceTo(each.name, output.name)),
  );
  return (
    <section className="inputs">
      {ports.map((port, index) => {
        const slot = { step: step.name, index };
        const given = step.inputs[index];
        const fitting = references.filter((reference) => !refusal({ ...slot, reference }, draft, catalogue));
        return (
          <label key={index} title={port.help}>
            <span className="clipped">{ports.indexOf(port) === index && titled(port.name)}</span>
            <select
              aria-label={`Input ${index + 1}: ${port.name}`}
              value={given ?? ""}
              onChange={({ target: { value: reference } }) =>
                edit(reference ? connect(draft, { ...slot, reference }) : disconnect(draft, [slot], catalogue))
              }
            >
              <option value="">not connected</option>
              {[...new Set([...fitting, ...(given ? [given] : [])])].map((reference) => (
                <option key={reference} value={reference}>
                  {reference}
                </option>
              ))}
            </select>
          </label>
        );
      })}
    </section>
  );
}
