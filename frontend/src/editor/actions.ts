/** Edits that several controls make. */
import type { Draft, Operator, Point, Step } from "../api/types";
import { clearest, dropToClear, snapped } from "../graph/layout";
import { type Place, placeStep } from "../graph/placing";
import { copySelected, everything, moveSelected, NOTHING, only, paste, removeSelected } from "../graph/selection";
import { current, edit } from "./store";

const NOTE_SIZE = { width: 240, height: 112 };

/** Gives the name of the new step. */
export function add(operator: Operator, place: Place, settings?: Step["settings"]): string {
  const { draft, catalogue } = current();
  const [changed, name] = placeStep(draft, operator, place, catalogue, settings);
  edit(changed, { selection: only(name) });
  return name;
}

/** Around whichever of the points has the most room. */
export function addNote(centres: Point[]): void {
  const { draft } = current();
  const corners = centres.map(({ x, y }) => snapped({ x: x - NOTE_SIZE.width / 2, y: y - NOTE_SIZE.height / 2 }));
  const notes = [
    ...draft.notes,
    clearest(
      draft,
      corners.map((corner) => ({ text: "", ...corner, ...NOTE_SIZE })),
    ),
  ];
  edit({ ...draft, notes }, { selection: { ...NOTHING, notes: [draft.notes.length] } });
}

export function remove(selection = current().selection): void {
  const { draft, catalogue } = current();
  edit(removeSelected(draft, selection, catalogue), { selection: NOTHING });
}

export const copied = () => copySelected(current().draft, current().selection);

/** Copies go below the originals, where they cover no step. */
export function addCopies(copies: Draft): void {
  const { draft, catalogue } = current();
  const drop = dropToClear(
    draft,
    copies.steps.flatMap((step) => step.position ?? []),
  );
  const by = copies.steps.length ? { x: 0, y: drop } : { x: 24, y: 24 };
  const [changed, selection] = paste(draft, moveSelected(copies, everything(copies), by), catalogue);
  edit(changed, { selection });
}
