"""The `.kutna` model file: a zip of JSON, arrays and tables. Opening one runs no code from it."""

import dataclasses
import datetime as dt
import io
import json
import math
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.files import reading, replacing
from kutna.core.memory import require_memory
from kutna.core.model import Fit, Model
from kutna.core.operator import find_operator, operators, result_operator
from kutna.core.pipeline import Transform
from kutna.core.settings import FilePath
from kutna.core.state import Stored

VERSION = 1
_FORMAT = "kutna-model"
_MANIFEST = "model.json"
# A zip tool that edits an entry renews that entry's own checksum, but not this copy of it.
CHECKSUMS = "checksums.json"
_MOMENTS: dict[str, type[dt.date | dt.time]] = {"datetime": dt.datetime, "date": dt.date, "time": dt.time}


@result_operator
def read_model(source: FilePath) -> Model:
    """Read a model that `write` or `kutna mine` saved.

    It can be applied and shown. It holds no training rows, so it cannot be validated again.

    Args:
        source: A `.kutna` file.

    Examples:
        >>> _ = kt.write(kt.baseline(kt.read("sample:golf")), "golf.kutna")
        >>> kt.apply(kt.read_model("golf.kutna"), kt.read("sample:golf")).frame["prediction"][0]
        'yes'
    """
    path = Path(source)
    with reading(path), path.open("rb") as file:
        starts_as_zip = file.read(2) == b"PK"
        try:
            with zipfile.ZipFile(file) as archive:
                return Model.loaded(_load(archive, path))
        except KutnaError:
            raise
        # Each library that reads a part of the file has errors of its own for bytes that make no sense.
        except (Exception, pl.exceptions.PanicException):
            if not starts_as_zip:
                raise _foreign(path) from None
            raise KutnaError(f"{path} is cut short or damaged. Copy it again, or save the model again.") from None


def write_model(model: Model, path: Path) -> None:
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        manifest = {
            "format": _FORMAT,
            "version": VERSION,
            "kutna": version("kutna"),
            "model": _encode(model.fit, archive),
        }
        _add(archive, _MANIFEST, json.dumps(manifest, allow_nan=False).encode())
        _add(archive, CHECKSUMS, json.dumps(_checksums(archive)).encode())


def _load(archive: zipfile.ZipFile, path: Path) -> Fit:
    require_memory(sum(entry.file_size for entry in archive.infolist()), f"Unpacking {path}", "Check the file")
    manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else None
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise _foreign(path)
    if manifest["version"] > VERSION:
        raise KutnaError(
            f"{path} has format version {manifest['version']}, and this Kutna reads up to version {VERSION}. "
            "Upgrade Kutna."
        )
    if CHECKSUMS in archive.namelist() and json.loads(archive.read(CHECKSUMS)) != _checksums(archive):
        raise KutnaError(f"{path} was changed after it was saved, or is damaged. Use the original, or save it again.")
    fit = _decode(manifest["model"], archive)
    if not isinstance(fit, Fit):
        raise _foreign(path)
    return fit


def _checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    return {entry.filename: entry.CRC for entry in archive.infolist() if entry.filename != CHECKSUMS}


def _foreign(path: Path) -> KutnaError:
    return KutnaError(f"{path} is not a Kutna model. Give a .kutna file that `kutna mine` or `write` saved.")


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """JSON, where each object has one key that says what it stands for. Arrays and tables go into the archive."""
    match value:
        case Stored() if dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value) if not field.name.startswith("_")]
            fields = {name: _encode(getattr(value, name), archive) for name in names}
            return {"object": [type(value).__name__, fields]}
        case np.ndarray():
            content = io.BytesIO()
            np.save(content, value, allow_pickle=False)
            return {"array": _add(archive, f"{len(archive.filelist)}.npy", content.getvalue())}
        case pl.DataFrame():
            content = io.BytesIO()
            value.write_parquet(content)
            return {"table": _add(archive, f"{len(archive.filelist)}.parquet", content.getvalue())}
        case np.generic():
            return _encode(value.item(), archive)
        case dict():
            return {"dict": [[_encode(key, archive), _encode(item, archive)] for key, item in value.items()]}
        case list():
            return {"list": [_encode(item, archive) for item in value]}
        case tuple():
            return [_encode(item, archive) for item in value]
        case dt.date() | dt.time():
            return {type(value).__name__: value.isoformat()}
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case _:
            return value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    match tag:
        case "object":
            return _decode_object(content[0], content[1], archive)
        case "array":
            return np.load(io.BytesIO(archive.read(content)), allow_pickle=False)
        case "table":
            return pl.read_parquet(archive.read(content))
        case "dict":
            return dict(_decode(content, archive))
        case "list":
            return list(_decode(content, archive))
        case "float":
            return float(content)
        case _:
            return _MOMENTS[tag].fromisoformat(content)


def _decode_object(name: str, fields: dict[str, Any], archive: zipfile.ZipFile) -> Stored:
    # Looking a step's operator up imports the classes of its state.
    operator = find_operator(fields["op"]) if name == Transform.__name__ else None
    if name not in Stored.by_name:  # The learner under a cut-off or in bagging has no step of its own.
        operators()
    stored = Stored.by_name[name](**{key: _decode(item, archive) for key, item in fields.items()})
    if operator and isinstance(stored, Transform) and stored.state is None and operator.kind(stored.settings) != "map":
        raise ValueError("Only a map step is stored without a state")
    return stored


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> str:
    # A bare ZipInfo has a fixed date, so that one model always gives the same bytes.
    archive.writestr(zipfile.ZipInfo(name), content, archive.compression, archive.compresslevel)
    return name
