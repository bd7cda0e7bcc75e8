import { type DependencyList, useEffect, useState } from "react";

export interface Answer<Data> {
  data?: Data;
  error?: Error;
  loading: boolean;
}

/** Ask again whenever `on` changes, after a `pause` in milliseconds. The last data stays until newer data comes. */
export function useAnswer<Data>(ask: () => Promise<Data>, on: DependencyList, pause = 0): Answer<Data> {
  const [state, setState] = useState<Answer<Data>>({ loading: true });
  useEffect(() => {
    let wanted = true;
    setState((last) => ({ ...last, loading: true }));
    const timer = setTimeout(() => {
      ask().then(
        (data) => wanted && setState({ data, loading: false }),
        (error: Error) => wanted && setState((last) => ({ data: last.data, error, loading: false })),
      );
    }, pause);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the caller lists what `ask` depends on
  }, on);
  return state;
}
