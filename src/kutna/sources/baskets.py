"""`read_baskets`: one basket a line, with as many items as it holds."""

import csv
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import polars as pl
from annotated_types import Ge, Len

from kutna.core.errors import KutnaError
from kutna.core.files import read_bytes
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import FilePath
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.sources import spellings
from kutna.sources.archives import Unpacker
from kutna.sources.cells import Notes, Options, spread
from kutna.sources.decoding import as_utf8
from kutna.sources.formats import OLE_START, ZIP_START, naming
from kutna.sources.formula_guard import unguard

_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SPELLED_OUT = {"tab": "\t", "space": " "}
_ITEM_HEADING = re.compile(r"(?i)(item|product|article|artikel|položk[ay]|zboží)(s|\(s\))?([ _.#-]*(\d+|id|name))?")
_ID_HEADING = re.compile(r"(?i)t?id|(transaction|basket|order|invoice|receipt)[ _]?(id|no|number)?")
# A quoted item with a line break inside.
_BROKEN_ITEM = re.compile(r'"(?<![^\n,;\t|]")[^"\n]+(?:\n[^"\n]*){1,3}"(?![^\n,;\t|])')
_FEWEST_IDS = 5
_MOST_TITLE_LINES = 5
_MOST_JUDGED_LINES = 2000
_STARTS_LINE = pl.col("line").ne_missing(pl.col("line").shift())


@table_operator(Kind.SOURCE)
def read_baskets(
    source: FilePath,
    *,
    delimiter: Annotated[str, Len(1, 1)] | Literal["tab", "space"] | None = None,
    skip: Annotated[int, Ge(0)] | None = None,
    ids: bool | None = None,
    encoding: str | None = None,
    merge_spellings: bool = True,
) -> Table:
    """Read a file with one basket a line, into a table with the list column `items`.

    An item counts once in a basket. Spaces around items, missing cells, empty lines and lines that start with `# ` are
    passed over. Whatever is not set is guessed, reported and written into the process.

    Args:
        source: A text file, packed or not.
        delimiter: What stands between items: a character, `tab`, or `space` for runs of spaces.
        skip: How many lines at the top are a title or a header.
        ids: Whether each line starts with its basket's id, which goes to the column `basket`. Lines with the same id
            are one basket.
        encoding: The encoding of text that is not Unicode, such as `cp1250`.
        merge_spellings: Whether `Milk`, `milk` and `MILK` are one item.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("baskets.csv").write_text("whole milk,bread\\nbeer\\n")
        >>> kt.read_baskets("baskets.csv")["items"].to_list()
        [['whole milk', 'bread'], ['beer']]
    """
    path, notes = Path(source), Notes()
    content = read_bytes(path)
    with naming(path.name):
        lines = _lines(path.name, content, encoding, notes).filter(pl.col("line") > (skip or 0))
        mark = _SPELLED_OUT.get(delimiter, delimiter) if delimiter else _guess_delimiter(lines["text"])
        cells = _cells(lines, mark)
        header = []
        if skip is None and cells.height:
            cells = _without_title(cells, notes)
            header = _header(cells, notes)
        if cells.height == len(header):
            raise KutnaError("It has no baskets. Write one a line, with commas or spaces between the items.")
        _refuse_matrix(cells)
    cells = cells.slice(len(header))
    if ids is None:
        ids = _has_ids(cells, header, notes)
    cells = _with_ids(cells) if ids else _without_counts(cells, notes).with_columns(basket="line")
    frame = _baskets(_opened(cells), merge_spellings, notes)

    different = frame["items"].explode().drop_nulls().n_unique()
    manner = listed([f"{_DELIMITERS.get(mark, repr(mark))} between items", *notes.manner])
    opening = f"Read {count(frame.height, 'basket')} and {count(different, 'different item')}, with {manner}."
    table = Table(frame).with_roles({"basket": "id"}) if ids else Table(frame.drop("basket"))
    table = table.noting(opening, *notes.findings, baskets=frame.height, items=different)
    words = {mark: word for word, mark in _SPELLED_OUT.items()}
    table.guesses = {"delimiter": words.get(mark, mark), "ids": ids, **notes.guesses}
    return table


