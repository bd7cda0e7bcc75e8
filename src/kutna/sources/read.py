"""`read`: any table, from a file, a frame or a sample."""

import re
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, MaxLen

from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.result import Result
from kutna.core.settings import PATH, ColumnName
from kutna.core.table import Table
from kutna.core.words import count, listed
from kutna.sources.cells import AskedType, Cells, DecimalMark, Missing, Notes, Options, Ragged, renamed
from kutna.sources.findings import explain
from kutna.sources.frames import stored, to_polars
from kutna.sources.lost import Lost
from kutna.sources.typed_columns import as_table, type_columns, with_given_roles


@table_operator(Kind.SOURCE)
def read(
    source: Annotated[Any, PATH],
    label: ColumnName | None = None,
    *,
    types: dict[ColumnName, AskedType] | None = None,
    roles: dict[ColumnName, Role] | None = None,
    missing: Missing | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: Annotated[str, MaxLen(1)] | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    header: bool | int | list[int] | None = None,
    names: list[str] | None = None,
    skip: Annotated[int, Ge(0)] = 0,
    footer: Annotated[int, Ge(0)] | None = None,
    ragged: Ragged = "refuse",
    sheet: int | str | None = None,
    xpath: str | None = None,
    merge_spellings: bool = True,
) -> Table:
    """Read a table from a file, a folder, a frame or a sample.

    It reads delimited and aligned text, XLS, XLSX, ODS, Excel 2003 XML, record XML, HTML tables, JSON, JSON Lines,
    Parquet, Arrow, ARFF and Orange files, packed or not. The format is told by the content. Whatever is not set is
    guessed from the whole file, reported in the findings and written into the process.

    Empty cells, `?`, `N/A` and `NULL` are missing in any column of a text file or a sheet; `NA`, `-`, `.` and the like
    only among numbers and dates. A rare cell that does not fit its column becomes missing, and is reported with its
    row. Categories are nominal and sentences are text. Codes with leading zeros stay as written. Weights come from
    `roles`, or from an ARFF or Orange file that has them.

    Delimited text, Parquet and folders that would take over a third of the memory budget stay in their files, and are
    read a part at a time.

    Args:
        source: A file, a folder or a pattern such as `sales/*.csv`; a Polars or pandas frame, or a 2-D array; or
            `sample:iris`, `sample:wine`, `sample:digits`, `sample:golf`, `sample:customers` or `sample:reviews`.
        label: The column to predict. Whole numbers with at most 10 values are classes, unless `types` says otherwise.
        types: The type of some columns, by name. A list of values makes a column ordinal, and `numeric` is `integer` or
            `real` as the values need. A cell that does not fit is an error.
        roles: The role of some columns, by name.
        missing: Further values that mean missing: a list for all columns, or a list for each column by name. With an
            empty list, only empty cells are missing among categories.
        encoding: The encoding of text that is not Unicode, such as `cp1250`.
        delimiter: What stands between cells: a character, `tab`, `space` for runs of spaces, or `none`.
        quote: The character around cells that hold the delimiter. Empty for none.
        decimal: The decimal mark of numbers that could be read both ways, such as 1,234.
        day_first: Whether the day comes first in dates that could be read both ways, such as 3/4/2021.
        header: Whether there is a row of names; or its number, counted from 1; or the numbers of several to join.
        names: New names for all the columns, in order.
        skip: How many lines or rows at the top to pass over.
        footer: How many rows at the end to leave out. With 0, notes and totals are kept.
        ragged: What to do with lines that have too many cells: `refuse` the file, `skip` them, or `keep` them and add
            columns.
        sheet: The sheet of a workbook, by name or by number from 1; or the number of a table in a web page.
        xpath: The records in XML, or the table in HTML. In JSON, the keys that lead to the records, as `data/items`.
        merge_spellings: Whether `Yes`, `yes ` and `YES` are one category.

    Examples:
        >>> kt.read("sample:iris").frame.shape
        (150, 5)
        >>> kt.read(pl.DataFrame({"size": ["M", "S"]}), types={"size": ["S", "M", "L"]}).types
        {'size': 'ordinal'}
    """
    options = Options(
        label=label,
        types=types or {},
        roles=roles or {},
        encoding=encoding,
        delimiter=delimiter,
        quote=quote,
        decimal=decimal,
        header=header,
        skip=skip,
        footer=footer,
        ragged=ragged,
        sheet=sheet,
        xpath=xpath,
        missing=missing,
        day_first=day_first,
        merge_spellings=merge_spellings,
    )
    notes = Notes()
    is_path = isinstance(source, str) and not re.match(r"sample:|\w\w+://", source)
    table = _streamed(Path(source), options, names, notes) if is_path else None
    if table is None:
        cells = renamed(_load(source, options, notes), names)
        columns = type_columns(cells, options, notes)
        explain(columns, cells, options, notes, [Lost.of(column) for column in columns])
        table = with_given_roles(as_table(columns), cells, options)
    if notes.manner:
        size = f"{count(len(table), 'row')} and {count(len(table.columns), 'column')}"
        notes.findings.insert(0, f"Read {size}, with {listed(notes.manner)}.")
    table = table.described(Result(findings=notes.findings, tables=notes.tables))
    # What the user set stays as it is, but for the types, which the guesses add to.
    table.guesses = {k: v for k, v in notes.guesses.items() if k == "types" or getattr(options, k, None) is None}
    return table


def _load(source: Any, options: Options, notes: Notes) -> Cells:
    if not isinstance(source, str):
        frame = notes.guesses["source"] = stored(to_polars(source))
        return Cells(frame, typed=True)
    if source.startswith("sample:"):
        from kutna.sources.samples import load_sample

        sample = load_sample(source.removeprefix("sample:"))
        notes.findings += sample.findings
        return Cells(sample.frame, typed=True, roles={sample.label(): "label"})
    if re.match(r"\w\w+://", source):
        raise KutnaError("It reads no addresses. Download the file first, or use read_sql for a database.")
    from kutna.sources.folders import read_path

    return read_path(Path(source), options, notes)


def _streamed(path: Path, options: Options, names: list[str] | None, notes: Notes) -> Table | None:
    from kutna.sources.streamed.reader import read_streamed

    return read_streamed(path, options, names, notes)
