import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAnswer } from "../api/useAnswer";
import { IconButton } from "../ui/IconButton";
import { count } from "../ui/words";
import { charts, select, type Selection } from "./ask";
import { Downloads } from "./Downloads";
import { Grid } from "./Grid";
import { Pending } from "./Pending";
import { hasPoints, Plot } from "./Plot";

interface Props {
  id: string | undefined;
  error?: Error;
  caption?: string;
  /** Shown beside the charts, but for while rows are selected in one. */
  children: ReactNode;
}

/** A result's charts, one at a time. */
export function Charts({ id, error, caption, children }: Props) {
  const found = useAnswer(async () => (id ? { id, all: await charts(id) } : undefined), [id]);
  const [wanted, setWanted] = useState(0);
  const [marked, setMarked] = useState<{ id: string; selection: Selection }>();
  // Drawing the chart anew is what takes the marks of a selection off it.
  const [cleared, setCleared] = useState(0);

  const { id: drawnId = "", all = [] } = found.data ?? {};
  const index = Math.min(wanted, all.length - 1);
  const [chart, fault] = [all[index], error ?? found.error];
  const selection = marked?.id === drawnId && marked.selection.chart === index ? marked.selection : undefined;
  const clear = () => {
    setMarked(undefined);
    setCleared(cleared + 1);
  };
  return (
    <div className="beside">
      <div className="half" hidden={!!selection}>
        {children}
      </div>
      {selection && <Selected id={drawnId} selection={selection} onClose={clear} />}
      {(fault || !found.data || chart) && (
        <figure className="figure">
          {fault || !chart ? (
            <Pending error={fault} />
          ) : (
            <>
              <Plot
                key={cleared}
                chart={chart}
                onSelect={(marks) => setMarked(marks && { id: drawnId, selection: { chart: index, ...marks } })}
              />
              <figcaption className="strip">
                {caption && (
                  <span className="muted clipped" title={caption}>
                    {caption}
                  </span>
                )}
                {chart.selectable && (
                  <span className="hint">{hasPoints(chart) ? "Drag to see the rows" : "Click to see the rows"}</span>
                )}
                {all.length > 1 && <Pager index={index} length={all.length} onChange={setWanted} />}
              </figcaption>
            </>
          )}
        </figure>
      )}
    </div>
  );
}

function Pager({ index, length, onChange }: { index: number; length: number; onChange: (index: number) => void }) {
  return (
    <>
      <IconButton icon={ChevronLeft} label="Previous chart" onClick={() => onChange((index + length - 1) % length)} />
      <span className="place">
        Chart {index + 1} of {length}
      </span>
      <IconButton icon={ChevronRight} label="Next chart" onClick={() => onChange((index + 1) % length)} />
    </>
  );
}

function Selected({ id, selection, onClose }: { id: string; selection: Selection; onClose: () => void }) {
  const { data: rows, error } = useAnswer(() => select(id, selection), [id, selection]);
  const table = rows?.tables[0];
  return (
    <section className="half selected" aria-label="Selected rows">
      {rows && table && !error ? <Grid id={rows.id} table={table} isData /> : <Pending error={error} />}
      <div className="strip">
        <b>{table && `${count(table.rows, "row")} selected`}</b>
        <span className="spacer" />
        {rows && <Downloads result={rows} table={table} name="selection" label="Download the selected rows" />}
        <IconButton icon={X} label="Clear the selection" onClick={onClose} />
      </div>
    </section>
  );
}
