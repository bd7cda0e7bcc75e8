"""Keeping work inside some folders. Settings, `reading` and `replacing` ask here before they use a path."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from kutna.core.errors import KutnaError

_folders: ContextVar[tuple[Path, ...]] = ContextVar("folders", default=())


@contextmanager
def confined(*folders: Path) -> Iterator[None]:
    token = _folders.set(tuple(folder.resolve() for folder in folders))
    try:
        yield
    finally:
        _folders.reset(token)


def is_confined() -> bool:
    return bool(_folders.get())


def require_inside(path: Path) -> None:
    """Refuse a path that leads elsewhere, once `..` and links are followed."""
    if (folders := _folders.get()) and not is_inside(path, *folders):
        raise KutnaError(
            f"{path} leads outside the studio's folder, {folders[0]}. "
            "Copy the file into that folder, or start the studio in one that holds it."
        )


def is_inside(path: Path, *folders: Path) -> bool:
    try:
        real = Path(os.path.realpath(path))
    except ValueError:
        return False
    # At a loop of links, `realpath` gives up and leaves the rest unresolved.
    return os.path.realpath(real) == str(real) and any(real.is_relative_to(folder) for folder in folders)
