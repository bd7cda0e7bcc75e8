"""Filtering, sampling and sorting rows."""

import datetime as dt
import re
from contextlib import suppress
from typing import Any

from kutna.prepare.formula.syntax import quoted_name, quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.classes.columns import label_name
from kutna.process.rapidminer.expressions import formula
from kutna.process.rapidminer.functions import as_text, whole_match
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.parameters import MACRO, as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import column, selection
from kutna.process.rapidminer.values import Rows

_CONDITIONS = """custom_filters all correct_predictions wrong_predictions no_missing_attributes missing_attributes
    no_missing_labels missing_labels attribute_value_filter expression"""
_SIGNS = {"eq": "=", "ne": "IS DISTINCT FROM", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OF_TEXT = {
    "contains": "strpos({0}, {1}) > 0",
    "starts_with": "starts_with({0}, {1})",
    "ends_with": "ends_with({0}, {1})",
}
_NEGATIONS = {"does_not_equal": "equals", "is_not_in": "is_in", "does_not_contain": "contains"}
_MOMENTS = {
    **dict.fromkeys(("%m/%d/%Y %I:%M:%S %p", "%m/%d/%y %I:%M:%S %p"), "TIMESTAMP '%Y-%m-%d %H:%M:%S'"),
    **dict.fromkeys(("%m/%d/%Y", "%m/%d/%y"), "DATE '%Y-%m-%d'"),
    "%I:%M:%S %p": "'%H:%M:%S'",
}
_SAMPLE_SIZES = "sample_size* sample_ratio* sample_probability*"
_OTHER_DRAWS = "The rows are drawn from other random numbers."


@maps("filter_examples", "filter replace_missing", harmless="parameter_string parameter_expression filters_*")
def filter_examples(call: Call) -> Ports:
    rows, inverted = call.rows, call.flag("invert_filter")
    kind = call.choice("condition_class", _CONDITIONS.split(), "all" if call.node.version < (6,) else None)
    made = {"table": _filtered(call, rows, kind, inverted)}
    if "unmatched example set" in call.wired:
        made["unmatched example set"] = _filtered(call, rows, kind, not inverted, "unmatched")
    return made


def _filtered(call: Call, rows: Rows, kind: str, inverted: bool, part: str = "") -> Rows:
    if "missing" in kind and kind.startswith("no_") != inverted:
        columns = "role:label" if kind.endswith("labels") else None
        return call.then(rows, "replace_missing", part=part, columns=columns, method="drop_rows")
    if kind.endswith("missing_attributes") and rows.features is None:
        # The rows with a gap are those that are not among the complete ones.
        key = f"{call.node.name} row"
        rows = call.then(rows, "add_id", part="rows", name=key)
        complete = call.then(rows, "replace_missing", part="complete", method="drop_rows")
        return call.then(
            call.then(rows, "join", complete, part="others", on=key, how="anti"), "select", part=part, drop=key
        )
    where = _condition(call, rows, kind)
    if "missing" not in kind and inverted:
        where = f"({where}) IS NOT TRUE"
    return rows if where == "TRUE" else call.then(rows, "filter", part=part, where=where)


def _condition(call: Call, rows: Rows, kind: str) -> str:
    if kind == "custom_filters":
        entries = [_entry(call, rows, entry) for _, entry in call.raw_pairs("filters_list")]
        return (" AND " if call.flag("filters_logic_and", True) else " OR ").join(entries) or "TRUE"
    if kind == "expression":
        return formula(call, call.raw(call.first_of("parameter_expression", "parameter_string")), rows).sql
    if kind == "attribute_value_filter":
        written = call.text("parameter_string")
        sign = "||" if "||" in written else "&&"
        return (" OR " if sign == "||" else " AND ").join(_comparison(rows, each) for each in written.split(sign))
    if kind.endswith("missing_attributes"):
        return " OR ".join(f"{quoted_name(name)} IS NULL" for name in rows.features or ())
    if kind == "all":
        return "TRUE"
    ending = "IS NULL" if kind.endswith("labels") else "= prediction" if kind.startswith("correct") else "<> prediction"
    return f"{quoted_name(label_name(rows))} {ending}"


def _entry(call: Call, rows: Rows, entry: str) -> str:
    written, comparator, *rest = [*java.split(entry), ""]
    name, value = quoted_name(column(rows, call.expand(written))), ".".join(rest[:-1])
    if comparator in ("is_missing", "is_not_missing"):
        return f"{name} IS {'NOT ' * ('not' in comparator)}NULL"
    if comparator in _SIGNS:
        if MACRO.fullmatch(value) and (term := formula(call, value, rows)).type == "number":
            return f"{name} {_SIGNS[comparator]} {term.sql}"
        bound = _number_or_moment(call.expand(value))
        return (
            f"{name} {'IS NOT DISTINCT FROM' if (bound, comparator) == ('NULL', 'eq') else _SIGNS[comparator]} {bound}"
        )
    value, positive = call.expand(value), _NEGATIONS.get(comparator, comparator)
    if positive in ("equals", "is_in"):
        values = [_category(written, each) for each in (java.split(value, ";") if positive == "is_in" else [value])]
        test = (
            f"{name} IS NULL"
            if values == ["'?'"]
            else f"{name} = {values[0]}"
            if len(values) == 1
            else f"{name} IN ({', '.join(values)})"
        )
    elif positive == "matches":
        test = whole_match(as_text(name), value)
    elif positive in _OF_TEXT:
        test = _OF_TEXT[positive].format(as_text(name), quoted_text(value))
    else:
        raise Unsupported(f"Kutna has nothing for the filter {entry!r}.")
    return test if positive == comparator else f"({test}) IS NOT TRUE"


def _category(name: str, value: str) -> str:
    """Kutna's clusters are numbers."""
    if name == "cluster" and re.fullmatch(r"cluster_\d+", value):
        return value.removeprefix("cluster_")
    if re.fullmatch(r"range\d+ \[.*", value):
        raise Unsupported(f"Kutna names the interval {value!r} otherwise. Choose short range names where it is made.")
    return quoted_text(value)


def _number_or_moment(text: str) -> str:
    if text.strip() in ("?", "NaN"):
        return "NULL"
    for written, spelt in _MOMENTS.items():
        with suppress(ValueError):
            return dt.datetime.strptime(text.strip(), written).strftime(spelt)
    return repr(max(-1e308, min(1e308, as_number(text, "filter's value")))).removesuffix(".0")


def _comparison(rows: Rows, written: str) -> str:
    found = re.fullmatch(r"(?s)(.+?)(<=|>=|!=|<>|=|<|>)(.*)", written)
    if found is None:
        raise Unsupported(f"The condition {written!r} has no comparison.")
    name, sign, value = quoted_name(column(rows, found[1].strip())), found[2].replace("!=", "<>"), found[3].strip()
    if sign not in ("=", "<>"):
        return f"{name} {sign} {_number_or_moment(value)}"
    if value == "?":
        test = f"{name} IS NULL"
    elif java.literal(value) is None and not re.fullmatch(r"[-\d.]*|range\d+ \[.*", value):
        test = whole_match(as_text(name), value)
    else:
        test = f"{name} = {_category(found[1].strip(), java.literal(value) or value)}"
    return test if sign == "=" else f"({test}) IS NOT TRUE"


@maps("filter_example_range", "take_rows")
def filter_example_range(call: Call) -> Rows:
    first, last = call.whole("first_example"), call.whole("last_example")
    return call.then(call.rows, "take_rows", first=first, last=last, invert=call.flag("invert_filter"))


def _size(call: Call, modes: tuple[str, ...], default: str, ratio: float) -> dict[str, Any]:
    mode = call.choice("sample", modes, default)
    if mode == "absolute":
        return {"rows": call.whole("sample_size", 100)}
    return {"share": call.number("sample_ratio" if mode == "relative" else "sample_probability", ratio)}


@maps("sample", "sample sample_classes", harmless=_SAMPLE_SIZES, differs=_OTHER_DRAWS)
def sample(call: Call) -> Rows:
    keys = {"absolute": "size", "relative": "ratio", "probability": "probability"}
    if not call.flag("balance_data"):
        return call.then(call.rows, "sample", seed=call.seed(), **_size(call, tuple(keys), "absolute", 0.1))
    key = call.pick("sample", keys)
    sizes = {name: as_number(size, "size of a class") for name, size in call.pairs(f"sample_{key}_per_class")}
    call.remark("method", "A class that is not listed keeps all its rows.")
    return call.then(call.rows, "sample_classes", seed=call.seed(), **{"rows" if key == "size" else "shares": sizes})


@maps("sample_stratified", "sample", harmless=_SAMPLE_SIZES, differs=_OTHER_DRAWS)
def sample_stratified(call: Call) -> Rows:
    size = _size(call, ("absolute", "relative"), "absolute", 0.1)
    return call.then(call.rows, "sample", method="stratified", seed=call.seed(), **size)


@maps(
    "sample_bootstrapping",
    "sample",
    harmless=f"{_SAMPLE_SIZES} use_weights",
    differs=f"{_OTHER_DRAWS} Weights do not affect the draw.",
)
def sample_bootstrapping(call: Call) -> Rows:
    size = _size(call, ("absolute", "relative"), "relative", 1)
    return call.then(call.rows, "sample", method="bootstrap", seed=call.seed(), **size)


@maps(
    "operator_toolbox:smote",
    "balance",
    harmless="upsampling_size minority_class",
    assumed={"normalize": True, "equalize_classes": True, "auto_detect_minority_class": True, "round_integers": True},
    differs="Every smaller class is filled up, and a new row takes its categories from the nearer of two rows.",
)
def smote(call: Call) -> Rows:
    call.read.add("nominal_change_rate")
    return call.then(
        call.rows, "balance", method="smote", neighbors=call.whole("number_of_neighbours", 5), seed=call.seed()
    )


@maps("shuffle", "shuffle", differs="The order is drawn from other random numbers.")
def shuffle(call: Call) -> Rows:
    return call.then(call.rows, "shuffle", seed=call.seed())


@maps("sort blending:sort", "sort")
def sort(call: Call) -> Rows:
    direction = call.pick("sorting_direction", {"increasing": "ascending", "decreasing": "descending"})
    keys = call.pairs("sort_by") or [(call.text("attribute_name"), direction)]
    descending = [way == "descending" for _, way in keys]
    by = [column(call.rows, name) for name, _ in keys]
    return call.then(call.rows, "sort", by=by, descending=descending if len(set(descending)) > 1 else descending[0])


@maps("remove_duplicates", "drop_duplicates")
def remove_duplicates(call: Call) -> Rows:
    columns = selection(call).columns
    if not call.flag("treat_missing_values_as_duplicates"):
        call.cannot("treat_missing_values_as_duplicates", "two gaps count as equal")
    return call.then(call.rows, "drop_duplicates", columns=["*"] if columns is None else columns)
