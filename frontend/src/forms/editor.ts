import type { Shape } from "./shape";

/** What every editor of a value takes. A value of undefined is not set, and then `fallback` applies. */
export interface EditorProps {
  shape: Shape;
  label: string;
  value: unknown;
  fallback?: unknown;
  onChange: (value: unknown) => void;
}
