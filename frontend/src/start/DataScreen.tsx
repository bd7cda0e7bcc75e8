import "./start.css";
import { useState } from "react";
import { answer, api, readerOf } from "../api/client";
import type { Call, Column, Messages, Operator } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { stemOf } from "../editor/session";
import { useCatalogue } from "../editor/store";
import { SettingsForm } from "../forms/SettingsForm";
import { shapeOf } from "../forms/shape";
import { newStep, withSetting } from "../graph/steps";
import { Prose } from "../ui/Prose";
import { Spinner, ThemeButton, TopBar, Waiting } from "../ui/Screen";
import { Tabs } from "../ui/Tabs";
import { withoutStep } from "../ui/words";
import { ColumnList } from "./ColumnList";
import { asDeclared, DECLARING, withRole, withType } from "./declaring";
import { MineButton } from "./MineButton";
import { createProcess } from "./Start";

const VIEWS = ["Columns", "First rows"] as const;
const TYPING_PAUSE = 150;

/** A file as Kutna reads it, where every guess can be changed before it is mined or put on the canvas. */
export function DataScreen({ source }: { source: string }) {
  const { data: reader, error } = useAnswer(() => readerOf(source), [source]);
  const operator = useCatalogue().get(reader?.op ?? "");
  return reader && operator ? (
    <Reading source={source} operator={operator} first={reader.settings} />
  ) : (
    <Waiting error={error} />
  );
}

/** The choices for the values of a setting that is a mapping. */
function choicesOf(operator: Operator, name: string): string[] {
  const schema = operator.settings.find((setting) => setting.name === name)?.json_schema;
  return (schema && shapeOf(schema).mapping?.entry.choices.map(String)) ?? [];
}

function Reading({ source, operator, first }: { source: string; operator: Operator; first: Call["settings"] }) {
  // Kept in the browser's history, so that the choices outlast a reload, or a visit to the canvas and back.
  const [settings, setSettings] = useState((history.state as Call["settings"] | null) ?? first);
  const [view, setView] = useState<(typeof VIEWS)[number]>("Columns");
  const reader = { op: operator.name, settings };
  const {
    data: preview,
    error,
    loading,
  } = useAnswer(() => answer(api.POST("/api/preview", { body: reader })), [settings], TYPING_PAUSE);
  const columns = (preview?.result.tables[0]?.columns ?? []).map((column) => asDeclared(column, settings));
  const label = columns.find((column) => column.role === "label")?.name;
  const guessed = (name: string) => Number(name in (preview?.guesses ?? {}));
  const fields = operator.settings
    .filter(({ name }) => !DECLARING.includes(name) && !(name in first))
    .sort((a, b) => guessed(b.name) - guessed(a.name));

  function change(changed: Call["settings"]) {
    setSettings(changed);
    history.replaceState(changed, "");
  }

  function open() {
    const step = newStep({ steps: [], notes: [] }, operator.name, null, settings);
    createProcess({ name: stemOf(source).replace("sample:", ""), document: { steps: [step], notes: [] } });
  }

  return (
    <div className="screen">
      <TopBar title={source}>
        <span className="divider" />
        <h1 className="clipped">{source}</h1>
        <span className="muted">{loading ? <Spinner /> : !error && preview?.result.summary}</span>
        <span className="spacer" />
        <ThemeButton />
      </TopBar>
      <div className="data-screen" aria-busy={loading}>
        <main>
          <Tabs names={VIEWS} current={view} onChange={setView} />
          {error && (
            <p className="notice bad" role="alert">
              <Prose text={withoutStep(error.message)} />{" "}
              {JSON.stringify(settings) !== JSON.stringify(first) && (
                <button type="button" className="link" onClick={() => change(first)}>
                  Go back to the guesses
                </button>
              )}
            </p>
          )}
          {preview && view === "Columns" && (
            <ColumnList
              columns={columns}
              rows={preview.rows}
              options={{ type: choicesOf(operator, "types"), role: choicesOf(operator, "roles") }}
              onChange={(property, names, value) =>
                change((property === "type" ? withType : withRole)(settings, names, value))
              }
            />
          )}
          {preview && view === "First rows" && <FirstRows columns={columns} rows={preview.rows} />}
          {!preview && !error && <p className="empty">Reading…</p>}
        </main>
        <aside>
          <section className="next">
            <label>
              <strong>What do you want to predict?</strong>
              <select
                value={label ?? ""}
                onChange={({ target: { value } }) =>
                  change(withRole(settings, [value || label!], value ? "label" : "regular"))
                }
              >
                <option value="">Nothing: find groups and patterns</option>
                {columns.map(({ name }) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
              </select>
            </label>
            <MineButton reader={reader} disabled={!preview || !!error || operator.gives !== "table"} />
            <button type="button" className="button" onClick={open}>
              Open on the canvas
            </button>
          </section>
          <section>
            <h2 className="caps">How it was read</h2>
            {preview?.result.findings.map((finding, index) => (
              <p key={index} className="finding">
                <Prose text={finding} />
              </p>
            ))}
            <SettingsForm
              settings={fields}
              values={settings}
              surroundings={{ columns }}
              guesses={preview?.guesses}
              onChange={(name, value) => change(withSetting(settings, name, value))}
            />
          </section>
        </aside>
      </div>
    </div>
  );
}

function FirstRows({ columns, rows }: { columns: Column[]; rows: Messages["Preview"]["rows"] }) {
  const shown = columns.slice(0, Math.min(rows[0]?.length ?? Infinity, 200));
  const classOf = ({ type }: Column) => (type === "integer" || type === "real" ? "number" : undefined);
  return (
    <div className="sheet">
      <table className="first-rows">
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.name} className={classOf(column)}>
                {column.name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, number) => (
            <tr key={number}>
              {shown.map((column, place) => (
                <td key={place} className={classOf(column)}>
                  {row[place] ?? <i className="muted">missing</i>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
