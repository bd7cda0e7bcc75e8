/** What it means to drop a wire or a step somewhere. */
import type { Connection, Edge, FinalConnectionState, ReactFlowInstance } from "@xyflow/react";
import type { Operator, Point } from "../api/types";
import { current, edit, showOverlay } from "../editor/store";
import { makeRoom } from "../graph/layout";
import { suitsPlace } from "../graph/placing";
import { refusal, stepOf, type Wire, wiresOf } from "../graph/ports";
import { connect, insert, wireFrom, wireInto } from "../graph/wiring";
import { tell } from "../ui/toasts";
import { type Element, referenceAt, slotAt, wireId, withPositions } from "./elements";

export const pointOf = (event: { clientX: number; clientY: number }): Point => ({ x: event.clientX, y: event.clientY });

function wireOf({ sourceHandle, target, targetHandle }: Connection | Edge): Wire {
  return { ...slotAt(target, targetHandle), reference: referenceAt(sourceHandle) };
}

export function canConnect(connection: Connection | Edge): boolean {
  return !refusal(wireOf(connection), current().draft, current().catalogue);
}

export function makeConnection(connection: Connection): void {
  edit(connect(current().draft, wireOf(connection)));
}

function idsUnder({ x, y }: Point, selector: string): string[] {
  return document
    .elementsFromPoint(x, y)
    .flatMap((element) => element.closest(selector)?.getAttribute("data-id") ?? []);
}

/** A wire let go short of a port that takes it: on a step it finds a port, and on the canvas it asks for a step. */
export function dropWire(flow: ReactFlowInstance, event: MouseEvent | TouchEvent, state: FinalConnectionState): void {
  const { isValid, fromHandle: from, toHandle: to } = state;
  if (isValid || !from) return;
  const { draft, catalogue } = current();
  const at = pointOf("changedTouches" in event ? event.changedTouches[0]! : event);
  const slot = from.type === "target" ? slotAt(from.nodeId, from.id) : undefined;
  const [under = to?.nodeId] = idsUnder(at, ".react-flow__node-step");
  if (under === from.nodeId) return;
  if (!under) {
    const place = { at: flow.screenToFlowPosition(at), ...(slot ? { into: slot } : { from: referenceAt(from.id) }) };
    return showOverlay({ kind: "picker", at, place });
  }
  const name = decodeURIComponent(under);
  const aimed = to && to.type !== from.type ? to.id : undefined;
  const meant = slot
    ? { ...slot, reference: aimed ? referenceAt(aimed) : name }
    : { ...slotAt(under, aimed ?? "0"), reference: referenceAt(from.id) };
  const found = slot ? wireFrom(draft, name, slot, catalogue) : wireInto(draft, meant.reference, name, catalogue);
  const wire = (aimed ? undefined : found) ?? meant;
  const refused = refusal(wire, draft, catalogue);
  if (refused) tell(refused);
  else edit(connect(draft, wire));
}

function wiresUnder(at: Point): Wire[] {
  const ids = idsUnder(at, ".react-flow__edge");
  return wiresOf(current().draft).filter((wire) => ids.includes(wireId(wire)));
}

/** The wire at a point of the window on which a new step of this operator can go. */
export function wireForOperator(operator: Operator, at: Point): Wire | undefined {
  return wiresUnder(at).find((on) => suitsPlace(operator, { on }, current().draft, current().catalogue));
}

/** The wire on which dragged elements would be inserted. They must be one step, whose output nothing reads yet. */
export function wireForStep(flow: ReactFlowInstance, [dragged, ...others]: Element[]): Wire | undefined {
  if (dragged?.type !== "step" || others.length) return undefined;
  const { draft, catalogue } = current();
  const { name } = dragged.data.step;
  if (wiresOf(draft).some((wire) => stepOf(wire.reference) === name)) return undefined;
  return wiresUnder(flow.flowToScreenPosition(dragged.position)).find((wire) => insert(draft, name, wire, catalogue));
}

export function dropElements(flow: ReactFlowInstance, dragged: Element[]): void {
  const moved = withPositions(current().draft, dragged);
  const wire = wireForStep(flow, dragged);
  const name = decodeURIComponent(dragged[0]?.id ?? "");
  const inserted = wire && insert(moved, name, wire, current().catalogue);
  edit(inserted ? makeRoom(inserted, name) : moved);
}
