import { useReactFlow } from "@xyflow/react";
import { FileUp, Plus } from "lucide-react";
import { COMMANDS } from "../editor/commands";
import { addFile } from "../editor/sources";
import { FileButton } from "../ui/FileButton";
import { complain } from "../ui/toasts";

export function EmptyCanvas() {
  const flow = useReactFlow();
  return (
    <div className="empty empty-canvas">
      <h2>Start with some data</h2>
      <p>Drop a file here, or double-click to add a step.</p>
      <div>
        <FileButton className="button primary" onFile={(file) => void addFile(file, {}).catch(complain)}>
          <FileUp /> Choose a file
        </FileButton>
        <button type="button" className="button" onClick={() => COMMANDS.add.run(flow, undefined)}>
          <Plus /> Add a step
        </button>
      </div>
    </div>
  );
}
