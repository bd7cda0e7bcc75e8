import type { ReactNode } from "react";

interface Props<Name extends string> {
  names: readonly Name[];
  current: Name;
  onChange: (name: Name) => void;
  /** Shown after the tabs, on the same line. */
  children?: ReactNode;
}

export function Tabs<Name extends string>({ names, current, onChange, children }: Props<Name>) {
  return (
    <div className="tabs" role="tablist">
      {names.map((name) => (
        <button key={name} type="button" role="tab" aria-selected={name === current} onClick={() => onChange(name)}>
          {name}
        </button>
      ))}
      {children}
    </div>
  );
}
