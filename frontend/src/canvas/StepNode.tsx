import { Handle, type NodeProps, Position, useConnection, useReactFlow, useUpdateNodeInternals } from "@xyflow/react";
import { MessageSquareText, Plus, Snowflake } from "lucide-react";
import { type CSSProperties, type MouseEvent, useEffect } from "react";
import type { Kind } from "../api/types";
import { type Command, COMMANDS, keysInWords } from "../editor/commands";
import { useStatus } from "../editor/session";
import { select, showOverlay, useCatalogue } from "../editor/store";
import { operatorOf, referenceTo } from "../graph/ports";
import { only } from "../graph/selection";
import { Emblem } from "../palette/Emblem";
import { IconButton } from "../ui/IconButton";
import { Prose } from "../ui/Prose";
import { idOf, type StepElement } from "./elements";
import { canConnect, pointOf } from "./gestures";
import { describe, StateBadge } from "./StateBadge";

const [SIZE, PORT_PITCH] = [64, 20];
const TOOLS: Command[] = [COMMANDS.runTo, COMMANDS.bypass, COMMANDS.remove];

const placeOf = (index: number, total: number): CSSProperties => ({
  top: `calc(50% + ${(index - (total - 1) / 2) * PORT_PITCH}px)`,
});

export function StepNode({ id, data: { step, inputs, outputs } }: NodeProps<StepElement>) {
  const flow = useReactFlow();
  const operator = operatorOf(step, useCatalogue());
  const status = useStatus(step.name);
  const { state, text } = describe(step, operator, status);
  const height = Math.max(SIZE, (Math.max(inputs.length, outputs.length) + 0.8) * PORT_PITCH);

  const remeasure = useUpdateNodeInternals();
  const ports = JSON.stringify([inputs.length, outputs]);
  useEffect(() => remeasure(id), [id, ports, remeasure]);

  /** A button on a step acts on that step, whatever else is selected. */
  const onOwn = (act: (event: MouseEvent) => unknown) => (event: MouseEvent) => {
    event.stopPropagation();
    select(only(step.name));
    act(event);
  };

  return (
    <div className="step" style={{ height }} data-step={step.name} data-state={state} title={step.note ?? undefined}>
      <div className="tile">
        <Emblem {...operator} />
        <span className="marks">
          {step.freeze && <Snowflake role="img" aria-label="Frozen" />}
          {step.note && <MessageSquareText role="img" aria-label="Has a remark" />}
        </span>
        <StateBadge state={state} />
      </div>
      {inputs.map((port, index) => (
        <Port
          key={index}
          node={id}
          type="target"
          id={String(index)}
          kind={port.accepts[0]}
          title={`${port.name}: ${port.help || "any value"}`}
          label={inputs.length > 1 && !port.many && !step.inputs[index] ? port.name : undefined}
          style={placeOf(index, inputs.length)}
        />
      ))}
      {outputs.map(({ name, kind }, index) => (
        <Port
          key={name}
          node={id}
          type="source"
          id={idOf(referenceTo(step.name, name))}
          kind={kind}
          title={name ? `${name}: a table` : `Gives a ${kind ?? "value"}`}
          label={name}
          style={placeOf(index, outputs.length)}
        />
      ))}
      <div className="toolbar nodrag" onDoubleClick={(event) => event.stopPropagation()}>
        {TOOLS.map((tool) => (
          <IconButton
            key={tool.label}
            icon={tool.icon}
            label={tool.label}
            keys={keysInWords(tool.keys[0]!)}
            tabIndex={-1}
            onClick={onOwn(() => tool.run(flow))}
          />
        ))}
        <IconButton
          icon={Plus}
          label="Add a step after this"
          keys="A"
          tabIndex={-1}
          onClick={onOwn((event) => showOverlay({ kind: "picker", at: pointOf(event), place: { after: step.name } }))}
        />
      </div>
      <div className="caption">
        <strong className="clipped">{step.name}</strong>
        {step.name.replace(/_\d+$/, "") !== step.op && <code className="clipped">{step.op}</code>}
        {state === "running" && <progress value={status?.progress?.share ?? undefined} />}
        <p title={text}>
          <Prose text={text} />
        </p>
      </div>
    </div>
  );
}

interface PortProps {
  node: string;
  type: "source" | "target";
  id: string;
  kind?: Kind | null;
  title: string;
  label?: string | null;
  style: CSSProperties;
}

/** While a wire is being drawn, a port shows whether it would take it. */
function Port({ node, type, id, kind, label, ...rest }: PortProps) {
  const fit = useConnection(({ fromHandle: from }) => {
    if (!from || (from.nodeId === node && from.id === id)) return undefined;
    const [source, target] = type === "target" ? [from, { nodeId: node, id }] : [{ nodeId: node, id }, from];
    const ends = { source: source.nodeId, sourceHandle: source.id, target: target.nodeId, targetHandle: target.id };
    return from.type !== type && canConnect({ ...ends, id: "" });
  });
  const position = type === "target" ? Position.Left : Position.Right;
  return (
    <Handle {...rest} type={type} id={id} position={position} data-kind={kind} data-fits={fit}>
      {label && <span>{label}</span>}
    </Handle>
  );
}
