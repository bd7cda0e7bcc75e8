"""Reading and writing files so that a fault gives one message and leaves nothing half-written."""

import glob
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kutna.core.confinement import require_inside
from kutna.core.errors import KutnaError, unknown


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's reasons for not reading `path` into messages."""
    require_inside(path)
    try:
        yield
    except FileNotFoundError:
        neighbours = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = str(unknown("file", path.name, neighbours)).partition("Did you mean")[2]
        advice = f"Did you mean{hint}" if hint else "Check the name and the folder."
        raise KutnaError(f"There is no file {path}. {advice}") from None
    except OSError as error:
        raise KutnaError(f"Cannot read {path}: {reason(error)}.") from None


def read_bytes(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()


def expand(source: Path) -> tuple[Path, Iterator[Path]] | None:
    """The top folder of a folder or a pattern, and the paths in it that are meant. `None` for a single file."""
    if source.is_dir():
        return source, source.rglob("*")
    if source.exists() or not glob.has_magic(str(source)):
        return None
    root = next(folder for folder in source.parents if folder.is_dir())
    return root, root.glob(source.relative_to(root).as_posix())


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
def output_folder(path: Path, names: Sequence[str], force: bool) -> Iterator[dict[str, Path]]:
    """Temporary paths in the folder `path`. Those that are written take their `names` only if the block ends well.

    A folder that holds anything is refused unless `force` is set. Even then, only files of these names are touched.
    """
    drafts = {name: _beside(path / name) for name in names}
    with _writing(path):
        _require_free(path, force)
        made = [folder for folder in (path, *path.parents) if not folder.exists()]
    try:
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()  # Find out now, not after the work.
        yield drafts
        with _writing(path):
            _require_free(path, force)
            for name, draft in drafts.items():
                if draft.exists():
                    draft.replace(path / name)
                else:
                    (path / name).unlink(missing_ok=True)  # An earlier run's file would pass for this run's.
    finally:
        with suppress(OSError):
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
            for folder in made:
                folder.rmdir()


def _require_free(path: Path, force: bool) -> None:
    if path.is_file():
        raise KutnaError(f"{path} is a file, and the output needs a folder. Choose another with --out.")
    if not force and path.exists() and any(not file.match(".*.part.*") for file in path.iterdir()):
        raise KutnaError(f"The folder {path} already holds files. Choose another with --out, or add --force.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    require_inside(path)
    try:
        yield
    except Exception as error:
        if (fault := system_fault(error)) is None:
            raise
        raise KutnaError(f"Cannot write {path}: {reason(fault)}. Choose another place.") from None


def system_fault(error: BaseException | None) -> OSError | None:
    """The system's own error, which Polars may have wrapped in one of its own, as when a disk fills up."""
    found = re.search(r"\(os error (\d+)\)", str(error)) if type(error).__module__.startswith("polars") else None
    if found:
        return OSError(int(found[1]), os.strerror(int(found[1])))
    return error if isinstance(error, OSError) else None


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.stem[:100]}.{secrets.token_hex(4)}.part{path.suffix}")


def reason(error: OSError) -> str:
    return (os.strerror(error.errno) if error.errno else str(error)).lower()
