"""An operator's settings: the types that signatures use, and their validation."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from annotated_types import Ge, Gt, Le

from kutna.core.confinement import require_inside
from kutna.core.database_url import path_or_safe_url
from kutna.core.errors import KutnaError, unknown
from kutna.core.plain import plain

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError


class Mark(str):
    """Says what a value stands for. In the JSON Schema it is the `format`, from which a form knows what to offer."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        return handler(schema) | {"format": str(self)}


# Marks a setting that names a file. A process file keeps it relative to its own folder.
PATH = Mark("path")
# Marks a setting that names a database. Validation takes the password out, so no step ever records one.
DATABASE = Mark("database")
# Marks a mapping whose keys are written STEP.SETTING, and so must follow when a process names its steps.
ADDRESSES = Mark("addresses")

FilePath = Annotated[str, PATH]
DatabaseUrl = Annotated[str, PATH, DATABASE]
ColumnName = Annotated[str, Mark("column")]
FormulaText = Annotated[str, Mark("formula")]
QueryText = Annotated[str, Mark("query")]
Count = Annotated[int, Ge(1)]
Seed = Annotated[int, Ge(0), Le(2**31 - 1)]
Share = Annotated[float, Ge(0), Le(1)]
Fraction = Annotated[float, Gt(0), Le(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
# One cell's value, such as a class.
Value = str | bool | int | float

_SCHEME = re.compile(r"[a-z][a-z0-9+_]+:")


def as_level(value: Value) -> str:
    """A value as a nominal column spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Setting:
    name: str
    annotation: Any
    default: Any

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    def names_file(self, value: object) -> bool:
        """Whether this value is a path, rather than a frame, a sample or a URL."""
        return PATH in self._parts and isinstance(value, str) and not _SCHEME.match(value)

    def may_hold_password(self, value: str) -> bool:
        """Whether this value names a database, or is a URL where a path belongs."""
        return DATABASE in self._parts or (PATH in self._parts and "://" in value and bool(set("@?") & set(value)))

    @property
    def holds_addresses(self) -> bool:
        return ADDRESSES in self._parts

    def validate(self, value: Any, folder: Path | None = None) -> Any:
        """The value in its declared type. A path is made absolute from `folder`, or from the working directory."""
        from pydantic import ValidationError

        takes_data = Any in self._parts and not isinstance(value, Path)
        try:
            if DATABASE in self._parts:
                valid: Any = path_or_safe_url(plain(value) if isinstance(value, Path) else value)
            else:
                valid = value if takes_data else self._adapter.validate_python(plain(value, text_dates=True))
        except ValidationError as error:
            raise self._fault(value, error) from None
        if not self.names_file(valid):
            return valid
        try:
            path = ((folder or Path.cwd()) / Path(valid).expanduser()).resolve()
        except (OSError, ValueError, RuntimeError):
            raise KutnaError(f"The setting {self.name} cannot be {valid!r:.80}: no file can have that name.") from None
        require_inside(path)
        return str(path)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Its JSON Schema."""
        return self._adapter.json_schema() | ({} if self.required else {"default": plain(self.default)})

    @cached_property
    def choices(self) -> list[str]:
        return [str(choice) for part in self._parts if get_origin(part) is Literal for choice in get_args(part)]

    @cached_property
    def _parts(self) -> list[Any]:
        """The annotation and everything nested in it."""
        parts = [self.annotation]
        for part in parts:
            if get_origin(part) is not Literal:
                parts += get_args(part)
        return parts

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        from pydantic import ConfigDict, TypeAdapter

        # YAML reads a column named 2020 as a number.
        return TypeAdapter(self.annotation, config=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))

    def _fault(self, value: Any, error: ValidationError) -> KutnaError:
        faults = error.errors()
        for fault in faults:
            if fault["type"] == "literal_error" and isinstance(fault["input"], str):
                return unknown(f"choice of {self.name} called", fault["input"], self.choices)
        said = [_in_plain_words(fault["msg"]) for fault in faults]
        wanted = " or ".join(dict.fromkeys(re.sub(r"^Input should be |, .*", "", each) for each in said))
        lead = "it should be " if said[0].startswith("Input should be") else ""
        return KutnaError(f"The setting {self.name} cannot be {repr(value)[:80]}: {lead}{wanted}.")


def _in_plain_words(message: str) -> str:
    message = message.replace("valid tuple", "list").replace(" after validation", "")
    return re.sub(r"^(Dictionary|List|Tuple) should", "it should", message)
