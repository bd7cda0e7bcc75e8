"""PMML's elements and expressions. Users' text only ever goes in as an attribute or as text, which lxml escapes."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

from lxml import etree

from kutna.core.errors import KutnaError

NAMESPACE = "http://www.dmg.org/PMML-4_4"
LARGEST = sys.float_info.max

Element: TypeAlias = Any


@dataclass(frozen=True)
class Field:
    """A named value in the document: an input, or one that is derived from others."""

    name: str


# A string or a number stands for a constant.
Expression: TypeAlias = Element | Field | str | float


def element(tag: str, /, *children: Element, text: str | float | None = None, **attributes: object) -> Element:
    """An attribute that is `None` is left out."""
    spelled = {name: _spell(value) for name, value in attributes.items() if value is not None}
    try:
        made = etree.Element(f"{{{NAMESPACE}}}{tag}", spelled, {None: NAMESPACE})
        if text is not None:
            # PMML4S keeps only the last piece of a constant that its parser hands over in pieces. CDATA comes whole.
            made.text = etree.CDATA(_spell(text)) if tag == "Constant" else _spell(text)
    except ValueError:
        culprit = next(value for value in (*spelled.values(), str(text)) if not value.isprintable())
        raise KutnaError(
            f"PMML is XML, which cannot hold the control character in {culprit!r}. Remove it from the data."
        ) from None
    made.extend(children)
    return made


def expression(value: Expression) -> Element:
    if isinstance(value, Field):
        return element("FieldRef", field=value)
    if isinstance(value, str | int | float):
        return element("Constant", text=value, dataType="string" if isinstance(value, str) else "double")
    return value


def whole(number: int) -> Element:
    return element("Constant", text=number, dataType="integer")


def call(function: str, *arguments: Expression) -> Element:
    """One of PMML's built-in functions. Most give a gap if an argument is one, and so does an `if` with no `else`."""
    return element("Apply", *map(expression, arguments), function=function)


def total(parts: Iterable[Expression]) -> Element:
    return call("sum", 0.0, *parts)


def filled(field: Field, value: Expression) -> Element:
    return call("if", call("isMissing", field), value, field)


def if_known(field: Field, value: Expression) -> Element:
    """`value`, or a gap where the field has one. Not every scorer carries a gap through a test."""
    return call("if", call("isNotMissing", field), value)


def lookup(
    field: Field, values: Mapping[str, str | float], gap: str | float | None = None, other: str | float | None = None
) -> Element:
    """The value for each category, for a `gap`, and for any `other` category. `None` gives a gap."""
    rows = (element("row", element("from", text=key), element("to", text=value)) for key, value in values.items())
    return element(
        "MapValues",
        element("FieldColumnPair", field=field, column="from"),
        element("InlineTable", *rows),
        outputColumn="to",
        dataType="string" if any(isinstance(value, str) for value in (*values.values(), other)) else "double",
        mapMissingTo=gap,
        defaultValue=other,
    )


def interval(field: Field, cuts: Iterable[float], names: Iterable[str]) -> Element:
    """The name of the interval that holds the value. Each includes its upper end."""
    bins = []
    for name, (low, high) in zip(names, pairwise([None, *cuts, None]), strict=True):
        if low is None and high is None:
            return if_known(field, name)
        ends = element("Interval", closure="openClosed", leftMargin=low, rightMargin=high)
        bins.append(element("DiscretizeBin", ends, binValue=name))
    return element("Discretize", *bins, field=field, dataType="string")


def schema(inputs: Iterable[Field], target: Field | None = None) -> Element:
    """The fields that a model reads, and the one that it predicts."""
    predicted = [] if target is None else [element("MiningField", name=target, usageType="target")]
    read = (element("MiningField", name=field) for field in inputs)
    return element("MiningSchema", *predicted, *read)


def _spell(value: object) -> str:
    """A float gets as many digits as give it back exactly."""
    return value.name if isinstance(value, Field) else str(value)
