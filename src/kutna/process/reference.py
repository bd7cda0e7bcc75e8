"""What `kutna ops` and the reference pages say of an operator, all of it derived from its declaration."""

import json
from typing import Any

from kutna.core.kinds import Kind
from kutna.core.operator import Operator
from kutna.core.plain import plain
from kutna.core.settings import Setting

# Packages, in the order of a typical process.
FAMILIES = {
    "sources": "Reading",
    "prepare": "Preparation",
    "stats": "Statistics and distances",
    "plots": "Charts",
    "learn": "Learners",
    "validate": "Validation",
    "interpret": "Interpreting",
    "cluster": "Clustering",
    "rules": "Association rules",
    "text": "Text",
    "export": "Writing",
}


def entry(operator: Operator) -> dict[str, Any]:
    doc, help = operator.doc, operator.help
    paragraphs = (" ".join(paragraph.split()) for paragraph in (doc.long_description or "").split("\n\n"))
    inputs = ", ".join("*" * port.many + port.name for port in operator.ports)
    return {
        "name": operator.name,
        "family": FAMILIES[operator.family],
        "signature": f"{operator.name}({inputs}) → {operator.gives.__name__}",
        "kind": str(operator.kind_rule) if isinstance(operator.kind_rule, Kind) else "depends on its settings",
        "summary": doc.short_description,
        "description": "\n\n".join(paragraphs),
        "inputs": [
            {"name": port.name, "type": port.noun, "required": port.required, "help": help[port.name]}
            for port in operator.ports
        ],
        "outputs": list(operator.gives.output_names),
        "settings": [
            {"name": name, "schema": setting.schema, "shown": _shown(setting), "help": help[name]}
            for name, setting in operator.settings.items()
        ],
        "example": "\n".join(example.description or "" for example in doc.examples),
    }


def _shown(setting: Setting) -> str:
    default = "required" if setting.required else f"default {json.dumps(plain(setting.default), ensure_ascii=False)}"
    kinds = _words(setting.schema)
    return kinds if setting.default is None else f"{kinds}; {default}"


def _words(schema: dict[str, Any]) -> str:
    """A JSON Schema's type in a few words."""
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(_words(option) for option in schema["anyOf"] if option.get("type") != "null"))
    if "enum" in schema or "const" in schema:
        return ", ".join(map(str, schema.get("enum") or [schema["const"]]))
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    bounds = [f"{sign} {schema[key]:,}" for key, sign in signs.items() if schema.get(key, 2**31) < 2**31 - 1]
    nouns = {"array": "list", "object": "mapping", "string": "text", "boolean": "true or false"}
    noun = schema.get("type", "any value")
    return f"{nouns.get(noun, noun)} {' and '.join(bounds)}".strip()
