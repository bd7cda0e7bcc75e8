"""Options that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from kutna.core.errors import KutnaError

Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]
Memory = Annotated[str | None, Parameter(help="The memory budget, such as 4GB. A larger table is read in parts.")]


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Overrides of what `read` guesses.

    Args:
        query: The SQL query, if the source is a database.
        read_as: Whether the source is a table, baskets (one a line) or documents.
        encoding: The text encoding, such as cp1250.
        delimiter: What separates the cells, such as ";".
        decimal: The decimal mark: "." or ",".
        header: true or false for whether there is a header, or its line number.
        skip: How many lines to pass over at the top.
        footer: How many lines to leave out at the end. 0 keeps notes and totals.
        ragged: What to do with lines that have too many cells.
        sheet: The sheet's name or number.
        xpath: The records or the table in XML or HTML.
        missing: A value that means missing. Repeat it for more.
        day_first: Whether 3/4/2021 is 3 April.
        merge_spellings: Whether Yes, yes and YES are one category. By default they are.
        type: COLUMN=TYPE, such as zip=nominal. Repeat it for more.
        role: COLUMN=ROLE, such as customer=id. Repeat it for more.
    """

    query: str | None = None
    read_as: Literal["table", "baskets", "documents"] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: str | None = None
    skip: int | None = None
    footer: int | None = None
    ragged: Literal["refuse", "skip", "keep"] | None = None
    sheet: str | None = None
    xpath: str | None = None
    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    day_first: Annotated[bool | None, Parameter(negative="--month-first")] = None
    merge_spellings: Annotated[bool | None, Parameter(negative="--keep-spellings")] = None
    type: list[str] | None = None
    role: list[str] | None = None

    def settings(self) -> dict[str, Any]:
        """The given options, as settings of `read_any`."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        for option in ("type", "role"):
            if option in given:
                given[f"{option}s"] = dict(_pair(option, text) for text in given.pop(option))
        if self.header is not None:
            truth = {"true": True, "yes": True, "false": False, "no": False}
            given["header"] = int(self.header) if self.header.isdigit() else truth.get(self.header.lower(), self.header)
        return given


@Parameter(name="*", group="Writing")
@dataclass(frozen=True, kw_only=True)
class Writing:
    """How a CSV or TSV file is written.

    Args:
        out_delimiter: What separates the cells, such as ";".
        out_decimal: The decimal mark: "." or ",". With a comma, a CSV file gets semicolons between its cells.
    """

    out_delimiter: str | None = None
    out_decimal: str = "."

    def settings(self) -> dict[str, Any]:
        return {"delimiter": self.out_delimiter, "decimal": self.out_decimal}


@Parameter(name="*", group="Output and resources")
@dataclass(frozen=True, kw_only=True)
class Job:
    """Where a long job writes, and what it may use.

    Args:
        out: The folder to write. By default it is named after the input.
        force: Replace the files of an earlier run in that folder.
        seed: The seed of all random draws.
        memory: The memory budget, such as 4GB. By default, half of the machine's.
        cluster: The address of a Dask scheduler to run the work on, or local to start one on this machine.
    """

    out: Path | None = None
    force: bool = False
    seed: int | None = None
    memory: str | None = None
    cluster: str | None = None


def _pair(option: str, text: str) -> tuple[str, str]:
    column, equals, value = text.rpartition("=")
    if not equals:
        raise KutnaError(f"--{option} {text} is not in the form COLUMN={option.upper()}.")
    return column, value.strip().lower()
