"""Packing work and its outcome for the trip between the processes of one cluster. No file is ever written this way."""

from __future__ import annotations

import io
import pickle
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import cloudpickle

from kutna.core.operator import Operator
from kutna.core.table import Table

_CACHED_FUNCTION = type(cache(len))
_UNOPENED = object()


class Parcel:
    """A value that Dask carries without looking inside. It is opened only in a task, and once on each worker."""

    def __init__(self, value: Any = _UNOPENED, size: int = 0, packed: bytes = b"") -> None:
        self._value, self._size, self._packed = value, size, packed

    @classmethod
    def packed(cls, value: Any, shared: Sequence[Any] = ()) -> Parcel:
        """The `shared` objects are left out, and must be given to `open`."""
        places = {id(each): place for place, each in enumerate(shared)}
        return cls(packed=_pack(value, (lambda each: places.get(id(each))) if shared else None))

    def open(self, shared: Sequence[Any] = ()) -> Any:
        if self._value is _UNOPENED:
            self._value = _Unpacker(self._packed, shared).load()
        return self._value

    def __sizeof__(self) -> int:
        return self._size + len(self._packed)

    def __reduce__(self) -> tuple[Callable[[bytes], Parcel], tuple[bytes]]:
        return _arrived, (self._packed or _pack(self._value),)


def held_by_both(first: Any, second: Any) -> list[Any]:
    """The tables and dataclasses within both, such as the fitted steps of two parts' recipes."""
    met: dict[int, Any] = {}
    common: dict[int, Any] = {}

    def meet(value: Any) -> None:
        if isinstance(value, Table) or (is_dataclass(value) and not isinstance(value, type)):
            met[id(value)] = value

    def recognise(value: Any) -> int | None:
        if id(value) not in met:
            return None
        common[id(value)] = value
        return 0

    _pack(first, meet)
    _pack(second, recognise)
    return list(common.values())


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


class _SparingPacker(_Packer):
    def __init__(self, file: io.BytesIO, place_of: Callable[[Any], int | None]) -> None:
        super().__init__(file)
        self._place_of = place_of

    def persistent_id(self, value: Any) -> int | None:
        return self._place_of(value)


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, shared: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(packed))
        self._shared = shared

    def persistent_load(self, place: int) -> Any:
        return self._shared[place]


def _pack(value: Any, place_of: Callable[[Any], int | None] | None = None) -> bytes:
    """An object to which `place_of` gives a number is packed as that number."""
    file = io.BytesIO()
    (_Packer(file) if place_of is None else _SparingPacker(file, place_of)).dump(value)
    return file.getvalue()
