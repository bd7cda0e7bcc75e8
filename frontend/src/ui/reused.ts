/** The old value if it equals the new one, so that React need not draw it again. */
export function reused<Value>(old: Value | undefined, fresh: Value): Value {
  return old !== undefined && JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh;
}