def first_cells(
    name: str, content: bytes, delimiter: str | None, encoding: str | None
) -> tuple[pl.DataFrame, list[str], str]:
    """The first lines as `read_baskets` would cut them, with any header and the delimiter.

    There is a row for each `item`, with its `line` and whether that `has_hole`: an empty cell before its last item.
    """
    notes = Notes()
    lines = _lines(name, content, encoding, notes).head(_MOST_JUDGED_LINES)
    mark = _SPELLED_OUT.get(delimiter, delimiter) if delimiter else _guess_delimiter(lines["text"])
    hole = rf"(^|{pl.escape_regex(mark)}) *(\?|N/?A)?{pl.escape_regex(mark)} *[\w\"]"
    cells = _cells(lines.with_columns(has_hole=pl.col("text").str.contains(hole) & (mark != " ")), mark)
    if not cells.height:
        return cells, [], mark
    cells = _without_title(cells, notes)
    header = _header(cells, notes)
    cells = cells.slice(len(header))
    cells = (
        _with_ids(cells)
        if _has_ids(cells, header, notes)
        else _without_counts(cells, notes).with_columns(basket="line")
    )
    return _opened(cells).drop_nulls("item"), header, mark


def _lines(name: str, content: bytes, encoding: str | None, notes: Notes) -> pl.DataFrame:
    """Each `line` number with its `text`, less empty lines and comments."""
    files = [unpacked for _, unpacked in Unpacker().files(name, content)]
    if len(files) != 1:
        raise KutnaError(f"It holds {count(len(files), 'file')}. Unpack it, and name one.")
    require_memory(30 * len(files[0]), "Reading it", "Split the file")
    is_text = not files[0].startswith((ZIP_START, OLE_START, b"%PDF-", b"PAR1"))
    text = as_utf8(files[0], Options(encoding=encoding), notes).decode() if is_text else ""
    if not is_text or "\0" in text:
        raise KutnaError("It is not a text file. Save it as CSV, or use read for a table.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '"' in text:
        text = _BROKEN_ITEM.sub(lambda item: item[0].replace("\n", " "), text)
    lines = pl.DataFrame({"text": text.split("\n")})
    return lines.with_row_index("line", 1).filter(~pl.col("text").str.contains(r"^\s*$|^[#%](\s|$)|^sep=.$|^```"))


def _guess_delimiter(lines: pl.Series) -> str:
    """Items may hold spaces, so spaces divide them only if no other mark is in common use."""
    sample = spread(lines, 5000).str.strip_chars(" ")
    found = {mark: sample.str.contains(mark, literal=True).sum() for mark in _DELIMITERS}
    spaces = found.pop(" ")
    best = max(found, key=found.__getitem__)
    return best if 10 * found[best] > spaces else " "


def _cells(lines: pl.DataFrame, mark: str) -> pl.DataFrame:
    """A row for each `item`, with the other columns of its line."""
    text = lines["text"].str.replace_all("\t", " ", literal=True) if mark == " " else lines["text"]
    # Polars has no splitting that honours quotes, so such lines get a mark that cannot be in an item.
    quoting = text.str.contains('"', literal=True)
    respelled = ["\n".join(_split_quoted(line, mark)) for line in text.filter(quoting)]
    text = text.str.replace_all(mark, "\n", literal=True).scatter(
        quoting.arg_true(), pl.Series(respelled, dtype=pl.String)
    )
    cells = lines.with_columns(item=text.str.split("\n")).drop("text").explode("item")
    cells = cells.with_columns(unguard(pl.col("item").str.strip_chars()).alias("item"))
    return cells.filter(~pl.col("item").is_in(list(spellings.ALWAYS_MISSING)))


def _split_quoted(line: str, mark: str) -> list[str]:
    with suppress(csv.Error, ValueError):
        if line.count('"') % 2 == 0:
            return next(csv.reader([line], delimiter=mark, skipinitialspace=True))
    return line.split(mark)


def _refuse_matrix(cells: pl.DataFrame) -> None:
    rows = cells.head(10_000).filter(pl.col("line") > pl.col("line").first())
    marks = rows["item"].str.contains(r"(?i)^(0|1|true|false|yes|no)$")
    if marks.all() and rows.height >= 2 * rows["line"].n_unique() > 0:
        raise KutnaError("It has a column of yes and no for each item. Use read, whose table suits frequent_itemsets.")


def _without_title(cells: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """A title is a few lines above the only gap in the file, with nothing in common with the baskets."""
    lines = cells["line"].unique(maintain_order=True)
    gaps = (lines.diff() > 1).arg_true()
    if len(gaps) != 1 or gaps[0] > _MOST_TITLE_LINES or len(lines) <= 2 * gaps[0]:
        return cells
    end = lines[gaps[0] - 1]
    title, rest = cells.filter(pl.col("line") <= end), cells.filter(pl.col("line") > end)
    if rest["item"].is_in(title["item"].implode()).any():
        return cells
    notes.say(f"The text down to line {end} is taken for a title. If it holds baskets, give skip=0.")
    notes.guesses["skip"] = end
    return rest


def _header(cells: pl.DataFrame, notes: Notes) -> list[str]:
    """The first line's cells, if they are headings such as `TID, item 1, item 2`."""
    line = cells["line"][0]
    first, *others = names = cells.filter(pl.col("line") == line)["item"].to_list()
    headings = _ID_HEADING.fullmatch(first) or _ITEM_HEADING.fullmatch(first)
    # Items may themselves be called item1, item2, ...
    if _recur(cells, names):
        return []
    if not (headings and all(map(_ITEM_HEADING.fullmatch, others))):
        if cells["item"].head(10_000).is_duplicated().sum() > 50:
            notes.say(f"Nothing on line {line} ({quoted(names, 2)}) is in another basket. If it is a title, give skip.")
        return []
    notes.say(f"Line {line} is taken for a header. If it is a basket, give skip=0.")
    notes.guesses["skip"] = line
    return names


def _recur(cells: pl.DataFrame, items: list[str]) -> bool:
    return cells["item"].is_in(items).sum() > len(items)


def _has_ids(cells: pl.DataFrame, header: list[str], notes: Notes) -> bool:
    if header and _ID_HEADING.fullmatch(header[0]):
        return True
    first = cells.filter(_STARTS_LINE)["item"]
    plausible = len(first) >= _FEWEST_IDS or first.str.contains(r"^T\d+:?$").all()
    if not (plausible and 2 * len(first) <= len(cells) > 0 and first.str.contains(r"\d").all()):
        return False
    if first.n_unique() < len(first) or _recur(cells, first.to_list()):
        return False
    notes.say(
        f"The first cell of each line, such as {first[0]!r}, is taken for an id. If it is an item, give ids=false."
    )
    return True


def _with_ids(cells: pl.DataFrame) -> pl.DataFrame:
    """The id's own row stays, with no item, so that an empty basket is kept."""
    return cells.with_columns(
        basket=pl.when(_STARTS_LINE).then(pl.col("item").str.strip_suffix(":")).forward_fill(),
        item=pl.when(~_STARTS_LINE).then("item"),
    )


def _without_counts(cells: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Some files start each line with the number of its items."""
    stated = cells.filter(_STARTS_LINE)["item"].cast(pl.Int64, strict=False)
    if len(stated) < _FEWEST_IDS or not stated.eq_missing(cells["line"].rle().struct["len"] - 1).all():
        return cells
    notes.say("Each line starts with the number of its items, which is left out.")
    return cells.with_columns(item=pl.when(~_STARTS_LINE).then("item"))


def _opened(cells: pl.DataFrame) -> pl.DataFrame:
    """Split once more if every basket is a single cell with marks inside, such as `"milk,bread"`."""
    items = cells.drop_nulls("item")
    if items.height > items["basket"].n_unique() or (mark := _guess_delimiter(items["item"])) == " ":
        return cells
    inner = _cells(items.rename({"item": "text"}), mark).select(cells.columns)
    return pl.concat([cells.filter(pl.col("item").is_null()), inner]).sort("line", maintain_order=True)


def _baskets(cells: pl.DataFrame, merge_spellings: bool, notes: Notes) -> pl.DataFrame:
    if merge_spellings and (merged := spellings.merge_spellings(cells["item"])).merged:
        cells = cells.with_columns(item=merged.values)
        groups = (f"{quoted(group[1:], 3)} as {group[0]!r}" for group in merged.merged)
        notes.say(f"Some items are spelled in several ways. Read {listed(groups, 3)}.")
    once = cells.unique(["basket", "item"], keep="first", maintain_order=True)
    if repeats := cells["item"].count() - once["item"].count():
        notes.say(f"An item counts once in a basket, so {count(repeats, 'repeat is', 'repeats are')} left out.")
    return once.group_by("basket", maintain_order=True).agg(items=pl.col("item").drop_nulls())
