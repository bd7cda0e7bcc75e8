import { X } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import type { EditorProps } from "./editor";
import { matching, offer, useOffers } from "./offers";
import { isSwitch, namesColumns, type Shape, takesOnlyNumbers } from "./shape";
import { Suggest } from "./Suggest";
import { numberFault, parse, parseNumbers, show } from "./typing";
import { useTyped } from "./useTyped";

type Props = EditorProps & { item: Shape };

const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

export function ListValue(props: Props) {
  return takesOnlyNumbers(props.item) ? <Numbers {...props} /> : <Chips {...props} />;
}

function Numbers({ item, label, value, fallback, onChange }: Props) {
  const read = (typed: string) => (typed.trim() ? parseNumbers(typed, item) : undefined);
  const [text, setText] = useTyped(value, asList(value).join(", "), read, onChange);
  const fault = asList(value)
    .map((each) => numberFault(each, item))
    .find(Boolean);
  return (
    <>
      <input
        aria-label={label}
        aria-invalid={!!fault}
        placeholder={Array.isArray(fallback) ? fallback.join(", ") : "numbers, between commas"}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {fault && <p className="fault">{fault}</p>}
    </>
  );
}

function Chips({ shape, item, label, value, fallback, onChange }: Props) {
  const [text, setText] = useState("");
  const items = asList(value);
  const known = [...useOffers(item.format), ...(item.text ? [] : item.choices.map((each) => offer(each)))];
  const offers = known.filter((each) => isSwitch(item) || !items.includes(each.value));
  if (!items.length && !namesColumns(item) && !Array.isArray(value) && item.text) {
    offers.push({ value: undefined, label: "empty list" });
  }

  function put(list: unknown[]) {
    onChange(list.length > 1 || (list.length && !namesColumns(shape)) ? list : list[0]);
  }

  function add(added: unknown) {
    if (added === undefined) onChange([]);
    else put([...items, added]);
    setText("");
  }

  function addTyped() {
    if (text.trim()) add(parse(text.trim(), item));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") addTyped();
    if (event.key === "Backspace" && !text && items.length) put(items.slice(0, -1));
  }

  const hint = item.item && !item.text ? "a number, or [1, 2]" : item.mapping ? "a value, then Enter" : "";
  const standIn = Array.isArray(value)
    ? "empty list"
    : hint || (fallback === null ? "default" : asList(fallback).join(", "));
  return (
    <Suggest offers={matching(offers, text)} onPick={(picked) => add(picked.value)} onKeyDown={onKeyDown} staysOpen>
      {(suggesting) => (
        <div className="chips">
          {items.map((each, index) => (
            <span key={index} className="chip">
              <span className="clipped">{show(each, item)}</span>
              <button
                type="button"
                tabIndex={-1}
                aria-label={`Remove ${show(each, item)}`}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => put(items.toSpliced(index, 1))}
              >
                <X />
              </button>
            </span>
          ))}
          <input
            {...suggesting}
            aria-label={label}
            placeholder={items.length ? "" : standIn}
            value={text}
            onChange={(event) => setText(event.target.value)}
            onBlur={addTyped}
          />
        </div>
      )}
    </Suggest>
  );
}
