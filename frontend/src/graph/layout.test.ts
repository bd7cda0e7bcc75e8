import { expect, test } from "vitest";
import type { Draft } from "../api/types";
import { PITCH, placeAll, tidy } from "./layout";
import { neighbour } from "./navigation";
import { placeStep } from "./placing";
import { stepNamed, stepOf, wiresOf } from "./ports";
import { catalogue, draftOf } from "./testing";

const at = (draft: Draft, name: string) => stepNamed(draft, name)!.position!;

function randomDraft(seed: number): Draft {
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  const lines = Array.from({ length: 2 + below(25) }, (_, index) =>
    [`vote_${index}`, ...Array.from({ length: index && below(4) }, () => `vote_${below(index)}`)].join(" "),
  );
  return draftOf(...lines.reverse());
}

test("tidy leads every wire to the right, and keeps steps apart", () => {
  for (let seed = 1; seed <= 100; seed++) {
    const draft = tidy(randomDraft(seed));
    for (const { reference, step } of wiresOf(draft))
      expect(at(draft, stepOf(reference)).x).toBeLessThan(at(draft, step).x);
    const points = draft.steps.map((step) => step.position!);
    const near = points.flatMap((a) => points.filter((b) => a.x === b.x && Math.abs(a.y - b.y) < PITCH.y - 8));
    expect(near).toHaveLength(points.length);
  }
});

test("tidy keeps a chain straight, and a step out of a long wire's way", () => {
  const chain = tidy(draftOf("read", "clean read", "tree clean"));
  expect(chain.steps.map((step) => step.position)).toEqual([0, 1, 2].map((column) => ({ x: column * PITCH.x, y: 0 })));
  const fork = tidy(draftOf("split", "tree split.train", "apply tree split.test"));
  expect([at(fork, "split").y, at(fork, "tree").y, at(fork, "apply").y]).toEqual([0, -PITCH.y / 2, 0]);
});

test("tidy moves only the notes that would cover something", () => {
  const notes = [0, 0, 900].map((x) => ({ text: "", x, y: 0, width: 100, height: 50 }));
  expect(tidy({ ...draftOf("read"), notes }).notes.map((note) => note.y)).toEqual([104, 162, 0]);
});

test("a file with a loop or a lost input is still laid out", () => {
  const points = tidy(draftOf("clean clean_2", "clean_2 clean", "tree gone", "tune tune")).steps.map(
    (step) => step.position!,
  );
  expect(points.every(({ x, y }) => Number.isFinite(x + y))).toBe(true);
  expect(new Set(points.map((point) => JSON.stringify(point))).size).toBe(4);
});

test("a step added by hand is placed, and the others stay", () => {
  const drawn = tidy(draftOf("read", "tree read"));
  const placed = placeAll({ ...drawn, steps: [...drawn.steps, ...draftOf("clean read").steps] });
  expect(placed.steps.slice(0, 2)).toEqual(drawn.steps);
  expect(at(placed, "clean")).toEqual(PITCH);
});

test("steps make room for one that is inserted, and arrows walk along them", () => {
  const drawn = tidy(draftOf("read", "tree read", "tune tree"));
  const place = { on: wiresOf(drawn)[0], at: { x: PITCH.x / 2, y: 0 } };
  const [draft] = placeStep(drawn, catalogue.get("clean")!, place, catalogue);
  expect(["read", "clean", "tree", "tune"].map((name) => at(draft, name).x / PITCH.x)).toEqual([0, 1, 2, 3]);
  expect([1, -1].map((x) => neighbour(draft, "clean", { x, y: 0 }))).toEqual(["tree", "read"]);
  expect(neighbour(draft, "clean", { x: 0, y: 1 })).toBeUndefined();
});
