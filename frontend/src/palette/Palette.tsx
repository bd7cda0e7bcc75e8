import "./palette.css";
import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { create } from "zustand";
import type { Operator } from "../api/types";
import { add } from "../editor/actions";
import { current, soleStep, useCatalogue } from "../editor/store";
import { titled } from "../ui/words";
import { Emblem } from "./Emblem";
import { search } from "./search";
import { SearchField } from "../ui/SearchField";

/** The operator being dragged. A browser does not let a drop target read a drag's data before the drop. */
export const useDragged = create<Operator | null>(() => null);

function addAfterSelected(operator: Operator) {
  add(operator, { after: soleStep(current())?.name });
}

export function Palette() {
  const operators = [...useCatalogue().values()];
  const [query, setQuery] = useState("");
  const found = search(operators, query);
  const families = [...new Set(operators.map(({ family }) => family))];
  return (
    <nav className="palette" aria-label="Operators">
      <SearchField
        label={`Search ${operators.length} operators`}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && query && found[0]) addAfterSelected(found[0]);
          if (event.key === "Enter" || event.key === "Escape") setQuery("");
        }}
      />
      <div className="scroll">
        {query
          ? found.map((operator) => <Item key={operator.name} operator={operator} withEmblem />)
          : families.map((family) => {
              const members = operators.filter((operator) => operator.family === family);
              return (
                <details key={family}>
                  <summary>
                    <Emblem family={family} /> <span className="clipped">{family}</span> <ChevronRight />
                  </summary>
                  {members.map((operator) => (
                    <Item key={operator.name} operator={operator} />
                  ))}
                </details>
              );
            })}
        {!found.length && <p className="empty">No operator matches.</p>}
      </div>
    </nav>
  );
}

function Item({ operator, withEmblem = false }: { operator: Operator; withEmblem?: boolean }) {
  return (
    <button
      type="button"
      className="item"
      title={operator.summary.replaceAll("`", "")}
      draggable
      onClick={(event) => {
        addAfterSelected(operator);
        // After a click, keys such as Delete should act on the new step.
        if (event.detail) event.currentTarget.blur();
      }}
      onDragStart={(event) => {
        event.dataTransfer.setData("application/x-kutna-operator", operator.name);
        useDragged.setState(operator, true);
      }}
      onDragEnd={(event) => {
        useDragged.setState(null, true);
        event.currentTarget.blur();
      }}
    >
      {withEmblem && <Emblem {...operator} />}
      <span className="clipped">{titled(operator.name)}</span>
    </button>
  );
}
