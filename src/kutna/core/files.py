"""Reading and writing files so that a fault gives one message and leaves nothing half-written."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kutna.core.errors import KutnaError, unknown


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's reasons for not reading `path` into messages."""
    try:
        yield
    except FileNotFoundError:
        neighbours = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = str(unknown("file", path.name, neighbours)).partition("Did you mean")[2]
        advice = f"Did you mean{hint}" if hint else "Check the name and the folder."
        raise KutnaError(f"There is no file {path}. {advice}") from None
    except OSError as error:
        raise KutnaError(f"Cannot read {path}: {_reason(error)}.") from None


def read_bytes(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to. It takes the place of `path` only if the block ends well."""
    draft = _beside(path)
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            yield draft
            if path.is_file():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def output_folder(path: Path, force: bool) -> Iterator[Path]:
    """A temporary folder whose files move to `path` only if the block ends well.

    A folder that holds anything is refused unless `force` is set. Even then, only files of the same names are replaced.
    """
    draft = _beside(path / "draft") if path.is_dir() else _beside(path)
    with _writing(path):
        _require_free(path, force, draft)
        draft.mkdir(parents=True)
    try:
        yield draft
        with _writing(path):
            _require_free(path, force, draft)
            if not path.exists():
                draft.rename(path)
            else:
                for file in draft.iterdir():
                    file.replace(path / file.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _require_free(path: Path, force: bool, draft: Path) -> None:
    if path.is_file():
        raise KutnaError(f"{path} is a file, and the output needs a folder. Choose another with --out.")
    if not force and path.exists() and any(file != draft for file in path.iterdir()):
        raise KutnaError(f"The folder {path} already holds files. Choose another with --out, or add --force.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KutnaError(f"Cannot write {path}: {_reason(error)}. Choose another place.") from None


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.stem[:100]}.{secrets.token_hex(4)}.part{path.suffix}")


def _reason(error: OSError) -> str:
    return (os.strerror(error.errno) if error.errno else str(error)).lower()
