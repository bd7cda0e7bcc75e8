"""A sample of a streamed table becomes a source in memory, so that nothing below it goes back to the files."""

from dataclasses import replace

import polars as pl

from kutna.core.lineage import Drawn, lineage_of
from kutna.core.raw import Raw
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import ROW, Table


def brought_in(kept: Table, table: Streamed) -> Table:
    """The rows that a filter `kept` of the table, with only their own raw rows behind them. They keep their ids.

    The filter leaves the lineage, as it must not thin them again. Validation refits the steps above it on these rows.
    """
    lineage, whole = lineage_of(kept), lineage_of(table).raw
    *above, last = lineage.stages
    is_settled = lineage.settled == len(lineage.stages)
    if not is_settled and isinstance(whole.table, Streamed) and whole.table.fits:
        return kept
    raw = Raw.within(whole.fingerprint, kept.raw_rows(), kept.positions.cast(pl.Int64).to_numpy(), whole.inputs)
    made = kept.with_rows(kept.rows.with_columns(raw.table.positions.alias(ROW)))
    made.raw = raw
    anchor = made if is_settled else raw.table
    for stage in () if is_settled else above[: lineage.settled]:
        anchor = stage.repeat(anchor)
    # The rows that the steps above left out are counted, though they are no longer at hand.
    among = len(whole.table) if not lineage.parts else len(lineage_of(table).anchor)
    drawn = Drawn(last.step, len(above), among - len(kept))
    made = made.described(kept)
    made.link = kept.link
    made.lineage = replace(
        lineage, raw=raw, anchor=anchor, stages=tuple(above), settled=min(lineage.settled, len(above)), drawn=drawn
    )
    return made
