import { describe, StateBadge } from "../canvas/StateBadge";
import { useSession } from "../editor/session";
import { select, useCatalogue, useDraft, useSelection } from "../editor/store";
import { operatorOf } from "../graph/ports";
import { only } from "../graph/selection";
import { Emblem } from "../palette/Emblem";
import { Prose } from "../ui/Prose";
import { count } from "../ui/words";

/** The steps as a list, shown while no single one is selected. */
export function Outline() {
  const [{ steps }, selection, catalogue] = [useDraft(), useSelection(), useCatalogue()];
  const statuses = useSession((session) => session.steps);
  const listed = steps.filter((step) => selection.steps.length < 2 || selection.steps.includes(step.name));
  if (!steps.length) return <p className="empty">The settings of a step appear here.</p>;
  return (
    <div className="outline">
      <h2 className="caps">
        {count(listed.length, "step")} {selection.steps.length > 1 && "selected"}
      </h2>
      {listed.map((step) => {
        const operator = operatorOf(step, catalogue);
        const { state, text } = describe(step, operator, statuses.get(step.name));
        return (
          <button key={step.name} type="button" onClick={() => select(only(step.name))}>
            <Emblem {...operator} />
            <span>
              <strong className="clipped">{step.name}</strong>
              <small className="clipped">
                <Prose text={text} />
              </small>
            </span>
            <StateBadge state={state} />
          </button>
        );
      })}
    </div>
  );
}
