import { create } from "zustand";

export type Theme = "light" | "dark";

const KEY = "kutna.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function wanted(): Theme {
  return (localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light")) === "dark" ? "dark" : "light";
}

/** The system's theme, until the user picks one. */
export const useTheme = create<Theme>(wanted);

function show() {
  document.documentElement.dataset.theme = wanted();
  useTheme.setState(wanted(), true);
}

export function toggleTheme() {
  localStorage.setItem(KEY, wanted() === "dark" ? "light" : "dark");
  show();
}

system.addEventListener("change", show);
show();
