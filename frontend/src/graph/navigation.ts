import type { Draft, Point } from "../api/types";
import { stepNamed } from "./ports";

/** The nearest step in a direction, favouring those that lie straight ahead. With no step to start from, the first. */
export function neighbour(draft: Draft, name: string | undefined, toward: Point): string | undefined {
  const from = stepNamed(draft, name)?.position;
  if (!from) return draft.steps[0]?.name;
  const ahead = draft.steps.flatMap(({ name, position }) => {
    const [x, y] = [(position ?? from).x - from.x, (position ?? from).y - from.y];
    const [along, across] = [x * toward.x + y * toward.y, Math.abs(x * toward.y - y * toward.x)];
    return along > 0 ? [{ name, distance: along + 2 * across }] : [];
  });
  return ahead.sort((a, b) => a.distance - b.distance)[0]?.name;
}
