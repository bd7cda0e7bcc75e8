import { useRef, useState } from "react";
import type { EditorProps } from "./editor";
import { matching, type Offer, offer, useOffers } from "./offers";
import { isFree, isSwitch } from "./shape";
import { Suggest } from "./Suggest";
import { inFormula, numberFault, parse, show, wordAtEnd } from "./typing";
import { useTyped } from "./useTyped";

export function OneValue(props: EditorProps) {
  const { shape, fallback } = props;
  if (isSwitch(shape) && !shape.nullable && typeof fallback === "boolean") return <Switch {...props} />;
  if (!isFree(shape)) return <Choice {...props} />;
  if (shape.format === "database") return <Secret {...props} />;
  return shape.format === "formula" || shape.format === "query" ? <Formula {...props} /> : <Text {...props} />;
}

function Switch({ label, value, fallback, onChange }: EditorProps) {
  const on = (value ?? fallback) === true;
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-label={label}
      aria-checked={on}
      onClick={() => onChange(!on)}
    />
  );
}

function Choice({ shape, label, value, fallback, onChange }: EditorProps) {
  const current = value === undefined ? fallback : value;
  const options: unknown[] = [...(shape.nullable ? [null] : []), ...shape.choices];
  if (!options.includes(current)) options.unshift(current);
  function words(option: unknown) {
    if (option === undefined) return "Choose…";
    if (option === null) return fallback === null ? "default" : "none";
    if (typeof option === "string" && option.length === 1) return `“${option}”`;
    return typeof option === "boolean" ? (option ? "yes" : "no") : show(option, { ...shape, choices: [], text: true });
  }
  return (
    <select
      aria-label={label}
      className={current == null ? "unset" : undefined}
      value={options.indexOf(current)}
      onChange={(event) => onChange(options[Number(event.target.value)])}
    >
      {options.map((option, index) => (
        <option key={index} value={index}>
          {words(option)}
        </option>
      ))}
    </select>
  );
}

/** An empty field means the default, so null and empty text are picked from the suggestions. */
function Text({ shape, label, value, fallback, onChange }: EditorProps) {
  const blank = value === null || value === "";
  const read = (typed: string) => (typed === "" ? undefined : parse(typed, shape));
  const [text, setText] = useTyped(value, blank ? "" : show(value, shape), read, onChange);
  const blanks: Offer[] = [
    ...(shape.nullable && fallback !== null ? [{ value: null, label: "none", detail: "no value" }] : []),
    ...(shape.text && !shape.format && !shape.numbers.length && fallback !== ""
      ? [{ value: "", label: "empty text" }]
      : []),
  ];
  const known = [
    ...useOffers(shape.format),
    ...(shape.numbers.length && shape.text ? [] : shape.choices.map((each) => offer(each))),
  ];
  const offers = !text
    ? [...known, ...blanks]
    : known.some((each) => each.label === text)
      ? known
      : matching(known, text);
  const fault = numberFault(value, shape);
  const standIn = blank ? value : fallback;
  return (
    <>
      <Suggest offers={offers} onPick={(picked) => onChange(picked.value)}>
        {(suggesting) => (
          <input
            {...suggesting}
            aria-label={label}
            aria-invalid={fault !== null}
            placeholder={
              standIn === "" ? "empty text" : standIn === null ? (blank ? "none" : "default") : show(standIn, shape)
            }
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        )}
      </Suggest>
      {fault && <p className="fault">{fault}</p>}
    </>
  );
}

/** A half-typed password cannot be told from a host, and would be saved as one. So this hands on only whole text. */
function Secret({ value, onChange, ...props }: EditorProps) {
  const [typed, setTyped] = useState<{ value: unknown }>();
  function finish() {
    if (typed) onChange(typed.value);
    setTyped(undefined);
  }
  return (
    <div onBlur={finish} onKeyDown={(event) => event.key === "Enter" && finish()}>
      <Text {...props} value={typed ? typed.value : value} onChange={(changed) => setTyped({ value: changed })} />
    </div>
  );
}

/** Several lines of code, in which the name being typed can be completed to a column's. */
function Formula({ shape, label, value, fallback, onChange }: EditorProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const text = value === null ? "" : show(value, shape);
  const word = wordAtEnd(text.slice(0, caret));
  const columns = useOffers(shape.format);
  const offers = word || !text ? matching(columns, word.replace('"', "")).filter((each) => each.label !== word) : [];

  function complete({ label: column }: Offer) {
    const area = field.current!;
    area.setRangeText(inFormula(column), caret - word.length, caret, "end");
    setCaret(area.selectionEnd);
    onChange(area.value);
  }

  return (
    <Suggest offers={offers} onPick={complete}>
      {(suggesting) => (
        <textarea
          {...suggesting}
          ref={field}
          rows={2}
          aria-label={label}
          placeholder={typeof fallback === "string" ? fallback : shape.format}
          value={text}
          onSelect={(event) => setCaret(event.currentTarget.selectionEnd)}
          onChange={(event) => {
            setCaret(event.target.selectionEnd);
            onChange(event.target.value || undefined);
          }}
        />
      )}
    </Suggest>
  );
}
