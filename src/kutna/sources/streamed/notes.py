"""What the chunks of a file have to say, put as it would be for the whole file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import polars as pl

from kutna.core.streaming.recipes import in_order
from kutna.sources.cells import Notes, Options
from kutna.sources.convert import parse
from kutna.sources.folders import merge_notes
from kutna.sources.footer import is_sum_or_mean
from kutna.sources.streamed.chunks import Chunk, File, Lines


def merge_chunk_notes(
    chunks: Sequence[Chunk], own: Sequence[Notes], shared: Mapping[File, Notes], notes: Notes
) -> None:
    """`shared` holds each file's notes on its start, which all its chunks repeat."""
    by_file = {
        file.name: _of_file(list(pairs), shared[file])
        for file, pairs in groupby(zip(chunks, own, strict=True), lambda pair: pair[0].file)
    }
    if len(by_file) > 1:
        merge_notes(by_file, notes)
        return
    (only,) = by_file.values()
    notes.findings += only.findings
    notes.manner += only.manner
    notes.guesses |= only.guesses


def _of_file(pairs: Sequence[tuple[Chunk, Notes]], shared: Notes) -> Notes:
    merged, said = Notes(), set[str]()
    # The encoding, which only some chunks may show, is named first.
    for _, notes in sorted(pairs, key=lambda pair: -len(pair[1].manner)):
        merged.manner += [phrase for phrase in notes.manner if phrase not in merged.manner]
        merged.guesses = notes.guesses | merged.guesses
    for chunk, notes in pairs:
        kinds = {sentence(times): kind for kind, (times, sentence) in notes.counted.items()}
        for finding in notes.findings:
            if (kind := kinds.get(finding, finding)) in said:
                continue
            said.add(kind)
            if kind in notes.counted:
                repeated = shared.counted[kind][0] * (len(pairs) - 1) if kind in shared.counted else 0
                total = sum(each.counted[kind][0] for _, each in pairs if kind in each.counted) - repeated
                finding = notes.counted[kind][1](total)
            merged.say(chunk.renumbered(finding))
    return merged


def without_totals(chunks: Sequence[Chunk], own: Sequence[Notes], options: Options) -> list[Chunk]:
    """The chunks less a file's last row, if it holds totals, which only all of the file's rows can show."""
    kept = list(chunks)
    for index, (last, notes) in enumerate(zip(chunks, own, strict=True)):
        if isinstance(last, Lines) and notes.doubted_totals:
            doubt, verdict, is_mean = notes.doubted_totals
            same_file = [chunk for chunk in chunks if chunk.file == last.file]
            if _adds_up(same_file, options, is_mean):
                kept[index] = replace(last, totals=1)
                notes.findings[notes.findings.index(doubt)] = verdict
    return kept


def _adds_up(chunks: Sequence[Chunk], options: Options, is_mean: bool) -> bool:
    def sums(chunk: Chunk) -> pl.DataFrame:
        rows = []
        for column in chunk.cells(options, Notes()).frame:
            values = parse(column.str.strip_chars() if column.dtype == pl.String else column, "real").values
            rows.append((column.name, values.sum(), values.count(), values.last()))
        return pl.DataFrame(
            rows, {"name": pl.String, "sum": pl.Float64, "n": pl.Int64, "last": pl.Float64}, orient="row"
        )

    columns = pl.concat(in_order(sums, chunks)).group_by("name").agg(pl.sum("sum", "n"), pl.last("last"))
    return any(is_sum_or_mean(last, total - last, n - 1, is_mean) for _, total, n, last in columns.drop_nulls().rows())
