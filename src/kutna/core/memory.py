"""The memory budget, and refusing work that would not fit in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from kutna.core.errors import KutnaError
from kutna.core.words import number

_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_chosen: ContextVar[int | None] = ContextVar("memory", default=None)


def budget() -> int:
    """The bytes that one job may use: the user's choice, or half of the machine's or container's memory."""
    return _chosen.get() or _installed() // 2


@contextmanager
def use_memory(size: str | int | None) -> Iterator[None]:
    """Set the memory budget inside a `with` block, in bytes or as text such as `"4GB"`."""
    token = _chosen.set(_parse(size) if isinstance(size, str) else size)
    try:
        yield
    finally:
        _chosen.reset(token)


def require_memory(size: float, what: str, remedy: str = "Use fewer rows or columns") -> None:
    """Refuse before allocating `size` bytes that would pass the budget."""
    if size > budget():
        raise KutnaError(
            f"{what} would take {spell_size(size)}, and the memory budget is {spell_size(budget())}. "
            f"{remedy}, or raise the budget with --memory or kt.use_memory."
        )


def spell_size(size: float) -> str:
    unit = next((unit for unit in "TGMK" if size >= _UNITS[unit]), "")
    return f"{number(size / _UNITS[unit], 2)} {unit}B"


def _parse(text: str) -> int:
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([KMGT]?)(?:I?B)?\s*", text.upper())
    if match is None or not float(match[1]):
        raise KutnaError(f"{text!r} is not a size. Write it like 500MB or 4GB.")
    return int(float(match[1]) * _UNITS[match[2]])


@cache
def _installed() -> int:
    import psutil

    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    total: int = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdigit() else total
