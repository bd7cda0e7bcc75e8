/** A setting's JSON Schema, reduced to what a form needs: can it be one value, a list, or a mapping? */
export interface Schema {
  type?: string;
  anyOf?: Schema[];
  enum?: string[];
  const?: string;
  format?: string;
  default?: unknown;
  items?: Schema;
  additionalProperties?: Schema;
  propertyNames?: Schema;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
}

export interface Shape {
  choices: (string | boolean)[];
  text: boolean;
  /** The kinds of number that it takes, with their bounds. */
  numbers: Schema[];
  nullable: boolean;
  /** What its text stands for: `column`, `columns`, `path`, `formula`, ... */
  format?: string;
  item?: Shape;
  mapping?: { keyFormat?: string; entry: Shape };
}

export type Form = "one" | "list" | "mapping";

function optionsOf({ anyOf, ...schema }: Schema): Schema[] {
  return anyOf ? anyOf.flatMap((option) => optionsOf({ format: schema.format, ...option })) : [schema];
}

export function shapeOf(schema: Schema): Shape {
  const options = optionsOf(schema);
  const typed = (...types: (string | undefined)[]) => options.filter((option) => types.includes(option.type));
  const texts = typed("string", undefined).filter((option) => !option.enum && option.const === undefined);
  const lists = typed("array").map((option) => ({ format: option.format, ...option.items }));
  const [mapping] = typed("object");
  return {
    choices: [
      ...options.flatMap((option) => option.enum ?? option.const ?? []),
      ...(typed("boolean").length ? [true, false] : []),
    ],
    text: texts.length > 0,
    numbers: typed("integer", "number"),
    nullable: typed("null").length > 0,
    format: texts[0]?.format,
    item: lists.length ? shapeOf({ anyOf: lists }) : undefined,
    mapping: mapping && {
      keyFormat: mapping.format ?? mapping.propertyNames?.format,
      entry: shapeOf(mapping.additionalProperties ?? {}),
    },
  };
}

export const namesColumns = (shape: Shape) => shape.format === "column" || shape.format === "columns";
export const isFree = (shape: Shape) => shape.text || shape.numbers.length > 0;
export const isSwitch = (shape: Shape) => !isFree(shape) && shape.choices.every((each) => typeof each === "boolean");
export const takesOnlyNumbers = (shape: Shape) => !shape.text && !shape.choices.length && !shape.item && !shape.mapping;
export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The forms that a user can choose from. One column is a list of one, so it needs no form of its own. */
export function formsOf(shape: Shape): Form[] {
  const one = (isFree(shape) || shape.choices.length > 0) && !(shape.item && namesColumns(shape));
  return [one && "one", shape.item && "list", shape.mapping && "mapping"].filter((form): form is Form => !!form);
}

/** The form that shows this value, if the shape has one. */
export function formOf(value: unknown, shape: Shape): Form | undefined {
  if (value === undefined || value === null) return undefined;
  const forms = formsOf(shape);
  const own = Array.isArray(value) ? "list" : isMapping(value) ? "mapping" : forms.includes("one") ? "one" : "list";
  return forms.find((form) => form === own);
}
