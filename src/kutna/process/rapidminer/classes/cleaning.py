"""Gaps, scales and values."""

from collections import defaultdict
from dataclasses import replace

from kutna.prepare.formula.syntax import quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.classes.columns import known_names
from kutna.process.rapidminer.expressions import formula
from kutna.process.rapidminer.functions import as_text, whole_match
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.parameters import as_cell, as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import DATES, NOMINAL, NUMERIC, column, selection
from kutna.process.rapidminer.values import Rows

_FILLS = ("none", "minimum", "maximum", "average", "zero", "value")


@maps("replace_missing_values", "replace_missing derive_each", harmless="replenishment_value")
def replace_missing_values(call: Call) -> Ports:
    rows, columns, usual = call.rows, selection(call).any_type, call.choice("default", _FILLS, "average")
    own: dict[str, list[str]] = defaultdict(list)
    for name, fill in call.pairs("columns"):
        own[_FILLS[int(fill) % len(_FILLS)] if fill.isdecimal() else fill].append(name)
    if exceptions := [f"not:any:{name}" for names in own.values() for name in names]:
        columns = [*(["*"] if columns is None else columns), *exceptions]
    rows = _filled(call, rows, usual, columns, "")
    for fill, names in own.items():
        rows = _filled(call, rows, fill, [f"any:{name}" for name in names], fill)
    return call.prepared(replace(rows, nominal=call.rows.nominal))


def _filled(call: Call, rows: Rows, fill: str, columns: list[str] | None, part: str) -> Rows:
    """A fill that does not suit a column's type leaves its gaps."""
    if fill == "none":
        return rows
    if fill == "average":
        return call.then(rows, "replace_missing", part=part, columns=columns)
    if fill in ("minimum", "maximum"):
        value, types = f"{fill[:3]}({{column}})", NUMERIC + DATES
    elif fill == "zero":
        value, types = "0", NUMERIC
    elif fill == "value":
        text = call.text("replenishment_value")
        value, types = quoted_text(text), NOMINAL
        if not isinstance(as_cell(text), str):
            rows = call.then(
                rows,
                "derive_each",
                part="numbers",
                formula=f"coalesce({{column}}, {text})",
                columns=columns,
                types=NUMERIC,
            )
    else:
        raise Unsupported(f"Kutna has nothing for the replacement {fill!r}.")
    return call.then(
        rows, "derive_each", part=part, formula=f"coalesce({{column}}, {value})", columns=columns, types=types
    )


@maps(
    "impute_missing_values",
    "replace_missing",
    harmless="iterate learn_on_complete_cases order sort",
    differs="Gaps are filled from the most similar rows, whichever learner is inside it.",
)
def impute_missing_values(call: Call) -> Rows:
    given = next((node.parameters.get("k") for node in call.node.inside() if node.type == "k_nn"), None)
    neighbors = int(given) if isinstance(given, str) and given.isdecimal() else 5
    return call.then(
        call.rows, "replace_missing", columns=selection(call).columns, method="nearest", neighbors=neighbors
    )


@maps(
    "model_simulator:universal_missing_value_handling",
    "replace_missing derive_each",
    differs="A gap in a number gets the mean, and one in a category the value MISSING.",
)
def replace_all_missings(call: Call) -> Ports:
    rows = call.then(
        call.rows, "derive_each", part="categories", formula="coalesce({column}, 'MISSING')", types=NOMINAL
    )
    return call.prepared(call.then(rows, "replace_missing"))


@maps(
    "time_series:replace_missing_values",
    "replace_missing",
    harmless="replace_type* has_indices indices_attribute sort_time_series skip_other_missings ensure_finite_values",
    assumed={"overwrite_attributes": True, "replace_infinity": False, "replace_empty_strings": True},
    differs="Numbers are interpolated linearly, and categories carried forward.",
)
def replace_missing_in_series(call: Call) -> Rows:
    along = call.text("indices_attribute") if call.flag("has_indices") else None
    return call.then(call.rows, "replace_missing", columns=selection(call).columns, method="interpolate", along=along)


