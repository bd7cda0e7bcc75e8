"""Joining, summing up and turning tables."""

from dataclasses import replace

from kutna.prepare.formula.syntax import quoted_name
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, as_kind
from kutna.process.rapidminer.classes.columns import known_names, with_roles
from kutna.process.rapidminer.graph import Unconnected, Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import column, pattern, selection
from kutna.process.rapidminer.values import Rows, each_of

# Each function's name in a new column's name, and its formula.
AGGREGATES = {
    "average": ("average", "avg({})"),
    "sum": ("sum", "sum({})"),
    "minimum": ("minimum", "min({})"),
    "maximum": ("maximum", "max({})"),
    "median": ("median", "median({})"),
    "mode": ("mode", "mode({})"),
    "variance": ("variance", "variance({})"),
    "standard_deviation": ("standard_deviation", "stddev({})"),
    "standard deviation": ("standard_deviation", "stddev({})"),
    "first": ("first", "first({})"),
    "count": ("count", "count({})"),
    "count (ignoring missings)": ("countWithOutMissings", "count({})"),
    "count (including missings)": ("countWithMissings", "count(*)"),
    "count (fractional)": ("fractional_count", None),
    "count (percentage)": ("percentage_count", None),
    "sum (fractional)": ("fractional_sum", None),
    "concatenation": ("concat", "string_agg({}, '|')"),
    "log product": ("logProduct", "sum(ln({}))"),
}
_SHARES = {"count (fractional)": ("count", 1), "count (percentage)": ("count", 100), "sum (fractional)": ("sum", 1)}
_SECOND = "_from_ES2"


def _aggregate(rows: Rows, name: str, function: str, distinct: bool = False) -> tuple[str, str]:
    title, template = AGGREGATES.get(function, ("", None))
    template = template or AGGREGATES.get(_SHARES.get(function, ("",))[0], ("", None))[1]
    if template is None:
        raise Unsupported(f"Kutna has nothing for the aggregation {function!r}.")
    return f"{title}({name})", template.format("DISTINCT " * distinct + quoted_name(column(rows, name)))


def _wanted(call: Call, rows: Rows, keys: list[str]) -> list[tuple[str, str]]:
    """Each column with its function, including those that get the default one."""
    pairs, chosen = call.pairs("aggregation_attributes"), selection(call)
    function = call.text("default_aggregation_function", "average")
    if call.flag("use_default_aggregation"):
        numbers_only = not function.startswith(("count", "mode", "concat", "first"))
        taken = {*keys, *(name for name, _ in pairs), *(rows.nominal if numbers_only else ())}
        pairs += [(name, function) for name in known_names(call, chosen) if name not in taken]
    return pairs


@maps("aggregate", "aggregate", assumed={"count_all_combinations": False, "ignore_missings": True})
def aggregate(call: Call) -> Rows:
    rows, distinct = call.rows, call.flag("only_distinct")
    by = [column(rows, name) for name in call.names("group_by_attributes")]
    wanted = _wanted(call, rows, by)
    values = dict(_aggregate(rows, name, function, distinct) for name, function in wanted)
    made = Rows(call.step("aggregate", rows, by=by or None, values=values or None).ref)
    shares = {}
    for name, function in wanted:
        if function in _SHARES:
            title = _aggregate(rows, name, function)[0]
            shares[title] = f"{_SHARES[function][1]} * {quoted_name(title)} / sum({quoted_name(title)})"
    made = call.then(made, "derive", part="shares", formulas=shares) if shares else made
    made = made if values else call.then(made, "select", part="groups", drop="rows")
    made = with_roles(call, made, [(name, "regular") for name in by if name in rows.roles], "roles")
    return replace(made, columns=(*by, *values), nominal=rows.nominal & set(by))


def _pivoted(call: Call, by: list[str], across: str, cells: dict[str, str]) -> Rows:
    """`cells` has the formula for each group of new columns, by their prefix."""
    if not cells:
        raise Unsupported("It has no column to fill its cells from.")
    first, *others = (
        Rows(call.step("pivot", call.rows, by=by, column=across, values=values, prefix=f"{prefix}_").ref)
        for prefix, values in cells.items()
    )
    for other in others:
        first = call.then(first, "join", other, part="joined", on=by, match_missing=True)
    return first


@maps("pivot", "pivot", harmless="consider_weights weight_aggregation skip_constant_attributes")
def pivot(call: Call) -> Rows:
    by, across = call.text("group_attribute"), call.text("index_attribute")
    if call.rows.features is None:
        raise Unsupported(
            "It needs its table's columns, which are not known before the process runs. Name them in Select Attributes."
        )
    names = [name for name in call.rows.features if name not in (by, across)]
    return _pivoted(call, [by], across, {name: f"last({quoted_name(name)})" for name in names})


