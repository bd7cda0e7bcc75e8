import { expect, test } from "vitest";
import { Refusal } from "../api/client";
import type { Draft } from "../api/types";
import { draftOf } from "../graph/testing";
import { withoutPasswords } from "./backup";
import { Saver } from "./saver";

const [first, second, theirs] = [draftOf("read"), draftOf("read", "tree"), draftOf("vote")];

/** A server that can be down, or die between writing and answering. */
function setUp() {
  const disk = {
    document: draftOf(),
    writes: 0,
    fault: null as "down" | "mute" | null,
    read: () => Promise.resolve({ revision: String(disk.writes), document: structuredClone(disk.document) }),
    async write(draft: Draft, revision: string) {
      await Promise.resolve();
      if (disk.fault === "down") throw new Refusal("down", 0);
      if (revision !== String(disk.writes)) throw new Refusal("changed", 409, String(disk.writes));
      disk.document = draft;
      disk.writes++;
      if (disk.fault === "mute") throw new Refusal("mute", 0);
      return String(disk.writes);
    },
  };
  const saver = new Saver("0", disk, () => {});
  saver.stop();
  return { disk, saver };
}

test("an edit made during a save is saved after it", async () => {
  const { disk, saver } = setUp();
  void saver.save(first);
  await Promise.resolve();
  await saver.save(second);
  expect([disk.document, disk.writes, saver.unsaved]).toEqual([second, 2, undefined]);
});

test("edits wait for a server that is down", async () => {
  const { disk, saver } = setUp();
  disk.fault = "down";
  await saver.save(first);
  expect([saver.unsaved?.draft, saver.refusal?.status]).toEqual([first, 0]);
  disk.fault = null;
  await saver.flush();
  expect([disk.document, saver.refusal]).toEqual([first, undefined]);
});

test("a save whose answer was lost is no conflict", async () => {
  const { disk, saver } = setUp();
  disk.fault = "mute";
  await saver.save(first);
  disk.fault = null;
  await saver.save(second);
  expect([disk.document, saver.inConflict]).toEqual([second, false]);
});

test("someone else's change is never overwritten, also after an outage", async () => {
  const { disk, saver } = setUp();
  disk.fault = "down";
  await saver.save(first);
  disk.fault = null;
  await disk.write(theirs, "0");
  await saver.flush();
  await saver.save(second);
  expect([disk.document, saver.inConflict, saver.unsaved?.draft]).toEqual([theirs, true, second]);
});

test("a backup holds no database password", () => {
  const kept = (text: string) => withoutPasswords("url", text);
  expect(kept("postgresql://ann:p@ss:w/rd@localhost/shop")).toBe("postgresql://ann@localhost/shop");
  expect(kept("mysql://localhost/shop?password=x&ssl=1")).toBe("mysql://localhost/shop?password=&ssl=1");
  expect(kept("note = 'a:b@c'")).toBe("note = 'a:b@c'");
});
