"""Loops, collections and logs. Each turn is written out as steps."""

from collections.abc import Iterable, Iterator, Mapping

from kutna.core.words import listed
from kutna.prepare.each_column import COLUMN
from kutna.prepare.formula.syntax import quoted_name
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports, as_kind, numbered, renamed
from kutna.process.rapidminer.classes.columns import known_names
from kutna.process.rapidminer.classes.scoring import CRITERIA, SIDE_BY_SIDE
from kutna.process.rapidminer.graph import LogRow, Unsupported
from kutna.process.rapidminer.parameters import Parameters, as_cell
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import selection
from kutna.process.rapidminer.values import Grid, Rows, Score, Several, Value, each_of

MOST_TURNS = 200
_LOOPED = "the_looped_column"


@maps("collect flatten_collection", harmless="unfold")
def collect(call: Call) -> Value:
    return Several(call.node.name, tuple(each_of(*call.inputs.values())))


@maps("select", harmless="unfold")
def select(call: Call) -> Ports:
    items, place = each_of(call.input("collection", Value)), call.whole("index", 1)
    if not 0 < place <= len(items):
        raise Unsupported(f"The collection has no item {place}.")
    return {"selected": items[place - 1]}


def gathered(call: Call, turns: Iterable[Ports], sink: str, outputs: Iterable[str]) -> dict[str, Value]:
    """What the turns of a loop gave at each numbered sink, as collections."""
    values: dict[int, list[Value]] = {}
    for sinks in turns:
        for number, value in numbered(sinks, sink).items():
            values.setdefault(number, []).append(value)
    return {f"{port} {n}": Several(call.node.name, tuple(items)) for n, items in values.items() for port in outputs}


def _unrolled(call: Call, macro: str, values: list[str]) -> Ports:
    if len(values) > MOST_TURNS:
        raise Unsupported(f"It has {len(values):,} turns, and at most {MOST_TURNS} are written out as steps.")
    sources, reuses = dict(call.inputs), call.flag("reuse_results")
    turns = []
    for value in values:
        call.graph.macros[macro] = value
        turns.append(sinks := call.inner(0, sources))
        sources |= renamed(sinks, "output", "input") if reuses else {}
        sources |= {port: sinks[port] for port in ("example set",) if port in sinks}
    if reuses:
        return turns[-1] if turns else {}
    return gathered(call, turns, "output|result", ("output", "result")) | {
        port: sources[port] for port in ("example set",) if port in sources
    }


@maps("loop concurrency:loop", harmless="set_iteration_macro timeout", assumed={"limit_time": False})
def loop(call: Call) -> Ports:
    turns, start = (
        call.whole(call.first_of("number_of_iterations", "iterations"), 1),
        call.whole("macro_start_value", 1),
    )
    macro = call.text(call.first_of("iteration_macro", "macro_name"), "iteration")
    return _unrolled(call, macro, [str(start + turn) for turn in range(min(turns, 10 * MOST_TURNS))])


@maps("loop_attributes concurrency:loop_attributes", "derive_each")
def loop_attributes(call: Call) -> Ports:
    rows = call.input("example set|input 1", Rows)
    macro = call.text(call.first_of("attribute_name_macro", "iteration_macro"), "loop_attribute")
    chosen = selection(call, rows)
    if chosen.among(rows) is None and (made := _one_formula(call, macro, rows, chosen.columns)):
        return {"output 1": made, "example set": made}
    return _unrolled(call, macro, known_names(call, chosen, rows))


def _one_formula(call: Call, macro: str, rows: Rows, columns: list[str] | None) -> Rows | None:
    """A loop that adds one formula for each column to one table needs no list of the columns."""
    graph, types = call.graph, [node.type for node in call.node.inside()]
    if types not in (["generate_attributes"], ["blending:generate_columns"]):
        return None
    if not call.flag("reuse_results", ":" not in call.node.type):
        return None
    known, graph.macros[macro] = len(graph.steps), _LOOPED
    call.inner(0, call.inputs)
    steps = [graph.steps.pop(name) for name in list(graph.steps)[known:]]
    if [(step.op, step.inputs, len(step.settings.get("formulas", ()))) for step in steps] != [
        ("derive", (rows.ref,), 1)
    ]:
        return None
    [(name, formula)] = steps[0].settings["formulas"].items()
    name, formula = name.replace(_LOOPED, COLUMN), formula.replace(quoted_name(_LOOPED), COLUMN)
    if COLUMN not in name or _LOOPED in formula:
        return None
    return call.then(rows, "derive_each", formula=formula, columns=columns, name=name)


@maps("loop_and_average", "collect_metrics", harmless="average_performances_only", differs=SIDE_BY_SIDE)
def loop_and_average(call: Call) -> Ports:
    turns = [call.inner(0, call.inputs) for _ in range(call.whole("iterations", 10))]
    scores = gathered(call, turns, "averagable", ["averagable"])
    return {port: call.step("collect_metrics", *each_of(each)) for port, each in scores.items()}


@maps("loop_collection", harmless="unfold set_iteration_macro")
def loop_collection(call: Call) -> Ports:
    def turns() -> Iterator[Ports]:
        for turn, item in enumerate(each_of(call.input("collection", Value)), start):
            call.graph.macros[macro] = str(turn)
            yield call.inner(0, {"single": item})

    macro, start = call.text("macro_name", "iteration"), call.whole("macro_start_value", 1)
    return gathered(call, turns(), "output", ["output"])


@maps("log", "collect_metrics", harmless="filename sorting_* persistent")
def log(call: Call) -> Ports:
    graph, row, lost = call.graph, LogRow({}, {}), []
    for name, address in call.pairs("log"):
        _, operator, kind, key = [*java.split(address), "", "", ""][:4]
        given = graph.given.get(operator)
        if kind == "parameter" and operator in graph.nodes:
            row.constants[name] = as_cell(Parameters(graph.nodes[operator], graph).text(key, "?"))
        elif key in ("applycount", "iteration", "iteration_number"):
            row.constants[name] = graph.turns.get(operator if key == "applycount" else call.node.name, 0)
        elif key == "macro_value" and isinstance(macro := graph.macros.get(f"logged by {operator}"), str):
            row.constants[name] = as_cell(macro)
        elif isinstance(given, Score) and (metric := _logged_metric(key, given)):
            row.scores[name] = given, metric or None
        else:
            lost.append(name)
    if lost:
        call.remark("setting", f"The log lacks {listed(lost, limit=20)}, which Kutna does not measure.")
    graph.logs[call.node.name] = (*graph.logs.get(call.node.name, ()), row)
    return {}


def _logged_metric(key: str, score: Score) -> str | None:
    """`main` stands for the usual metric, whose name depends on the label's type."""
    if key in ("performance", "performance1", "performance 1", "performance main criterion"):
        return score.metric if score.metric in (*CRITERIA.values(), "inertia", "davies_bouldin") else "main"
    own = {"classification_error": "error", "DaviesBouldin": "davies_bouldin", "avg_within_distance": "inertia"}
    return own.get(key) or CRITERIA.get(key)


def tabulated(call: Call, rows: Iterable[LogRow], part: str = "") -> Value | None:
    """A row for each score in each pass. Where a pass has one score, its metrics get the log's names."""
    lines = [(row, score) for row in rows for score in {score.ref: score for score, _ in row.scores.values()}.values()]
    if not lines:
        return None
    names: Mapping[str, str | None] = {name: metric for name, (_, metric) in lines[0][0].scores.items()}
    is_plain = len({id(row) for row, _ in lines}) == len(lines) and not {"main", None} & set(names.values())
    columns = {name: [row.constants.get(name, "?") for row, _ in lines] for name in lines[0][0].constants}
    return call.step(
        "collect_metrics",
        *(score for _, score in lines),
        part=part,
        metrics=names if is_plain else None,
        columns=columns or None,
    )


@maps("log_to_data", "collect_metrics")
def log_to_data(call: Call) -> Ports:
    graph = call.graph
    name = call.text("log_name", next(iter(graph.logs), "Log"))
    rows, search = graph.logs.get(name, ()), graph.kept.get(f"log {name}")
    if call.flag("at_the_end"):
        if f"shown {name}" not in graph.kept:
            tabulated(call, rows)
        return {}
    if isinstance(search, Grid):
        call.remark("method", "The table is the search's own, with a row for each combination, under Kutna's names.")
        table: Value | None = call.step("as_table", search)
    else:
        table = tabulated(call, rows)
    if table is not None:
        graph.kept[f"shown {name}"] = table
        return {"table": Rows(f"{table.ref}.table")}
    if not rows:
        raise Unsupported(f"Nothing has been written to the log {name!r} before it.")
    columns = {column: [row.constants.get(column) for row in rows] for column in rows[0].constants}
    return {"table": as_kind(call.step("read", source=columns), Rows)}


@maps("provide_macro_as_log_value")
def provide_macro_as_log_value(call: Call) -> Ports:
    call.graph.macros[f"logged by {call.node.name}"] = call.macro(call.text("macro_name"))
    return {}


@maps("clear_log", harmless="delete_table")
def clear_log(call: Call) -> Ports:
    call.graph.logs.pop(call.text("log_name", ""), None)
    return {}
