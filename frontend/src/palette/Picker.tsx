import { type KeyboardEvent, useState } from "react";
import type { Operator, Point } from "../api/types";
import { add } from "../editor/actions";
import { useCatalogue, useDraft } from "../editor/store";
import { type Place, suitsPlace } from "../graph/placing";
import { Popover } from "../ui/Popover";
import { Prose } from "../ui/Prose";
import { reveal } from "../ui/reveal";
import { SearchField } from "../ui/SearchField";
import { titled } from "../ui/words";
import { Emblem } from "./Emblem";
import { search } from "./search";

function prompt({ on, from, after, into, instead }: Place): string {
  if (instead) return `Replace ${instead} with…`;
  if (on) return `Insert before ${on.step}…`;
  if (into) return `Add a step before ${into.step}…`;
  return (from ?? after) ? `Add a step after ${from ?? after}…` : "Add a step…";
}

/** Type, and Enter adds the best match. Only operators that fit the place are offered. */
export function Picker({ at, place, onClose }: { at: Point; place: Place; onClose: () => void }) {
  const [draft, catalogue] = [useDraft(), useCatalogue()];
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const fitting = [...catalogue.values()].filter((operator) => suitsPlace(operator, place, draft, catalogue));
  const found = search(fitting, query);

  function pick(operator: Operator) {
    onClose();
    add(operator, place);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setActive((active + step + found.length) % found.length || 0);
    else if (event.key === "Enter" && found[active]) pick(found[active]);
    else return;
    event.preventDefault();
  }

  return (
    <Popover at={at} className="picker" onClose={onClose}>
      <SearchField
        label={prompt(place)}
        role="combobox"
        aria-expanded
        aria-controls="picker-list"
        aria-activedescendant={`pick-${active}`}
        value={query}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setQuery(event.target.value);
          setActive(0);
        }}
      />
      <ul id="picker-list" className="scroll" role="listbox" tabIndex={-1}>
        {found.map((operator, index) => (
          <li
            key={operator.name}
            id={`pick-${index}`}
            role="option"
            aria-label={titled(operator.name)}
            aria-selected={index === active}
            ref={index === active ? reveal : undefined}
            onClick={() => pick(operator)}
          >
            <Emblem {...operator} />
            <div>
              <strong>{titled(operator.name)}</strong>
              <p className="clipped">
                <Prose text={operator.summary} />
              </p>
            </div>
          </li>
        ))}
        {!found.length && <li className="empty">Nothing that fits here matches.</li>}
      </ul>
    </Popover>
  );
}
