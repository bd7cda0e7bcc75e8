"""Choosing, naming, ordering and computing columns."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from kutna.core.columns import Role
from kutna.core.kinds import Kind
from kutna.prepare.formula.syntax import quoted_name, quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports, as_kind, renamed
from kutna.process.rapidminer.expressions import formula
from kutna.process.rapidminer.functions import as_text
from kutna.process.rapidminer.graph import Unconnected, Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import NUMERIC, Selection, column, pattern, selection
from kutna.process.rapidminer.values import Rows

_ROW_NUMBER = re.compile(r"\s*row_number\(\s*\)\s*")
_ACROSS = "average variance standard_deviation count minimum maximum sum mode median product concatenation"
_SHORTER = {"average": "mean", "variance": "var", "standard_deviation": "std", "minimum": "min", "maximum": "max"}


def role_in_kutna(role: str) -> str:
    """A role of the user's own, and a batch, only keep a column from being a feature."""
    role = "confidence" if role.startswith("confidence_") else role
    return role if role in get_args(Role) and role not in ("group", "order") else "meta"


def with_roles(call: Call, rows: Rows, pairs: Iterable[tuple[str, str]], part: str = "") -> Rows:
    given = {column(rows, name): role for name, role in pairs if name}
    # Of two columns with one role the later keeps it, and the earlier becomes regular.
    holders = {role: name for name, role in (rows.roles | given).items()} | {role: name for name, role in given.items()}
    lost = (
        name
        for name, role in (rows.roles | given).items()
        if holders[role] != name and role not in ("regular", "meta", "metadata")
    )
    given |= dict.fromkeys(lost, "regular")
    if not given:
        return rows
    made = call.then(rows, "set_role", part=part, roles={name: role_in_kutna(role) for name, role in given.items()})
    roles = {name: role for name, role in (rows.roles | given).items() if role != "regular"}
    return replace(made, roles=roles)


@maps("set_role blending:set_role", "set_role")
def set_role(call: Call) -> Rows:
    first = call.text(call.first_of("attribute_name", "name"), ""), call.text("target_role", "regular")
    return with_roles(call, call.rows, [first, *call.pairs("set_additional_roles"), *call.pairs("set_roles")])


@maps("exchange_roles", "set_role")
def exchange_roles(call: Call) -> Rows:
    rows, first, second = call.rows, call.text("first_attribute"), call.text("second_attribute")
    if not {first, second} & rows.roles.keys():
        raise Unsupported("The roles of its columns are not known before the process runs.")
    return with_roles(
        call, rows, [(first, rows.roles.get(second, "regular")), (second, rows.roles.get(first, "regular"))]
    )


def only(call: Call, rows: Rows, chosen: Selection, part: str = "") -> Rows:
    """The chosen columns, and those with a special role unless the choice covers them."""
    if chosen.columns is None:
        return rows
    if chosen.special or chosen.inverted:
        made = call.then(rows, "select", part=part, drop=chosen.as_words(not chosen.inverted, strict=False))
    else:
        made = call.then(rows, "select", part=part, columns=chosen.columns)
    roles = {name: role for name, role in rows.roles.items() if not chosen.special or chosen.holds(name)}
    kept = chosen.among(rows)
    # Without the data, a subset's names are only those that may be there.
    return replace(made, roles=roles, columns=None if kept is None else tuple(dict.fromkeys([*kept, *roles])))


@maps("select_attributes blending:select_attributes", "select")
def select_attributes(call: Call) -> Rows:
    return only(call, call.rows, selection(call))


def _with_names(made: Rows, rows: Rows, names: dict[str, str]) -> Rows:
    return replace(
        made,
        roles={names.get(name, name): role for name, role in rows.roles.items()},
        columns=rows.columns and tuple(names.get(name, name) for name in rows.columns),
        positives={names.get(name, name): value for name, value in rows.positives.items()},
        nominal=frozenset(names.get(name, name) for name in rows.nominal),
    )


@maps("rename blending:rename", "rename", harmless="from_attribute to_attribute")
def rename(call: Call) -> Rows:
    rows, names = call.rows, dict[str, str]()
    first = call.text("old_name", ""), call.text("new_name", "")
    for old, new in (first, *call.pairs("rename_additional_attributes"), *call.pairs("rename attributes")):
        if old:
            # The older class renames in turn, so a later entry may mean an earlier one's new name.
            earlier = [own for own, given in names.items() if given == old and ":" not in call.node.type]
            names[earlier[0] if earlier else column(rows, old)] = new
    return _with_names(call.then(rows, "rename", names=names), rows, names) if names else rows


