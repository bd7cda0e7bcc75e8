/** The inputs and outputs of steps, and which of them fit together. */
import type { Catalogue, Draft, Kind, Operator, Port, Step } from "../api/types";

/** `name` is null for a step's own result. `kind` is null for a placeholder's, which fits any input. */
export interface Output {
  name: string | null;
  kind: Kind | null;
}

/** An input of a step, by its place in `inputs`. */
export interface Slot {
  step: string;
  index: number;
}

export interface Wire extends Slot {
  reference: string;
}

const ANY_INPUT: Port = { name: "input", accepts: ["result"], required: false, many: false, help: "" };

export const stepNamed = (draft: Draft, name: string | undefined) => draft.steps.find((step) => step.name === name);
export const stepOf = (reference: string) => reference.split(".")[0]!;
export const outputOf = (reference: string) => reference.slice(stepOf(reference).length + 1) || null;
export const referenceTo = (step: string, output?: string | null) => (output ? `${step}.${output}` : step);

/** Undefined for a placeholder, even if its name happens to be an operator's. */
export function operatorOf(step: Step, catalogue: Catalogue): Operator | undefined {
  return step.unsupported ? undefined : catalogue.get(step.op);
}

export function wiresOf(draft: Draft): Wire[] {
  const names = new Set(draft.steps.map((step) => step.name));
  return draft.steps.flatMap(({ name, inputs }) =>
    inputs.flatMap((reference, index) =>
      reference && names.has(stepOf(reference)) ? [{ step: name, index, reference }] : [],
    ),
  );
}

/** The port of each slot. One that takes many wires has a slot for each, and a free one. */
export function inputsOf(step: Step, catalogue: Catalogue): Port[] {
  const declared = operatorOf(step, catalogue)?.inputs ?? [ANY_INPUT];
  const extra = Math.max(0, step.inputs.length + 1 - declared.length);
  const ports = declared.flatMap((port) => Array<Port>(port.many ? 1 + extra : 1).fill(port));
  // Wires that a file has too many of are drawn too, so that they can be removed.
  return [...ports, ...step.inputs.slice(ports.length).map(() => ANY_INPUT)];
}

export function declaredOutputs(operator: Operator): Output[] {
  return [{ name: null, kind: operator.gives }, ...operator.outputs.map((name) => ({ name, kind: "table" as const }))];
}

/** Those that it declares, and any others that steps read. */
export function outputsOf(step: Step, draft: Draft, catalogue: Catalogue): Output[] {
  const operator = operatorOf(step, catalogue);
  const declared = operator ? declaredOutputs(operator) : [{ name: null, kind: null }];
  const read = draft.steps.flatMap(({ inputs }) => inputs.filter((each) => each && stepOf(each) === step.name));
  const others = [...new Set(read.map((each) => outputOf(each!)))].filter((name) =>
    declared.every((output) => output.name !== name),
  );
  return [...declared, ...others.map((name) => ({ name, kind: null }))];
}

export function kindOf(reference: string, draft: Draft, catalogue: Catalogue): Kind | null {
  const step = stepNamed(draft, stepOf(reference));
  const operator = step && operatorOf(step, catalogue);
  return !operator ? null : outputOf(reference) ? "table" : operator.gives;
}

export function portAt(slot: Slot, draft: Draft, catalogue: Catalogue): Port | undefined {
  const step = stepNamed(draft, slot.step);
  return step && inputsOf(step, catalogue)[slot.index];
}

export function fits(kind: Kind | null, port: Port): boolean {
  return kind === null || port.accepts.includes("result") || port.accepts.includes(kind);
}

/** The step itself and all that it reads, nearest first. */
export function stepsAbove(draft: Draft, name: string): Set<string> {
  const inputs = new Map(draft.steps.map((step) => [step.name, step.inputs]));
  const found = new Set([name]);
  for (const each of found) for (const input of inputs.get(each) ?? []) if (input) found.add(stepOf(input));
  return found;
}

/** Why a wire cannot be made, or null if it can. */
export function refusal(wire: Wire, draft: Draft, catalogue: Catalogue): string | null {
  const port = portAt(wire, draft, catalogue);
  const kind = kindOf(wire.reference, draft, catalogue);
  if (!port) return `${wire.step} takes no input.`;
  if (!fits(kind, port))
    return `${wire.step} needs a ${port.accepts.join(" or a ")} here, and ${wire.reference} gives a ${kind}.`;
  if (stepsAbove(draft, stepOf(wire.reference)).has(wire.step)) return "That wire would make a loop.";
  return null;
}

/** Whether a new step of this operator can read `from` and feed `into`. Either may be left out. */
export function suits(operator: Operator, from: Kind | null | undefined, into: Port | undefined): boolean {
  return (
    (from === undefined || operator.inputs.some((port) => fits(from, port))) &&
    (into === undefined || declaredOutputs(operator).some((output) => fits(output.kind, into)))
  );
}
