"""Telling baskets and documents from tables, by a look at the start of the files."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.files import expand, reading
from kutna.sources.archives import is_visible
from kutna.sources.baskets import first_cells
from kutna.sources.documents_text import SUFFIXES

_SEEN_BYTES = 100_000
_MOST_PACKED_BYTES = 10_000_000
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_ONLY_DOCUMENTS = (".pdf", ".rtf", ".doc", ".docx")
_SEEN_FILES = 5
_WHOLE = r"^\d+$"
_NOT_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<{\[@]")


def holds_baskets(path: Path, delimiter: str | None = None, encoding: str | None = None) -> bool:
    """In a table each value keeps to its column. In baskets an item recurs at any place, but once in a line."""
    try:
        content = _start(path)
        if _NOT_LINES.match(content) or (delimiter and len(delimiter) > 1 and delimiter not in ("tab", "space")):
            return False
        cells, header, mark = first_cells(path.name, content, delimiter, encoding)
    except KutnaError:
        return False
    lengths = cells.group_by("line").len()["len"].to_numpy()
    if len(lengths) < 3 or _has_names_on_top(cells, header) or _has_signs_of_a_table(cells):
        return False
    are_numbers, repeats = cells["item"].str.contains(_WHOLE).all(), len(cells) - cells.n_unique(["line", "item"])
    if np.bincount(lengths).max() < 0.8 * len(lengths) and len(set(lengths)) > 1 + are_numbers:
        return repeats <= len(cells) / 10 and not (mark == " " and _is_prose(cells)) and _items_wander(cells, 0.9)
    # Lines of one length are nearly always a table, so they must leave no doubt.
    if are_numbers:
        return bool(np.median(lengths) >= 4 and _are_item_codes(cells))
    return bool(np.median(lengths) >= 3 and not repeats and _items_wander(cells, 0.6))


def _has_signs_of_a_table(cells: pl.DataFrame) -> bool:
    """Decimals or negative numbers, empty cells amid a line, or a good share each of numbers and of words."""
    shares = cells.select(
        measured=pl.col("item").str.contains(r"^[-+]?\d*[.,]\d+(e[-+]?\d+)?$|^-\d").mean(),
        holes=pl.col("has_hole").mean(),
        whole=pl.col("item").str.contains(_WHOLE).mean(),
    )
    measured, holes, whole = shares.row(0)
    return bool(measured > 0.02 or holes > 0.05 or 0.15 < whole < 0.6)


def _start(path: Path) -> bytes:
    """Its first whole lines. A packed file is taken whole, if it is small."""
    with reading(path), path.open("rb") as file:
        if path.suffix.lower() in _PACKED:
            return file.read() if path.stat().st_size <= _MOST_PACKED_BYTES else b""
        start = file.read(_SEEN_BYTES)
    if len(start) < _SEEN_BYTES or start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return start
    return start[: max(start.rfind(b"\n"), start.rfind(b"\r"), 0)]


def _items_wander(cells: pl.DataFrame, most_settled: float) -> bool:
    """Places count from both ends of a line, as a stray delimiter in a table shifts the cells on one side only."""
    place = pl.int_range(pl.len()).over("line")
    placed = cells.with_columns(ahead=place, behind=pl.len().over("line") - place).filter(pl.len().over("item") > 1)
    at_its_place = pl.max_horizontal(pl.len().over("item", end) for end in ("ahead", "behind"))
    settled = (at_its_place - 1) / (pl.len().over("item") - 1)
    return 2 * len(placed) >= len(cells) and bool(placed.select(settled.mean()).item() < most_settled)


def _are_item_codes(cells: pl.DataFrame) -> bool:
    """Whether every line rises through codes that are numbered from 0 or 1 with few gaps, as in the FIMI format."""
    codes = cells.select("line", code=pl.col("item").cast(pl.Int64, strict=False))
    rising = codes.select((pl.col("code").diff().over("line") > 0).all()).item()
    distinct = codes["code"].drop_nulls().unique().to_numpy()
    return bool(rising and len(cells) >= 4 * len(distinct) and 0 < distinct.max(initial=0) < 2.5 * len(distinct))


def _has_names_on_top(cells: pl.DataFrame, header: list[str]) -> bool:
    """Whether the first line has a cell for most columns, and nothing in common with the others."""
    items = cells["item"].str.to_lowercase()
    top = items.filter(cells["line"] == cells["line"][0])
    is_wide = len(top) >= max(2, cells.group_by("line").len()["len"].to_numpy().mean())
    return not header and is_wide and items.is_in(top.implode()).sum() == len(top)


def _is_prose(cells: pl.DataFrame) -> bool:
    """Sentences end in a full stop, or else have many words that occur only once."""
    words, last = cells.filter(~pl.col("item").str.contains(r"\d"))["item"], cells.unique("line", keep="last")["item"]
    return bool(
        last.str.contains(r"[.!?]$").sum() > len(last) / 5 or words.is_unique().sum() > 0.4 * words.n_unique() > 8
    )


def document_folders(path: Path) -> set[str] | None:
    """The sub-folders that hold documents, with `""` for the top. `None` if the path names no documents."""
    with reading(path):
        if (found := expand(path)) is None:
            return {""} if path.suffix.lower() in _ONLY_DOCUMENTS else None
        top, paths = found
        files = [file for file in paths if is_visible(file.relative_to(top).as_posix()) and file.is_file()]
    tables = [file for file in files if file.suffix.lower() not in SUFFIXES and file.suffix.strip(".0123456789")]
    documents = sorted({file for file in files if not re.match(r"(?i)read_?me|licen[cs]e", file.name)} - set(tables))
    if len(documents) <= len(tables) or all(map(_is_table, documents[:: 1 + len(documents) // _SEEN_FILES])):
        return None
    return {parts[0] if len(parts := file.relative_to(top).parts) > 1 else "" for file in documents}


def is_running_text(path: Path) -> bool:
    """Whether a plain text file is made of sentences from its first line on, with no columns and no heading."""
    if path.suffix.lower() not in (".txt", ".text") or not path.is_file():
        return False
    try:
        text = _start(path).decode(errors="replace").strip()
    except KutnaError:
        return False
    gaps, ends, marks = (
        len(re.findall(each, text)) for each in (r"\w,? \w", r"[^\W\d]{2}[.!?](\s|$)", r"\t|\S[;,|]\S")
    )
    has_sentences = gaps > 10 * marks and ends > 0.3 * len(re.findall(r"\n+", text))
    return has_sentences and len(text.partition("\n")[0].split()) > 3 and not _is_table(path)


def _is_table(path: Path) -> bool:
    """Whether a file that could be a document has lines with equally many cells, or records with short fields."""
    if path.suffix.lower() in (*_ONLY_DOCUMENTS, ".html", ".htm", ".xhtml", ".md"):
        return False
    text = _start(path).replace(b"\0", b"").decode(errors="replace")
    if path.suffix.lower() == ".xml":
        fields = re.findall(r">([^<]*)<", text)
        return 2 * sum(len(field) for field in fields if len(field.strip()) > 80) <= sum(map(len, fields))
    lines = [re.sub(r'"[^"]*"', "", line) for line in text.splitlines() if line.strip()]
    counts = (Counter(line.count(mark) for line in lines).most_common(1) for mark in "\t;,|")
    is_delimited = len(lines) > 1 and any(marks and n > max(1, 0.9 * len(lines)) for [(marks, n)] in counts)
    return (
        is_delimited
        or text.startswith(("PAR1", "{", "[{"))
        or not re.search(r"[^\W\d]{2}", "".join(lines[1:] or lines))
    )
