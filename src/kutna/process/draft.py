"""A process as it is drawn: with positions and notes, and with steps that may not be able to run yet."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kutna.core.errors import KutnaError
from kutna.core.files import replacing
from kutna.process.checking import STEP_KEYS, references_of
from kutna.process.file import VERSION, steps_in
from kutna.process.rewriting import as_json, rewrite

_EMPTY = f"kutna: {VERSION}\nsteps: {{}}\n"


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class Position(_Part):
    x: float
    y: float


class Note(Position):
    """A note on the canvas."""

    text: str
    x: float = 0
    y: float = 0
    width: float = 240
    height: float = 120


class DraftStep(_Part):
    """`inputs` are `step` or `step.output` in port order, or null for a gap. `unsupported` marks a placeholder."""

    name: Annotated[str, Field(min_length=1)]
    op: str
    inputs: list[str | None] = []
    settings: dict[str, Any] = {}
    position: Position | None = None
    freeze: bool = False
    bypass: bool = False
    note: str | None = None
    unsupported: str | None = None

    @property
    def entry(self) -> dict[str, Any]:
        """The step as the file holds it."""
        inputs = references_of({"from": self.inputs})
        wiring = {"from": inputs[0] if len(inputs) == 1 else inputs} if inputs else {}
        marks = {"freeze": self.freeze, "bypass": self.bypass, "note": self.note, "unsupported": self.unsupported}
        settings = {key: value for key, value in self.settings.items() if key not in STEP_KEYS}
        return {"op": self.op} | wiring | settings | {key: value for key, value in marks.items() if value}


class Draft(_Part):
    """Paths in its settings are relative to its file."""

    steps: list[DraftStep] = []
    notes: list[Note] = []

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({step.name for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have the same name")
        return self

    @classmethod
    def of(cls, document: Any) -> Self:
        """From a parsed process file."""
        entries = as_json(steps_in(document))
        layout = as_json(document["layout"]) if isinstance(document.get("layout"), dict) else {}
        steps = [
            {key: entry[key] for key in STEP_KEYS if key in entry}
            | {"name": name, "inputs": references_of(entry), "position": _position(layout.get(name))}
            | {"settings": {key: value for key, value in entry.items() if key not in STEP_KEYS}}
            for name, entry in entries.items()
        ]
        try:
            return cls.model_validate({"steps": steps, "notes": as_json(document.get("notes") or [])})
        except ValidationError as error:
            fault = error.errors()[0]
            where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
            raise KutnaError(f"It has a fault at {where}: {fault['msg'].lower()}. Correct it in an editor.") from None

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """The steps as the file holds them, which is what `check` takes."""
        return {step.name: step.entry for step in self.steps}

    def as_yaml(self, earlier: str = _EMPTY) -> str:
        """The file's text. What has not changed since the `earlier` text stays as it was written, as do comments."""
        layout = {step.name: [round(at.x), round(at.y)] for step in self.steps if (at := step.position)}
        notes = [
            {"text": note.text} | {key: round(value) for key, value in note if key != "text"} for note in self.notes
        ]
        canvas = {key: value for key, value in (("layout", layout), ("notes", notes)) if value}
        return rewrite(earlier, {"kutna": VERSION, "steps": self.entries} | canvas)


def write_draft(draft: Draft, path: Path) -> None:
    with replacing(path) as file:
        file.write_bytes(draft.as_yaml().encode())


def _position(written: Any) -> Position | None:
    """Running ignores the layout, so a position that makes no sense is no fault."""
    try:
        return Position.model_validate(dict(zip("xy", written, strict=False)) if isinstance(written, list) else written)
    except ValidationError:
        return None
