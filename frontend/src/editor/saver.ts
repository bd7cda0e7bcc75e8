import { Refusal } from "../api/client";
import type { Draft } from "../api/types";

const RETRY_AFTER = 1000;

/** Edits that are not on disk yet. `sent` went out with no answer, so it may be. */
export interface Unsaved {
  revision: string;
  draft: Draft;
  sent?: Draft;
}

export interface Disk {
  /** Gives the new revision. */
  write(draft: Draft, revision: string): Promise<string>;
  read(): Promise<{ revision: string; document: Draft }>;
}

/** Equal as the file holds them, where the order of settings and the spelling of "absent" do not count. */
export function sameDraft(a: Draft, b: Draft): boolean {
  const sorted = (value: unknown): unknown =>
    typeof value !== "object" || value === null || Array.isArray(value)
      ? (value ?? undefined)
      : Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1)));
  const text = (draft: Draft) => JSON.stringify(draft, (_key, value) => sorted(value));
  return text(a) === text(b);
}

/** Saves each edit at once, one request at a time. It tries again after a failure, but never after a conflict. */
export class Saver {
  unsaved?: Unsaved;
  /** Why the last try failed. */
  refusal?: Refusal;
  private work: Promise<void> = Promise.resolve();
  private retry?: ReturnType<typeof setTimeout>;
  private stopped = false;

  constructor(
    public revision: string,
    private disk: Disk,
    private onChange: () => void,
  ) {}

  get inConflict(): boolean {
    return this.refusal?.status === 409;
  }

  save(draft: Draft, sent = this.unsaved?.sent): Promise<void> {
    this.unsaved = { revision: this.revision, draft, sent };
    this.onChange();
    return this.flush();
  }

  /** Ends once everything so far is saved, or has failed. */
  flush(): Promise<void> {
    return (this.work = this.work.then(() => this.send()));
  }

  /** Go on from a revision on disk, and forget what was not saved. */
  reset(revision: string): void {
    this.revision = revision;
    this.unsaved = this.refusal = undefined;
    this.onChange();
  }

  stop(): void {
    this.stopped = true;
  }

  private async send(): Promise<void> {
    clearTimeout(this.retry);
    if (!this.unsaved || this.inConflict) return;
    const { draft, sent: earlier } = this.unsaved;
    this.unsaved.sent ??= draft;
    this.onChange();
    try {
      this.revision = await this.write(draft, earlier);
      const latest = this.unsaved?.draft ?? draft;
      this.unsaved = latest === draft ? undefined : { revision: this.revision, draft: latest };
      this.refusal = undefined;
    } catch (error) {
      this.refusal = error instanceof Refusal ? error : new Refusal(String(error), 0);
      if (!this.stopped) this.retry = setTimeout(() => void this.flush(), RETRY_AFTER);
    }
    this.onChange();
  }

  private async write(draft: Draft, earlier: Draft | undefined): Promise<string> {
    try {
      return await this.disk.write(draft, this.revision);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409 && earlier)) throw error;
      // The change on disk may be our own earlier save, whose answer was lost.
      const found = await this.disk.read().catch(() => undefined);
      if (!found || ![earlier, draft].some((ours) => sameDraft(ours, found.document))) throw error;
      return this.disk.write(draft, found.revision);
    }
  }
}
