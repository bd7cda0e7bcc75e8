import "@xyflow/react/dist/base.css";
import "./canvas.css";
import {
  Background,
  type EdgeChangeset,
  type NodeChangeset,
  Panel,
  ReactFlow,
  SelectionMode,
  useReactFlow,
} from "@xyflow/react";
import { type DragEvent, type MouseEvent, useEffect, useMemo, useState } from "react";
import { add } from "../editor/actions";
import { CommandButton } from "../editor/CommandButton";
import { COMMANDS } from "../editor/commands";
import { focusInspector } from "../editor/panels";
import { addFile } from "../editor/sources";
import { current, select, showOverlay, soleStep, useCatalogue, useDraft, useSelection } from "../editor/store";
import { GRID } from "../graph/layout";
import { NOTHING } from "../graph/selection";
import { useDragged } from "../palette/Palette";
import { complain } from "../ui/toasts";
import { edgesOf, type Element, elementsOf, wireId, type WireElement, withSelected } from "./elements";
import { EmptyCanvas } from "./EmptyCanvas";
import { canConnect, dropElements, dropWire, makeConnection, pointOf, wireForOperator, wireForStep } from "./gestures";
import { NoteNode } from "./NoteNode";
import { StepNode } from "./StepNode";
import { bringIntoView, fitAll, LEAST_ZOOM } from "./view";
import { WireEdge } from "./WireEdge";

const NODE_TYPES = { step: StepNode, note: NoteNode };
const EDGE_TYPES = { wire: WireEdge };
const SNAP: [number, number] = [GRID, GRID];

function applySelection(changes: NodeChangeset<Element> | EdgeChangeset<WireElement>) {
  const picked = changes.toArray().filter((change) => change.type === "select");
  if (picked.length) select(withSelected(current().draft, current().selection, picked));
}

/** The draft is the truth. React Flow's own copy adds only sizes, and positions in the middle of a drag. */
function useElements() {
  const [draft, selection, catalogue] = [useDraft(), useSelection(), useCatalogue()];
  const wanted = useMemo(() => elementsOf(draft, selection, catalogue), [draft, selection, catalogue]);
  const [{ source, elements }, setShown] = useState({ source: wanted, elements: wanted });
  if (source !== wanted) {
    const sizes = new Map(elements.map(({ id, measured }) => [id, measured]));
    setShown({ source: wanted, elements: wanted.map((element) => ({ ...element, measured: sizes.get(element.id) })) });
  }
  function onChange(changes: NodeChangeset<Element>) {
    setShown((shown) => ({ ...shown, elements: changes.applyTo(shown.elements) }));
    applySelection(changes);
  }
  return [elements, onChange] as const;
}

function openMenu(event: MouseEvent | globalThis.MouseEvent, target?: { id: string; selected?: boolean }) {
  event.preventDefault();
  if (!target?.selected)
    select(withSelected(current().draft, NOTHING, target ? [{ id: target.id, selected: true }] : []));
  showOverlay({ kind: "menu", at: pointOf(event) });
}

export function Canvas() {
  const flow = useReactFlow();
  const [draft, selection, catalogue] = [useDraft(), useSelection(), useCatalogue()];
  const [elements, onNodesChange] = useElements();
  const [target, setTarget] = useState<string>();
  const edges = useMemo(() => edgesOf(draft, selection, catalogue, target), [draft, selection, catalogue, target]);
  const dragged = useDragged();

  // A step that was added, or reached by key, may lie out of view. One under the pointer must stay where it is.
  const selected = soleStep({ draft, selection })?.name;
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
        onEdgesChange={applySelection}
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
