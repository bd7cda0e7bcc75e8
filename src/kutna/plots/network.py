"""`plot_network`."""

from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.network import network
from kutna.core.columns import NUMERIC, ColumnType
from kutna.core.features import codes
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table
from kutna.core.words import count, number
from kutna.plots.rows import DRAWABLE, NAMES, Rows, frame_of

_ENDS: tuple[ColumnType, ...] = (*DRAWABLE, "tokens")


@result_operator
def plot_network(
    table: Table | Result,
    source: ColumnName | None = None,
    target: ColumnName | None = None,
    strength: ColumnName | None = None,
    *,
    directed: bool = False,
    max_links: Annotated[int, Ge(1), Le(1000)] = 150,
    title: str | None = None,
) -> Result:
    """Draw each row as a link between two nodes, with a wider line for a stronger link.

    Rows that join the same two nodes add up, with weights as repeats. Rows with a missing end or strength are left out
    and counted. A list of items, such as one side of a rule, is one node. The frame holds the links that are drawn,
    strongest first: `source`, `target` and `strength`.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        source: The column that names where a link starts. By default, the first nominal one.
        target: The column that names where it ends. By default, the next nominal one.
        strength: A numeric column. A negative link is drawn in orange. By default, the rows are counted.
        directed: Whether links are arrows. If not, the two ways between two nodes are one link.
        max_links: The most links to draw. The strongest are kept.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> calls = kt.read(pl.DataFrame({"from": ["a", "b", "a"], "to": ["b", "a", "c"]}))
        >>> kt.plot_network(calls, "from", "to").frame.rows()
        [('a', 'b', 2.0), ('a', 'c', 1.0)]
    """
    rows = Rows(table)
    strength = rows.optional(strength, NUMERIC)
    source = rows.column("source", source, _ENDS, (*NAMES, "tokens"), [rows.optional(target, _ENDS), strength])
    target = rows.column("target", target, _ENDS, (*NAMES, "tokens"), [source, strength])
    rows.narrow(source, target, strength)
    rows.require(source, target, strength)
    rows.note_weights()
    every = _links(rows, source, target, strength, directed)
    links = every[np.argsort(-every["strength"].abs().to_numpy(), kind="stable")[:max_links]]
    note = f"The {len(links):,} strongest of {len(every):,} links are drawn." if len(links) < len(every) else ""
    rows.notes += [note] if note else []
    names = pl.concat([links["source"], links["target"]]).unique(maintain_order=True).to_list()

    def draw() -> list[Chart]:
        sources, targets = (codes(links[end], names).cast(pl.Int64).to_numpy() for end in ("source", "target"))
        heading = title or f"Links: {source} {'→' if directed else '–'} {target}"
        drawn = (names, sources, targets, links["strength"].to_numpy(), strength or "the number of rows")
        return [network(heading, *drawn, directed=directed, note=note)]

    start, end, strongest = links.row(0)
    way = f"from {start!r} to {end!r}" if directed else f"between {start!r} and {end!r}"
    size = f"{count(len(names), 'node')} and {count(len(links), 'link')}"
    verdict = f"The strongest, at {number(strongest, 4)}, runs {way}."
    if len(every) > 1 and every["strength"].n_unique() == 1:
        verdict = "All are equally strong." + " To tell them apart, name a column as strength." * (strength is None)
    return rows.result(links, f"The network has {size}. {verdict}", draw)


def _links(rows: Rows, source: str, target: str, strength: str | None, directed: bool) -> pl.DataFrame:
    amounts = np.ones(len(rows)) if strength is None else rows.numbers(strength)
    links = frame_of(
        ("source", _node_names(rows[source])),
        ("target", _node_names(rows[target])),
        ("strength", amounts if rows.weights is None else amounts * rows.weights),
    )
    if not directed:
        ends = ("source", "target")
        links = links.with_columns(source=pl.min_horizontal(ends), target=pl.max_horizontal(ends))
    merged = links.group_by("source", "target", maintain_order=True).sum()
    if strength is not None and len(merged) < len(links):
        rows.notes.append(f"Where several rows join the same two nodes, their {strength!r} is added up.")
    return merged


def _node_names(values: pl.Series) -> pl.Series:
    if values.dtype == pl.List:
        return values.cast(pl.List(pl.String)).list.join(", ")
    # A column of whole numbers that was stored as reals must name the same nodes as one of integers.
    return values.cast(pl.String).str.strip_suffix(".0") if values.dtype.is_float() else values.cast(pl.String)
