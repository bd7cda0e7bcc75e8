/** The open process's link to the server: saving it, running it, and hearing of changes. */
import { create } from "zustand";
import { about, answer, api, type Refusal } from "../api/client";
import type { Draft, Messages } from "../api/types";
import { placeAll, tidy } from "../graph/layout";
import { only } from "../graph/selection";
import { go } from "../route";
import { reused } from "../ui/reused";
import { complain, tell } from "../ui/toasts";
import { backupOf, keepBackup } from "./backup";
import { type Disk, Saver } from "./saver";
import { begin, current, edit, select, useEditor } from "./store";

interface Session {
  path: string;
  /** Of the file as this tab last read or saved it. */
  revision: string;
  unsaved: boolean;
  /** Why the edits are not saved. */
  refusal?: Refusal;
  /** Why the steps' states are not known, or why the file cannot be read. */
  trouble?: string;
  running: boolean;
  steps: Map<string, Messages["StepStatus"]>;
}

const CLOSED: Session = { path: "", revision: "", unsaved: false, running: false, steps: new Map() };
const POLL_AGAIN_AFTER = 1000;

export const useSession = create<Session>(() => CLOSED);
export const useStatus = (name: string) => useSession((session) => session.steps.get(name));

let saver: Saver;
/** The last draft that was read from disk or handed to the saver. */
let known: Draft;

const here = () => about(useSession.getState().path);

export const readProcess = (path: string) => answer(api.POST("/api/process/open", about(path)));

function diskOf(path: string): Disk {
  return {
    read: () => readProcess(path),
    write: async (document, revision) =>
      (await answer(api.PUT("/api/process", { ...about(path), body: { document, revision } }))).revision,
  };
}

/** Edit a file until the returned function is called. */
export function openSession({ path, revision, document }: Messages["ProcessFile"], folder: string): () => void {
  const file = `${folder}/${path}`;
  const backup = backupOf(file);
  const open = new AbortController();
  const { signal } = open;
  const own: Saver = (saver = new Saver(backup?.revision ?? revision, diskOf(path), () => {
    keepBackup(file, own.unsaved);
    if (!signal.aborted) useSession.setState({ revision: own.revision, unsaved: !!own.unsaved, refusal: own.refusal });
  }));
  useSession.setState({ ...CLOSED, path, revision }, true);
  begin(backup?.draft ?? document);
  known = current().draft;
  if (backup) void own.save(known, backup.sent);

  const unsubscribe = useEditor.subscribe(({ history: { present } }) => {
    if (present.draft !== known) void own.save((known = present.draft));
  });
  addEventListener("beforeunload", (event) => own.refusal && event.preventDefault(), { signal });
  void watch(signal);
  return () => {
    open.abort();
    unsubscribe();
    own.stop();
  };
}

async function watch(signal: AbortSignal): Promise<void> {
  const { path } = useSession.getState();
  let after = "";
  while (!signal.aborted) {
    try {
      const status = await answer(api.GET("/api/process/status", { params: { query: { path, after } }, signal }));
      if (status.stamp !== after) show(status);
      after = status.stamp;
      if (status.revision !== saver.revision && !status.message) await followDisk(signal);
    } catch (error) {
      if (signal.aborted) return;
      useSession.setState({ trouble: (error as Error).message, running: false });
      after = "";
      await new Promise((resolve) => setTimeout(resolve, POLL_AGAIN_AFTER));
    }
  }
}

function show({ running, steps, message }: Messages["Status"]): void {
  const before = useSession.getState().steps;
  const latest = Object.entries(steps).map(([name, status]) => [name, reused(before.get(name), status)] as const);
  useSession.setState({ running, steps: new Map(latest), trouble: message ?? undefined });
}

/** With no edits to lose, take up a change that was made elsewhere. */
async function followDisk(signal: AbortSignal): Promise<void> {
  const before = saver.revision;
  if (saver.unsaved) return;
  const file = await readProcess(useSession.getState().path);
  if (signal.aborted || saver.unsaved || saver.revision !== before || file.revision === before) return;
  adopt(file);
  tell("The file was changed elsewhere, and this is its new version. Undo brings back the one you had.");
}

function adopt({ document, revision }: Messages["ProcessFile"]): void {
  known = placeAll(document);
  saver.reset(revision);
  edit(known);
  known = current().draft;
}

/** The three ways out of a conflict. */
export async function takeTheirs(): Promise<void> {
  adopt(await readProcess(useSession.getState().path));
}

export async function keepMine(): Promise<void> {
  saver.reset(saver.refusal?.revision ?? saver.revision);
  await saver.save(current().draft);
}

export async function keepBoth(): Promise<void> {
  const { path } = useSession.getState();
  const body = { name: `${stemOf(path)} copy`, document: current().draft, beside: path };
  const copy = await answer(api.POST("/api/processes", { body }));
  saver.reset(saver.revision);
  go({ process: copy.path });
}

export const stemOf = (path: string) => path.replace(/^.*\/|\.[^./]*$/g, "");

async function saved(): Promise<void> {
  await saver.flush();
  if (saver.refusal) throw saver.refusal;
}

export async function renameFile(name: string): Promise<void> {
  await saved();
  const file = await answer(api.POST("/api/process/rename", { ...here(), body: { name } }));
  go({ process: file.path }, "replace");
}

/** Run what has changed, up to the step `to` if one is given. */
export function run(to?: string, again = false): void {
  const { draft, selection } = current();
  // With nothing selected there would be no result to see, so show the end of the longest chain.
  const last = tidy(draft)
    .steps.toSorted((a, b) => a.position!.x - b.position!.x)
    .at(-1);
  if (!selection.steps.length && last) select(only(to ?? last.name));
  saved()
    .then(() => answer(api.POST("/api/process/run", { ...here(), body: { to, again } })))
    .catch(complain);
}

export function cancel(): void {
  answer(api.POST("/api/process/cancel", here())).catch(complain);
}
