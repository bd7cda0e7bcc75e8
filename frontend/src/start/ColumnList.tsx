import { type MouseEvent, useState } from "react";
import type { Column, Messages } from "../api/types";
import { SearchField } from "../ui/SearchField";
import { count } from "../ui/words";

const PAGE = 100;

type Property = "type" | "role";

interface Props {
  columns: Column[];
  rows: Messages["Preview"]["rows"];
  options: Record<Property, string[]>;
  onChange: (property: Property, columns: string[], value: string) => void;
}

/** A row for each column. Ticking several changes them all at once. */
export function ColumnList({ columns, rows, options, onChange }: Props) {
  const [query, setQuery] = useState("");
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [lastTicked, setLastTicked] = useState(0);
  const [limit, setLimit] = useState(PAGE);
  const found = columns
    .map((column, place) => ({ ...column, place }))
    .filter(({ name, type, role }) => `${name} ${type} ${role}`.toLowerCase().includes(query.toLowerCase()));
  const names = found.map(({ name }) => name);
  const chosen = names.filter((name) => ticked.has(name));

  function tick(event: MouseEvent, index: number) {
    const from = event.shiftKey ? lastTicked : index;
    const range = names.slice(Math.min(from, index), Math.max(from, index) + 1);
    setTicked(
      new Set(ticked.has(names[index]!) ? chosen.filter((name) => !range.includes(name)) : [...chosen, ...range]),
    );
    setLastTicked(index);
  }

  const choice = (property: Property, label: string, targets: string[], value = "") => (
    <select
      aria-label={label}
      value={value}
      disabled={!targets.length || !options[property].length}
      onChange={(event) => onChange(property, targets, event.target.value)}
    >
      {!options[property].includes(value) && <option value={value}>{value || `Set ${property}…`}</option>}
      {options[property].map((option) => (
        <option key={option} disabled={option === "label" && targets.length > 1}>
          {option}
        </option>
      ))}
    </select>
  );

  return (
    <>
      <div className="column-tools">
        <SearchField label="Find columns" value={query} onChange={(event) => setQuery(event.target.value)} />
        <span className="spacer" />
        <span className="muted">
          {chosen.length ? `${count(chosen.length, "column")} ticked` : "Tick columns to change many at once"}
        </span>
        {choice("type", "Type of the ticked columns", chosen)}
        {choice("role", "Role of the ticked columns", chosen)}
      </div>
      <div className="sheet">
        <table className="column-list">
          <thead>
            <tr>
              <th>
                <input
                  type="checkbox"
                  aria-label="Tick all"
                  checked={chosen.length > 0 && chosen.length === names.length}
                  onChange={(event) => setTicked(new Set(event.target.checked ? names : []))}
                />
              </th>
              <th>Column</th>
              <th>Type</th>
              <th>Role</th>
              <th>First values</th>
            </tr>
          </thead>
          <tbody>
            {found.slice(0, limit).map(({ name, type, role, place }, index) => (
              <tr key={name} data-role={role} aria-selected={ticked.has(name)}>
                <td>
                  <input
                    type="checkbox"
                    aria-label={`Tick ${name}`}
                    checked={ticked.has(name)}
                    readOnly
                    onClick={(event) => tick(event, index)}
                  />
                </td>
                <th scope="row" className="clipped" title={name}>
                  {name}
                </th>
                <td>{choice("type", `Type of ${name}`, [name], type)}</td>
                <td>{choice("role", `Role of ${name}`, [name], role)}</td>
                <td className="muted clipped">
                  {[...new Set(rows.flatMap((row) => row[place] ?? []))].slice(0, 12).join("  ·  ")}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {found.length > limit && (
          <button type="button" className="button more" onClick={() => setLimit(limit * 3)}>
            Show more of the {count(found.length, "column")}
          </button>
        )}
      </div>
    </>
  );
}
