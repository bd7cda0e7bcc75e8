import { expect, test } from "vitest";
import { formOf, formsOf, type Schema, shapeOf } from "./shape";
import { inFormula, numberFault, parse, show, wordAtEnd } from "./typing";

const anyOf = (...types: (string | Schema)[]) => ({
  anyOf: types.map((type) => (typeof type === "string" ? { type } : type)),
});
const cell = shapeOf(anyOf("string", "boolean", "number", "null", { type: "array", items: { type: "number" } }));

test.each([
  ["12", 12],
  ["-0.5", -0.5],
  ["007", "007"],
  ["1.50", "1.50"],
  ['"12"', "12"],
  ["true", true],
  ["null", null],
  ["[1, 2]", [1, 2]],
  ["[unfinished", "[unfinished"],
  ["north", "north"],
])("in a field that takes any value, %s is %j, and is shown as typed", (typed, value) => {
  expect(parse(typed, cell)).toEqual(value);
  expect(show(value, cell)).toBe(typed);
});

test("text alone is never reinterpreted, and a number alone may be spelled freely", () => {
  for (const typed of ["12", '"a b"', " ", "null"]) expect(parse(typed, shapeOf({ type: "string" }))).toBe(typed);
  expect([".5", "1e-3", "1,5", "1e999"].map((typed) => parse(typed, shapeOf({ type: "number" })))).toEqual([
    0.5,
    0.001,
    "1,5",
    "1e999",
  ]);
});

test("a number must fit one of its kinds", () => {
  const shape = shapeOf(anyOf({ type: "integer", minimum: 1 }, { type: "number", exclusiveMinimum: 0, maximum: 1 }));
  expect([3, 0.9].map((value) => numberFault(value, shape))).toEqual([null, null]);
  for (const value of [0, 1.5, "x"]) {
    expect(numberFault(value, shape)).toBe("Give a whole number, at least 1; or a number, above 0 and at most 1.");
  }
});

test("columns are always a list, while a count and a list of bounds are two forms", () => {
  const columns = shapeOf(
    anyOf({ ...anyOf("string", { type: "array", items: { type: "string" } }), format: "columns" }, "null"),
  );
  expect([formsOf(columns), formOf("age", columns), columns.item?.format]).toEqual([["list"], "list", "columns"]);
  const bins = shapeOf(anyOf("integer", { type: "array", items: { type: "number" } }));
  expect([formsOf(bins), formOf(5, bins), formOf([5], bins)]).toEqual([["one", "list"], "one", "list"]);
});

test("a formula's last name is completed, but not inside a text", () => {
  expect(["age > 1 AND reg", "a + ", "plan = 'ba", `"a b" + "unit p`].map(wordAtEnd)).toEqual([
    "reg",
    "",
    "",
    '"unit p',
  ]);
  expect(["věk", "unit price", 'a"b'].map(inFormula)).toEqual(["věk", '"unit price"', '"a""b"']);
});
