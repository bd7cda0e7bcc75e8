"""Text whose columns line up, where a cell may hold spaces or nothing."""

import re
from collections import Counter

import numpy as np

from kutna.sources.layout import is_rule

_LONGEST_LINE = 5000


def aligned_rows(lines: list[str], words: list[list[str]]) -> list[list[str]] | None:
    """The lines cut where all of them have a space, or at wide gaps. `None` if neither gives even rows."""
    inside = [n for n, row in enumerate(words) if len(row) > 1 and not _is_aside(lines[n])]
    # A title is set off by an empty line, and does not line up with what follows.
    gap = next((n for n in range(min(inside[0], len(lines)), min(10, len(lines))) if not words[n]), 0) if inside else 0
    inside = [n for n in inside if n > gap] if 0 < gap < len(inside) / 2 else inside
    if len(inside) < 2 or len({len(words[n]) for n in inside}) == 1:
        return None
    lines = [line.expandtabs() for line in lines]
    usual = Counter(len(words[n]) for n in inside).most_common(1)[0][0]
    cuts = _cuts([lines[n] for n in inside])
    at_gaps = [re.split(r" {2,}", line.strip()) for line in lines]
    widths = {len(at_gaps[n]) for n in inside}
    width = max(widths)
    if len(widths) == 1 and width > 1 and (width >= len(cuts) or width < len(words[inside[0]])):
        return at_gaps
    if len(cuts) < 2 or (2 * len(cuts) <= usual and not all("  " in lines[n].strip() for n in inside)):
        return None
    spans, within = list(zip(cuts, [*cuts[1:], None], strict=True)), set(inside)
    return [
        [line[start:end].strip() for start, end in spans] if n in within else [line.strip()]
        for n, line in enumerate(lines)
    ]


def _is_aside(line: str) -> bool:
    return line.lstrip().startswith("#") or is_rule(line.strip())


def _cuts(lines: list[str]) -> list[int]:
    """Where each column starts. The first line has something in every column, but perhaps the first."""
    length = max(map(len, lines))
    if length > _LONGEST_LINE:
        return []
    used = np.zeros(length + 1, dtype=np.int64)
    for start in range(0, len(lines), 10_000):
        block = np.array(lines[start : start + 10_000], dtype=f"U{length}")
        used[1:] += (block.view(np.uint32).reshape(len(block), length) > ord(" ")).sum(axis=0)
    starts = np.flatnonzero((used[1:] > 0) & (used[:-1] == 0)).tolist()
    cuts = [0]
    for start, end in zip(starts[1:], [*starts[2:], length], strict=False):
        named, has_data = bool(lines[0][start:end].strip()), any(line[start:end].strip() for line in lines[1:])
        if named and has_data:
            cuts.append(start)
    return cuts
