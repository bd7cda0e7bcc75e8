"""`dependences`: which columns go together, whatever their types."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from kutna.charts.heatmap import heatmap
from kutna.core.arrays import Floats
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.memory import require_memory
from kutna.core.operator import result_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Chart, Result
from kutna.core.settings import Count
from kutna.core.table import ROW, Table, col
from kutna.core.words import quoted
from kutna.stats.link_stories import Story, story
from kutna.stats.links import Link, Variable, likeliest_pairs, measure, worths
from kutna.stats.selection import choose, count_type, weight_note
from kutna.stats.significance import Alpha, holm, some_of, strength

_TWINS = 0.95
_NEGLIGIBLE = 0.1
_MOST_TOLD, _MOST_DRAWN, _MOST_TOLD_TWINS = 6, 3, 4
_MOST_MAPPED_COLUMNS = 16


@result_operator
def dependences(
    table: Table, columns: Columns | None = None, *, alpha: Alpha = 0.01, max_pairs: Count = 1000
) -> Result:
    """Find the pairs of columns that go together, among numbers, dates and categories alike.

    The frame has a row for each pair, strongest first: `a`, `b`, `shape`, `strength` from 0 to 1, `p`, `n`, and
    `p_adjusted`, which allows for the number of pairs by Holm's method. Two numbers are `rising` or `falling` (the size
    of Spearman's ρ), or `curved` if the ranks of `b` differ far more between eight ranges of `a` than that shows. A
    number has `levels` by category (the correlation ratio of its ranks), and two `categories` have Cramér's V. Those
    are corrected for what chance gives. A column of two values counts as categories, and rare categories are pooled.

    Columns that say nearly the same are listed in "Twins", and only the first of them appears in "Clearest links",
    which tells a few links in the columns' own units. With an `order` or `group` column, neighbouring rows that are
    alike count as less evidence, so two series that merely drift are not linked. Each pair uses the rows where both
    values are known. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, the features and the label, but for text.
        alpha: The chance that is allowed of even one link by luck.
        max_pairs: With more pairs than this, a quick screen picks this many to measure. The rest still count as tests.

    Examples:
        >>> kt.dependences(kt.read("sample:iris")).frame.select("a", "b", "shape").row(0)
        ('petal_length', 'petal_width', 'rising')
    """
    names, notes = choose(table, columns, USABLE)
    require_memory(24 * len(names) * (len(table) + len(names)), f"Comparing {len(names):,} columns", "Use a sample")
    weights = np.ones(len(table)) if (given := table.weights()) is None else given
    variables = map_columns(lambda name: Variable.of(table, name, weights), names, len(table))
    variables = [variable for variable in variables if variable.distinct > 1]
    if len(variables) < 2:
        raise KutnaError("A dependence needs two columns whose values vary. Choose other columns, or use more rows.")
    worth, pairs = _worths(table, variables, notes), likeliest_pairs(variables, max_pairs).tolist()
    measured = (measure(variables[a], variables[b], weights, worth[a, b]) for a, b in pairs)
    links = sorted(filter(None, measured), key=lambda link: -round(link.strength, 9))
    tests = len(variables) * (len(variables) - 1) // 2
    adjusted = holm(np.array([link.p for link in links], float), tests)
    clear = [link for link, p in zip(links, adjusted, strict=True) if p <= alpha]
    twins = _twins(variables, clear)
    told = _worth_telling(clear, twins, weights)

    schema = {"a": pl.String, "b": pl.String, "shape": pl.String} | dict.fromkeys(["strength", "p", "n"], pl.Float64)
    frame = pl.DataFrame([(link.a.name, link.b.name, *link[2:]) for link in links], schema, orient="row")
    frame = frame.with_columns(pl.col("n").cast(count_type(table)), p_adjusted=adjusted)
    clearest = [(link.a.name, link.b.name, link.strength, each.sentence) for link, each in told]
    tables = {
        "Clearest links": pl.DataFrame(clearest, ["a", "b", "strength", "finding"], orient="row"),
        "Twins": pl.DataFrame(list(twins.items()), ["column", "twin_of"], orient="row"),
    }
    findings = [
        _verdict(clear, tests, all_measured=len(pairs) == tests),
        *_twin_sentences(twins),
        *(f"{each.sentence} The link is {strength(link.strength)} ({link.strength:.2f})." for link, each in told),
    ]
    return Result(
        frame,
        metrics={"pairs": tests, "significant": len(clear), "twins": len(twins)},
        findings=[*findings, *weight_note(table), *notes],
        tables={title: each for title, each in tables.items() if len(each)},
        charts=lambda: [*(each.chart() for _, each in told[:_MOST_DRAWN]), *_map(names, clear, twins)],
    )


def _worths(table: Table, variables: Sequence[Variable], notes: list[str]) -> Floats:
    keys = [name for name in (table.with_role("group"), table.with_role("order")) if name]
    if not keys:
        return np.ones((len(variables), len(variables)))
    places = pl.DataFrame([table[name] for name in keys]).with_row_index(ROW).sort(map(col, keys), maintain_order=True)
    notes.append(f"Rows that are alike by being close in {quoted(keys)} count as less evidence.")
    return worths(variables, places[ROW].to_numpy())


def _twins(variables: Sequence[Variable], clear: Sequence[Link]) -> dict[str, str]:
    """Each column that repeats another, with that other: the one with the fewest gaps, and then the earliest."""
    alike: dict[str, list[str]] = {variable.name: [] for variable in variables}
    for a, b, shape, closeness, *_ in clear:
        if closeness >= _TWINS and (shape in ("rising", "falling") or (shape != "curved" and a.distinct == b.distinct)):
            alike[a.name].append(b.name)
            alike[b.name].append(a.name)
    twins: dict[str, str] = {}
    for variable in sorted(variables, key=lambda variable: np.count_nonzero(variable.codes < 0)):
        if variable.name not in twins:
            twins |= {name: variable.name for name in alike[variable.name] if name not in twins}
    return twins


def _worth_telling(clear: Sequence[Link], twins: dict[str, str], weights: Floats) -> list[tuple[Link, Story]]:
    """The strongest links that each bring in two new columns, and then those that bring in one."""
    told: list[tuple[Link, Story]] = []
    seen: set[str] = set()
    for new in (2, 1):
        for link in clear:
            names = {link.a.name, link.b.name}
            if len(told) == _MOST_TOLD or link.strength < max(_NEGLIGIBLE, told[0][0].strength / 3 if told else 0):
                break
            if len(names - seen) == new and not names & twins.keys():
                seen |= names
                each = story(link, weights)
                if each.rows is None or all(each.rows != earlier.rows for _, earlier in told):
                    told.append((link, each))
    return sorted(told, key=lambda pair: (pair[1].is_exact, -round(pair[0].strength, 9)))


def _verdict(clear: Sequence[Link], tests: int, all_measured: bool) -> str:
    if tests == 1:
        verdict = f"The two columns are {'' if clear else 'not '}linked beyond chance."
    else:
        some = some_of(len(clear), tests, "pair")
        lead = "At least " * (bool(clear) and not all_measured)
        verb = "are" if len(clear) > 1 else "is"
        verdict = f"{lead}{some} of columns {verb} linked beyond chance, allowing for the number of tests."
    return verdict + " No link is strong enough to matter." * bool(clear and clear[0].strength < _NEGLIGIBLE)


def _twin_sentences(twins: dict[str, str]) -> Iterator[str]:
    firsts = list(dict.fromkeys(twins.values()))
    for first in firsts[:_MOST_TOLD_TWINS]:
        others = [name for name, of in twins.items() if of == first]
        yield f"{quoted([first, *others], 5)} say nearly the same thing."
    if len(firsts) > _MOST_TOLD_TWINS:
        yield f"In all there are {len(firsts):,} sets of such twins."


def _map(names: Sequence[str], clear: Sequence[Link], twins: dict[str, str]) -> Iterator[Chart]:
    links = [link for link in clear if link.a.name not in twins and link.b.name not in twins]
    linked = list(dict.fromkeys(variable.name for link in links for variable in (link.a, link.b)))
    shown = [name for name in names if name in linked[:_MOST_MAPPED_COLUMNS]]
    if len(shown) < 4:
        return
    cells = np.full((len(shown), len(shown)), np.nan)
    for link in links:
        if link.a.name in shown and link.b.name in shown:
            a, b = shown.index(link.a.name), shown.index(link.b.name)
            cells[a, b] = cells[b, a] = round(link.strength, 2)
    note = "From 0 for no link to 1 for a perfect one. A cell is blank if chance could explain it."
    note += f" These {len(shown)} columns have the strongest links." * (len(shown) < len(linked))
    title = "How closely the columns go together"
    yield heatmap(title, cells, shown, shown, "Column", "Column", "Strength", limits=(0, 1), note=note)