@maps("replace_infinite_values", "derive_each", harmless="replenishment_value replenish_what")
def replace_infinite_values(call: Call) -> Ports:
    fills = {
        "none": "{column}",
        "zero": "0",
        "max_byte": "127",
        "max_int": "2147483647",
        "max_double": "1e308",
        "missing": "NULL",
    }
    fill = call.pick("default", fills | {"value": call.text("replenishment_value", "NULL")}, "max_double")
    formula = f"if(abs({{column}}) IS NULL AND {{column}} IS NOT NULL, {fill}, {{column}})"
    return call.prepared(
        call.then(call.rows, "derive_each", formula=formula, columns=selection(call).columns, types=["real"])
    )


@maps("declare_missing_value", "declare_missing derive_each", harmless="numeric_value nominal_value expression_value")
def declare_missing_value(call: Call) -> Rows:
    rows, columns = call.rows, selection(call).columns
    mode = call.choice("mode", ("numeric", "nominal", "expression"))
    if mode == "expression":
        test = formula(call, call.raw("expression_value"), rows).sql
        names = selection(call).among(rows)
        if names is None or len(names) != 1:
            # The condition is worked out once, since the columns that it reads may be among those that change.
            rows = call.then(rows, "derive", part="test", formulas={"is unknown": test})
            rest = [*(columns or ["*"]), "not:is unknown"]
            rows = call.then(rows, "derive_each", formula='if("is unknown", NULL, {column})', columns=rest)
            return call.then(rows, "select", part="done", drop="is unknown")
        return call.then(rows, "derive_each", formula=f"if({test}, NULL, {{column}})", columns=names)
    value = call.number("numeric_value") if mode == "numeric" else call.text("nominal_value", "")
    others = ["not:any:numeric"] if mode == "nominal" else [f"not:any:{type}" for type in NOMINAL]
    return call.then(rows, "declare_missing", columns=[*(columns or ["*"]), *others], values=[value])


@maps("normalize", "normalize derive_each", harmless="min max allow_negative_values")
def normalize(call: Call) -> Ports:
    rows, columns = call.rows, selection(call).columns
    methods = {"Z-transformation": "z_score", "range transformation": "min_max", "proportion transformation": "share"}
    method = call.pick("method", methods | {"interquartile range": "robust"})
    if method == "share":
        return call.prepared(
            call.then(rows, "derive_each", formula="{column} / sum(abs({column}))", columns=columns, types=NUMERIC)
        )
    ends = {"low": call.number("min", 0), "high": call.number("max", 1)} if method == "min_max" else {}
    return call.prepared(call.then(rows, "normalize", columns=columns, method=method, **ends))


@maps("map", "derive_each", harmless="default_value")
def map_values(call: Call) -> Rows:
    """`?` stands for a gap. The new values are categories, whatever they spell."""
    pairs = [*call.pairs("value_mappings"), (call.text("replace_what", ""), call.text("replace_by", ""))]
    value, as_patterns = as_text("{column}"), call.flag("consider_regular_expressions")

    def spelt(text: str) -> str:
        return "NULL" if text == "?" else quoted_text(text)

    def test(old: str) -> str:
        return (
            f"{value} IS NULL"
            if old == "?"
            else whole_match(value, old)
            if as_patterns
            else f"{{column}} = {spelt(old)}"
        )

    cases = [f"WHEN {test(old)} THEN {spelt(new)}" for old, new in pairs if old]
    if call.flag("add_default_mapping"):
        cases.append(f"WHEN {{column}} IS NOT NULL THEN {spelt(call.text('default_value', '?'))}")
    chosen = selection(call)
    if not cases:
        return call.rows
    # A column that is named may hold codes that Kutna read as numbers.
    types = None if chosen.names and not chosen.inverted else NOMINAL
    made = call.then(
        call.rows,
        "derive_each",
        formula=f"CASE {' '.join(cases)} ELSE {value} END",
        columns=chosen.columns,
        types=types,
    )
    return replace(
        made,
        nominal=call.rows.nominal,
        positives={
            name: dict(pairs).get(old, old) if chosen.holds(name) else old for name, old in call.rows.positives.items()
        },
    )


