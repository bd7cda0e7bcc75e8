"""One table from a file, or from the like files of a folder, a pattern or an archive."""

import bisect
import glob
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from kutna.core.columns import loose_match
from kutna.core.confinement import require_inside
from kutna.core.errors import KutnaError
from kutna.core.files import read_bytes, reading
from kutna.core.memory import require_memory
from kutna.core.progress import task
from kutna.core.words import count, quoted
from kutna.sources.archives import Unpacker, is_visible
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.convert import as_text
from kutna.sources.formats import naming, read_content

_TABLE_SUFFIXES = "csv tsv tab parquet arrow feather xlsx xlsm xlsb xls ods arff jsonl ndjson data dat json xml"
_ABOUT_THE_DATA = re.compile(r"(?i)(?:^|/)(?:read_?me|licen[cs]e|index$)|\.(?:names|md|pdf|docx?|png|jpe?g)$")
_MOST_FINDINGS = 8


def read_path(path: Path, options: Options, notes: Notes) -> Cells:
    return read_files(paths_in(path, notes), options, notes, path.name)


def read_files(paths: dict[str, Path], options: Options, notes: Notes, source: str) -> Cells:
    files = list(_contents(paths))
    with naming(source):
        chosen = set(alike([name for name, _ in files], notes))
    files = [(name, content) for name, content in files if name in chosen]
    if len(files) == 1:
        name, content = files[0]
        with naming(name):
            return read_content(content, name, options, notes)
    parts = []
    with task("Reading files", len(files)) as advance:
        for name, content in files:
            with naming(name):
                parts.append((name, read_content(content, name, options, own := Notes()), own))
            advance()
    merge_notes({name: own for name, _, own in parts}, notes)
    return stacked([(name, cells) for name, cells, _ in parts], notes)


def paths_in(path: Path, notes: Notes) -> dict[str, Path]:
    """The files to read, by the names that messages use."""
    with reading(path):
        if path.is_dir():
            root, found = path, path.rglob("*")
        elif path.exists() or not glob.has_magic(str(path)):
            return {path.name: path}
        else:
            root = next(parent for parent in path.parents if parent.is_dir())
            found = root.glob(path.relative_to(root).as_posix())
        files = {file.relative_to(root).as_posix(): file for file in found if file.is_file()}
    names = sorted(filter(is_visible, files), key=_natural_order)
    if not names:
        raise KutnaError(f"There is no file {'in' if root == path else 'that matches'} {path}. Check the name.")
    chosen = {name: files[name] for name in (alike(names, notes) if root == path else names)}
    for file in chosen.values():
        require_inside(file)
    return chosen


def _contents(paths: dict[str, Path]) -> Iterator[tuple[str, bytes]]:
    with reading(next(iter(paths.values()))):
        size = sum(path.stat().st_size for path in paths.values())
    require_memory(size, "Reading it", "Save it as plain CSV, Parquet or several files, which are read in parts")
    unpacker = Unpacker()
    for name, path in paths.items():
        content = read_bytes(path)
        with naming(name):
            for inner, unpacked in unpacker.files(name, content):
                yield name if name.startswith(inner) and unpacked is content else _joined(name, inner), unpacked


def _joined(archive: str, inner: str) -> str:
    return inner if archive.startswith(inner + ".") else f"{archive}/{inner}"


def _natural_order(name: str) -> list[str]:
    """part2 before part10."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def alike(names: list[str], notes: Notes) -> list[str]:
    """The tables among these files. Those that describe the data, or are of a rarer kind, are left out."""
    if not names:
        raise KutnaError("It holds no files.")
    kinds = {name: re.sub(r"\.(?:gz|bz2|xz)$", "", name.lower()).rpartition(".")[2] for name in names}
    tables = [name for name in names if not _ABOUT_THE_DATA.search(name)] or names
    tally, known = Counter(kinds[name] for name in tables), _TABLE_SUFFIXES.split()
    kind = max(tally, key=lambda kind: (tally[kind], -known.index(kind) if kind in known else -len(known)))
    chosen = [name for name in tables if kinds[name] == kind or "." not in name]
    if others := sorted(set(names) - set(chosen)):
        notes.say(f"Files of other kinds are left out: {quoted(others)}.")
    return chosen


def merge_notes(by_file: dict[str, Notes], notes: Notes) -> None:
    """Only a guess that holds for every file is kept."""
    first, *others = by_file.values()
    notes.guesses |= {k: v for k, v in first.guesses.items() if all(other.guesses.get(k) == v for other in others)}
    notes.manner += [phrase for phrase in first.manner if all(phrase in other.manner for other in others)]
    notes.say(f"The rows of {count(len(by_file), 'file')} are joined: {quoted(by_file, limit=4)}.")
    findings = [f"{name}: {finding}" for name, own in by_file.items() for finding in own.findings]
    notes.findings += findings[:_MOST_FINDINGS]
    if len(findings) > _MOST_FINDINGS:
        notes.say(f"Reading the files one by one shows {count(len(findings) - _MOST_FINDINGS, 'more note')}.")


def stacked(parts: list[tuple[str, Cells]], notes: Notes) -> Cells:
    """The rows of all files, with columns matched by name. They are typed afterwards, as one table."""
    first_name, first = parts[0]
    frames, storage = [], dict[str, set[pl.DataType]]()
    for name, cells in parts:
        spare = storage.keys() - set(cells.frame.columns)
        frame = cells.frame.rename({own: loose_match(own, spare) or own for own in cells.frame.columns})
        shared = set(frame.columns) & set(first.frame.columns)
        if 2 * len(shared) <= min(frame.width, first.frame.width):
            raise KutnaError(
                f"The files are not alike: {first_name} has the columns {quoted(first.frame.columns)}, and {name} has "
                f"{quoted(frame.columns)}. Name one file, or a pattern such as sales_*.csv."
            )
        frames.append(frame)
        for column in frame:
            storage.setdefault(column.name, set()).update([column.dtype] if column.count() else [])
    if partial := [name for name in storage if any(name not in frame.columns for frame in frames)]:
        notes.say(f"Some files lack {quoted(partial)}, so those cells are missing.")

    mixed = {name for name, dtypes in storage.items() if len(dtypes) > 1 and not all(d.is_numeric() for d in dtypes)}

    def agreed(column: pl.Series) -> pl.Series:
        if column.name in mixed:
            return as_text(column)
        return column if column.count() or not storage[column.name] else column.cast(pl.Null)

    frame = pl.concat([pl.DataFrame(list(map(agreed, frame))) for frame in frames], how="diagonal_relaxed")
    starts = list(itertools.accumulate((frame.height for frame in frames), initial=0))

    def origin(row: int) -> str:
        part = bisect.bisect_right(starts, row) - 1
        name, cells = parts[part]
        return f"{name}, {cells.origin(row - starts[part])}" if cells.origin else name

    with_numbers = frozenset().union(*(cells.with_numbers for _, cells in parts), *(cells.reals for _, cells in parts))
    verbatim = first.verbatim.intersection(*(cells.verbatim for _, cells in parts))
    return replace(first, frame=frame, origin=origin, with_numbers=with_numbers, verbatim=verbatim)
