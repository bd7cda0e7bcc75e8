import { Check, Ellipsis, LoaderCircle, type LucideIcon, RefreshCw, TriangleAlert, X } from "lucide-react";
import type { Operator, Step, StepStatus } from "../api/types";
import { titled, withoutStep } from "../ui/words";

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

/** What a step still needs before it can run, in a few words. */
function lacking({ inputs, settings }: Step, operator: Operator | undefined): string | undefined {
  const ports = operator?.inputs.filter((port, index) => port.required && !inputs[index]) ?? [];
  const unset = operator?.settings.filter(({ name, required }) => required && !(name in settings)) ?? [];
  const [verb, parts] = ports.length ? ["Connect", ports] : ["Set", unset];
  return parts.length ? `${verb} ${parts.map(({ name }) => `“${titled(name)}”`).join(" and ")}` : undefined;
}

/** A step's state, and the line that says it. */
export function describe(
  step: Step,
  operator: Operator | undefined,
  status: StepStatus | undefined,
): { state: State; text: string } {
  if (step.bypass) return { state: "bypassed", text: "bypassed" };
  if (step.unsupported) return { state: "placeholder", text: "not in Kutna" };
  if (!status || (status.state === "stale" && !status.result)) return { state: "new", text: "not run yet" };
  const { state, summary, progress } = status;
  const message = status.message && withoutStep(status.message);
  const texts = {
    invalid: lacking(step, operator) ?? message,
    failed: message,
    waiting: "waits for a step above",
    bypassed: "left out",
    stale: "out of date",
    queued: "queued",
    running: progress?.task || "running",
    done: summary || "done",
  };
  return { state, text: texts[state] ?? state };
}

export function StateBadge({ state }: { state: State }) {
  const Icon = ICONS[state];
  return (
    Icon && (
      <span className="badge" data-badge={state} role="img" aria-label={state}>
        <Icon className={state === "running" ? "spinning" : undefined} />
      </span>
    )
  );
}
