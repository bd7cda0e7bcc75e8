"""Bytes to text."""

import codecs

from kutna.core.errors import KutnaError
from kutna.sources.cells import Notes, Options

_CANDIDATES = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1250", "iso8859-2", "cp1252", "cp1251"]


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
    """A table's text in the encoding that Polars reads, with a note of the one that it had."""
    if options.encoding is None and content.isascii() and b"\0" not in content[:100]:
        return content
    named, found = options.encoding or declared, encoding_of(content)
    # A saved process names last month's code page, and must not garble a file that has since become Unicode.
    outdated = (
        found.startswith("utf") and not content.isascii() and not (options.encoding or "").lower().startswith("u")
    )
    text, encoding = decode(content, found if outdated else named or found)
    if encoding.lower() not in ("utf-8", "utf-8-sig"):
        notes.manner.append(f"the encoding {encoding.upper()}")
    if not (declared or encoding.startswith("utf")):
        notes.guesses["encoding"] = encoding
    return content if encoding == "utf-8" and not content.startswith(codecs.BOM_UTF8) else text.encode()
