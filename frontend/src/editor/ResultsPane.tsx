import { ChevronDown, ChevronUp, Maximize2, Minimize2 } from "lucide-react";
import type { Call } from "../api/types";
import { referenceTo } from "../graph/ports";
import { Results } from "../results/Results";
import { IconButton } from "../ui/IconButton";
import { Guarded } from "../ui/Screen";
import { Splitter } from "../ui/Splitter";
import { add } from "./actions";
import { usePanels } from "./panels";
import { run, useSession } from "./session";
import { current, soleStep, useEditor } from "./store";

function addBelow(name: string, { op, settings }: Call, output?: string) {
  const operator = current().catalogue.get(op);
  if (operator) run(add(operator, { from: referenceTo(name, output) }, settings));
}

export function ResultsPane() {
  const { results: size, resultsHeight } = usePanels();
  const name = useEditor((editor) => soleStep(editor.history.present)?.name);
  const status = useSession((session) => session.steps.get(name ?? ""));
  const toggle = (other: typeof size) => () => usePanels.setState({ results: size === other ? "open" : other });
  return (
    <section
      className={`results-pane ${size}`}
      aria-label="Results"
      tabIndex={-1}
      style={size === "open" ? { height: resultsHeight } : {}}
    >
      <Splitter
        edge="top"
        label="Height of the results"
        onResize={(height) => usePanels.setState({ results: "open", resultsHeight: Math.max(120, height) })}
      />
      <div className="toolbar">
        <IconButton
          icon={size === "full" ? Minimize2 : Maximize2}
          label={size === "full" ? "Show the canvas" : "Enlarge the results"}
          onClick={toggle("full")}
        />
        <IconButton
          icon={size === "closed" ? ChevronUp : ChevronDown}
          label={size === "closed" ? "Show the results" : "Hide the results"}
          onClick={toggle("closed")}
        />
      </div>
      {size !== "closed" &&
        (name ? (
          <Guarded key={name}>
            <Results
              name={name}
              status={status}
              onRun={() => run(name)}
              onAddStep={(call, output) => addBelow(name, call, output)}
            />
          </Guarded>
        ) : (
          <p className="empty">Select a step to see its data, findings and charts.</p>
        ))}
    </section>
  );
}
