/** Edits that add, remove, rename or change steps. */
import type { Catalogue, Draft, Operator, Point, Port, Step } from "../api/types";
import { fits, inputsOf, kindOf, operatorOf, outputOf, referenceTo, stepNamed, stepOf } from "./ports";
import { changeStep, connect, wireFrom, wireInto, withInputs } from "./wiring";

/** `normalize`, then `normalize_2`, as in Python. */
export function freeName(wanted: string, taken: Iterable<string>): string {
  const names = new Set(taken);
  const stem = wanted.replace(/_\d+$/, "");
  let name = wanted;
  for (let count = 2; names.has(name); count++) name = `${stem}_${count}`;
  return name;
}

export const namesIn = (draft: Draft) => draft.steps.map((step) => step.name);

export function newStep(draft: Draft, op: string, position: Point | null, settings: Step["settings"] = {}): Step {
  const marks = { freeze: false, bypass: false, note: null, unsupported: null };
  return { name: freeName(op, namesIn(draft)), op, inputs: [], settings, position, ...marks };
}

export function addStep(draft: Draft, step: Step): Draft {
  return { ...draft, steps: [...draft.steps, step] };
}

/** A step that read a removed one reads what that read instead, if it fits. */
export function removeSteps(draft: Draft, names: string[], catalogue: Catalogue): Draft {
  function healed(reference: string | null, port: Port, seen: string[] = []): string | null {
    if (!reference || seen.includes(reference)) return null;
    if (!names.includes(stepOf(reference))) {
      return !seen.length || fits(kindOf(reference, draft, catalogue), port) ? reference : null;
    }
    const inputs = stepNamed(draft, stepOf(reference))?.inputs ?? [];
    return inputs.map((input) => healed(input, port, [...seen, reference])).find(Boolean) ?? null;
  }
  const steps = draft.steps
    .filter((step) => !names.includes(step.name))
    .map((step) => {
      const ports = inputsOf(step, catalogue);
      const inputs = step.inputs.map((input, index) => healed(input, ports[index]!));
      return withInputs(step, inputs, catalogue);
    });
  return { ...draft, steps };
}

/** Why a step cannot have this name, or null if it can. */
export function nameFault(draft: Draft, old: string, name: string): string | null {
  if (!name) return "A step needs a name.";
  if (name.includes(".")) return "A name cannot hold a dot, which marks an output.";
  return name !== old && stepNamed(draft, name) ? "Another step has this name." : null;
}

/** The step with new names for itself, for the steps that it reads, and for those that its settings address. */
export function renamed(step: Step, names: Map<string, string>, catalogue: Catalogue): Step {
  const follow = (reference: string) =>
    names.has(stepOf(reference)) ? referenceTo(names.get(stepOf(reference))!, outputOf(reference)) : reference;
  const settings = { ...step.settings };
  for (const { name, json_schema } of operatorOf(step, catalogue)?.settings ?? []) {
    const value = settings[name];
    if (json_schema.format === "addresses" && value && typeof value === "object") {
      const entries = Object.entries(value).map(
        ([key, each]) => [key.includes(".") ? follow(key) : key, each] as const,
      );
      settings[name] = Object.fromEntries(entries);
    }
  }
  const inputs = step.inputs.map((input) => input && follow(input));
  return { ...step, name: names.get(step.name) ?? step.name, inputs, settings };
}

export function renameStep(draft: Draft, old: string, name: string, catalogue: Catalogue): Draft {
  return { ...draft, steps: draft.steps.map((step) => renamed(step, new Map([[old, name]]), catalogue)) };
}

/** Undefined takes the setting back to its default. */
export function withSetting(settings: Step["settings"], key: string, value: unknown): Step["settings"] {
  const changed = { ...settings, [key]: value };
  if (value === undefined) delete changed[key];
  return changed;
}

/** Give a step another operator. It keeps the settings that both have, and the wires that still fit. */
export function replaceOperator(draft: Draft, name: string, operator: Operator, catalogue: Catalogue): Draft {
  const old = stepNamed(draft, name);
  if (!old) return draft;
  const shared = Object.entries(old.settings).filter(([key]) => operator.settings.some((each) => each.name === key));
  const settings = operatorOf(old, catalogue) ? Object.fromEntries(shared) : {};
  let result = changeStep(draft, name, () => ({ op: operator.name, unsupported: null, inputs: [], settings }));
  for (const reference of old.inputs) {
    const wire = reference && wireInto(result, reference, name, catalogue);
    if (wire) result = connect(result, wire);
  }
  const rewired = (step: Step) =>
    step.inputs.map((input, index) => {
      if (!input || stepOf(input) !== name || operator.outputs.includes(outputOf(input) ?? "")) return input;
      return wireFrom(result, name, { step: step.name, index }, catalogue)?.reference ?? null;
    });
  return { ...result, steps: result.steps.map((step) => withInputs(step, rewired(step), catalogue)) };
}
