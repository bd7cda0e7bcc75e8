import { describe, expect, test } from "vitest";
import { record, redo, start, undo } from "./history";
import { type Place, placeStep, suitsPlace } from "./placing";
import { inputsOf, outputsOf, refusal, wiresOf } from "./ports";
import { copySelected, NOTHING, paste, removeSelected, toggleBypass } from "./selection";
import { nameFault, removeSteps, renameStep, replaceOperator } from "./steps";
import { catalogue, draftOf, linesOf } from "./testing";
import { changeStep, connect, disconnect, insert } from "./wiring";

const chain = draftOf("read", "clean read", "tree clean", "apply tree clean");

describe("wires", () => {
  const why = (reference: string, step: string, index = 0) => refusal({ reference, step, index }, chain, catalogue);

  test("only what fits and makes no loop can be wired", () => {
    expect(why("read", "apply", 1)).toBeNull();
    expect(why("read", "apply", 0)).toBe("apply needs a model here, and read gives a table.");
    expect(why("apply", "clean")).toMatch("loop");
    expect(why("clean", "clean")).toMatch("loop");
    expect(why("clean", "read")).toMatch("no input");
  });

  test("a gap keeps a later wire on its port, but not among many", () => {
    const wired = connect(draftOf("read", "apply"), { reference: "read", step: "apply", index: 1 });
    expect(linesOf(wired)).toEqual(["read", "apply - read"]);
    const voters = draftOf("tree", "tree_2", "vote tree tree_2");
    expect(inputsOf(voters.steps[2]!, catalogue)).toHaveLength(3);
    expect(linesOf(disconnect(voters, [{ step: "vote", index: 0 }], catalogue))?.[2]).toBe("vote tree_2");
  });

  test("a step is inserted through its first output that fits", () => {
    const loose = draftOf("read", "tree read", "split", "tune");
    const [wire] = wiresOf(loose);
    expect(linesOf(insert(loose, "split", wire!, catalogue))).toEqual([
      "read",
      "tree split.train",
      "split read",
      "tune",
    ]);
    expect(insert(loose, "tune", wire!, catalogue)).toBeUndefined();
  });

  test("a placeholder fits anything, and has the outputs that are read", () => {
    const draft = draftOf("read", "loop read", "tree loop.first", "tune");
    expect(outputsOf(draft.steps[1]!, draft, catalogue).map((output) => output.name)).toEqual([null, "first"]);
    expect(refusal({ reference: "loop", step: "tune", index: 0 }, draft, catalogue)).toBeNull();
  });
});

describe("removing", () => {
  const without = (draft: typeof chain, ...names: string[]) => linesOf(removeSteps(draft, names, catalogue));

  test("heals every wire, through several steps", () => {
    expect(without(chain, "clean")).toEqual(["read", "tree read", "apply tree read"]);
    const long = draftOf("read", "clean read", "split clean", "tree split.train");
    expect(without(long, "clean", "split")).toEqual(["read", "tree read"]);
  });

  test("leaves a gap where the kinds differ", () => {
    expect(without(chain, "tree")).toEqual(["read", "clean read", "apply - clean"]);
  });

  test("ends in a file whose steps form a loop", () => {
    expect(without(draftOf("clean clean_2", "clean_2 clean", "tree clean"), "clean", "clean_2")).toEqual(["tree"]);
  });

  test("heals even when a selection box took the step's wires too", () => {
    const boxed = { ...NOTHING, steps: ["clean"], wires: wiresOf(chain) };
    expect(linesOf(removeSelected(chain, boxed, catalogue))).toEqual(without(chain, "clean"));
  });
});

describe("names", () => {
  const tuned = changeStep(draftOf("read", "split read", "tree split.train", "tune tree"), "tune", () => ({
    settings: { grid: { "tree.depth": [1], "split.seed": [2], tree: [3] } },
  }));

  test("wires and addresses follow a renamed step", () => {
    const renamed = renameStep(renameStep(tuned, "split", "parts", catalogue), "tree", "oak", catalogue);
    expect(linesOf(renamed)).toEqual(["read", "parts read", "oak parts.train", "tune oak"]);
    expect(renamed.steps[3]?.settings.grid).toEqual({ "oak.depth": [1], "parts.seed": [2], tree: [3] });
  });

  test.each(["", "a.b", "read"])("%j is refused", (name) => expect(nameFault(tuned, "tree", name)).toBeTruthy());

  test("copies read each other, and other steps only where those exist", () => {
    const copies = copySelected(tuned, { ...NOTHING, steps: ["tree", "tune"] });
    const [pasted, selection] = paste(tuned, copies, catalogue);
    expect(linesOf(pasted)?.slice(4)).toEqual(["tree_2 split.train", "tune_2 tree_2"]);
    expect(pasted.steps[5]?.settings.grid).toHaveProperty(["tree_2.depth"]);
    expect(selection.steps).toEqual(["tree_2", "tune_2"]);
    expect(linesOf(paste(draftOf(), copies, catalogue)[0])).toEqual(["tree", "tune tree"]);
  });
});

describe("adding", () => {
  const added = (op: string, place: Place, draft = chain) =>
    linesOf(placeStep(draft, catalogue.get(op)!, place, catalogue)[0]);
  const offered = (place: Place) =>
    [...catalogue.values()].filter((each) => suitsPlace(each, place, chain, catalogue)).map((each) => each.name);

  test("a step is wired to the one before it if it can be", () => {
    expect(added("apply", { after: "read" })?.at(-1)).toBe("apply_2 - read");
    expect(added("tune", { after: "read" })?.at(-1)).toBe("tune");
    expect(added("tree", { after: "split" }, draftOf("split"))).toEqual(["split", "tree split.train"]);
  });

  test("only operators that fit a wire's loose end are offered", () => {
    expect(offered({ from: "tree" })).toEqual(["tune", "vote", "apply", "write"]);
    expect(offered({ into: { step: "apply", index: 0 } })).toEqual(["tree", "tune", "vote"]);
    expect(offered({ on: wiresOf(chain)[0] })).toEqual(["clean", "split", "apply"]);
  });

  test("a replaced placeholder keeps the wires that fit", () => {
    const draft = draftOf("read", "tree read", "loop read tree", "clean loop.rows", "tune loop.model");
    const replaced = replaceOperator(draft, "loop", catalogue.get("apply")!, catalogue);
    expect(linesOf(replaced)?.slice(2)).toEqual(["loop tree read", "clean loop", "tune"]);
  });
});

test("bypass turns a mixed selection all off, and then all on", () => {
  const both = { ...NOTHING, steps: ["clean", "tree"] };
  const off = toggleBypass(toggleBypass(chain, { ...NOTHING, steps: ["tree"] }), both);
  expect(off.steps.map((step) => step.bypass)).toEqual([false, true, true, false]);
  expect(toggleBypass(off, both)).toEqual(chain);
});

test("a gesture is undone as one, and an edit after undo forgets what was undone", () => {
  const typed = record(record(record(start(""), "a"), "ab", "typing"), "abc", "typing");
  expect(undo(typed).present).toBe("a");
  expect(redo(undo(typed)).present).toBe("abc");
  const branched = record(undo(typed), "ax", "typing");
  expect([redo(branched).present, undo(branched).present]).toEqual(["ax", "a"]);
});
