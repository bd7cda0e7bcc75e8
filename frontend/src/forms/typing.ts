/** From typed text to a value and back. What does not fit is kept as typed, for the step's check to name. */
import { isMapping, type Schema, type Shape } from "./shape";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const LARGEST_SHOWN = 2 ** 31 - 2;

/** Where text is one of several kinds, quotes make `"1"` text, and brackets make a list or a mapping. */
export function parse(typed: string, shape: Shape): unknown {
  const text = typed.trim();
  const nested = shape.item ?? shape.mapping;
  if (shape.text && !shape.numbers.length && !shape.choices.length) return typed;
  const choice = shape.choices.find((each) => String(each) === text);
  if (choice !== undefined) return choice;
  // Beside text, 007 and 1.50 are taken for codes, which must not change.
  if (shape.numbers.length && NUMBER.test(text) && Number.isFinite(Number(text))) {
    if (!shape.text || String(Number(text)) === text) return Number(text);
  }
  if (text === "null" && shape.nullable) return null;
  if (text.startsWith('"') || (nested && /^[[{]/.test(text))) {
    try {
      return JSON.parse(text);
    } catch {
      return typed;
    }
  }
  return typed;
}

export function show(value: unknown, shape: Shape): string {
  if (value === undefined) return "";
  if (typeof value === "string" && parse(value, shape) === value) return value;
  return Array.isArray(value) && !isMapping(value[0])
    ? `[${value.map((item) => JSON.stringify(item)).join(", ")}]`
    : JSON.stringify(value);
}

export function parseNumbers(typed: string, shape: Shape): unknown[] {
  return typed
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map((part) => parse(part, shape));
}

function within(value: number, kind: Schema): boolean {
  return (
    (kind.type !== "integer" || Number.isInteger(value)) &&
    value >= (kind.minimum ?? -Infinity) &&
    value <= (kind.maximum ?? Infinity) &&
    value > (kind.exclusiveMinimum ?? -Infinity) &&
    value < (kind.exclusiveMaximum ?? Infinity)
  );
}

function inWords({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): string {
  const bounds = Object.entries({
    "at least": minimum,
    above: exclusiveMinimum,
    "at most": maximum,
    below: exclusiveMaximum,
  }).flatMap(([words, bound]) => (bound !== undefined && bound <= LARGEST_SHOWN ? `${words} ${bound}` : []));
  return [type === "integer" ? "a whole number" : "a number", bounds.join(" and ")].filter(Boolean).join(", ");
}

/** What is wrong with a typed value where a number belongs, or null. */
export function numberFault(value: unknown, shape: Shape): string | null {
  if (value === undefined || value === null || shape.text || !shape.numbers.length) return null;
  if (typeof value === "number" && shape.numbers.some((kind) => within(value, kind))) return null;
  return shape.choices.some((each) => each === value) ? null : `Give ${shape.numbers.map(inWords).join("; or ")}.`;
}

/** The name that is being typed at the end of a formula, which a column's name can replace. */
export function wordAtEnd(formula: string): string {
  const unquoted = formula.replace(/'[^']*'|"[^"]*"/g, " ");
  return unquoted.includes("'") ? "" : (/"[^"]*$|[\p{L}_][\p{L}\p{N}_]*$/u.exec(unquoted)?.[0] ?? "");
}

export function inFormula(column: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(column) ? column : `"${column.replaceAll('"', '""')}"`;
}
