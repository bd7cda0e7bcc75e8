/** Where steps go on the canvas. A step's position is its centre. */
import type { Draft, Point } from "../api/types";
import { stepNamed, stepOf, stepsAbove, type Wire, wiresOf } from "./ports";
import { moveSelected, NOTHING } from "./selection";
import { changeStep } from "./wiring";

export const GRID = 8;
/** From one step's centre to the next. */
export const PITCH: Point = { x: 168, y: 160 };

export const snapped = ({ x, y }: Point): Point => ({
  x: Math.round(x / GRID) * GRID,
  y: Math.round(y / GRID) * GRID,
});

interface Box extends Point {
  width: number;
  height: number;
}

/** A step with its toolbar above it, its caption below, and its outputs' names. */
export const around = ({ x, y }: Point): Box => ({ x: x - 80, y: y - 68, width: 184, height: 164 });

export function boxesOf({ steps, notes }: Draft): Box[] {
  return [...steps.flatMap((step) => (step.position ? around(step.position) : [])), ...notes];
}

/** The area that a box shares with the steps and notes. */
function covered(draft: Draft, a: Box): number {
  const shared = (b: Box) =>
    Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) *
    Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));
  return boxesOf(draft).reduce((sum, box) => sum + shared(box), 0);
}

export function clearest<Candidate extends Box>(draft: Draft, candidates: Candidate[]): Candidate {
  const areas = candidates.map((box) => covered(draft, box));
  return candidates[areas.indexOf(Math.min(...areas))]!;
}

/** Each note goes down until it covers nothing. */
function withNotesClear({ steps, notes }: Draft): Draft {
  const cleared: Draft = { steps, notes: [] };
  for (const note of notes) {
    const below = boxesOf(cleared)
      .map((box) => box.y + box.height + GRID)
      .filter((y) => y > note.y);
    cleared.notes.push(
      clearest(
        cleared,
        [note.y, ...below.sort((a, b) => a - b)].map((y) => ({ ...note, y })),
      ),
    );
  }
  return cleared;
}

function isTaken(draft: Draft, { x, y }: Point): boolean {
  return draft.steps.some(({ position: at }) => at && Math.abs(at.x - x) < 120 && Math.abs(at.y - y) < 112);
}

/** How far down some points must go, in whole rows, until none lies on a step. */
export function dropToClear(draft: Draft, points: Point[]): number {
  let drop = 0;
  while (points.some(({ x, y }) => isTaken(draft, { x, y: y + drop }))) drop += PITCH.y;
  return drop;
}

export function freeSpot(draft: Draft, wanted: Point): Point {
  return snapped({ x: wanted.x, y: wanted.y + dropToClear(draft, [wanted]) });
}

export function spotAfter(draft: Draft, name: string | undefined): Point {
  const at = stepNamed(draft, name)?.position;
  return freeSpot(draft, at ? { x: at.x + PITCH.x, y: at.y } : { x: 0, y: 0 });
}

/** After a step was put on a wire: if it is cramped, move it and the steps below it to the right. */
export function makeRoom(draft: Draft, name: string): Draft {
  const x = (within: Draft, step: string) => stepNamed(within, step)?.position?.x ?? 0;
  const own = wiresOf(draft).filter((wire) => wire.step === name || stepOf(wire.reference) === name);
  own.sort((a, b) => Number(b.step === name) - Number(a.step === name));
  return own.reduce((result, { step, reference }) => {
    const gap = x(result, step) - x(result, stepOf(reference));
    if (gap >= PITCH.x || gap < -PITCH.x) return result;
    const steps = result.steps.map((each) => each.name).filter((each) => stepsAbove(result, each).has(step));
    return moveSelected(result, { ...NOTHING, steps }, { x: PITCH.x - gap, y: 0 });
  }, draft);
}

/** Give a position to each step that has none, as in a file written by hand. */
export function placeAll(draft: Draft): Draft {
  const unplaced = draft.steps.filter((step) => !step.position);
  if (unplaced.length && unplaced.length === draft.steps.length) return tidy(draft);
  return unplaced.reduce((result, { name, inputs }) => {
    const position = spotAfter(result, stepOf(inputs.find(Boolean) ?? ""));
    return changeStep(result, name, () => ({ position }));
  }, draft);
}

/** Columns from left to right, each step level with what it reads, and a lane kept clear for each long wire. */
export function tidy(draft: Draft): Draft {
  const columns = columnsOf(draft);
  const wires = wiresOf(draft).filter((wire) => columns.get(stepOf(wire.reference))! < columns.get(wire.step)!);
  // The row of each step, and of each long wire in the last column that it has crossed.
  const rows = new Map<unknown, number>();
  const rowOf = (wire: Wire) => rows.get(wire) ?? rows.get(stepOf(wire.reference))!;

  for (let column = 0; column <= Math.max(0, ...columns.values()); column++) {
    const wishes: [unknown, number][] = [];
    const sources: string[] = [];
    for (const { name } of draft.steps.filter((step) => columns.get(step.name) === column)) {
      const own = wires.filter((wire) => wire.step === name);
      if (own.length) wishes.push([name, mean(own.map(rowOf))]);
      else sources.push(name);
    }
    for (const wire of wires) {
      const crosses = columns.get(stepOf(wire.reference))! < column && column < columns.get(wire.step)!;
      if (crosses) wishes.push([wire, rowOf(wire)]);
    }
    wishes.sort((a, b) => a[1] - b[1]);
    const granted = spread(wishes.map(([, row]) => row));
    wishes.forEach(([key], index) => rows.set(key, granted[index]!));
    sources.forEach((name, index) => rows.set(name, (granted.at(-1) ?? -1) + 1 + index));
  }
  const at = (name: string) => snapped({ x: columns.get(name)! * PITCH.x, y: rows.get(name)! * PITCH.y });
  return withNotesClear({ ...draft, steps: draft.steps.map((step) => ({ ...step, position: at(step.name) })) });
}

/** Each step one column after the last that it reads, and each source just before its first reader. */
function columnsOf(draft: Draft): Map<string, number> {
  const wires = wiresOf(draft);
  const into = (name: string) => wires.filter((wire) => wire.step === name);
  const columns = new Map<string, number>();
  function columnOf(name: string): number {
    if (!columns.has(name)) {
      columns.set(name, 0); // Ends the search in a file whose steps form a loop.
      columns.set(name, Math.max(0, ...into(name).map((wire) => columnOf(stepOf(wire.reference)) + 1)));
    }
    return columns.get(name)!;
  }
  draft.steps.forEach((step) => columnOf(step.name));
  for (const { name } of draft.steps.filter((step) => !into(step.name).length)) {
    const readers = wires.filter((wire) => stepOf(wire.reference) === name).map((wire) => columnOf(wire.step));
    if (readers.length) columns.set(name, Math.min(...readers) - 1);
  }
  return columns;
}

/** The rows nearest to these ascending ones that are at least 1 apart. Those that collide are centred as a block. */
function spread(wishes: number[]): number[] {
  const blocks: number[][] = [];
  for (const [index, wish] of wishes.entries()) {
    let block = [wish - index];
    while (blocks.length && mean(blocks.at(-1)!) > mean(block)) block = [...blocks.pop()!, ...block];
    blocks.push(block);
  }
  return blocks.flatMap((block) => block.map(() => mean(block))).map((row, index) => row + index);
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;
