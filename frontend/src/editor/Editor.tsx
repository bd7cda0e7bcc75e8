import "./editor.css";
import { ReactFlowProvider } from "@xyflow/react";
import { useLayoutEffect, useState } from "react";
import type { Messages } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { Canvas } from "../canvas/Canvas";
import { SidePanel } from "../inspector/SidePanel";
import { Palette } from "../palette/Palette";
import { go } from "../route";
import { Waiting } from "../ui/Screen";
import { EditorBar } from "./EditorBar";
import { ReportDialog, showRemarks, RemarksDialog, Trouble } from "./Notices";
import { Overlays } from "./Overlays";
import { usePanels } from "./panels";
import { ResultsPane } from "./ResultsPane";
import { openSession, readProcess } from "./session";
import { useKeys } from "./useKeys";

interface Props {
  path: string;
  report?: string;
  home: Messages["Home"];
}

export function Editor({ path, report, home }: Props) {
  const { data: file, error } = useAnswer(() => readProcess(path), [path]);
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => {
    if (!file) return;
    // An imported process was saved under a new name.
    if (file.remarks.length) showRemarks(file.remarks);
    if (file.path !== path) return go({ process: file.path }, "replace");
    setOpen(true);
    return openSession(file, home.folder);
  }, [file, path, home.folder]);
  if (!open) return <Waiting error={error} />;
  return (
    <ReactFlowProvider>
      <Workbench samples={home.samples} />
      {report && <ReportDialog report={report} onClose={() => go({ process: path })} />}
      <RemarksDialog />
    </ReactFlowProvider>
  );
}

function Workbench({ samples }: { samples: string[] }) {
  const palette = usePanels((panels) => panels.palette);
  useKeys();
  return (
    <div className="screen">
      <EditorBar />
      <Trouble />
      <div className="workbench">
        <main>
          <div className="board">
            {palette && <Palette />}
            <Canvas />
          </div>
          <ResultsPane />
        </main>
        <SidePanel samples={samples} />
      </div>
      <Overlays />
    </div>
  );
}
