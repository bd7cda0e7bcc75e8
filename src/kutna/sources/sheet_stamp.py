"""The stamp by which `read` knows a workbook that `write` made, and takes its cells as they are.

In other people's sheets, text often stands for numbers or for missing. The stamp is the zip file's comment, which is
gone once a spreadsheet program saves the workbook.
"""

import re
from dataclasses import dataclass

_STAMP = re.compile(rb"Kutna table: (\d{1,7}) rows, columns ([tv]+)\Z")
_LONGEST_COMMENT = 2**16


@dataclass(frozen=True)
class Stamp:
    """The number of rows below the header, and whether each column is text rather than values."""

    rows: int
    text: list[bool]

    def __bytes__(self) -> bytes:
        return f"Kutna table: {self.rows} rows, columns {''.join('t' if t else 'v' for t in self.text)}".encode()


def stamp_of(workbook: bytes) -> Stamp | None:
    found = _STAMP.search(workbook[-_LONGEST_COMMENT:])
    return found and Stamp(int(found[1]), [letter == "t" for letter in found[2].decode()])
