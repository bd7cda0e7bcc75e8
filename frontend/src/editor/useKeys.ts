import { type ReactFlowInstance, useReactFlow } from "@xyflow/react";
import { useEffect } from "react";
import type { Draft, Point } from "../api/types";
import { GRID } from "../graph/layout";
import { neighbour } from "../graph/navigation";
import { moveSelected, NOTHING, only } from "../graph/selection";
import { addCopies, copied, remove } from "./actions";
import { type Command, COMMANDS, isEnabled } from "./commands";
import { focusInspector } from "./panels";
import { current, edit, select } from "./store";

const STEPS_TYPE = "application/x-kutna-steps";
const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

const focusIsIn = (selector: string) => !!document.activeElement?.closest(selector);
const isTyping = () => focusIsIn("input:not([type=checkbox]), textarea");
/** Plain keys belong to the canvas only while no other part of the page is using them. */
const canvasHasKeys = () => !isTyping() && !focusIsIn(".side, .results-pane, .palette, select");

function chordOf(event: KeyboardEvent): string {
  const mod = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return [mod && "Mod", mod && event.altKey && "Alt", mod && event.shiftKey && "Shift", key].filter(Boolean).join("+");
}

function isAllowed(command: Command): boolean {
  if ([COMMANDS.run, COMMANDS.runAgain, COMMANDS.cancel].some((each) => each === command)) return true;
  return command === COMMANDS.undo || command === COMMANDS.redo ? !isTyping() : canvasHasKeys();
}

/** Whether the key was used. */
function press(event: KeyboardEvent, flow: ReactFlowInstance): boolean {
  const command = Object.values<Command>(COMMANDS).find(({ keys }) => keys.includes(chordOf(event)));
  if (command && isAllowed(command)) {
    if (isEnabled(command)) command.run(flow);
    return true;
  }
  const { draft, selection } = current();
  const arrow = ARROWS[event.key];
  if (event.key === "Escape") {
    if (canvasHasKeys()) select(NOTHING);
    document.querySelector<HTMLElement>(".canvas")?.focus();
  } else if (!canvasHasKeys() || event.altKey) return false;
  else if (arrow && event.shiftKey) {
    edit(moveSelected(draft, selection, { x: arrow.x * GRID, y: arrow.y * GRID }), { gesture: "nudge" });
  } else if (arrow) {
    const next = neighbour(draft, selection.steps[0], arrow);
    if (next) select(only(next));
  } else if (event.key === "Enter" && !focusIsIn("button, a"))
    focusInspector(".control :is(input, select, textarea, button)");
  else return false;
  return true;
}

function onClipboard(event: ClipboardEvent) {
  if (!canvasHasKeys() || !event.clipboardData) return;
  if (event.type === "paste") {
    const text = event.clipboardData.getData(STEPS_TYPE);
    if (text) addCopies(JSON.parse(text) as Draft);
    return;
  }
  const copies = copied();
  if (!getSelection()?.isCollapsed || !(copies.steps.length + copies.notes.length)) return;
  event.preventDefault();
  event.clipboardData.setData(STEPS_TYPE, JSON.stringify(copies));
  if (event.type === "cut") remove();
}

/** The editor's keys, and copy and paste, which also work between tabs. */
export function useKeys(): void {
  const flow = useReactFlow();
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    const onKey = (event: KeyboardEvent) => {
      if (!event.defaultPrevented && !document.querySelector("dialog[open]") && press(event, flow))
        event.preventDefault();
    };
    addEventListener("keydown", onKey, { signal });
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, onClipboard, { signal });
    return () => listening.abort();
  }, [flow]);
}
