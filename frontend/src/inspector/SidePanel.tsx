import "./inspector.css";
import { SIDE_TABS, usePanels } from "../editor/panels";
import { soleStep, useDraft, useSelection } from "../editor/store";
import { Splitter } from "../ui/Splitter";
import { Tabs } from "../ui/Tabs";
import { CodeView } from "./CodeView";
import { Inspector } from "./Inspector";
import { Outline } from "./Outline";

export function SidePanel({ samples }: { samples: string[] }) {
  const { side, sideWidth } = usePanels();
  const step = soleStep({ draft: useDraft(), selection: useSelection() });
  // Lines of code need more room than a form does.
  const extra = side === "Settings" ? 0 : 160;
  return (
    <aside className="side" style={{ width: sideWidth + extra }}>
      <Splitter
        edge="left"
        label="Width of the settings"
        onResize={(width) => usePanels.setState({ sideWidth: width - extra })}
      />
      <Tabs names={SIDE_TABS} current={side} onChange={(tab) => usePanels.setState({ side: tab })} />
      {side !== "Settings" ? (
        <CodeView language={side} />
      ) : step ? (
        <Inspector key={`${step.name} ${step.op}`} step={step} samples={samples} />
      ) : (
        <Outline />
      )}
    </aside>
  );
}
