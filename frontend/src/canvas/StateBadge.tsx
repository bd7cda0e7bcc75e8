import { Check, Ellipsis, LoaderCircle, type LucideIcon, RefreshCw, TriangleAlert, X } from "lucide-react";
import type { Step, StepStatus } from "../api/types";

/** The server's states, and two that it does not tell from `stale` and `invalid`. */
export type State = StepStatus["state"] | "new" | "placeholder";

const ICONS: Partial<Record<State, LucideIcon>> = {
  invalid: TriangleAlert,
  placeholder: TriangleAlert,
  stale: RefreshCw,
  queued: Ellipsis,
  running: LoaderCircle,
  done: Check,
  failed: X,
};

/** A step's state, and the line that says it. */
export function describe(step: Step, status: StepStatus | undefined): { state: State; text: string } {
  if (step.bypass) return { state: "bypassed", text: "bypassed" };
  if (step.unsupported) return { state: "placeholder", text: "not in Kutna" };
  if (!status || (status.state === "stale" && !status.result)) return { state: "new", text: "not run yet" };
  const { state, summary, progress } = status;
  // The step's name is already on show.
  const message = status.message?.replace(/^Step (['"]).*?\1( \(\w+\))?: /, "");
  const texts = {
    invalid: message,
    failed: message,
    waiting: "waits for a step above",
    bypassed: "left out",
    stale: "out of date",
    queued: "queued",
    running: progress?.task || "running",
    done: summary,
  };
  return { state, text: texts[state] ?? state };
}

export function StateBadge({ state }: { state: State }) {
  const Icon = ICONS[state];
  return (
    Icon && (
      <span className={`badge ${state}`} role="img" aria-label={state}>
        <Icon className={state === "running" ? "spinning" : undefined} />
      </span>
    )
  );
}