@maps("rename_by_replacing", "rename_matching")
def rename_by_replacing(call: Call) -> Rows:
    chosen, find = selection(call), pattern(call.text("replace_what", r"\W")).removeprefix("regex:")
    by = java.replacement(call.text("replace_by", ""))
    made = call.then(call.rows, "rename_matching", find=find, replace=by, columns=chosen.columns)
    return replace(made, roles={}) if chosen.special else made


@maps(
    "order_attributes",
    "reorder select",
    harmless="sort_direction handle_unmatched use_regular_expressions attribute_ordering",
)
def order_attributes(call: Call) -> Rows:
    rows, mode = (
        call.rows,
        call.pick("sort_mode", {"user specified": "given", "alphabetically": "names", "reference data": None}),
    )
    if mode == "names":
        if call.choice("sort_direction", ("ascending", "descending", "none")) != "ascending":
            call.cannot("sort_direction", "the columns go from A to Z")
        return call.then(rows, "reorder")
    names = call.names("attribute_ordering")
    words = [pattern(name) if call.flag("use_regular_expressions") else f"any:{column(rows, name)}" for name in names]
    rest = call.choice("handle_unmatched", ("remove", "prepend", "append"), "append")
    if rest == "remove":
        return call.then(rows, "select", columns=words)
    return call.then(rows, "reorder", columns=words, position="last" if rest == "prepend" else "first")


def _numbered(call: Call, rows: Rows, name: str, start: int = 1, part: str = "") -> Rows:
    """A row's place in the source will do, unless the rows have moved since."""
    moved = False
    for _, step in call.graph.chain(rows.ref):
        if step.kind in (Kind.SOURCE, Kind.RESHAPE):
            break
        moved |= step.kind not in (Kind.MAP, Kind.LEARNED) or step.op in ("sort", "shuffle", "join")
    if rows.columns is None or name in rows.columns:
        rows = replace(
            call.then(rows, "select", part="without", drop=f"any:regex:{java.escape(name)}"), columns=rows.columns
        )
    made = call.then(rows, "add_id", part=part, name=name, start=start, renumber=moved)
    return replace(made, columns=rows.columns and tuple(dict.fromkeys((name, *rows.columns))))


@maps("generate_id blending:generate_id", "add_id")
def generate_id(call: Call) -> Rows:
    rows = call.rows
    if (old := rows.with_role("id")) and old != "id":
        rows = only(call, rows, Selection([old], [], names=True, inverted=True, special=True), "earlier")
    made = _numbered(call, rows, "id", call.whole("offset", 0) + 1)
    if call.flag("create_nominal_ids"):
        made = replace(call.then(made, "derive", part="as text", formulas={"id": "'id_' || id"}), columns=made.columns)
    return replace(made, roles=made.roles | {"id": "id"})


def with_formulas(call: Call, rows: Rows, expressions: Iterable[tuple[str, str]]) -> Rows:
    """Each may use those before it."""
    formulas: dict[str, str] = {}

    def flush(rows: Rows) -> Rows:
        made = replace(call.then(rows, "derive", formulas=dict(formulas)), columns=rows.columns) if formulas else rows
        formulas.clear()
        return made

    for written, expression in expressions:
        name = column(rows, call.expand(written))
        if name in formulas or _ROW_NUMBER.fullmatch(expression):
            rows = flush(rows)
        if _ROW_NUMBER.fullmatch(expression):
            rows = with_roles(call, _numbered(call, rows, name, part="numbers"), [(name, "regular")], "role")
            continue
        term = formula(call, expression, rows)
        formulas[name] = term.definite
        nominal = rows.nominal | {name} if term.type == "text" else rows.nominal - {name}
        rows = replace(rows, nominal=nominal, columns=rows.columns and tuple(dict.fromkeys((*rows.columns, name))))
    return flush(rows)


@maps("generate_attributes blending:generate_columns", "derive", harmless="use_standard_constants default_time_zone")
def generate_attributes(call: Call) -> Rows:
    expressions = call.raw_pairs("function_descriptions")
    made = with_formulas(call, call.rows, expressions)
    if call.flag(call.first_of("keep_all", "keep_all_columns"), True):
        return made
    return call.then(made, "select", part="only", columns=[call.expand(name) for name, _ in expressions])


@maps("generate_copy", "derive")
def generate_copy(call: Call) -> Rows:
    copied = quoted_name(column(call.rows, call.text("attribute_name")))
    return call.then(call.rows, "derive", formulas={call.text("new_name"): copied})


