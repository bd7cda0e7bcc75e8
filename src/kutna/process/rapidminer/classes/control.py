"""Wiring and macros. They are worked out during the translation."""

from pathlib import Path

from kutna.core.errors import KutnaError
from kutna.prepare.formula.syntax import quoted_name
from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.document import read_document
from kutna.process.rapidminer.expressions import value_of
from kutna.process.rapidminer.finding import find, last_part
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import column
from kutna.process.rapidminer.values import Rows, Statistic, Value

_MOST_CALLS_DEEP = 10
_STATISTICS = {
    "average": "avg({})",
    "deviation": "stddev({})",
    "variance": "variance({})",
    "min": "min({})",
    "max": "max({})",
}
_STATISTICS |= {"sum": "sum({})", "unknown": "count_if({} IS NULL)", "median": "median({})"}


@maps("multiply")
def multiply(call: Call) -> Ports:
    return dict.fromkeys(call.wired, call.input("input", Value))


@maps("join_paths")
def join_paths(call: Call) -> Ports:
    return {"output": call.input(r"input \d+", Value)}


@maps("subprocess")
def subprocess(call: Call) -> Ports:
    return call.inner(0, call.inputs)


@maps("select_subprocess")
def select_subprocess(call: Call) -> Ports:
    return call.inner(call.whole("select_which", 1) - 1, call.inputs)


@maps(
    "handle_exception",
    harmless="exception_macro add_details_to_log",
    differs="Only its first subprocess runs, and a fault there stops the process.",
)
def handle_exception(call: Call) -> Ports:
    return call.inner(0, call.inputs)


@maps("branch", harmless="condition_value expression io_object")
def branch(call: Call) -> Ports:
    kind = call.text("condition_type", "attribute_value_filter")
    if kind == "expression":
        holds = value_of(call, call.raw(call.first_of("expression", "condition_value"))) == "true"
    elif kind == "macro_defined":
        holds = call.text("condition_value") in call.graph.macros
    else:
        raise Unsupported(f"Its condition, {kind}, depends on the data.")
    call.read.add("return_inner_output")
    sinks = call.inner(0 if holds else 1, call.inputs)
    return sinks if call.flag("return_inner_output", True) else {}


@maps(
    "execute_process productivity:execute_process",
    harmless="store_output propagate_* cache_process fail_for_unknown_macros",
)
def execute_process(call: Call) -> Ports:
    graph, location = call.graph, call.text("process_location")
    path = find(call, location, (".rmp", ".xml"))
    if path is None:
        raise Unsupported(f"It runs {last_part(location)}.rmp, which is neither beside the process nor in --data.")
    if path.resolve() in graph.files or len(graph.files) > _MOST_CALLS_DEEP:
        raise Unsupported(f"{path.name} calls itself, or lies more than {_MOST_CALLS_DEEP} calls deep.")
    try:
        document = read_document(path)
    except KutnaError as error:
        raise Unsupported(f"{path.name}: {error}") from None
    outer = graph.files, graph.macros, graph.overrides
    graph.files, graph.overrides = (*graph.files, path.resolve()), {}
    graph.macros = {"process_name": Path(path).stem, **document.macros, **dict(call.pairs("macros"))}
    graph.nodes = {node.name: node for node in document.root.inside()} | graph.nodes
    sinks = call.inner(0, call.inputs if call.flag("use_input", True) else {}, document.root)
    graph.files, graph.macros, graph.overrides = outer
    return sinks


@maps("remember", harmless="io_object store_which remove_from_process")
def remember(call: Call) -> Value:
    call.graph.kept[call.text("name")] = value = call.input("store", Value)
    return value


@maps("recall", harmless="io_object remove_from_store")
def recall(call: Call) -> Ports:
    name = call.text("name")
    if name not in call.graph.kept:
        raise Unsupported(f"Nothing has been remembered as {name!r} before it.")
    return {"result": call.graph.kept[name]}


@maps("set_macro set_macros unset_macro")
def set_macros(call: Call) -> Ports:
    if call.node.type == "unset_macro":
        call.graph.macros.pop(call.text("macro"), None)
    elif call.has("macro"):
        call.graph.macros[call.text("macro")] = call.text("value", "")
    for name, value in call.raw_pairs("macros"):
        call.graph.macros[call.expand(name)] = call.expand(value)
    return {}


@maps("generate_macro", harmless="use_standard_constants")
def generate_macro(call: Call) -> Ports:
    for name, expression in call.raw_pairs("function_descriptions"):
        try:
            call.graph.macros[call.expand(name)] = value_of(call, expression)
        except Unsupported:
            # It matters only if something uses the macro, and that operator then says so.
            call.graph.macros[call.expand(name)] = Statistic("", None)
    return {}


@maps(
    "extract_macro",
    "derive filter",
    harmless="statistics attribute_name attribute_value example_index",
    differs="The macro can be used only in a formula or a filter on the same rows.",
)
def extract_macro(call: Call) -> Rows:
    rows, name = call.rows, call.text("attribute_name", "")
    kind = call.choice("macro_type", ("number_of_examples", "number_of_attributes", "data_value", "statistics"))
    value: str | Statistic = Statistic(rows.ref, "count(*)" if kind == "number_of_examples" else None)
    summed = call.graph.step_of(rows.ref)
    if kind == "number_of_attributes" and rows.features is not None:
        value = str(len(rows.features))
    elif kind == "statistics" and (template := _STATISTICS.get(call.text("statistics", "average"))):
        value = Statistic(rows.ref, template.format(quoted_name(column(rows, name))))
    elif kind == "data_value" and summed.op == "aggregate" and "by" not in summed.settings:
        value = Statistic(summed.inputs[0], summed.settings.get("values", {}).get(name))
    call.graph.macros[call.text("macro")] = value
    call.graph.macros |= {macro: Statistic(rows.ref, None) for macro, _ in call.pairs("additional_macros")}
    return rows


@maps("print_to_console delay", harmless="*")
def nothing(call: Call) -> Ports:
    return {}
