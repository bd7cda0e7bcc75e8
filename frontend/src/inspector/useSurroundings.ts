import { answer, api } from "../api/client";
import type { Operator, Step } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { useSession } from "../editor/session";
import { useCatalogue, useDraft } from "../editor/store";
import type { Surroundings } from "../forms/offers";
import { operatorOf, stepNamed, stepsAbove } from "../graph/ports";

/** What a step's form can offer: the columns that reach it, the folder's files, and the settings of the steps above. */
export function useSurroundings(step: Step, operator: Operator, samples: string[]): Surroundings {
  const [draft, catalogue] = [useDraft(), useCatalogue()];
  const above = [...stepsAbove(draft, step.name)];
  const path = useSession((session) => session.path);
  // A new step or wire is known to the server only once it is saved.
  const revision = useSession((session) => session.revision);
  const results = useSession((session) => above.map((name) => session.steps.get(name)?.result).join());
  const columns = useAnswer(
    () => answer(api.GET("/api/process/columns", { params: { query: { path, step: step.name } } })),
    [path, step.name, revision, results],
  );
  const reads = !operator.inputs.length;
  const files = useAnswer(
    async () => (reads ? answer(api.GET("/api/files", { params: { query: { beside: path } } })) : []),
    [path, reads],
  );
  const addresses = above.slice(1).flatMap((name) => {
    const other = stepNamed(draft, name);
    return ((other && operatorOf(other, catalogue))?.settings ?? []).map((setting) => `${name}.${setting.name}`);
  });
  return {
    columns: columns.data,
    files: reads ? [...(files.data ?? []).map((file) => file.source), ...samples] : [],
    addresses,
  };
}
