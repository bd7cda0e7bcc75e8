/** A few operators of each shape, and a short way to write drafts, for the tests. */
import type { Catalogue, Draft, Kind, Operator } from "../api/types";
import { newStep } from "./steps";

function operator(name: string, takes: Kind[], gives: Kind, more: Partial<Operator> = {}, many = false): Operator {
  const inputs = takes.map((kind) => ({ name: kind, accepts: [kind], required: true, many, help: "" }));
  const words = { family: "", kind: "", summary: "", description: "" };
  return { name, ...words, inputs, gives, outputs: [], settings: [], draws: false, ...more };
}

const grid = { name: "grid", json_schema: { format: "addresses" }, required: true, help: "" };

export const catalogue: Catalogue = new Map(
  [
    operator("read", [], "table"),
    operator("clean", ["table"], "table"),
    operator("split", ["table"], "result", { outputs: ["train", "test"] }),
    operator("tree", ["table"], "model"),
    operator("tune", ["model"], "model", { settings: [grid] }),
    operator("vote", ["model"], "model", {}, true),
    operator("apply", ["model", "table"], "table"),
    operator("write", ["result"], "result"),
  ].map((each) => [each.name, each]),
);

/** From lines such as `apply_2 tree - split.test`: a name that starts with its operator, then inputs, with `-` for a gap. */
export function draftOf(...lines: string[]): Draft {
  const steps = lines.map((line) => {
    const [name = "", ...inputs] = line.split(" ");
    const step = newStep({ steps: [], notes: [] }, name.split("_")[0]!, null);
    return { ...step, name, inputs: inputs.map((input) => (input === "-" ? null : input)) };
  });
  return { steps, notes: [] };
}

export const linesOf = (draft?: Draft) =>
  draft?.steps.map((step) => [step.name, ...step.inputs.map((input) => input ?? "-")].join(" "));
