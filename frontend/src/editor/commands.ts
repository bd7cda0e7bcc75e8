/** Everything that a key, a menu or a toolbar button does. All three, and the help, read this one table. */
import type { ReactFlowInstance } from "@xyflow/react";
import {
  ArrowLeftRight,
  BoxSelect,
  CircleHelp,
  CopyPlus,
  type LucideIcon,
  Maximize,
  Pencil,
  Play,
  Plus,
  Power,
  Redo2,
  RefreshCw,
  Square,
  StepForward,
  StickyNote,
  Trash2,
  Undo2,
  Workflow,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import type { Point } from "../api/types";
import { fitAll, pointsInView } from "../canvas/view";
import { redo, undo } from "../graph/history";
import { tidy } from "../graph/layout";
import { everything, toggleBypass } from "../graph/selection";
import { addCopies, addNote, copied, remove } from "./actions";
import { focusInspector } from "./panels";
import { cancel, run, useSession } from "./session";
import { current, edit, select, showOverlay, soleStep, travel, useEditor } from "./store";

export interface Command {
  label: string;
  icon: LucideIcon;
  /** The first is the one shown. `Mod` is Ctrl, or ⌘ on a Mac. */
  keys: string[];
  enabled?: () => boolean;
  /** `at` is where in the window a menu was opened, if the command came from one. */
  run: (flow: ReactFlowInstance, at?: Point) => unknown;
}

const step = () => soleStep(current());
const hasSteps = () => current().draft.steps.length > 0;
const hasSelection = () => current().selection.steps.length + current().selection.notes.length > 0;

function besideStep(flow: ReactFlowInstance): Point {
  const at = step()?.position;
  return at ? flow.flowToScreenPosition({ x: at.x + 56, y: at.y - 32 }) : pointsInView()[0]!;
}

export const COMMANDS = {
  add: {
    label: "Add a step",
    icon: Plus,
    keys: ["A", "/"],
    run(flow, at) {
      const place = step() ? { after: step()?.name } : at ? { at: flow.screenToFlowPosition(at) } : {};
      showOverlay({ kind: "picker", at: at ?? besideStep(flow), place });
    },
  },
  note: {
    label: "Add a note",
    icon: StickyNote,
    keys: ["N"],
    run: (flow, at) => addNote((at ? [at] : pointsInView()).map((point) => flow.screenToFlowPosition(point))),
  },
  run: { label: "Run", icon: Play, keys: ["Mod+Enter"], enabled: hasSteps, run: () => run() },
  runTo: {
    label: "Run to here",
    icon: StepForward,
    keys: ["R"],
    enabled: () => !!step(),
    run: () => run(step()?.name),
  },
  runAgain: {
    label: "Run every step again",
    icon: RefreshCw,
    keys: ["Mod+Shift+Enter"],
    enabled: hasSteps,
    run: () => run(undefined, true),
  },
  cancel: { label: "Cancel", icon: Square, keys: ["Mod+."], enabled: () => useSession.getState().running, run: cancel },
  bypass: {
    label: "Bypass",
    icon: Power,
    keys: ["B"],
    enabled: () => current().selection.steps.length > 0,
    run: () => edit(toggleBypass(current().draft, current().selection)),
  },
  rename: {
    label: "Rename",
    icon: Pencil,
    keys: ["F2"],
    enabled: () => !!step(),
    run: () => focusInspector("#step-name"),
  },
  replace: {
    label: "Replace the operator",
    icon: ArrowLeftRight,
    keys: ["X"],
    enabled: () => !!step(),
    run: (flow) => showOverlay({ kind: "picker", at: besideStep(flow), place: { instead: step()?.name } }),
  },
  duplicate: {
    label: "Duplicate",
    icon: CopyPlus,
    keys: ["Mod+D"],
    enabled: hasSelection,
    run: () => addCopies(copied()),
  },
  remove: { label: "Delete", icon: Trash2, keys: ["Delete", "Backspace"], run: () => remove() },
  undo: {
    label: "Undo",
    icon: Undo2,
    keys: ["Mod+Z"],
    enabled: () => useEditor.getState().history.past.length > 0,
    run: () => travel(undo),
  },
  redo: {
    label: "Redo",
    icon: Redo2,
    keys: ["Mod+Shift+Z", "Mod+Y"],
    enabled: () => useEditor.getState().history.future.length > 0,
    run: () => travel(redo),
  },
  selectAll: { label: "Select all", icon: BoxSelect, keys: ["Mod+A"], run: () => select(everything(current().draft)) },
  tidy: {
    label: "Tidy the layout",
    icon: Workflow,
    keys: ["T"],
    enabled: hasSteps,
    run(flow) {
      edit(tidy(current().draft));
      fitAll(flow);
    },
  },
  fit: { label: "Fit to the window", icon: Maximize, keys: ["F"], run: (flow) => fitAll(flow) },
  zoomIn: { label: "Zoom in", icon: ZoomIn, keys: ["+", "="], run: (flow) => flow.zoomIn({ duration: 120 }) },
  zoomOut: { label: "Zoom out", icon: ZoomOut, keys: ["-"], run: (flow) => flow.zoomOut({ duration: 120 }) },
  help: { label: "Keys and gestures", icon: CircleHelp, keys: ["?"], run: () => showOverlay({ kind: "help" }) },
} satisfies Record<string, Command>;

export const isEnabled = (command: Command) => command.enabled?.() ?? true;

export function keysInWords(keys: string): string {
  return navigator.platform.startsWith("Mac") ? keys.replace("Mod+", "⌘") : keys.replace("Mod", "Ctrl");
}
