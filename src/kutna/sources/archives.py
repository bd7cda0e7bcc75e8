"""Opening gzip, bzip2, xz, zip and tar files, within a limit on what they unpack to."""

import importlib
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import IO

from kutna.core.errors import KutnaError
from kutna.core.memory import budget, spell_size
from kutna.sources.formats import ZIP_START
from kutna.sources.limits import MOST_ARCHIVE_DEPTH, MOST_UNPACKED_BYTES

_STREAMS = {rb"\x1f\x8b": "gzip", rb"BZh\d(?:1AY&SY|\x17rE8P)": "bz2", rb"\xfd7zXZ\0": "lzma"}
# A zip that has one of these is a spreadsheet or a document in its own right.
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
_TAR_MARK = slice(257, 263)
_BYTES_AT_ONCE = 2**24


def is_packed(content: bytes) -> bool:
    return content.startswith(ZIP_START) or _is_tar(content) or any(re.match(start, content) for start in _STREAMS)


class Unpacker:
    """Opens the archives of one source, whose unpacked sizes count towards one limit."""

    def __init__(self) -> None:
        self._limit = self._left = min(MOST_UNPACKED_BYTES, budget())

    def files(self, name: str, content: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
        """The name and content of each table inside, or of the file itself if it is no archive."""
        members = self._members(name, content) if is_packed(content) else None
        if members is None:
            yield name, content
            return
        if depth >= MOST_ARCHIVE_DEPTH:
            raise KutnaError(f"It has archives within archives more than {MOST_ARCHIVE_DEPTH} deep. Unpack it first.")
        for member in members:
            yield from self.files(*member, depth + 1)

    def _members(self, name: str, content: bytes) -> list[tuple[str, bytes]] | None:
        import lzma
        import tarfile
        import zipfile

        try:
            if _is_tar(content):
                with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
                    files = ((entry.name, tar.extractfile(entry)) for entry in tar if entry.isfile())
                    return [(inner, self._drained(file)) for inner, file in files if file and is_visible(inner)]
            if not content.startswith(ZIP_START):
                module = next(module for start, module in _STREAMS.items() if re.match(start, content))
                with importlib.import_module(module).open(io.BytesIO(content)) as stream:
                    return [(re.sub(r"(?i)\.(?:gz|gzip|bz2|xz)$", "", name), self._drained(stream))]
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                entries = [entry for entry in archive.infolist() if not entry.is_dir() and is_visible(entry.filename)]
                if any(entry.flag_bits & 1 for entry in entries):
                    raise KutnaError("It is encrypted. Unpack it with its password first.")
                # The zip module unpacks no more than these sizes, so false ones do no harm.
                self._spend(sum(entry.file_size for entry in entries))
                if _OFFICE_PARTS & set(archive.namelist()):
                    return None
                return [(entry.filename, archive.read(entry)) for entry in entries]
        except (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile):
            raise KutnaError("It is damaged, perhaps cut short. Copy or download it again.") from None
        except NotImplementedError:
            raise KutnaError("It is packed in a way that cannot be opened here. Unpack it first.") from None

    def _drained(self, stream: IO[bytes]) -> bytes:
        whole = io.BytesIO()
        while piece := stream.read(_BYTES_AT_ONCE):
            self._spend(whole.write(piece))
        return whole.getvalue()

    def _spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise KutnaError(f"It unpacks to more than {spell_size(self._limit)}, which is the limit. Unpack it first.")


def is_visible(path: str) -> bool:
    """Not a hidden file, a spreadsheet's lock file, a job's marker or what macOS adds to a zip."""
    parts: Iterable[str] = PurePosixPath(path).parts
    return not any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in parts)


def _is_tar(content: bytes) -> bool:
    return content[_TAR_MARK] in (b"ustar\0", b"ustar ") and b"\0" in content[:160]
