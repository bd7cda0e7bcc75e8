/** Edits that the server has not saved are kept in the browser, and are saved when the process is next opened. */
import type { Unsaved } from "./saver";

const keyOf = (file: string) => `kutna.unsaved:${file}`;

export function withoutPasswords(_key: string, value: unknown): unknown {
  if (typeof value !== "string" || !/^[\w+]+:\/\//.test(value)) return value;
  return value.replace(/^([^/]+\/\/[^:/@]*):.*@/, "$1@").replace(/((?:password|pwd|token|secret)=)[^&]*/gi, "$1");
}

export function keepBackup(file: string, unsaved: Unsaved | undefined): void {
  try {
    if (unsaved) localStorage.setItem(keyOf(file), JSON.stringify(unsaved, withoutPasswords));
    else localStorage.removeItem(keyOf(file));
  } catch {
    // A full store must not stop the saving itself. The page still warns before it is left with unsaved edits.
  }
}

export function backupOf(file: string): Unsaved | null {
  return JSON.parse(localStorage.getItem(keyOf(file)) ?? "null") as Unsaved | null;
}
