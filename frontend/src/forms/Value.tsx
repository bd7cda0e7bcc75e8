import { Braces, Brackets, type LucideIcon, Plus, Type, X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../ui/IconButton";
import type { EditorProps } from "./editor";
import { ListValue } from "./ListValue";
import { OneValue } from "./OneValue";
import { type Form, formOf, formsOf, isMapping, type Shape, shapeOf } from "./shape";
import { useTyped } from "./useTyped";

const FORMS: Record<Form, [LucideIcon, string]> = {
  one: [Type, "One value"],
  list: [Brackets, "A list"],
  mapping: [Braces, "Values by name"],
};

/** The editor for any value, with a choice of form where the setting takes several. */
export function Value(props: EditorProps) {
  const { shape, label, value, fallback, onChange } = props;
  const forms = formsOf(shape);
  const [chosen, setChosen] = useState<Form>();
  const form = formOf(value, shape) ?? chosen ?? formOf(fallback, shape) ?? forms[0];
  const own = { ...props, fallback: [form, undefined].includes(formOf(fallback, shape)) ? fallback : undefined };

  function choose(next: Form) {
    setChosen(next);
    if (next !== form && value !== undefined) onChange(undefined);
  }

  return (
    <div className="value">
      {forms.length > 1 && (
        <div className="forms" role="group" aria-label={`Form of ${label}`}>
          {forms.map((each) => (
            <IconButton
              key={each}
              icon={FORMS[each][0]}
              label={FORMS[each][1]}
              aria-pressed={each === form}
              onClick={() => choose(each)}
            />
          ))}
        </div>
      )}
      <div className="control">
        {form === "mapping" && shape.mapping ? (
          <Mapping {...own} {...shape.mapping} />
        ) : form === "list" && shape.item ? (
          <ListValue {...own} item={shape.item} />
        ) : (
          <OneValue {...own} />
        )}
      </div>
    </div>
  );
}

type Row = [key: unknown, value: unknown];

const BLANK: Row = [undefined, undefined];

function fromRows(rows: Row[]): unknown {
  const whole = rows.filter((row): row is [string, unknown] => typeof row[0] === "string" && row[1] !== undefined);
  return whole.length ? Object.fromEntries(whole) : undefined;
}

/** A row counts once it has both its name and its value. */
function Mapping({ keyFormat, entry, label, value, onChange }: EditorProps & { keyFormat?: string; entry: Shape }) {
  const [rows, setRows] = useTyped<Row[]>(value, isMapping(value) ? Object.entries(value) : [], fromRows, onChange);
  const key = shapeOf({ type: "string", format: keyFormat ?? "name" });
  const sideBySide = formsOf(entry).length === 1 && !entry.item && entry.format !== "formula";
  return (
    <div className={sideBySide ? "mapping" : "mapping stacked"}>
      {rows.map(([name, given], index) => (
        <div key={index} className="row">
          <div className="control">
            <OneValue
              shape={key}
              label={`${label}, name ${index + 1}`}
              value={name}
              fallback={keyFormat === "addresses" ? "step.setting" : key.format}
              onChange={(changed) => setRows(rows.with(index, [changed, given]))}
            />
            {name !== undefined && rows.slice(index + 1).some(([other]) => other === name) && (
              <p className="fault">A later row replaces this one.</p>
            )}
          </div>
          <Value
            shape={entry}
            label={`${label}, value ${index + 1}`}
            value={given}
            onChange={(changed) => setRows(rows.with(index, [name, changed]))}
          />
          <IconButton icon={X} label={`Remove row ${index + 1}`} onClick={() => setRows(rows.toSpliced(index, 1))} />
        </div>
      ))}
      <button type="button" className="add" aria-label={`Add to ${label}`} onClick={() => setRows([...rows, BLANK])}>
        <Plus /> Add
      </button>
    </div>
  );
}
