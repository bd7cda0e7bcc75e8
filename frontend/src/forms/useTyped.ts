import { useState } from "react";

/**
 * What a field holds while it is edited. It stays as typed for as long as it means the current value, so `1.` is not
 * tidied to `1` under the user's hands, and it follows the value when that changes elsewhere, as by undo.
 */
export function useTyped<Typed>(
  value: unknown,
  shown: Typed,
  read: (typed: Typed) => unknown,
  onChange: (value: unknown) => void,
): [Typed, (typed: Typed) => void] {
  const [last, setLast] = useState<{ typed: Typed }>();
  const stillMeant = last && JSON.stringify(read(last.typed)) === JSON.stringify(value);
  if (last && !stillMeant) setLast(undefined);
  return [
    stillMeant ? last.typed : shown,
    (typed) => {
      setLast({ typed });
      onChange(read(typed));
    },
  ];
}
