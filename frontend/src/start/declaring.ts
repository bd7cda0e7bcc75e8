/** Changes to a reader's `label`, `roles` and `types`. */
import type { Call, Column } from "../api/types";
import { isMapping } from "../forms/shape";
import { withSetting } from "../graph/steps";

type Settings = Call["settings"];

/** The settings that the list of columns stands for. */
export const DECLARING = ["label", "roles", "types"];

/** Undefined takes the columns out of the mapping. */
function declare(settings: Settings, key: string, columns: string[], value: string | undefined): Settings {
  const kept = Object.entries(isMapping(settings[key]) ? settings[key] : {}).filter(
    ([name]) => !columns.includes(name),
  );
  const all = [...kept, ...(value ? columns.map((name): [string, unknown] => [name, value]) : [])];
  return withSetting(settings, key, all.length ? Object.fromEntries(all) : undefined);
}

export function withType(settings: Settings, columns: string[], type: string): Settings {
  return declare(settings, "types", columns, type);
}

export function withRole(settings: Settings, columns: string[], role: string): Settings {
  if (role === "label") return withSetting(declare(settings, "roles", columns, undefined), "label", columns[0]);
  const label = columns.some((name) => name === settings.label) ? undefined : settings.label;
  return withSetting(declare(settings, "roles", columns, role), "label", label);
}

/** A column as the user has set it, even while the reader is busy or refuses that. */
export function asDeclared(column: Column, settings: Settings): Column {
  const given = (key: string) =>
    Object.entries(settings[key] ?? {}).find(([name]) => name === column.name)?.[1] as unknown;
  const unlabelled = settings.label !== undefined && column.role === "label" ? "regular" : column.role;
  const role = settings.label === column.name ? "label" : (given("roles") ?? unlabelled);
  return { ...column, type: given("types") ?? column.type, role } as Column;
}
