"""The mappings, by RapidMiner class."""

from __future__ import annotations

import fnmatch
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.values import Value

# A single value goes to the operator's main output.
Translate = Callable[[Call], Value | Ports]
T = TypeVar("T", bound=Translate)

# How RapidMiner stores or schedules things. A seed counts only where a mapping reads it.
_ALWAYS_HARMLESS = """datamanagement data_management create_view parallelize_* enable_parallel_execution
    materialize_data return_preprocessing_model keep_example_set use_local_random_seed local_random_seed"""
_registered: dict[str, ClassMapping] = {}


@dataclass(frozen=True)
class ClassMapping:
    classes: tuple[str, ...]
    translate: Translate
    to: tuple[str, ...]
    harmless: tuple[str, ...]
    assumed: Mapping[str, object]
    differs: str

    def accounts_for(self, key: str, value: object) -> bool:
        """Whether a parameter that the mapping did not read leaves the result as it is."""
        if not value or any(fnmatch.fnmatchcase(key, pattern) for pattern in self.harmless):
            return True
        return key in self.assumed and _spelling(self.assumed[key]) == _spelling(value)


def maps(
    classes: str, to: str = "", *, harmless: str = "", assumed: Mapping[str, object] | None = None, differs: str = ""
) -> Callable[[T], T]:
    """Declare how some RapidMiner classes become steps. Lists of names are written with spaces between them.

    A parameter that the mapping does not read is reported, unless one of these two covers it.

    Args:
        classes: The classes, with their prefixes.
        to: The main operators that they become, for the manual. None means wiring alone.
        harmless: Patterns for keys that do not change the result, or only in a mode in which the mapping reads them.
        assumed: The values at which parameters agree with what Kutna does anyway.
        differs: How Kutna's method differs, which is reported wherever the class is used.
    """

    def register(translate: T) -> T:
        names, patterns = tuple(classes.split()), tuple(f"{harmless} {_ALWAYS_HARMLESS}".split())
        assert not _registered.keys() & set(names), f"{classes} is mapped twice"
        mapping = ClassMapping(names, translate, tuple(to.split()), patterns, assumed or {}, differs)
        _registered.update(dict.fromkeys(names, mapping))
        return translate

    return register


@cache
def mappings() -> Mapping[str, ClassMapping]:
    package = importlib.import_module("kutna.process.rapidminer.classes")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return _registered


def _spelling(value: object) -> object:
    try:
        return float(str(value))
    except ValueError:
        return str(value).casefold()
