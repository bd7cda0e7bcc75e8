"""The process file: YAML to a checked `Process`, and back."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLWarning
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from kutna.core.errors import KutnaError, located, unknown
from kutna.core.files import read_bytes, replacing
from kutna.core.operator import find_operator
from kutna.core.plain import plain
from kutna.core.process import NamedStep, Process
from kutna.process.checking import NO_STEPS, check
from kutna.process.examples import or_example

VERSION = 1
MOST_BYTES = 5_000_000
MOST_DEPTH = 30
# Aliases can multiply a short file, so this counts values as if each alias were written out.
MOST_VALUES = 1_000_000
TOP_KEYS = ("kutna", "steps", "layout", "notes")


def is_rapidminer(path: Path) -> bool:
    return path.suffix.lower() in (".rmp", ".xml")


def read_process(path: Path, overrides: Sequence[str] = ()) -> Process:
    """`overrides` are written `STEP.SETTING=VALUE`, with paths relative to the working directory."""
    path = or_example(path)
    content = read_bytes(path)
    try:
        written = steps_in(parse_yaml(content))
        for each in overrides:
            override(written, each)
        return check(written, path.resolve().parent)
    except KutnaError as error:
        raise KutnaError(f"{path.name}: {error}") from None


def write_process(process: Process, path: Path) -> None:
    """Write the YAML file, and any in-memory source beside it as Parquet."""
    steps = CommentedMap()
    for name, step in process.steps.items():
        entry = CommentedMap(op=step.operator.name)
        if step.inputs:
            entry["from"] = step.inputs[0] if len(step.inputs) == 1 else list(step.inputs)
        entry.update(portable_settings(name, step, path) | ({"freeze": True} if step.freeze else {}))
        if len(repr(dict(entry))) < 130:
            entry.fa.set_flow_style()
        steps[name] = entry
    yaml, text = YAML(), io.StringIO()
    yaml.width, yaml.default_flow_style = 10_000, None
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(CommentedMap(kutna=VERSION, steps=steps), text)
    with replacing(path) as draft:
        draft.write_text(text.getvalue(), encoding="utf-8")


def portable_settings(name: str, step: NamedStep, path: Path) -> dict[str, Any]:
    """A step's settings for a file saved at `path`: paths relative to it, and frames written beside it."""
    settings = {}
    for key, value in step.settings.items():
        if isinstance(value, pl.DataFrame):
            stem = "".join(letter if letter.isalnum() else "_" for letter in name)
            settings[key] = f"{path.stem}.{stem}.parquet"
            with replacing(path.with_name(settings[key])) as draft:
                value.write_parquet(draft)
        elif step.operator.settings[key].names_file(value) and Path(value).anchor == path.resolve().anchor:
            settings[key] = Path(os.path.relpath(value, path.resolve().parent)).as_posix()
        else:
            settings[key] = plain(value)
    return settings


def parse_yaml(content: bytes | str) -> Any:
    """Plain data only: a tag never builds an object."""
    if len(content) > MOST_BYTES:
        raise KutnaError(f"It is larger than {MOST_BYTES:,} bytes, the limit for a process file.")
    try:
        _require_modest(content)
        with warnings.catch_warnings(action="ignore", category=YAMLWarning):
            document = YAML(typ="safe", pure=True).load(content)
    except KutnaError:
        raise
    except Exception as error:  # A bad tag or escape gives any of Python's own errors.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise KutnaError(f"It is not valid YAML{where}: {problem}.") from None
    _require_plain(document)
    return document


def _require_plain(value: Any) -> None:
    """YAML also has sets, bytes, lists as keys and halves of characters, which no setting can hold."""
    if isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            _require_plain(part)
    elif isinstance(value, set | bytes | tuple) or (isinstance(value, str) and re.search("[\ud800-\udfff]", value)):
        raise KutnaError(f"It holds {ascii(value)[:60]}, which is not plain text, a number, a list or a mapping.")


def _require_modest(content: bytes | str) -> None:
    values = 0
    sizes: dict[str, int] = {}
    open_collections: list[tuple[str, int]] = []
    for event in YAML(typ="safe", pure=True).parse(content):
        if isinstance(event, CollectionStartEvent):
            open_collections.append((event.anchor, values))
            sizes[event.anchor] = MOST_VALUES  # An alias to a collection that is still open has no end.
        elif isinstance(event, CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = values - start
        values += sizes.get(event.anchor, 1) if isinstance(event, AliasEvent) else 1
        if len(open_collections) > MOST_DEPTH or values > MOST_VALUES:
            raise KutnaError(f"It passes the limit of {MOST_DEPTH} levels or {MOST_VALUES:,} values.")


def steps_in(document: Any) -> dict[str, dict[str, Any]]:
    """The entries under `steps`, of which there may be none yet."""
    if not isinstance(document, dict) or type(document.get("kutna")) is not int:
        raise KutnaError(f"It is not a Kutna process, which starts with the line `kutna: {VERSION}`.")
    if document["kutna"] > VERSION:
        raise KutnaError(
            f"It has format version {document['kutna']}, and this Kutna reads up to version {VERSION}. Upgrade Kutna."
        )
    for key in document:
        if key not in TOP_KEYS:
            raise unknown("top-level key", key, TOP_KEYS)
    steps = document.get("steps") or {}
    if not isinstance(steps, dict):
        raise KutnaError(NO_STEPS)
    for name, entry in steps.items():
        if not isinstance(entry, dict) or not isinstance(entry.get("op"), str):
            raise KutnaError(f"Step {name!r} names no operator. Write it like {{op: normalize, from: data}}.")
    return {str(name): dict(entry) for name, entry in steps.items()}


def override(written: dict[str, dict[str, Any]], given: str) -> None:
    """Change one setting, which is given as `STEP.SETTING=VALUE`."""
    address, equals, text = given.partition("=")
    name, dot, key = address.strip().partition(".")
    if not (equals and dot):
        raise KutnaError(f"--set {given} is not in the form STEP.SETTING=VALUE.")
    if name not in written:
        raise unknown("step", name, written)
    setting = None if "unsupported" in written[name] else find_operator(written[name]["op"]).settings.get(key)
    if setting is not None and setting.names_file(text):
        written[name][key] = setting.validate(text)
        return
    with located(f"--set {given}"):
        written[name][key] = parse_yaml(text) if text.lstrip().startswith(("[", "{")) else _scalar(text)


def _scalar(text: str) -> Any:
    """A number, a truth value or null if the text spells one; otherwise the text itself, such as `a: b` or `#1`."""
    try:
        value = parse_yaml(text)
    except KutnaError:
        return text
    return value if isinstance(value, int | float) or text.strip() in ("null", "~") else text
