"""Packing work and its outcome for the trip between the processes of one cluster. No file is ever written this way."""

from __future__ import annotations

import io
import pickle
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any

import cloudpickle

from kutna.core.operator import Operator

_CACHED_FUNCTION = type(cache(len))
_UNOPENED = object()


class Parcel:
    """A value that Dask carries without looking inside. It is opened only in a task, and once on each worker."""

    def __init__(self, value: Any = _UNOPENED, size: int = 0, packed: bytes = b"") -> None:
        self._value, self._size, self._packed = value, size, packed

    @classmethod
    def packed(cls, value: Any) -> Parcel:
        return cls(packed=_pack(value))

    def open(self) -> Any:
        if self._value is _UNOPENED:
            self._value = pickle.loads(self._packed)
        return self._value

    def __sizeof__(self) -> int:
        return self._size + len(self._packed)

    def __reduce__(self) -> tuple[Callable[[bytes], Parcel], tuple[bytes]]:
        return _arrived, (self._packed or _pack(self._value),)


def _arrived(packed: bytes) -> Parcel:
    return Parcel(packed=packed)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Operator):
            return pkgutil.resolve_name, (f"{value.function.__module__}:{value.name}.operator",)
        if type(value).__name__ == "CPUDispatcher":
            # By name, a kernel is found in the worker's cache. By value, it would be compiled again.
            return value.__qualname__
        if isinstance(value, _CACHED_FUNCTION) and "<locals>" in value.__qualname__:
            return cache, (value.__wrapped__,)
        return super().reducer_override(value)


def _pack(value: Any) -> bytes:
    file = io.BytesIO()
    _Packer(file).dump(value)
    return file.getvalue()
