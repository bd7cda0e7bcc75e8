/** The process being edited, and what is selected in it. */
import { create } from "zustand";
import type { Catalogue, Draft, Point } from "../api/types";
import { type History, record, start } from "../graph/history";
import { placeAll } from "../graph/layout";
import type { Place } from "../graph/placing";
import { stepNamed } from "../graph/ports";
import { NOTHING, type Selection } from "../graph/selection";

/** Undo brings back the selection too, which shows what it has changed. */
interface Snapshot {
  draft: Draft;
  selection: Selection;
}

/** What floats above the canvas. `at` is a point of the window. */
export type Overlay = { kind: "picker"; at: Point; place: Place } | { kind: "menu"; at: Point } | { kind: "help" };

interface Editor {
  catalogue: Catalogue;
  history: History<Snapshot>;
  overlay: Overlay | null;
}

export const useEditor = create<Editor>(() => ({
  catalogue: new Map(),
  history: start({ draft: { steps: [], notes: [] }, selection: NOTHING }),
  overlay: null,
}));

export const useDraft = () => useEditor((editor) => editor.history.present.draft);
export const useSelection = () => useEditor((editor) => editor.history.present.selection);
export const useCatalogue = () => useEditor((editor) => editor.catalogue);

export function current() {
  const { history, catalogue } = useEditor.getState();
  return { ...history.present, catalogue };
}

/** The selected step, if there is exactly one. */
export function soleStep({ draft, selection }: Snapshot) {
  return selection.steps.length === 1 ? stepNamed(draft, selection.steps[0]) : undefined;
}

export function begin(draft: Draft): void {
  useEditor.setState({ history: start({ draft: placeAll(draft), selection: NOTHING }), overlay: null });
}

/** Make a change that can be undone. Changes in the same `gesture` are undone together. */
export function edit(draft: Draft, options: { selection?: Selection; gesture?: string } = {}): void {
  const { history } = useEditor.getState();
  if (JSON.stringify(draft) === JSON.stringify(history.present.draft)) return;
  const selection = options.selection ?? history.present.selection;
  useEditor.setState({ history: record(history, { draft, selection }, options.gesture) });
}

export function endGesture(): void {
  useEditor.setState(({ history }) => ({ history: { ...history, gesture: undefined } }));
}

export function select(selection: Selection): void {
  useEditor.setState(({ history: { past, present, future } }) => ({
    history: { past, present: { ...present, selection }, future },
  }));
}

export function travel(move: (history: History<Snapshot>) => History<Snapshot>): void {
  useEditor.setState(({ history }) => ({ history: move(history) }));
}

export function showOverlay(overlay: Overlay | null): void {
  useEditor.setState({ overlay });
}
