import { readerOf, upload } from "../api/client";
import type { Place } from "../graph/placing";
import { go } from "../route";
import { tell } from "../ui/toasts";
import { add } from "./actions";
import { run, useSession } from "./session";
import { current } from "./store";

const LARGE = 20_000_000;

/** A data file becomes a step that reads it, which runs so that its columns are known. A process is opened. */
export async function addFile(file: File, place: Place): Promise<void> {
  const { path } = useSession.getState();
  if (file.size > LARGE) tell(`Copying ${file.name} to the studio's folder…`);
  const stored = await upload(file, path);
  const call = stored.is_process ? undefined : await readerOf(stored.source, path);
  const reader = call && current().catalogue.get(call.op);
  if (!reader) return go({ process: stored.path });
  if (useSession.getState().path === path) run(add(reader, place, call?.settings));
}
