"""Bytes to text."""

import codecs

from kutna.core.errors import KutnaError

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
