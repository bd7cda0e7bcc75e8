/** Edits to the wires. Like every edit, each gives a new draft and leaves the old one as it was. */
import type { Catalogue, Draft, Step } from "../api/types";
import { inputsOf, outputsOf, referenceTo, refusal, type Slot, stepNamed, stepOf, type Wire } from "./ports";

export function changeStep(draft: Draft, name: string, change: (step: Step) => Partial<Step>): Draft {
  return { ...draft, steps: draft.steps.map((step) => (step.name === name ? { ...step, ...change(step) } : step)) };
}

/** Put a wire in a slot, in place of any that is there. */
export function connect(draft: Draft, { step, index, reference }: Wire): Draft {
  return changeStep(draft, step, ({ inputs }) => ({
    inputs: Array.from({ length: Math.max(inputs.length, index + 1) }, (_, at) =>
      at === index ? reference : (inputs[at] ?? null),
    ),
  }));
}

export function disconnect(draft: Draft, slots: Slot[], catalogue: Catalogue): Draft {
  const cut = (step: Step) =>
    step.inputs.map((input, index) =>
      slots.some((slot) => slot.step === step.name && slot.index === index) ? null : input,
    );
  return { ...draft, steps: draft.steps.map((step) => withInputs(step, cut(step), catalogue)) };
}

/** A gap stays only where it keeps a later wire on its port. */
export function withInputs(step: Step, wanted: (string | null)[], catalogue: Catalogue): Step {
  const ports = inputsOf(step, catalogue);
  const inputs = wanted.filter((input, index) => input || !ports[index]?.many);
  return { ...step, inputs: inputs.slice(0, inputs.findLastIndex(Boolean) + 1) };
}

/** The wire from `reference` to the first free input of a step that can take it. */
export function wireInto(draft: Draft, reference: string, name: string, catalogue: Catalogue): Wire | undefined {
  const step = stepNamed(draft, name);
  return (step ? inputsOf(step, catalogue) : [])
    .map((_, index) => ({ step: name, index, reference }))
    .find((wire) => !step?.inputs[wire.index] && !refusal(wire, draft, catalogue));
}

/** The wire to `slot` from the first output of a step that fits it. */
export function wireFrom(draft: Draft, name: string, slot: Slot, catalogue: Catalogue): Wire | undefined {
  const step = stepNamed(draft, name);
  return (step ? outputsOf(step, draft, catalogue) : [])
    .map((output) => ({ step: slot.step, index: slot.index, reference: referenceTo(name, output.name) }))
    .find((wire) => !refusal(wire, draft, catalogue));
}

/** Lead a wire through a step. Undefined if the step does not fit between its ends. */
export function insert(draft: Draft, name: string, wire: Wire, catalogue: Catalogue): Draft | undefined {
  if (wire.step === name || stepOf(wire.reference) === name) return undefined;
  const before = wireInto(draft, wire.reference, name, catalogue);
  const fed = before && connect(draft, before);
  const after = fed && wireFrom(fed, name, wire, catalogue);
  return after && connect(fed, after);
}
