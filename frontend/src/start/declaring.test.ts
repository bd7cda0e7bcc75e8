import { expect, test } from "vitest";
import { withRole, withType } from "./declaring";

test("types are declared for many columns, and the last word holds", () => {
  expect(withType(withType({}, ["a", "b"], "nominal"), ["b"], "real")).toEqual({ types: { a: "nominal", b: "real" } });
});

test("a column is the label or has a role, never both", () => {
  const labelled = withRole({ roles: { a: "id" } }, ["a"], "label");
  expect(labelled).toEqual({ label: "a" });
  expect(withRole(labelled, ["a", "b"], "meta")).toEqual({ roles: { a: "meta", b: "meta" } });
  expect(withRole(labelled, ["b"], "id")).toEqual({ label: "a", roles: { b: "id" } });
});
