"""The process file's JSON Schema, derived from the operators' signatures."""

from typing import Any

from kutna.core.operator import Operator, operators
from kutna.process.file import VERSION


def process_schema() -> dict[str, Any]:
    """The JSON Schema of a process file, which gives editors completion and help."""
    known = operators()
    step = {
        "type": "object",
        "required": ["op"],
        "properties": {"op": {"enum": list(known)}},
        "allOf": [
            {"if": {"required": ["op"], "properties": {"op": {"const": name}}}, "then": _step_schema(operator)}
            for name, operator in known.items()
        ],
    }
    any_step = {"if": {"type": "object", "required": ["op", "unsupported"]}, "else": step}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Kutna process",
        "type": "object",
        "required": ["kutna", "steps"],
        "additionalProperties": False,
        "properties": {
            "kutna": {"const": VERSION, "description": "The format version."},
            "steps": {"type": "object", "propertyNames": {"pattern": "^[^.]+$"}, "additionalProperties": any_step},
            "layout": {"type": "object", "description": "Canvas positions, by step, as [x, y]."},
            "notes": {
                "type": "array",
                "items": {"type": "object", "required": ["text"]},
                "description": "Notes on the canvas, each with text, x, y, width and height.",
            },
        },
    }


def _step_schema(operator: Operator) -> dict[str, Any]:
    properties: dict[str, Any] = {
        "op": True,
        "freeze": {"type": "boolean"},
        "bypass": {"type": "boolean"},
        "note": {"type": "string"},
    }
    required = [name for name, setting in operator.settings.items() if setting.required]
    if operator.ports:
        inputs = ", ".join(port.name for port in operator.ports)
        properties["from"] = {"type": ["string", "array"], "items": {"type": "string"}, "description": inputs}
        required.append("from")
    help = operator.help
    properties |= {name: setting.schema | {"description": help[name]} for name, setting in operator.settings.items()}
    return {
        "description": operator.doc.short_description,
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }
