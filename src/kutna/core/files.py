"""Reading and writing files so that a fault gives one message and leaves nothing half-written."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kutna.core.confinement import require_inside
from kutna.core.errors import KutnaError, unknown

_LOCK = ".kutna.lock"
_DRAFT_NAME = re.compile(r"^\.+(.*?)(?:\.[0-9a-f]{8}\.part)+")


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
            _put_in_place(draft, path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def output_folder(path: Path, names: Sequence[str], force: bool) -> Iterator[dict[str, Path]]:
    """Temporary paths in the folder `path`. Those that are written take their `names` only if the block ends well.

    A folder that holds anything is refused unless `force` is set. Even then, only files of these names are touched.
    """
    drafts = {name: _beside(path / name) for name in names}
    with _claimed(path):
        if not force and any(file.name != _LOCK and not _DRAFT_NAME.match(file.name) for file in path.iterdir()):
            raise KutnaError(f"The folder {path} already holds files. Choose another with --out, or add --force.")
        try:
            yield drafts
            with _writing(path):
                for name, draft in drafts.items():
                    if draft.exists():
                        _put_in_place(draft, path / name)
                    else:
                        (path / name).unlink(missing_ok=True)  # An earlier run's file would pass for this run's.
        finally:
            # These are this run's drafts, and any that a killed run left.
            for draft in path.glob(".*"):
                if _DRAFT_NAME.sub(r"\1", draft.name) in names:
                    draft.unlink(missing_ok=True)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """The folder, for this command alone. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, timeout=0)
    with _writing(folder):
        if folder.is_file():
            raise KutnaError(f"{folder} is a file, and the output needs a folder. Choose another with --out.")
        made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise KutnaError(f"Another command is writing to {folder}. Wait, or choose another --out.") from None
        yield
    finally:
        if lock.is_locked:
            with suppress(OSError):  # Windows lets go of an open file only on release.
                (folder / _LOCK).unlink()
            lock.release()
        with suppress(OSError):
            for each in made:
                each.rmdir()


def _put_in_place(draft: Path, path: Path) -> None:
    if path.is_file():
        # Otherwise a power cut could leave the name with neither the old content nor the new.
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        shutil.copymode(path, draft)
    draft.replace(path)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    require_inside(path)
    try:
        yield
    except Exception as error:
        if (fault := system_fault(error)) is None:
            raise
        meant = path.parent / _DRAFT_NAME.sub(r"\1", path.name)
        raise KutnaError(f"Cannot write {meant}: {reason(fault)}. Choose another place.") from None


def system_fault(error: BaseException | None) -> OSError | None:
    """The system's own error, which Polars may have wrapped in one of its own, as when a disk fills up."""
    is_foreign = isinstance(error, OSError) or type(error).__module__.startswith("polars")
    found = re.search(r"\(os error (\d+)\)", str(error)) if is_foreign else None
    if found:
        return OSError(int(found[1]), os.strerror(int(found[1])))
    return error if isinstance(error, OSError) else None


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.stem[:100]}.{secrets.token_hex(4)}.part{path.suffix}")


def reason(error: OSError) -> str:
    return (os.strerror(error.errno) if error.errno else str(error)).lower()
