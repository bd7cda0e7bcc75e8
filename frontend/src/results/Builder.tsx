import { Plus } from "lucide-react";
import { useState } from "react";
import type { Call, Operator } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { useCatalogue } from "../editor/store";
import { SettingsForm } from "../forms/SettingsForm";
import { withSetting } from "../graph/steps";
import { titled } from "../ui/words";
import { draw, type Result } from "./ask";
import { Charts } from "./Charts";

const TYPING_PAUSE = 120;

interface Props {
  result: Result;
  onAddStep: (call: Call) => void;
}

/** Any chart of a result's main table. Each kind of chart keeps its settings while another is tried. */
export function Builder({ result, onAddStep }: Props) {
  const kinds = [...useCatalogue().values()].filter((operator) => operator.draws);
  const [op, setOp] = useState(() => kinds.find(({ name }) => name.endsWith("scatter"))?.name ?? kinds[0]?.name ?? "");
  const [chosen, setChosen] = useState<Record<string, Record<string, unknown>>>({});
  const call = { op, settings: chosen[op] ?? {} };
  const drawn = useAnswer(() => draw(result.id, call), [result.id, op, chosen], TYPING_PAUSE);
  return (
    <Charts id={drawn.data?.id} error={drawn.error} caption={drawn.data?.findings.join(" ")}>
      <div className="builder">
        <header>
          <select aria-label="Kind of chart" value={op} onChange={(event) => setOp(event.target.value)}>
            {kinds.map((kind) => (
              <option key={kind.name} value={kind.name} title={kind.summary}>
                {labelOf(kind)}
              </option>
            ))}
          </select>
          <button type="button" className="button" disabled={!!drawn.error} onClick={() => onAddStep(call)}>
            <Plus /> Add as a step
          </button>
        </header>
        <SettingsForm
          key={op}
          settings={kinds.find(({ name }) => name === op)?.settings ?? []}
          values={call.settings}
          surroundings={{ columns: result.tables[0]?.columns }}
          onChange={(name, value) => setChosen({ ...chosen, [op]: withSetting(call.settings, name, value) })}
        />
      </div>
    </Charts>
  );
}

/** `plot_scatter_3d` as `Scatter 3D`. */
const labelOf = ({ name }: Operator) => titled(name.replace(/^plot_/, "")).replace(/\b3d\b/, "3D");
