/** What part of the canvas is in view. */
import { getViewportForBounds, type ReactFlowInstance } from "@xyflow/react";
import type { Point } from "../api/types";
import { current } from "../editor/store";
import { around, boxesOf } from "../graph/layout";

export const LEAST_ZOOM = 0.1;
// The toolbar lies along the bottom.
const MARGINS = { x: "8px", top: "4px", bottom: "44px" } as const;
const GLIDE = { duration: 180, interpolate: "linear" } as const;

const frame = () => document.querySelector(".canvas")!.getBoundingClientRect();

/** Points of the window that are spread over the canvas, row by row. */
export function pointsInView(): Point[] {
  const { left, top, width, height } = frame();
  return [0.18, 0.8, 0.5].flatMap((down) =>
    [0.2, 0.5, 0.8].map((across) => ({ x: left + width * across, y: top + height * down })),
  );
}

function viewOfAll() {
  const boxes = boxesOf(current().draft);
  const { width, height } = frame();
  if (!boxes.length) return { x: 112, y: height / 2 - 24, zoom: 1 };
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return getViewportForBounds({ x, y, width: right - x, height: bottom - y }, width, height, LEAST_ZOOM, 1, MARGINS);
}

export function fitAll(flow: Pick<ReactFlowInstance, "setViewport">, glide = true): void {
  void flow.setViewport(viewOfAll(), glide ? GLIDE : undefined);
}

/** Bring a step into view: with the whole process if that stays legible, and otherwise by the shortest move. */
export function bringIntoView(flow: ReactFlowInstance, position: Point): void {
  const { x, y, zoom } = flow.getViewport();
  const box = around(position);
  const { width, height } = frame();
  const shift = (start: number, size: number, room: number) => Math.max(-start, Math.min(0, room - start - size));
  const right = shift(box.x * zoom + x, box.width * zoom, width);
  const down = shift(box.y * zoom + y, box.height * zoom, height);
  if (!right && !down) return;
  const all = viewOfAll();
  void flow.setViewport(all.zoom >= 0.75 ? all : { x: x + right, y: y + down, zoom }, GLIDE);
}
