import { Search } from "lucide-react";
import type { ComponentProps } from "react";

export function SearchField({ label, ...rest }: ComponentProps<"input"> & { label: string }) {
  return (
    <label className="search-field">
      <Search />
      <input aria-label={label} placeholder={label} autoComplete="off" spellCheck={false} {...rest} />
    </label>
  );
}
