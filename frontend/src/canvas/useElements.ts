import type { EdgeChangeset, NodeChangeset } from "@xyflow/react";
import { useState } from "react";
import { current, select, useCatalogue, useEditor } from "../editor/store";
import { reused } from "../ui/reused";
import { edgesOf, type Element, elementsOf, type WireElement, withSelected } from "./elements";

const byId = <Item extends { id: string }>(items: Item[]) => new Map(items.map((item) => [item.id, item]));

function applySelection(changes: NodeChangeset<Element> | EdgeChangeset<WireElement>) {
  const picked = changes.toArray().filter((change) => change.type === "select");
  if (picked.length) select(withSelected(current().draft, current().selection, picked));
}

/**
 * What React Flow draws. The draft is the truth, and this copy adds only sizes, and positions in the middle of a drag.
 * `target` is the wire on which a dragged step would be inserted.
 */
export function useElements(target: string | undefined) {
  const present = useEditor((editor) => editor.history.present);
  const catalogue = useCatalogue();
  const [shown, setShown] = useState({ elements: [] as Element[], edges: [] as WireElement[] });
  const [source, setSource] = useState<{ present?: typeof present; target?: string }>({});

  if (source.present !== present || source.target !== target) {
    const { draft, selection } = present;
    const [oldElements, oldEdges] = [byId(shown.elements), byId(shown.edges)];
    const updated = (fresh: Element) => reused(oldElements.get(fresh.id), { ...oldElements.get(fresh.id), ...fresh });
    setSource({ present, target });
    setShown({
      elements: source.present === present ? shown.elements : elementsOf(draft, selection, catalogue).map(updated),
      edges: edgesOf(draft, selection, catalogue, target).map((edge) => reused(oldEdges.get(edge.id), edge)),
    });
  }

  function onNodesChange(changes: NodeChangeset<Element>) {
    setShown(({ elements, edges }) => ({ elements: changes.applyTo(elements), edges }));
    applySelection(changes);
  }

  return { ...shown, onNodesChange, onEdgesChange: applySelection };
}