@maps("generate_empty_attribute", "derive")
def generate_empty_attribute(call: Call) -> Rows:
    type = call.text("value_type", "real")
    storage = {"numeric": "real", "real": "real", "integer": "integer"}.get(
        type, "timestamp" if "date" in type else "text"
    )
    return call.then(call.rows, "derive", formulas={call.text("name"): f"CAST(NULL AS {storage})"})


@maps("generate_concatenation", "derive")
def generate_concatenation(call: Call) -> Rows:
    names, separator = (call.text("first_attribute"), call.text("second_attribute")), call.text("separator", "_")
    values = (as_text(quoted_name(column(call.rows, name))) for name in names)
    first, second = (f"trim({value})" if call.flag("trim_values") else value for value in values)
    return call.then(
        call.rows, "derive", formulas={separator.join(names): f"{first} || {quoted_text(separator)} || {second}"}
    )


@maps("generate_aggregation", "aggregate_across", harmless="concatenation_separator ignore_missing_attributes")
def generate_aggregation(call: Call) -> Rows:
    chosen = call.choice("aggregation_function", _ACROSS.split(), "sum")
    if chosen in ("mode", "product", "concatenation"):
        raise Unsupported(f"Kutna has nothing for aggregation_function = {chosen}.")
    function = _SHORTER.get(chosen, chosen)
    if function in ("var", "std"):
        call.remark("method", "The squares are divided by one less than their number.")
    settings = {"name": call.text("attribute_name"), "skip_missing": call.flag("ignore_missings", True)}
    made = call.then(call.rows, "aggregate_across", function=function, columns=selection(call).columns, **settings)
    if call.flag("keep_all", True):
        return made
    return call.then(made, "select", part="rest", drop=[*(selection(call).columns or ["*"]), f"not:{settings['name']}"])


def label_name(rows: Rows) -> str:
    label = rows.with_role("label")
    if label is None:
        raise Unsupported(
            "It needs the label's name, which is not known before the process runs. Put Set Role above it."
        )
    return label


def known_names(call: Call, chosen: Selection, rows: Rows | None = None) -> list[str]:
    names = chosen.among(rows or call.rows)
    if not names:
        raise Unsupported(
            "It needs its columns by name, and they are not known before the process runs. Choose a subset."
        )
    return names


@maps("generate_function_set", "expand", assumed={"keep_all": True})
def generate_function_set(call: Call) -> Rows:
    others = [key for key in call.given if key.startswith("use_") and key not in ("use_mult", "use_local_random_seed")]
    if not call.flag("use_mult") or any(map(call.flag, others)):
        raise Unsupported("Of its functions, Kutna has only the products.")
    return call.then(call.rows, "expand")


@maps("generate_weight_stratification", "derive")
def generate_weight_stratification(call: Call) -> Rows:
    label = quoted_name(label_name(call.rows))
    share = f"{call.number('total_weight', 1)!r} / count(DISTINCT {label}) / count(*) OVER (PARTITION BY {label})"
    return with_roles(call, call.then(call.rows, "derive", formulas={"weight": share}), [("weight", "weight")], "role")


@maps("model_simulator:generate_batch", "add_id derive")
def generate_batch(call: Call) -> Rows:
    name, batches = call.text("batch attribute name", "batch"), call.whole("number of batches", 5)
    rows = _numbered(call, call.rows, name, start=0, part="rows")
    rows = call.then(rows, "derive", formulas={name: f"{quoted_name(name)} % {batches} + 1"})
    return with_roles(call, rows, [(name, "batch")], "role")


@maps("generate_absolutes", "derive_each")
def generate_absolutes(call: Call) -> Rows:
    return call.then(call.rows, "derive_each", formula="abs({column})", columns=selection(call).columns, types=NUMERIC)


@maps(
    "work_on_subset",
    "select join",
    harmless="deliver_inner_results",
    assumed={"name_conflict_handling": "error", "role_conflict_handling": "error", "remove_roles": False},
)
def work_on_subset(call: Call) -> Ports:
    """The subset is worked on as a branch, and joined to the other columns by a passing id."""
    chosen, alone, key = selection(call), call.flag("keep_subset_only"), f"{call.node.name} row"
    rows = call.rows if alone else call.then(call.rows, "add_id", part="rows", name=key)
    others = [*chosen.as_words(not chosen.inverted, strict=False), f"not:any:{key}"]
    sinks = call.inner(0, {"exampleSet": call.then(rows, "select", part="subset", drop=others)})
    if "example set" not in sinks:
        raise Unconnected
    made = as_kind(sinks["example set"], Rows)
    if not alone:
        made = call.then(call.then(made, "join", rows, part="joined", on=key, columns=others), "select", drop=key)
    return {"table": made, **renamed(sinks, "through", "through")}
