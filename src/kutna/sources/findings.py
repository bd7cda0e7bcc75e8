"""What an analyst should know about how the columns were read."""

from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.words import count, listed, percent, quoted
from kutna.sources.cells import Cells, Notes, Options, harmless_name, shortened
from kutna.sources.column_types import DATE_NAME
from kutna.sources.lost import MOST_LISTED_CELLS, Lost
from kutna.sources.stand_ins import stand_ins
from kutna.sources.typed_columns import Typed

_MOST_SENTENCES = 5
_MARKS = {".": "a decimal point", ",": "a decimal comma"}
_ORDERS = {True: "the day before the month", False: "the month before the day"}


def explain(columns: list[Typed], cells: Cells, options: Options, notes: Notes, lost: list[Lost]) -> None:
    """For a streamed source, the `columns` hold only some of the rows, while `lost` and `cells.place` cover all."""
    if notes.guesses.get("decimal") == ",":
        notes.manner.append("decimal commas")
    if "day_first" in notes.guesses:
        notes.manner.append(_ORDERS[notes.guesses["day_first"]])
    if marked := [c for c in columns if c.name.endswith("_") and harmless_name(c.name[:-1]) == c.name]:
        notes.say(f"An underscore ends {_named(marked)}, as a name like ^a$ or * would be taken for a pattern.")
    notes.findings += _ambiguities(columns, cells, options, notes)
    notes.findings += _some(_unfit_cells(columns, lost, cells, notes), "with cells that do not fit")
    notes.findings += _some(_kept_as_written(columns, lost, cells), "kept as written")
    notes.findings += _gaps(columns, lost)
    notes.findings += _some(_look_alikes(columns), "with values that look alike")
    if not cells.typed:
        notes.findings += [*_codes(columns), *_units(columns), *_stand_ins(columns), *_day_numbers(columns)]


def _some(sentences: Iterable[str], what: str) -> list[str]:
    found = list(sentences)
    if len(found) <= _MOST_SENTENCES + 1:
        return found
    return [*found[:_MOST_SENTENCES], f"There are {len(found) - _MOST_SENTENCES:,} more columns {what}."]


def _named(columns: list[Typed]) -> str:
    return f"column{'s' * (len(columns) > 1)} {quoted(column.name for column in columns)}"


def _ambiguities(columns: list[Typed], cells: Cells, options: Options, notes: Notes) -> Iterator[str]:
    for setting, words in (("decimal", _MARKS), ("day_first", _ORDERS)):
        concerned = [column for column in columns if column.habit is not None and column.setting == setting]
        if not concerned:
            continue
        habit = notes.guesses.get(setting, getattr(options, setting))
        contrary = [column for column in concerned if column.habit != habit and not column.ambiguous]
        if contrary and habit is not None:
            yield f"The values of {_named(contrary)} fit only {words[contrary[0].habit]}, so they are read that way."
        if getattr(options, setting) is not None or not all(column.ambiguous for column in concerned):
            continue
        if example := _example(concerned[0], cells):
            written, value, other = example
            yield (
                f"Nothing in the file shows how to read {_named(concerned)}: {shortened(written)} is taken as {value}. "
                f"If that is wrong, give {setting}={other}."
            )


def _example(column: Typed, cells: Cells) -> tuple[str, str, str] | None:
    """An ambiguous cell, how it was read, and the setting's other value."""
    if column.setting == "day_first":
        row = (column.values.dt.day() != column.values.dt.month()).arg_max() or 0
        day = column.values[row]
        return column.written[row], f"{day.day} {day:%B %Y}", str(not column.habit).lower()
    row = (column.written.str.contains("[.,][0-9]{3}") & column.values.is_not_null()).arg_max() or 0
    # Between commas, or where a program wrote it, 1.234 is no riddle.
    if "." in column.written[row] and cells.usual_decimal == ".":
        return None
    return column.written[row], str(column.values[row]), "','" if column.habit == "." else "'.'"


def _unfit_cells(columns: list[Typed], lost: list[Lost], cells: Cells, notes: Notes) -> Iterator[str]:
    listing = []
    for column, unfit in zip(columns, (each.unfit for each in lost), strict=True):
        if not unfit.total:
            continue
        listing.append(pl.DataFrame({"row": pl.Series(unfit.rows) + 1, "column": column.name, "cell": unfit.cells}))
        # Only the first few sentences are shown, and finding a row's line may mean reading a file again.
        rows = unfit.rows[:3] if len(listing) <= _MOST_SENTENCES + 1 else ()
        shown = [f"{shortened(value, 30)} in {cells.place(row)}" for row, value in zip(rows, unfit.cells, strict=False)]
        shown += [f"{unfit.total - 3:,} more"] * (unfit.total > 3)
        noun = "a number" if column.type in NUMERIC else "a time" if column.type == "time" else "a date"
        what = f"not {noun}" if column.type in (*NUMERIC, *TEMPORAL) else "a spreadsheet error"
        yield (
            f"Column {column.name!r} has {count(unfit.total, 'cell that is', 'cells that are')} {what}, now missing: "
            f"{listed(shown)}."
        )
    if listing:
        notes.tables["Cells that do not fit"] = pl.concat(listing).head(MOST_LISTED_CELLS)


