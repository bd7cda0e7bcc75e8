/** Undo and redo. */
export interface History<State> {
  past: State[];
  present: State;
  future: State[];
  /** What the last change was part of, such as the typing in one field. */
  gesture?: string;
}

const MOST_STATES = 500;

export const start = <State>(present: State): History<State> => ({ past: [], present, future: [] });

/** Changes that follow each other in the same gesture are undone together. */
export function record<State>(history: History<State>, present: State, gesture?: string): History<State> {
  const continues = gesture !== undefined && gesture === history.gesture;
  const past = continues ? history.past : [...history.past, history.present].slice(-MOST_STATES);
  return { past, present, future: [], gesture };
}

export function undo<State>(history: History<State>): History<State> {
  const { past, present, future } = history;
  return past.length ? { past: past.slice(0, -1), present: past.at(-1)!, future: [present, ...future] } : history;
}

export function redo<State>(history: History<State>): History<State> {
  const { past, present, future } = history;
  return future.length ? { past: [...past, present], present: future[0]!, future: future.slice(1) } : history;
}
