/** Adding a step, wherever the user asked for one. */
import type { Catalogue, Draft, Operator, Point, Step } from "../api/types";
import { freeSpot, makeRoom, snapped, spotAfter } from "./layout";
import { kindOf, outputsOf, portAt, referenceTo, type Slot, stepNamed, stepOf, suits, type Wire } from "./ports";
import { addStep, newStep, replaceOperator } from "./steps";
import { changeStep, connect, insert, wireFrom, wireInto } from "./wiring";

/** With none of these, the step goes in the first free spot. */
export interface Place {
  at?: Point;
  /** A step to read, if any of its outputs fits. */
  after?: string;
  /** An output that it must read. */
  from?: string;
  /** An input that it must feed. */
  into?: Slot;
  /** A wire that it must go on. */
  on?: Wire;
  /** A step whose operator it replaces. */
  instead?: string;
}

export function suitsPlace(operator: Operator, place: Place, draft: Draft, catalogue: Catalogue): boolean {
  const from = place.on?.reference ?? place.from;
  const into = place.on ?? place.into;
  return suits(
    operator,
    from === undefined ? from : kindOf(from, draft, catalogue),
    into && portAt(into, draft, catalogue),
  );
}

/** The draft with the step in it and wired, and the step's name. */
export function placeStep(
  draft: Draft,
  operator: Operator,
  place: Place,
  catalogue: Catalogue,
  settings: Step["settings"] = {},
): [Draft, string] {
  if (place.instead) return [replaceOperator(draft, place.instead, operator, catalogue), place.instead];
  const step = newStep(draft, operator.name, null, settings);
  const added = addStep(draft, step);
  const at = (within: Draft, position: Point) => changeStep(within, step.name, () => ({ position }));

  const inserted = place.on && place.at && insert(at(added, snapped(place.at)), step.name, place.on, catalogue);
  if (inserted) return [makeRoom(inserted, step.name), step.name];

  const above = stepNamed(draft, place.after);
  const offered = above ? outputsOf(above, draft, catalogue).map(({ name }) => referenceTo(above.name, name)) : [];
  const feed = (place.from ? [place.from] : offered)
    .map((reference) => wireInto(added, reference, step.name, catalogue))
    .find(Boolean);
  const wire = place.into ? wireFrom(added, step.name, place.into, catalogue) : feed;
  const position = place.at ? freeSpot(draft, place.at) : spotAfter(draft, feed && stepOf(feed.reference));
  return [at(wire ? connect(added, wire) : added, position), step.name];
}
