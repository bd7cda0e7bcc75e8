/** A table's cells, fetched in tiles as they come into view. */
import { useEffect, useRef, useState } from "react";
import type { Messages } from "../api/types";
import { page, type Sort } from "./ask";

const [ROWS, COLUMNS] = [100, 40];
const MOST_KEPT = 60;

type Tiles = ReadonlyMap<string, Messages["Page"]>;

const keyOf = (row: number, column: number) => `${Math.floor(row / ROWS)} ${Math.floor(column / COLUMNS)}`;

/** `rows` and `columns` are those in view. What is not there yet is undefined, and a missing value is null. */
export function useCells(id: string, table: string, sort: Sort | undefined, rows: number[], columns: number[]) {
  const source = JSON.stringify([id, table, sort]);
  const [state, setState] = useState<{ source: string; tiles: Tiles; error?: Error }>({ source, tiles: new Map() });
  const { tiles, error } = state.source === source ? state : { tiles: new Map() as Tiles, error: undefined };
  const asking = useRef(false);

  // One request at a time: a drag of the scroll bar then asks only for where it has got to.
  useEffect(() => {
    const wanted = rows.flatMap((row) => columns.map((column) => [row, column] as const));
    const next = wanted.find(([row, column]) => !tiles.has(keyOf(row, column)));
    if (!next || error || asking.current) return;
    const [row, column] = next;
    const window = { first_row: row - (row % ROWS), first_column: column - (column % COLUMNS) };
    asking.current = true;
    page(id, { table, sort, ...window, rows: ROWS, columns: COLUMNS })
      .then(
        (tile) => ({ tiles: new Map([...tiles].slice(-MOST_KEPT)).set(keyOf(row, column), tile) }),
        (error: Error) => ({ tiles, error }),
      )
      .then((outcome) => {
        asking.current = false;
        setState({ source, ...outcome });
      }, reportError);
  });

  return {
    error,
    cell: (row: number, column: number) => tiles.get(keyOf(row, column))?.cells[row % ROWS]?.[column % COLUMNS],
    number: (row: number) => tiles.get(keyOf(row, columns[0] ?? 0))?.numbers[row % ROWS],
    /** The length of a column's longest text in the tile of this row. */
    longest(row: number, column: number) {
      const lengths = tiles.get(keyOf(row, column))?.cells.map((cells) => cells[column % COLUMNS]?.length ?? 0);
      return lengths && Math.max(0, ...lengths);
    },
  };
}
