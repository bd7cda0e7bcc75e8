import { ArrowDown, ArrowUp } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, useMemo, useRef, useState } from "react";
import type { Column } from "../api/types";
import type { Sort, Table } from "./ask";
import { useCells } from "./tiles";
import { useScroll } from "./useScroll";
import { useSize } from "./useSize";

const ROW = 25;
const [LETTER, PADDING, NARROWEST, WIDEST] = [7.4, 28, 64, 280];

interface Props {
  id: string;
  table: Table;
  /** Data shows its columns' types and roles. Any other table keeps its first column in view. */
  isData?: boolean;
}

/** A table of any size. Only the cells in view are fetched and drawn, and the server sorts. */
export function Grid(props: Props) {
  // A rerun that gives the same columns keeps the place, the sort and the widths.
  return <Cells key={JSON.stringify([props.table.title, props.table.columns])} {...props} />;
}

function Cells({ id, table, isData = false }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const room = useSize(box);
  const [sort, setSort] = useState<Sort>();
  const [sized, setSized] = useState<Record<number, number>>({});
  const head = isData ? 42 : 28;
  const gutter = 20 + LETTER * table.rows.toLocaleString("en").length;
  const { top, left, laidOut, moveTo, onScroll } = useScroll(box, head + table.rows * ROW, room.height);

  const edges = useMemo(() => {
    const edges = [gutter];
    table.columns.forEach((column, index) => edges.push(edges[index]! + (sized[index] ?? widthFor(column, isData))));
    return edges;
  }, [table, sized, gutter, isData]);
  const pinned = (index: number) => !isData && index === 0 && edges[1]! < room.width / 2;
  const inView = (index: number) => edges[index + 1]! > left && edges[index]! < left + room.width;
  const columns = [...table.columns.keys()].filter((index) => pinned(index) || inView(index));
  const first = Math.floor(top / ROW);
  const length = Math.max(0, Math.min(table.rows - first, Math.ceil((room.height - head) / ROW) + 1));
  const rows = Array.from({ length }, (_, index) => first + index);
  const cells = useCells(id, table.title, sort, rows, columns);

  // A column is fitted once, to the first cells that come.
  const unsized = columns.filter((index) => !(index in sized) && cells.longest(first, index) !== undefined);
  if (unsized.length) {
    const fit = (index: number) => [index, widthFor(table.columns[index]!, isData, cells.longest(first, index))];
    setSized({ ...sized, ...(Object.fromEntries(unsized.map(fit)) as typeof sized) });
  }

  const looks = (index: number) => ({
    className: `${isNumeric(table.columns[index]!) ? "number" : ""} ${pinned(index) ? "pinned" : ""}`,
    style: { left: edges[index]! - (pinned(index) ? 0 : left), width: edges[index + 1]! - edges[index]! },
    "aria-colindex": index + 2,
  });

  function onKeyDown(event: KeyboardEvent) {
    const page = room.height - head - ROW;
    const moves = { ArrowDown: ROW, ArrowUp: -ROW, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (event.key.startsWith("Arrow")) event.stopPropagation();
    if (!(event.key in moves)) return;
    event.preventDefault();
    moveTo(top + moves[event.key as keyof typeof moves]);
  }

  function onSort(column: string) {
    setSort(
      sort?.column !== column
        ? { column, descending: false }
        : sort.descending
          ? undefined
          : { column, descending: true },
    );
    moveTo(0);
  }

  function onResize(index: number, event: PointerEvent) {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const start = event.currentTarget.parentElement!.getBoundingClientRect().left;
    setSized({ ...sized, [index]: Math.max(NARROWEST, event.clientX - start) });
  }

  return (
    <div ref={box} className="grid" tabIndex={0} onScroll={onScroll} onKeyDown={onKeyDown}>
      <div style={{ width: edges.at(-1), height: laidOut, minWidth: "100%", minHeight: "100%" }}>
        <div role="grid" aria-rowcount={table.rows + 1} aria-colcount={table.columns.length + 1} style={room}>
          <div role="row" className="head" style={{ height: head }}>
            <div className="gutter" style={{ width: gutter }} />
            {columns.map((index) => {
              const column = table.columns[index]!;
              const order = sort?.column === column.name ? (sort.descending ? "descending" : "ascending") : undefined;
              return (
                <div key={index} role="columnheader" aria-sort={order} {...looks(index)}>
                  <button type="button" title={`Sort by ${column.name}`} onClick={() => onSort(column.name)}>
                    <span>
                      <b className="clipped">{column.name}</b>
                      {order && (order === "descending" ? <ArrowDown /> : <ArrowUp />)}
                    </span>
                    {isData && <small className={`clipped ${column.role}`}>{captionOf(column)}</small>}
                  </button>
                  <i
                    onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
                    onPointerMove={(event) => onResize(index, event)}
                  />
                </div>
              );
            })}
          </div>
          {rows.map((row) => (
            <div key={row} role="row" aria-rowindex={row + 2} style={{ top: head + row * ROW - top, height: ROW }}>
              <div role="rowheader" className="gutter" style={{ width: gutter }}>
                {cells.number(row)?.toLocaleString("en")}
              </div>
              {columns.map((index) => {
                const text = cells.cell(row, index);
                return (
                  <div key={index} role="gridcell" title={text ?? undefined} {...looks(index)}>
                    {text === null ? isData && <span className="missing">missing</span> : text}
                  </div>
                );
              })}
            </div>
          ))}
          {(cells.error || !table.rows) && (
            <p className={cells.error ? "notice bad" : "muted"}>{cells.error?.message ?? "There are no rows."}</p>
          )}
        </div>
      </div>
    </div>
  );
}

const isNumeric = ({ type }: Column) => type === "integer" || type === "real";
const captionOf = ({ type, role }: Column) => (role === "regular" ? type : `${role} · ${type}`);

function widthFor(column: Column, isData: boolean, longestCell = 0): number {
  const letters = Math.max(longestCell, column.name.length + 1, isData ? 0.8 * captionOf(column).length : 0);
  return Math.round(Math.min(WIDEST, Math.max(NARROWEST, PADDING + LETTER * letters)));
}
