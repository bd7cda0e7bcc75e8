/** Edits to whatever is selected: steps, notes and wires together. */
import type { Catalogue, Draft, Point } from "../api/types";
import { type Slot, stepOf } from "./ports";
import { freeName, namesIn, removeSteps, renamed } from "./steps";
import { disconnect, withInputs } from "./wiring";

/** Steps by name, and notes by their place in the draft. */
export interface Selection {
  steps: string[];
  notes: number[];
  wires: Slot[];
}

export const NOTHING: Selection = { steps: [], notes: [], wires: [] };

export const only = (step: string): Selection => ({ ...NOTHING, steps: [step] });

export function everything(draft: Draft): Selection {
  return { steps: namesIn(draft), notes: [...draft.notes.keys()], wires: [] };
}

export function removeSelected(draft: Draft, selection: Selection, catalogue: Catalogue): Draft {
  // A box drawn around steps takes their wires too. Those are left for `removeSteps` to heal.
  const wires = selection.steps.length ? [] : selection.wires;
  const { steps } = removeSteps(disconnect(draft, wires, catalogue), selection.steps, catalogue);
  return { steps, notes: draft.notes.filter((_, index) => !selection.notes.includes(index)) };
}

export function moveSelected(draft: Draft, selection: Selection, by: Point): Draft {
  const moved = ({ x, y }: Point) => ({ x: x + by.x, y: y + by.y });
  return {
    steps: draft.steps.map((step) =>
      step.position && selection.steps.includes(step.name) ? { ...step, position: moved(step.position) } : step,
    ),
    notes: draft.notes.map((note, index) => (selection.notes.includes(index) ? { ...note, ...moved(note) } : note)),
  };
}

/** Bypass all the selected steps, unless all are bypassed already. */
export function toggleBypass(draft: Draft, { steps: names }: Selection): Draft {
  const bypass = draft.steps.some((step) => names.includes(step.name) && !step.bypass);
  return { ...draft, steps: draft.steps.map((step) => (names.includes(step.name) ? { ...step, bypass } : step)) };
}

export function copySelected(draft: Draft, selection: Selection): Draft {
  return {
    steps: draft.steps.filter((step) => selection.steps.includes(step.name)),
    notes: draft.notes.filter((_, index) => selection.notes.includes(index)),
  };
}

/** Add copies under free names. They read each other as the originals did, and other steps if the draft has those. */
export function paste(draft: Draft, copied: Draft, catalogue: Catalogue): [Draft, Selection] {
  const names = new Map<string, string>();
  for (const { name } of copied.steps) names.set(name, freeName(name, [...namesIn(draft), ...names.values()]));
  const present = new Set([...namesIn(draft), ...names.keys()]);
  const steps = copied.steps.map((step) => {
    const inputs = step.inputs.map((input) => (input && present.has(stepOf(input)) ? input : null));
    return renamed(withInputs(step, inputs, catalogue), names, catalogue);
  });
  return [
    { steps: [...draft.steps, ...steps], notes: [...draft.notes, ...copied.notes] },
    { steps: [...names.values()], notes: copied.notes.map((_, index) => draft.notes.length + index), wires: [] },
  ];
}
