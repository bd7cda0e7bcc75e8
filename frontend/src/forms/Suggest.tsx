import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { reveal } from "../ui/reveal";
import type { Offer } from "./offers";

const MOST_SHOWN = 200;

export type InputProps = Pick<
  ComponentProps<"input"> & ComponentProps<"textarea">,
  "role" | "aria-expanded" | "aria-controls" | "aria-activedescendant" | "autoComplete" | "spellCheck"
>;

interface Props {
  offers: Offer[];
  onPick: (offer: Offer) => void;
  /** Called for keys that the list does not use. */
  onKeyDown?: (event: KeyboardEvent) => void;
  staysOpen?: boolean;
  children: (props: InputProps) => ReactNode;
}

/** Gives a text field a list of suggestions, for the mouse and for the arrow keys. */
export function Suggest({ offers, onPick, onKeyDown, staysOpen = false, children }: Props) {
  const id = useId();
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const shown = open ? offers.slice(0, MOST_SHOWN) : [];

  function reset(nowOpen: boolean) {
    setOpen(nowOpen);
    setActive(-1);
  }

  function pick(offer: Offer) {
    onPick(offer);
    reset(staysOpen);
  }

  function handle(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && offers.length) {
      setOpen(true);
      setActive(Math.max(0, Math.min(active + step, offers.length - 1, MOST_SHOWN - 1)));
    } else if (event.key === "Enter" && shown[active]) pick(shown[active]);
    else if (event.key === "Escape" && shown.length) reset(false);
    else {
      if (event.key === "Enter") reset(staysOpen);
      return onKeyDown?.(event);
    }
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div
      className="suggest"
      onFocus={() => reset(true)}
      onInput={() => reset(true)}
      onPointerDown={() => setOpen(true)}
      onBlur={() => reset(false)}
      onKeyDown={handle}
    >
      {children({
        role: "combobox",
        "aria-expanded": shown.length > 0,
        "aria-controls": id,
        "aria-activedescendant": shown[active] && `${id}-${active}`,
        autoComplete: "off",
        spellCheck: false,
      })}
      {shown.length > 0 && (
        <ul id={id} role="listbox" tabIndex={-1} ref={reveal} onMouseDown={(event) => event.preventDefault()}>
          {shown.map((offer, index) => (
            <li
              key={index}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              ref={index === active ? reveal : undefined}
              onClick={() => pick(offer)}
            >
              <span className="clipped">{offer.label}</span>
              <small>{offer.detail}</small>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
