"""Turning values into the plain data that settings, metrics and JSON hold."""

import datetime as dt
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from kutna.core.database_url import SafeUrl


def plain(value: Any, strict: bool = False, text_dates: bool = False) -> Any:
    """A copy made of dicts, lists and built-in scalars. `strict` also spells dates as text and NaN as `None`."""
    match value:
        case np.ndarray() | np.generic():
            return plain(value.tolist(), strict, text_dates)
        case Mapping():
            return {plain(key, strict): plain(item, strict, text_dates) for key, item in value.items()}
        case list() | tuple() | range():
            return [plain(item, strict, text_dates) for item in value]
        case SafeUrl():
            return str(value)
        case os.PathLike():
            return os.fspath(value)
        case float() if strict and not math.isfinite(value):
            return None
        case dt.date() | dt.time() if strict or text_dates:
            return value.isoformat()
        case _:
            return value
