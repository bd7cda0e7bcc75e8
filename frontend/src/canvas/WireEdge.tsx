import { BaseEdge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { Plus, Unlink } from "lucide-react";
import { remove } from "../editor/actions";
import { showOverlay } from "../editor/store";
import { NOTHING } from "../graph/selection";
import { IconButton } from "../ui/IconButton";
import type { WireElement } from "./elements";
import { pointOf } from "./gestures";

export function WireEdge({ data, ...ends }: EdgeProps<WireElement>) {
  const { wire, kind, targeted } = data!;
  const [path, x, y] = getBezierPath(ends);
  return (
    <g className="wire" data-kind={kind} data-targeted={targeted}>
      <BaseEdge path={path} interactionWidth={44} />
      <foreignObject x={x - 28} y={y - 16} width={56} height={32}>
        <div className="toolbar nopan" onClick={(event) => event.stopPropagation()}>
          <IconButton
            icon={Plus}
            label="Insert a step"
            tabIndex={-1}
            onClick={(event) => showOverlay({ kind: "picker", at: pointOf(event), place: { on: wire, at: { x, y } } })}
          />
          <IconButton
            icon={Unlink}
            label="Remove the wire"
            tabIndex={-1}
            onClick={() => remove({ ...NOTHING, wires: [wire] })}
          />
        </div>
      </foreignObject>
    </g>
  );
}
