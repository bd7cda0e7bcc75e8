/** Which screen is shown. It is kept after the address's `#`, so that a reload and the Back button work. */
import { useSyncExternalStore } from "react";

/** With neither `process` nor `data`, the start screen. A `report` is shown over its process. */
export type Route = Partial<Record<"process" | "report" | "data", string>>;

export const linkTo = (route: Route) => `#${new URLSearchParams(route)}`;

export function go(route: Route, how: "assign" | "replace" = "assign"): void {
  location[how](linkTo(route));
}

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function useRoute(): Route {
  return Object.fromEntries(new URLSearchParams(useSyncExternalStore(subscribe, () => location.hash.slice(1))));
}
