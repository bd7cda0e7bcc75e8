import { useEffect, useEffectEvent, useMemo, useRef } from "react";
import { useAnswer } from "../api/useAnswer";
import type { Chart, Selection } from "./ask";
import { Pending } from "./Pending";
import { loadPlotly, type Mark } from "./plotly";
import { useSize } from "./useSize";

type Marks = Omit<Selection, "chart">;

// A chart is squeezed to this share of its own height at most, and stretched to this. Past that, it scrolls.
const [LEAST, MOST] = [0.52, 1.6];
const [MARGINS, LINE] = [120, 16];

interface Props {
  chart: Chart;
  onSelect: (marks: Marks | undefined) => void;
}

export function Plot({ chart, onSelect }: Props) {
  const [frame, place] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const { width, height } = useSize(frame);
  const { data: plotly, error } = useAnswer(loadPlotly, []);
  // Plotly writes into what it is given, such as which points are selected.
  const own = useMemo(() => structuredClone(chart), [chart]);
  const report = useEffectEvent((event?: { points: Mark[] }) => chart.selectable && onSelect(marksOf(event?.points)));

  useEffect(() => {
    if (!plotly || !width) return;
    const drawing = plotly.react(place.current!, own.data, fitted(own, width, height), configOf(own));
    void drawing.then((element) => {
      for (const event of ["plotly_click", "plotly_selected", "plotly_deselect"]) {
        element.removeAllListeners(event);
        element.on(event, (happened) => report(happened));
      }
    });
  }, [plotly, own, width, height, place]);

  useEffect(() => {
    const element = place.current!;
    return () => plotly?.purge(element);
  }, [plotly, place]);

  return (
    <div ref={frame} className="plot">
      {!plotly && <Pending error={error} />}
      <div ref={place} />
    </div>
  );
}

export const hasPoints = (chart: Chart) => chart.selectable && chart.data.some(({ type }) => type === "scatter");

function fitted(chart: Chart, width: number, room: number) {
  const { height: natural, title } = chart.layout;
  const height = Math.round(
    Math.min(Math.max(room, LEAST * natural, Math.min(natural, heightOfNames(chart))), MOST * natural),
  );
  return {
    ...chart.layout,
    ...(hasPoints(chart) && { dragmode: "select" }),
    // The title keeps its distance from the top.
    title: title?.y === undefined ? title : { ...title, y: 1 - ((1 - title.y) * natural) / height },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    modebar: { bgcolor: "transparent", color: "#9AA3AD", activecolor: "#0072B2" },
    width,
    height,
  };
}

/** What the names along an upright axis need, if none is to cover another. */
function heightOfNames({ data, layout }: Chart): number {
  const named = data.filter(({ orientation }) => orientation === "h" || layout.yaxis?.type === "category");
  return MARGINS + LINE * new Set(named.flatMap(({ y }) => y ?? [])).size;
}

/** The buttons are listed, as the usual ones include some that lead to other sites. */
function configOf(chart: Chart) {
  const flat = chart.data.every(({ type = "scatter" }) => ["scatter", "bar", "box", "heatmap"].includes(type));
  const tools = [...(hasPoints(chart) ? ["select2d", "lasso2d"] : []), ...(flat ? ["zoom2d", "resetScale2d"] : [])];
  return { displaylogo: false, showTips: false, modeBarButtons: [[...tools, "toImage"]] };
}

function marksOf(marks: Mark[] = []): Marks | undefined {
  const cell = marks[0]?.pointIndex;
  if (Array.isArray(cell)) return { cell: [cell[1], cell[0]], points: [] };
  const points = marks.map(({ customdata }) => customdata).filter((place) => typeof place === "number");
  return points.length ? { points } : undefined;
}
