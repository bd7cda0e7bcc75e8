import { useReactFlow } from "@xyflow/react";
import { IconButton } from "../ui/IconButton";
import { type Command, isEnabled, keysInWords } from "./commands";
import { useEditor } from "./store";

export function CommandButton({ command }: { command: Command }) {
  const flow = useReactFlow();
  const enabled = useEditor(() => isEnabled(command));
  return (
    <IconButton
      icon={command.icon}
      label={command.label}
      keys={keysInWords(command.keys[0]!)}
      disabled={!enabled}
      onClick={() => command.run(flow)}
    />
  );
}
