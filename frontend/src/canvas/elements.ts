/** The draft as React Flow's nodes and edges, and their ids read back. */
import type { Edge, Node } from "@xyflow/react";
import type { Catalogue, Draft, Kind, Note, Port, Step } from "../api/types";
import { inputsOf, kindOf, type Output, outputsOf, type Slot, stepOf, type Wire, wiresOf } from "../graph/ports";
import type { Selection } from "../graph/selection";

export type StepElement = Node<{ step: Step; inputs: Port[]; outputs: Output[] }, "step">;
export type NoteElement = Node<{ note: Note; index: number }, "note">;
export type Element = StepElement | NoteElement;
export type WireElement = Edge<{ wire: Wire; kind: Kind | null; targeted: boolean }, "wire">;

// Users name steps, and React Flow puts ids in selectors, so quotes and the like are escaped.
export const idOf = encodeURIComponent;
const noteId = (index: number) => `/note/${index}`;
export const wireId = ({ step, index }: Slot) => `${idOf(step)}:${index}`;

/** An input's handle is named by its slot, and an output's by its reference. */
export function slotAt(node: string, handle: string | null | undefined): Slot {
  return { step: decodeURIComponent(node), index: Number(handle) };
}
export const referenceAt = (handle: string | null | undefined) => decodeURIComponent(handle ?? "");

export function elementsOf(draft: Draft, selection: Selection, catalogue: Catalogue): Element[] {
  const notes = draft.notes.map((note, index): NoteElement => ({
    id: noteId(index),
    type: "note",
    position: { x: note.x, y: note.y },
    width: note.width,
    height: note.height,
    zIndex: -1,
    selected: selection.notes.includes(index),
    data: { note, index },
  }));
  const steps = draft.steps.map((step): StepElement => ({
    id: idOf(step.name),
    type: "step",
    position: step.position ?? { x: 0, y: 0 },
    origin: [0.5, 0.5],
    selected: selection.steps.includes(step.name),
    data: {
      step,
      inputs: inputsOf(step, catalogue),
      outputs: outputsOf(step, draft, catalogue),
    },
  }));
  return [...notes, ...steps];
}

export function edgesOf(draft: Draft, selection: Selection, catalogue: Catalogue, target?: string): WireElement[] {
  const selected = selection.wires.map(wireId);
  return wiresOf(draft).map((wire) => ({
    id: wireId(wire),
    type: "wire",
    source: idOf(stepOf(wire.reference)),
    sourceHandle: idOf(wire.reference),
    target: idOf(wire.step),
    targetHandle: String(wire.index),
    ariaLabel: `Wire from ${wire.reference} to ${wire.step}`,
    selected: selected.includes(wireId(wire)),
    data: { wire, kind: kindOf(wire.reference, draft, catalogue), targeted: wireId(wire) === target },
  }));
}

export function withSelected(
  draft: Draft,
  selection: Selection,
  changes: { id: string; selected: boolean }[],
): Selection {
  const wanted = new Map(changes.map((change) => [change.id, change.selected]));
  const wires = selection.wires.map(wireId);
  return {
    steps: draft.steps
      .map(({ name }) => name)
      .filter((name) => wanted.get(idOf(name)) ?? selection.steps.includes(name)),
    notes: [...draft.notes.keys()].filter((index) => wanted.get(noteId(index)) ?? selection.notes.includes(index)),
    wires: wiresOf(draft).filter((wire) => wanted.get(wireId(wire)) ?? wires.includes(wireId(wire))),
  };
}

/** The draft with these elements where they were dropped. */
export function withPositions(draft: Draft, moved: Element[]): Draft {
  const at = new Map(moved.map(({ id, position }) => [id, { x: Math.round(position.x), y: Math.round(position.y) }]));
  return {
    steps: draft.steps.map((step) => ({ ...step, position: at.get(idOf(step.name)) ?? step.position })),
    notes: draft.notes.map((note, index) => ({ ...note, ...at.get(noteId(index)) })),
  };
}