def _kept_as_written(columns: list[Typed], lost: list[Lost], cells: Cells) -> Iterator[str]:
    for column, own in zip(columns, lost, strict=True):
        if column.type != "nominal" or column.parsed is None:
            continue
        values = column.parsed.values
        if len(column.parsed.units) > 1:
            yield f"Column {column.name!r} mixes the units {quoted(column.parsed.units)}, so it is kept as written."
        elif (
            0 < own.strays.total <= own.fitting and values.dtype != pl.String and column.values.count() > values.count()
        ):
            others = count(own.strays.total, "other cell")
            noun = "numbers" if values.dtype.is_numeric() else "dates or times"
            yield (
                f"Column {column.name!r} is nominal: it has {noun}, but also {others}, such as "
                f"{shortened(own.strays.cells[0], 30)} in {cells.place(own.strays.rows[0])}. If those mean missing, "
                "list them in missing=."
            )


def _gaps(columns: list[Typed], lost: list[Lost]) -> Iterator[str]:
    if spellings := sum((each.gaps for each in lost if each.gaps), Counter[str]()):
        having = [column for column, own in zip(columns, lost, strict=True) if own.gaps]
        yield (
            f"{quoted(spellings)} {'means' if len(spellings) == 1 else 'mean'} missing in "
            f"{count(spellings.total(), 'cell')} of {_named(having)}."
        )
    if kept := [column for column in columns if column.type == "nominal" and column.has_na]:
        yield f"'NA' is kept as a value in {_named(kept)}. If it means missing there, give missing=NA."


def _look_alikes(columns: list[Typed]) -> Iterator[str]:
    for column in columns:
        if column.spellings and column.spellings.merged:
            groups = (f"{quoted(group[1:], 3)} as {group[0].strip()!r}" for group in column.spellings.merged)
            cells = count(column.spellings.cells, "cell")
            yield f"Column {column.name!r} spells one value in several ways. Read {listed(groups, 3)}, in {cells}."
        if column.spellings and column.spellings.apart:
            yield (
                f"Column {column.name!r} has values that look alike and are kept apart, such as "
                f"{quoted(column.spellings.apart[0], 3)}. If they are the same, join them with map_values."
            )


def _codes(columns: list[Typed]) -> Iterator[str]:
    if codes := [column for column in columns if column.codes]:
        written = codes[0].values.drop_nulls()
        example = written.filter(written.str.contains(r"^[0+]\d")).append(written.head(1))[0]
        yield f"The values of {_named(codes)} are codes such as {shortened(example)}, and are kept as written."


def _units(columns: list[Typed]) -> Iterator[str]:
    units = {c.name: c.parsed.units[0] for c in columns if c.type in NUMERIC and c.parsed and c.parsed.units}
    if shares := [column for column in columns if units.get(column.name) == "%"]:
        yield f"The percentages of {_named(shares)} are read as shares: 25% is 0.25."
    if dropped := [f"{unit} in {name!r}" for name, unit in units.items() if unit != "%"]:
        yield f"Numbers are read without their units: {listed(dropped)}."


def _stand_ins(columns: list[Typed]) -> Iterator[str]:
    found: dict[float, list[Typed]] = {}
    for column in columns:
        for code in stand_ins(column.values) if column.type in NUMERIC else ():
            found.setdefault(code, []).append(column)
    for code, having in found.items():
        share = sum(int((column.values == code).sum()) for column in having) / sum(len(c.values) for c in having)
        yield (
            f"{code:.13g} fills {percent(share)} of {_named(having)}, far {'below' if code < 0 else 'above'} every "
            f"other value. If it means missing, give missing={code:.13g}."
        )


def _day_numbers(columns: list[Typed]) -> Iterator[str]:
    named = [c for c in columns if c.type in NUMERIC and DATE_NAME.search(c.name) and c.values.count()]
    if counted := [c for c in named if (c.values.is_between(20_000, 60_000) | c.values.is_between(1e9, 3e12)).all()]:
        yield (
            f"The numbers in {_named(counted)} may count days as a spreadsheet does, or seconds since 1970. "
            "If so, give the type date or date_time in types=."
        )
