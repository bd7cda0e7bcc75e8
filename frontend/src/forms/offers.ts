/** What a field suggests, by what its text stands for. */
import { createContext, useContext } from "react";
import type { Column } from "../api/types";

export interface Offer {
  value: unknown;
  label: string;
  detail?: string;
}

export interface Surroundings {
  columns?: Column[];
  files?: string[];
  /** The settings of the steps above, written `STEP.SETTING`. */
  addresses?: string[];
}

export const SurroundingsContext = createContext<Surroundings>({});

export const offer = (value: string | boolean, detail?: string): Offer => ({ value, label: String(value), detail });

function typeWords(columns: Column[]): string[] {
  const types = columns.filter(({ role }) => role === "regular").map(({ type }) => type);
  return [...new Set([...(types.some((type) => ["integer", "real"].includes(type)) ? ["numeric"] : []), ...types])];
}

export function useOffers(format: string | undefined): Offer[] {
  const { columns = [], files = [], addresses = [] } = useContext(SurroundingsContext);
  const named = () => columns.map(({ name, type, role }) => offer(name, role === "regular" ? type : role));
  switch (format) {
    case "column":
    case "formula":
      return named();
    case "columns":
      return [...named(), ...typeWords(columns).map((type) => offer(type, "all of this type"))];
    case "path":
    case "database":
      return files.map((file) => offer(file));
    case "addresses":
      return addresses.map((address) => offer(address));
    default:
      return [];
  }
}

/** Those that hold the text, with those that start with it first. */
export function matching(offers: Offer[], typed: string): Offer[] {
  const text = typed.trim().toLowerCase();
  const place = (each: Offer) => each.label.toLowerCase().indexOf(text);
  return [...offers.filter((each) => place(each) === 0), ...offers.filter((each) => place(each) > 0)];
}
