import "@xyflow/react/dist/base.css";
import "./canvas.css";
import "./step.css";
import { Background, Panel, ReactFlow, SelectionMode, useReactFlow } from "@xyflow/react";
import { type DragEvent, memo, type MouseEvent, useEffect, useState } from "react";
import { add } from "../editor/actions";
import { CommandButton } from "../editor/CommandButton";
import { COMMANDS } from "../editor/commands";
import { focusInspector } from "../editor/panels";
import { addFile } from "../editor/sources";
import { current, select, showOverlay, soleStep, useEditor } from "../editor/store";
import { GRID } from "../graph/layout";
import { NOTHING } from "../graph/selection";
import { useDragged } from "../palette/Palette";
import { complain } from "../ui/toasts";
import { type Element, wireId, type WireElement, withSelected } from "./elements";
import { EmptyCanvas } from "./EmptyCanvas";
import { canConnect, dropElements, dropWire, makeConnection, pointOf, wireForOperator, wireForStep } from "./gestures";
import { NoteNode } from "./NoteNode";
import { StepNode } from "./StepNode";
import { useElements } from "./useElements";
import { bringIntoView, fitAll, LEAST_ZOOM } from "./view";
import { WireEdge } from "./WireEdge";

const NODE_TYPES = { step: memo(StepNode), note: memo(NoteNode) };
const EDGE_TYPES = { wire: memo(WireEdge) };
const SNAP: [number, number] = [GRID, GRID];

function openMenu(event: MouseEvent | globalThis.MouseEvent, target?: { id: string; selected?: boolean }) {
  event.preventDefault();
  if (!target?.selected)
    select(withSelected(current().draft, NOTHING, target ? [{ id: target.id, selected: true }] : []));
  showOverlay({ kind: "menu", at: pointOf(event) });
}

export function Canvas() {
  const flow = useReactFlow();
  const [target, setTarget] = useState<string>();
  const { elements, edges, onNodesChange, onEdgesChange } = useElements(target);
  const dragged = useDragged();

  // A step that was added, or reached by key, may lie out of view. One under the pointer must stay where it is.
  const selected = useEditor((editor) => soleStep(editor.history.present)?.name);
  useEffect(() => {
    const position = soleStep(current())?.position;
    if (position && !document.querySelector(".react-flow__node-step:hover")) bringIntoView(flow, position);
  }, [selected, flow]);

  function onDoubleClick(event: MouseEvent) {
    if (!(event.target as HTMLElement).matches(".react-flow__pane")) return;
    const at = pointOf(event);
    showOverlay({ kind: "picker", at, place: { at: flow.screenToFlowPosition(at) } });
  }

  function onDragOver(event: DragEvent) {
    event.preventDefault();
    const wire = dragged && wireForOperator(dragged, pointOf(event));
    setTarget(wire ? wireId(wire) : undefined);
  }

  function onDrop(event: DragEvent) {
    event.preventDefault();
    setTarget(undefined);
    const at = flow.screenToFlowPosition(pointOf(event));
    if (dragged) add(dragged, { at, on: wireForOperator(dragged, pointOf(event)) });
    for (const file of event.dataTransfer.files) addFile(file, { at }).catch(complain);
  }

  return (
    <div
      className="canvas"
      tabIndex={0}
      aria-label="Canvas"
      onDoubleClick={onDoubleClick}
      onDragEnter={onDragOver}
      onDragOver={onDragOver}
      onDragLeave={() => setTarget(undefined)}
      onDrop={onDrop}
    >
      <ReactFlow<Element, WireElement>
        nodes={elements}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onInit={(instance) => fitAll(instance, false)}
        onNodesChange={onNodesChange}
        onEdgesChange={onEdgesChange}
        isValidConnection={canConnect}
        onConnect={makeConnection}
        onConnectEnd={(event, state) => dropWire(flow, event, state)}
        onNodeDrag={(_event, _node, moved) => {
          const wire = wireForStep(flow, moved);
          setTarget(wire && wireId(wire));
        }}
        onNodeDragStop={(_event, _node, moved) => {
          dropElements(flow, moved);
          setTarget(undefined);
        }}
        onNodeDoubleClick={(_event, node) => node.type === "step" && focusInspector("#step-name")}
        onNodeContextMenu={openMenu}
        onEdgeContextMenu={openMenu}
        onPaneContextMenu={openMenu}
        onSelectionContextMenu={(event) => openMenu(event, { id: "", selected: true })}
        snapToGrid
        snapGrid={SNAP}
        minZoom={LEAST_ZOOM}
        connectionRadius={24}
        nodeDragThreshold={3}
        selectionMode={SelectionMode.Partial}
        panOnScroll
        panOnScrollSpeed={1}
        zoomOnDoubleClick={false}
        connectOnClick={false}
        elevateNodesOnSelect={false}
        // The editor's own keys do all this, and can undo it.
        deleteKeyCode={null}
        panActivationKeyCode={null}
        nodesFocusable={false}
        edgesFocusable={false}
        disableKeyboardA11y
      >
        <Background gap={16} size={1.5} />
        <Panel position="bottom-left" className="toolbar">
          {[COMMANDS.fit, COMMANDS.zoomIn, COMMANDS.zoomOut, COMMANDS.tidy, COMMANDS.note].map((command) => (
            <CommandButton key={command.label} command={command} />
          ))}
        </Panel>
      </ReactFlow>
      {!elements.length && <EmptyCanvas />}
    </div>
  );
}