@maps("replace", "replace_text")
def replace_text(call: Call) -> Rows:
    find, by = java.regex(call.text("replace_what")), java.replacement(call.text("replace_by", ""))
    return call.then(call.rows, "replace_text", columns=selection(call).columns, find=find, replace=by, regex=True)


@maps("trim", "derive_each")
def trim(call: Call) -> Rows:
    return call.then(
        call.rows, "derive_each", formula=f"trim({as_text('{column}')})", columns=selection(call).columns, types=NOMINAL
    )


@maps("cut", "derive_each")
def cut(call: Call) -> Rows:
    first, last = call.whole("first_character_index", 1), min(call.whole("last_character_index", 2**31 - 1), 2**31 - 1)
    piece = f"substr({as_text('{column}')}, {first}, {last - first + 1})"
    return call.then(call.rows, "derive_each", formula=piece, columns=selection(call).columns, types=NOMINAL)


@maps("merge", "map_values")
def merge_values(call: Call) -> Rows:
    first, second = call.text("first_value"), call.text("second_value")
    mapping = dict.fromkeys((first, second), f"{first}_{second}")
    return call.then(call.rows, "map_values", columns=column(call.rows, call.text("attribute_name")), mapping=mapping)


@maps("split", "split_column")
def split(call: Call) -> Rows:
    rows, chosen, written = call.rows, selection(call), call.text("split_pattern", ",")
    method = call.pick("split_mode", {"ordered_split": "positions", "unordered_split": "items"})
    names = [name for name in known_names(call, chosen) if chosen.names or name in rows.nominal]
    by = java.literal(written)
    for name in names:
        rows = call.then(rows, "split_column", column=name, by=by or java.regex(written), regex=not by, method=method)
        if method == "items":
            rows = call.then(rows, "rename_matching", part="names", find=f"^({java.escape(name)})=", replace="${1}_")
    return rows


@maps("remap_binominals")
def remap_binominals(call: Call) -> Rows:
    """Kutna keeps no order of two values, so the positive one is handed on to the scores below."""
    rows, chosen = call.rows, selection(call)
    call.read.add("negative_value")
    names = chosen.words if chosen.names and not chosen.inverted else ["*"] if chosen.special else []
    return replace(rows, positives=rows.positives | dict.fromkeys(names, call.text("positive_value")))


@maps(
    "remove_unused_values model_simulator:handle_unknown_values materialize_data free_memory annotate add",
    harmless="*",
)
def no_change(call: Call) -> Ports:
    """A column holds only the values that it uses, and a model takes a category that it has not seen for a gap."""
    table = call.optional("example set.*")
    return call.prepared(call.rows) if isinstance(table, Rows) else {}


@maps(
    "add_noise",
    "add_noise",
    assumed={"offset": 0, "linear_factor": 1},
    differs="The noise is drawn from other random numbers.",
)
def add_noise(call: Call) -> Rows:
    rows, columns, seed = call.rows, selection(call).columns, call.seed()
    if own := {name: as_number(spread, "noise") for name, spread in call.pairs("noise")}:
        rows = call.then(rows, "add_noise", part="named", spread=own, label_noise=0, seed=seed + 1)
        columns = [*(columns or ["*"]), *(f"not:any:{name}" for name in own)]
    spread, extra = call.number("default_attribute_noise", 0), call.whole("random_attributes", 0)
    noise = call.number("label_noise", 0.05)
    made = call.then(
        rows, "add_noise", columns=columns, spread=spread, label_noise=noise, random_columns=extra, seed=seed
    )
    return replace(made, nominal=call.rows.nominal)
