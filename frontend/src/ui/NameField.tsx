import { type ComponentProps, useState } from "react";

interface Props extends ComponentProps<"input"> {
  label: string;
  name: string;
  onRename: (name: string) => void;
}

/** A heading that can be typed over. Enter or leaving it renames, and Escape does not. */
export function NameField({ label, name, onRename, ...rest }: Props) {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      {...rest}
      className="name-field"
      aria-label={label}
      spellCheck={false}
      value={typed ?? name}
      onChange={(event) => setTyped(event.target.value)}
      onKeyDown={(event) => {
        if (event.key === "Enter") event.currentTarget.blur();
        if (event.key === "Escape") setTyped(undefined);
        // The key that ends the typing must not also act on the canvas.
        if (event.key === "Enter") event.preventDefault();
      }}
      onBlur={() => {
        if (typed !== undefined && typed.trim() !== name) onRename(typed.trim());
        setTyped(undefined);
      }}
    />
  );
}