@maps("blending:pivot", "pivot")
def newer_pivot(call: Call) -> Rows:
    by, across = call.names("group_by_attributes"), call.text("column_grouping_attribute")
    cells = (_aggregate(call.rows, name, function) for name, function in _wanted(call, call.rows, [*by, across]))
    return _pivoted(call, by, across, dict(cells))


@maps("de_pivot", "unpivot")
def de_pivot(call: Call) -> Rows:
    groups = call.pairs("attribute_name")
    if len(groups) != 1:
        raise Unsupported("Kutna stacks one group of columns at a time.")
    if not call.flag("create_nominal_index"):
        call.cannot("create_nominal_index", "the index holds the columns' names")
    (value, columns), index = groups[0], call.text("index_attribute")
    drop = not call.flag("keep_missings")
    return call.then(call.rows, "unpivot", columns=pattern(columns), name=index, value=value, drop_missing=drop)


@maps("transpose", "transpose")
def transpose(call: Call) -> Rows:
    made = call.step("transpose", call.rows, columns=["any:*", "not:role:id"], name="id", prefix="att_")
    return Rows(made.ref, {"id": "id"})


@maps(
    "append model_simulator:append_robust operator_toolbox:append_superset union",
    "append",
    assumed={"merge_type": "all"},
)
def append(call: Call) -> Rows:
    ports = sorted(call.inputs, key=lambda port: (len(port), port))
    tables = [as_kind(value, Rows) for value in each_of(*(call.inputs[port] for port in ports))]
    if not tables:
        raise Unconnected
    made = call.then(tables[0], "append", *tables[1:])
    return replace(made, columns=tables[0].columns if len({table.columns for table in tables}) == 1 else None)


@maps("join concurrency:join", "join", harmless="key_attributes", assumed={"keep_both_join_attributes": False})
def join(call: Call) -> Rows:
    left, right = call.input("left", Rows), call.input("right", Rows)
    how, by_ids = (
        call.choice("join_type", ("inner", "left", "right", "outer")),
        call.flag("use_id_attribute_as_key", True),
    )
    keys = {column(left, mine): column(right, theirs) for mine, theirs in call.pairs("key_attributes")}
    if by_ids:
        mine, theirs = left.with_role("id"), right.with_role("id")
        keys = {mine: theirs} if mine and theirs else {}
    summed = call.graph.step_of(right.ref)
    # A lookup stays a step that a model can repeat. Where a key may occur twice, the join makes other rows.
    unique = by_ids or (summed.op == "aggregate" and set(summed.settings.get("by", ())) <= set(keys.values()))
    made = call.then(left, "join", right, on=keys or None, how=how, many=not unique, suffix=_SECOND)
    if call.flag("remove_double_attributes", True):
        made = call.then(made, "select", part="single", drop=f"any:*{_SECOND}")
    added = {
        name: role
        for name, role in right.roles.items()
        if role not in left.roles.values() and name not in keys.values()
    }
    return replace(made, roles=added | left.roles, positives=right.positives | left.positives)


@maps("set_minus intersect", "join")
def set_operation(call: Call) -> Rows:
    left, right = call.input("example set input", Rows), call.input("subtrahend|second", Rows)
    return call.then(left, "join", right, how="anti" if call.node.type == "set_minus" else "semi")


@maps("cartesian_product", "join")
def cartesian_product(call: Call) -> Rows:
    key = f"{call.node.name} key"
    left, right = (
        call.then(call.input(side, Rows), "derive", part=side, formulas={key: "1"}) for side in ("left", "right")
    )
    made = call.then(left, "join", right, part="pairs", on=key, how="inner", many=True, suffix=_SECOND)
    return call.then(made, "select", drop=[key, *([f"any:*{_SECOND}"] * call.flag("remove_double_attributes", True))])


@maps(
    "time_series:lag_series series:lag_series",
    "lag",
    assumed={"overwrite_attributes": False, "extend_exampleset": False},
)
def lag(call: Call) -> Rows:
    rows = call.rows
    for name, steps in call.pairs(call.first_of("individual_lags", "attributes")):
        if not steps.isdecimal():
            raise Unsupported(f"Its lag of {name!r} is {steps!r}, where a whole number is needed.")
        rows = call.then(rows, "lag", columns=name, steps=int(steps))
        rows = call.then(rows, "rename_matching", part="names", find=f"^({java.escape(name)})_lag_", replace="${1}-")
    return rows
