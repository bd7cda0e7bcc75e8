"""What the browser and the server send each other. The front end's types are generated from these.

A `path` is relative to the studio's folder, with forward slashes.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from kutna.core.columns import ColumnType, Role
from kutna.process.draft import Draft

Kind = Literal["table", "model", "result"]
State = Literal["invalid", "waiting", "bypassed", "stale", "queued", "running", "done", "failed"]


class Message(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Fault(Message):
    """The body of every refusal. In a conflict, `revision` is that of the file on disk, or empty if it is gone."""

    message: str
    revision: str | None = None


# Operators


class PortInfo(Message):
    """A port that accepts `result` takes any kind."""

    name: str
    accepts: list[Kind]
    required: bool
    many: bool
    help: str


class SettingInfo(Message):
    name: str
    json_schema: dict[str, Any]
    required: bool
    help: str


class OperatorInfo(Message):
    """Its `outputs` are tables, wired as `step.output`. One that `draws` is offered by the chart builder."""

    name: str
    family: str
    kind: str
    summary: str
    description: str
    inputs: list[PortInfo]
    gives: Kind
    outputs: list[str]
    settings: list[SettingInfo]
    draws: bool


class Call(Message):
    op: str
    settings: dict[str, Any] = {}


# Files and processes


class FileInfo(Message):
    """`source` is what a setting would call it."""

    path: str
    source: str
    size: int
    modified: float
    is_process: bool


class Example(Message):
    name: str
    title: str
    summary: str


class Home(Message):
    """`processes` are the .yaml and .rmp files, newest first. `upload_limit` is in bytes."""

    folder: str
    version: str
    processes: list[FileInfo]
    examples: list[Example]
    samples: list[str]
    upload_limit: int


class NewProcess(Message):
    """It starts as the `document`, as a copy of an example, or empty. It is put `beside` a file, or at the top."""

    name: str = "process"
    document: Draft | None = None
    example: str | None = None
    beside: str | None = None


class ProcessFile(Message):
    path: str
    revision: str
    document: Draft
    remarks: list[str] = []


class Save(Message):
    """`revision` is the one that the edit started from."""

    revision: str
    document: Draft


class Saved(Message):
    revision: str


class Rename(Message):
    name: str


class Code(Message):
    yaml: str
    python: str


# Runs


class Run(Message):
    """Run up to the step `to`, or everything. `again` also reruns steps that have not changed."""

    to: str | None = None
    again: bool = False


class Progress(Message):
    """`share` runs from 0 to 1, where it is known."""

    task: str
    share: float | None = None


class StepStatus(Message):
    """`result` and `summary` are from the step's last run, even if it is stale now."""

    state: State
    message: str | None = None
    progress: Progress | None = None
    result: str | None = None
    summary: str | None = None
    seconds: float | None = None


class Status(Message):
    """`revision` is that of the file on disk, or empty if it is gone. `message` says why it cannot be read."""

    stamp: str = ""
    revision: str
    running: bool
    steps: dict[str, StepStatus]
    message: str | None = None


class ColumnInfo(Message):
    name: str
    type: ColumnType
    role: Role


class Mine(Message):
    reader: Call
    time: Annotated[float, Field(gt=0)] | None = None


class Mining(Message):
    """When it is done, `process`, `report` and `model` are paths, and `result` is the answer."""

    id: str
    state: Literal["running", "done", "failed", "cancelled"]
    progress: Progress | None = None
    message: str | None = None
    result: str | None = None
    process: str | None = None
    report: str | None = None
    model: str | None = None


# Results


class TableInfo(Message):
    """The main table's title is empty."""

    title: str
    rows: int
    columns: list[ColumnInfo]


class ResultInfo(Message):
    """`outputs` gives result ids by name. `formats` are the extensions that it can be downloaded with."""

    id: str
    kind: Kind
    summary: str
    findings: list[str]
    metrics: dict[str, str]
    tables: list[TableInfo]
    outputs: dict[str, str]
    formats: list[str]


class Sort(Message):
    column: str
    descending: bool = False


class Window(Message):
    """The part of a table that the grid shows."""

    table: str = ""
    sort: Sort | None = None
    first_row: Annotated[int, Field(ge=0, lt=2**53)] = 0
    rows: Annotated[int, Field(ge=1, le=1000)] = 100
    first_column: Annotated[int, Field(ge=0)] = 0
    columns: Annotated[int, Field(ge=1, le=1000)] = 50


class Page(Message):
    """Cells as text, or null where missing. `numbers` are the rows' places in the unsorted table, from 1."""

    numbers: list[int]
    cells: list[list[str | None]]


class Preview(Message):
    """`guesses` are the settings that the reader guessed. `rows` are the first ones. The result is not kept."""

    result: ResultInfo
    guesses: dict[str, Any]
    rows: list[list[str | None]]


class Selection(Message):
    """In a chart, the `customdata` of some points, or the column and row of a cell."""

    chart: Annotated[int, Field(ge=0)]
    points: Annotated[list[int], Field(max_length=1_000_000)] = []
    cell: tuple[int, int] | None = None
