"""Where a delimited file can be cut between two rows, found without reading it all."""

import re
from typing import BinaryIO

# How far past a cut it looks for a quote that shows whether a cell is open. A cell with line breaks must be shorter.
_WINDOW = 2**18
_FILLED_LINE_END = re.compile(rb"[^\s]\s*?\n")
# The readers judge a file's dialect, header and layout by fewer lines than this.
_LINES_OF_THE_START = 420


def start_of(file: BinaryIO, skipped: int) -> int:
    """About how many bytes the readers' guesses are made from."""
    file.seek(0)
    wanted = _LINES_OF_THE_START + skipped
    while wanted and (line := file.readline(_WINDOW)):
        wanted -= bool(line.strip()) and not line.lstrip().startswith((b"#", b"//"))
    return file.tell()


def row_end(file: BinaryIO, offset: int, delimiter: bytes, quote: bytes) -> int | None:
    """The offset past a row that is not empty and ends a little after `offset`. `None` if there is none."""
    window = b""
    file.seek(offset)
    while more := file.read(max(_WINDOW, len(window))):
        window += more
        if (end := _row_end_in(window, delimiter, quote)) is not None:
            return offset + end
        if len(window) > 256 * _WINDOW:
            break
    return None


def _row_end_in(window: bytes, delimiter: bytes, quote: bytes) -> int | None:
    if not quote or quote not in window:
        found = _FILLED_LINE_END.search(window)
        return found and found.end()
    q, d = re.escape(quote), re.escape(delimiter)
    # Inside a cell quotes come in pairs. So an odd run opens a cell if text follows, and closes one if text precedes.
    odd, text, edge = b"%b(?:%b%b)*" % (q, q, q), rb"[^%b%b\r\n\\]" % (q, d), rb"[%b\r\n]" % d
    anchor = re.search(b"(?<=%b)(?P<opens>%b)(?=%b)|(?<=%b)%b(?=%b)" % (edge, odd, text, text, odd, edge), window)
    if anchor is None:
        return _row_end_in(window, delimiter, b"")
    cell = rb"(?> *%b(?:\\%b(?!%b)|[^%b]|%b%b)*+(?:%b|\Z))?+[^%b\n]*+" % (q, q, edge, q, q, q, q, d)
    rest = re.compile(rb"%b(?:%b%b)*+\n" % (cell, d, cell))
    found = rest.match(window, anchor.start() if anchor["opens"] else anchor.end())
    return found and found.end()
