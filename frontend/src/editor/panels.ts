/** Which panels are open, and how large. The browser remembers them. */
import { flushSync } from "react-dom";
import { create } from "zustand";
import { persist } from "zustand/middleware";

export const SIDE_TABS = ["Settings", "YAML", "Python"] as const;

interface Panels {
  palette: boolean;
  side: (typeof SIDE_TABS)[number];
  sideWidth: number;
  results: "closed" | "open" | "full";
  resultsHeight: number;
}

export const usePanels = create<Panels>()(
  persist((): Panels => ({ palette: true, side: "Settings", sideWidth: 328, results: "open", resultsHeight: 300 }), {
    name: "kutna.panels",
    // A process always opens with its canvas in view.
    partialize: ({ palette, sideWidth, resultsHeight }) => ({ palette, sideWidth, resultsHeight }),
  }),
);

export function focusInspector(selector: string): void {
  flushSync(() => usePanels.setState({ side: "Settings" }));
  const field = document.querySelector<HTMLElement>(`.inspector ${selector}`);
  field?.focus();
  if (field instanceof HTMLInputElement) field.select();
}
