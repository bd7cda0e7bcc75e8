"""The studio's folder: the only place where a request's path becomes a file."""

import filecmp
import itertools
import os
import re
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from kutna.core.confinement import is_inside
from kutna.core.errors import KutnaError
from kutna.core.files import replacing
from kutna.core.memory import spell_size
from kutna.sources.any_source import reader_of
from kutna.studio.errors import NotFound, TooLarge
from kutna.studio.messages import Call, FileInfo

UPLOAD_LIMIT = 2 * 2**30
YAML_SUFFIXES = (".yaml", ".yml")
PROCESS_SUFFIXES = (*YAML_SUFFIXES, ".rmp")
# A studio may be started in a home folder. Lists then stop here, with the files nearest the top.
_MOST_LISTED = 5000
_LONGEST_NAME = 200
_BAD_NAME = re.compile(r'^[.\s]|[.\s]$|[\x00-\x1f/\\:*?"<>|]')
_SAYS_KUTNA = re.compile(rb"\bkutna[\"']?\s*:")


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def place(self, path: str, *suffixes: str) -> Path:
        """Where a path leads, whether or not a file is there."""
        if not is_inside(self.root / path, self.root):
            raise KutnaError(f"{path!r} leads outside the studio's folder, {self.root}.")
        place = Path(os.path.realpath(self.root / path))
        if place == self.root or (suffixes and place.suffix.lower() not in suffixes):
            raise KutnaError(f"{path!r} is not a {' or '.join(suffixes)} file.")
        return place

    def file(self, path: str, *suffixes: str) -> Path:
        place = self.place(path, *suffixes)
        if not os.path.isfile(place):  # noqa: PTH113 - `is_file` raises at a name that is too long.
            raise NotFound(f"There is no file {path!r} in the studio's folder.")
        return place

    def path_of(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()

    def folder_of(self, beside: str | None) -> Path:
        return self.place(beside).parent if beside else self.root

    def processes(self) -> list[FileInfo]:
        return self._newest_first([file for file in self._walk() if _is_process(file)], self.root)

    def data_files(self, beside: str | None) -> list[FileInfo]:
        files = [file for file in self._walk() if file.suffix.lower() not in PROCESS_SUFFIXES]
        return self._newest_first(files, self.folder_of(beside))

    def reader(self, source: str, beside: str | None) -> Call:
        op, setting = reader_of(self.place(str(self.folder_of(beside) / source)))
        return Call(op=op, settings={setting: source})

    async def receive(self, name: str, chunks: AsyncIterator[bytes], size: int, beside: str | None) -> FileInfo:
        """`size` is what the sender announced, which need not be true."""
        folder = self.folder_of(beside)
        _require_modest(checked_name(name), size)
        arrival = folder / f".{secrets.token_hex(8)}.upload"
        try:
            with replacing(arrival) as draft, draft.open("wb") as file:
                async for chunk in chunks:
                    _require_modest(name, file.tell() + len(chunk))
                    file.write(chunk)
            return self._info(await run_in_threadpool(_settle, arrival, folder / name), folder)
        finally:
            arrival.unlink(missing_ok=True)

    def _walk(self) -> Iterator[Path]:
        folders, seen = [self.root], 0
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    # A name that is not Unicode cannot be sent to the browser.
                    if entry.name.startswith(".") or re.search("[\ud800-\udfff]", entry.name):
                        continue
                    if (seen := seen + 1) > _MOST_LISTED:
                        return
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry))
                    elif entry.is_file() and (not entry.is_symlink() or is_inside(Path(entry), self.root)):
                        yield Path(entry)

    def _newest_first(self, files: list[Path], seen_from: Path) -> list[FileInfo]:
        found = []
        for file in files:
            with suppress(OSError):
                found.append(self._info(file, seen_from))
        return sorted(found, key=lambda info: -info.modified)

    def _info(self, file: Path, seen_from: Path) -> FileInfo:
        stat = file.stat()
        return FileInfo(
            path=self.path_of(file),
            source=Path(os.path.relpath(file, seen_from)).as_posix(),
            size=stat.st_size,
            modified=stat.st_mtime,
            is_process=file.suffix.lower() in PROCESS_SUFFIXES,
        )


def checked_name(name: str) -> str:
    """A name for a new file, which must be one on every system."""
    if not 0 < len(name.encode(errors="replace")) <= _LONGEST_NAME or _BAD_NAME.search(name):
        raise KutnaError(
            f'{name[:80]!r} cannot name a file. Use up to {_LONGEST_NAME} letters, without / \\ : * ? " < > |, '
            "and with no dot or space at either end."
        )
    return name


def free_place(wanted: Path) -> Path:
    return next(place for place in _alternatives(wanted) if not os.path.lexists(place))


def _alternatives(wanted: Path) -> Iterator[Path]:
    """sales.csv.gz, sales-2.csv.gz, ..."""
    stem, dot, suffixes = wanted.name.partition(".")
    return itertools.chain([wanted], (wanted.with_name(f"{stem}-{n}{dot}{suffixes}") for n in itertools.count(2)))


def _settle(arrival: Path, wanted: Path) -> Path:
    """Give an upload the first name that is free, unless the same file is there already."""
    for place in itertools.takewhile(os.path.lexists, _alternatives(wanted)):
        if not place.is_symlink() and filecmp.cmp(arrival, place, shallow=False):
            return place
    return arrival.rename(free_place(wanted))


def _require_modest(name: str, size: int) -> None:
    if size > UPLOAD_LIMIT:
        raise TooLarge(
            f"{name} is larger than {spell_size(UPLOAD_LIMIT)}, the limit for an upload. "
            "Copy it into the studio's folder, where it can be any size."
        )


def _is_process(file: Path) -> bool:
    """Other programs keep YAML files too."""
    if file.suffix.lower() in YAML_SUFFIXES:
        with suppress(OSError), file.open("rb") as content:
            return bool(_SAYS_KUTNA.search(content.read(100_000)))
    return file.suffix.lower() == ".rmp"
