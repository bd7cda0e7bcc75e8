"""Changing the types of columns."""

import re
from dataclasses import replace
from typing import Any

from kutna.prepare.formula.syntax import quoted_name, quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.functions import EPOCH, MILLISECONDS, as_text
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.parameters import as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import NOMINAL, NUMERIC, column, selection
from kutna.process.rapidminer.values import Rows

_ALL_CATEGORIES = 10_000
_NUMBER_FORMS = ("number", "integer", "currency", "percent", "pattern")
_RANGE_NAMES = "automatic_number_of_digits number_of_digits"
_UNITS = ("millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "half year", "year")
# For each unit, what it can be counted within. The first is the default.
_WITHIN = {
    "millisecond": {"second": "{ms} % 1000"},
    "second": {
        "minute": "{second}",
        "hour": "60 * {minute} + {second}",
        "day": "3600 * {hour} + 60 * {minute} + {second}",
    },
    "minute": {"hour": "{minute}", "day": "60 * {hour} + {minute}"},
    "hour": {"day": "{hour}"},
    "day": {"month": "{day}", "week": "{dow} + 1", "year": "{doy}"},
    "week": {"year": "({doy} + 5 - {dow}) // 7 + 1", "month": "({day} + 5 - {dow}) // 7 + 1"},
    "month": {"year": "{month}", "quarter": "({month} - 1) % 3 + 1", "epoch": "{month} + 12 * ({year} - 1970)"},
    "quarter": {"year": "{quarter}", "epoch": "{quarter} + 4 * ({year} - 1970)"},
    "half year": {"year": "({month} + 5) // 6", "epoch": "({month} + 5) // 6 + 2 * ({year} - 1970)"},
    "year": {"era": "{year}", "epoch": "{year} - 1970"},
}


def _retyped(call: Call, old: list[str], new: str, **settings: Any) -> Rows:
    rows, chosen = call.rows, selection(call)
    if chosen.single:
        made = call.then(rows, "set_type", types={chosen.words[0]: new}, **settings)
    else:
        prefix = "any:" if chosen.special else ""
        made = call.then(
            rows, "set_type", types={prefix + type: new for type in old}, columns=chosen.columns, **settings
        )
    named = set(chosen.among(rows) or ()) if new in NOMINAL and chosen.names else set()
    return replace(made, nominal=rows.nominal | named if new in NOMINAL else frozenset())


@maps("numerical_to_polynominal", "set_type")
def numerical_to_polynominal(call: Call) -> Rows:
    return _retyped(call, ["numeric"], "nominal")


@maps("numerical_to_real", "set_type")
def numerical_to_real(call: Call) -> Rows:
    return _retyped(call, ["integer"], "real")


@maps("nominal_to_text", "set_type")
def nominal_to_text(call: Call) -> Rows:
    return _retyped(call, NOMINAL[:2], "text")


@maps("text_to_nominal", "set_type")
def text_to_nominal(call: Call) -> Rows:
    return _retyped(call, ["text"], "nominal")


@maps("parse_numbers", "set_type", harmless="grouped_digits grouping_character infinity_representation")
def parse_numbers(call: Call) -> Rows:
    misfit = call.choice("unparsable_value_handling", ("skip attribute", "fail", "replace with missing values"), "fail")
    if misfit == "skip attribute":
        call.cannot("unparsable_value_handling", "a column that is not numbers stops the process")
    on_misfit = "missing" if misfit.startswith("replace") else "refuse"
    return _retyped(call, NOMINAL, "numeric", decimal=call.text("decimal_character", "."), on_misfit=on_misfit)


@maps(
    "guess_types",
    harmless="decimal_point_character number_grouping_character",
    differs="Kutna guesses types when it reads a table, and not again here. "
    "A column of digits made since stays nominal.",
)
def guess_types(call: Call) -> Rows:
    selection(call)
    return call.rows


@maps("real_to_integer", "derive_each")
def real_to_integer(call: Call) -> Rows:
    value = "floor({column} + 0.5)" if call.flag("round_values") else "{column}"
    return call.then(
        call.rows, "derive_each", formula=f"CAST({value} AS integer)", columns=selection(call).columns, types=["real"]
    )


@maps("numerical_to_binominal", "derive_each")
def numerical_to_binominal(call: Call) -> Rows:
    rows, chosen = call.rows, selection(call)
    low, high = (max(-1e308, min(1e308, call.number(key, 0))) for key in ("min", "max"))
    outside = f"{{column}} <> {low!r}" if low == high else f"{{column}} NOT BETWEEN {low!r} AND {high!r}"
    made = call.then(rows, "derive_each", formula=outside, columns=chosen.columns, types=NUMERIC)
    names = (chosen.among(rows) or []) if chosen.names else []
    return replace(made, nominal=rows.nominal | set(names), positives=made.positives | dict.fromkeys(names, "true"))


def _separator(call: Call) -> str:
    return "_" if call.flag("use_underscore_in_name") else " = "


@maps("nominal_to_numerical", "encode", harmless="unexpected_value_handling comparison_groups")
def nominal_to_numerical(call: Call) -> Ports:
    rows, columns, separator = call.rows, selection(call).columns, _separator(call)
    older = "unique integers" if call.node.version < (5, 2) else "dummy coding"
    coding = call.choice("coding_type", ("dummy coding", "effect coding", "unique integers"), older)
    compares = call.flag("use_comparison_groups") or coding == "effect coding"
    if coding == "unique integers":
        call.remark("method", "Categories are numbered in sorted order, and not in the order in which they first come.")
        return call.prepared(
            replace(call.then(rows, "encode", columns=columns, method="ordinal"), columns=rows.columns)
        )
    if coding == "effect coding":
        call.cannot(
            "coding_type", "the comparison group gets 0 and not -1, which gives a linear model the same predictions"
        )
    made = call.then(rows, "encode", columns=columns, separator=separator, max_categories=_ALL_CATEGORIES)
    if compares and (groups := call.pairs("comparison_groups")):
        made = call.then(made, "select", part="compared", drop=[f"feature:{separator.join(pair)}" for pair in groups])
    return call.prepared(made)


@maps("nominal_to_binominal", "encode")
def nominal_to_binominal(call: Call) -> Ports:
    least, columns = 1 if call.flag("transform_binominal") else 3, selection(call).columns
    settings = {"min_categories": least, "max_categories": _ALL_CATEGORIES, "separator": _separator(call)}
    return call.prepared(call.then(call.rows, "encode", columns=columns, true_false=True, **settings))


@maps(
    "model_simulator:one_hot_encoding",
    "encode",
    harmless="maximum?number?of?values",
    assumed={"remove with too many values": False},
    differs="The category that gets no column is the first in sorted order.",
)
def one_hot_encoding(call: Call) -> Ports:
    columns = selection(call).columns
    if not call.flag("perform encoding", True):
        return call.prepared(call.rows)
    return call.prepared(
        call.then(call.rows, "encode", columns=columns, method="dummy", separator=" = ", max_categories=_ALL_CATEGORIES)
    )


@maps(
    "model_simulator:target_encoding",
    "encode",
    harmless="maximum?number?of?values",
    assumed={"remove with too many values": False, "perform encoding": True},
    differs="A training row's value comes from other rows, so that it does not give its own label away.",
)
def target_encoding(call: Call) -> Ports:
    return call.prepared(call.then(call.rows, "encode", columns=selection(call).columns, method="target"))


def _binned(call: Call, method: str, bins: int | None = None) -> Ports:
    style = call.choice("range_name_type", ("long", "short", "interval"))
    names = [f"range{number}" for number in range(1, bins + 1)] if style == "short" and bins and bins <= 1000 else None
    if names is None:
        call.remark("method", "The intervals are named like 'up to 30' and '30 to 45'.")
    settings = {"bins": bins} if bins else {}
    return call.prepared(
        call.then(call.rows, "discretize", columns=selection(call).columns, method=method, names=names, **settings)
    )


@maps("discretize_by_bins", "discretize", harmless=f"{_RANGE_NAMES} min_value max_value")
def discretize_by_bins(call: Call) -> Ports:
    bins = call.whole("number_of_bins", 2)
    if not call.flag("define_boundaries") or not 0 < bins < 999:
        return _binned(call, "width", bins)
    low, high = call.number("min_value"), call.number("max_value")
    bounds = [low + (high - low) * step / bins for step in range(bins + 1)]
    call.cannot("range_name_type", "the intervals are named like 'up to 30' and '30 to 45'")
    return call.prepared(
        call.then(call.rows, "discretize", columns=selection(call).columns, method="bounds", bounds=bounds)
    )


@maps("discretize_by_frequency", "discretize", harmless=_RANGE_NAMES, assumed={"use_sqrt_of_examples": False})
def discretize_by_frequency(call: Call) -> Ports:
    return _binned(call, "frequency", call.whole("number_of_bins", 2))


@maps("discretize_by_entropy", "discretize", harmless=_RANGE_NAMES, assumed={"remove_useless": False})
def discretize_by_entropy(call: Call) -> Ports:
    return _binned(call, "entropy")


@maps("discretize_by_user_specification", "discretize")
def discretize_by_user_specification(call: Call) -> Ports:
    classes = sorted((as_number(limit, "upper limit"), name) for name, limit in call.pairs("classes"))
    if not classes:
        raise Unsupported("It has no classes.")
    rows, columns = call.rows, selection(call).columns
    if (top := classes[-1][0]) != float("inf"):
        rows = call.then(
            rows,
            "derive_each",
            part="limit",
            formula=f"if({{column}} > {top!r}, NULL, {{column}})",
            columns=columns,
            types=NUMERIC,
        )
    bounds, names = [limit for limit, _ in classes[:-1]], [name for _, name in classes]
    return call.prepared(call.then(rows, "discretize", columns=columns, method="bounds", bounds=bounds, names=names))


def _converted(call: Call, formula: str, suffix: str) -> Rows:
    """One column, as `{0}` in the formula, in its own place or beside it."""
    name = column(call.rows, call.text("attribute_name"))
    new = f"{name}_{suffix}" if call.flag("keep_old_attribute") else name
    made = call.then(call.rows, "derive", formulas={new: formula.replace("{0}", quoted_name(name))})
    return replace(made, nominal=made.nominal - {new})


@maps("date_to_numerical", "derive", harmless="*_relative_to")
def date_to_numerical(call: Call) -> Rows:
    unit, moment = call.choice("time_unit", _UNITS), "CAST({0} AS timestamp)"
    parts = {
        part: f"date_part('{part}', {moment})" for part in (*_UNITS[1:5], "dow", "doy", "month", "quarter", "year")
    }
    milliseconds = f"CAST(round(({moment} - {EPOCH}) * {MILLISECONDS['day']}) AS integer)"
    options = {"epoch": f"{{ms}} // {MILLISECONDS.get(unit)}"} | _WITHIN[unit]
    within = call.text(f"{unit.replace(' ', '_')}_relative_to", next(iter(_WITHIN[unit])))
    if within not in options:
        raise Unsupported(f"Kutna has nothing for a {unit} relative to {within}.")
    if unit == "week" and within != "epoch":
        call.remark("method", "Weeks start on Sunday, and the first is the one with the first day in it.")
    return _converted(call, options[within].format(ms=milliseconds, **parts), unit)


@maps("numerical_to_date", "derive", harmless="time_zone")
def numerical_to_date(call: Call) -> Rows:
    return _converted(call, f"{EPOCH} + ({{0}} + {call.whole('time_offset', 0)}) / {MILLISECONDS['day']}", "AS_DATE")


@maps("nominal_to_date", "set_type", harmless="time_zone locale")
def nominal_to_date(call: Call) -> Rows:
    name, written = call.text("attribute_name"), call.text("date_format", "")
    # Kutna's reader has mostly made it a date already, and set_type takes both.
    first = next((letter for letter in written if letter in "dMy"), "y")
    rows = call.rows
    if call.flag("keep_old_attribute"):
        rows = call.then(rows, "derive", part="copy", formulas={f"{name}_old": quoted_name(name)})
    types = {name: call.choice("date_type", ("date", "time", "date_time"))}
    return call.then(rows, "set_type", types=types, day_first=None if first == "y" else first == "d")


@maps("date_to_nominal", "derive", harmless="time_zone", assumed={"locale": "English (United States)"})
def date_to_nominal(call: Call) -> Rows:
    written = quoted_text(java.date_format(call.text("date_format")))
    return _converted(call, f"strftime(CAST({{0}} AS timestamp), {written})", "nominal")


@maps("format_numbers", "derive_each", harmless="locale use_grouping pattern", differs="Digits are not grouped.")
def format_numbers(call: Call) -> Rows:
    form, formula = call.choice("format_type", _NUMBER_FORMS), as_text("{column}")
    pattern = call.text("pattern", "") if form == "pattern" else "0" if form == "integer" else ""
    if re.fullmatch("#*0*", pattern) and pattern:
        whole, width = "CAST(CAST(round({column}) AS integer) AS text)", pattern.count("0")
        formula = f"if(length({whole}) < {width}, lpad({whole}, {width}, '0'), {whole})"
    elif form != "number":
        call.cannot("pattern" if pattern else "format_type", "numbers are written plainly")
    return call.then(call.rows, "derive_each", formula=formula, columns=selection(call).columns, types=NUMERIC)
