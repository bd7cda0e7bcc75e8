"""Bytes to text."""

import codecs

from kutna.core.errors import KutnaError
from kutna.sources.cells import Notes, Options

_CANDIDATES = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1250", "iso8859-2", "cp1252", "cp1251"]
_PIECE = 2**16


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the name of the encoding that was given or found."""
    encoding = encoding or encoding_of(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError:
        raise KutnaError(f"There is no encoding {encoding!r}. Try utf-8, utf-16, cp1250 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise KutnaError(f"Line {line:,} is not {encoding} text. Name the right encoding with encoding=.") from None


def encoding_of(content: bytes) -> str:
    import chardet

    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_CANDIDATES)["encoding"]
    return codecs.lookup(found or "utf-8").name


def as_utf8(content: bytes, options: Options, notes: Notes, declared: str | None = None) -> bytes:
    """A table's text in the encoding that Polars reads, with a note of the one that it had.

    Unicode is read as such whatever code page is named: a saved process names last month's, and must not garble a file
    that has since been saved another way.
    """
    if options.encoding is not None:
        decode(bytes(4), options.encoding)  # A misspelled name is an error even where it is not needed.
    if _is_utf8(content):
        return content.removeprefix(codecs.BOM_UTF8)
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and "32" not in (options.encoding or "")
    text, encoding = decode(content, "utf-16" if marked else options.encoding or declared)
    notes.manner.append(f"the encoding {encoding.upper()}")
    if not (declared or encoding.startswith("utf")):
        notes.guesses["encoding"] = encoding
    return text.encode()


def _is_utf8(content: bytes) -> bool:
    """Such text needs no converting, which would take longer than reading it. Small pieces stay in the cache."""
    decoder, whole = codecs.getincrementaldecoder("utf-8")(), memoryview(content)
    try:
        for start in range(0, 0 if content.isascii() else len(content), _PIECE):
            decoder.decode(whole[start : start + _PIECE], final=start + _PIECE >= len(content))
    except UnicodeDecodeError:
        return False
    return content.count(b"\0", 0, 100) < 3
