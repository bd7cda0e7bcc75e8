"""Going through a subprocess, operator by operator."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator

from kutna.core.errors import KutnaError
from kutna.core.words import listed, quoted
from kutna.process.rapidminer.call import TABLE_PORT, Call, Ports
from kutna.process.rapidminer.document import Node, Scope, Wire
from kutna.process.rapidminer.graph import Graph, Remark, Step, Unconnected, Unsupported
from kutna.process.rapidminer.registry import ClassMapping, mappings
from kutna.process.rapidminer.values import File, Fitted, Rows, Unknown, Value, each_of

# New versions move classes into these extensions, at times with other parameters.
_MOVED_TO = ("blending", "concurrency", "utility", "productivity")
_SCRIPTS = re.compile(r"(.*:)?(execute_(r|python|script|program|sql)|python_\w+)")


def walk(scope: Scope, sources: Ports, graph: Graph, block: Node | None) -> dict[str, Value]:
    """Add the subprocess's steps to the graph, and give what reaches its sinks."""
    graph.spend()
    values: dict[tuple[str | None, str], Value] = {(None, port): value for port, value in sources.items()}
    arriving: dict[str | None, list[Wire]] = defaultdict(list)
    leaving: dict[str | None, list[Wire]] = defaultdict(list)
    for wire in scope.wires:
        arriving[wire.target].append(wire)
        leaving[wire.source].append(wire)

    def inputs_of(name: str | None) -> dict[str, Value]:
        ends = ((wire.target_port, values.get((wire.source, wire.source_port))) for wire in arriving[name])
        return {port: value for port, value in ends if value is not None}

    for node in _in_order(scope, arriving, leaving):
        graph.spend()
        graph.turns[node.name] = graph.turns.get(node.name, 0) + 1
        wired = {wire.source_port: wire.target_port for wire in leaving[node.name]}
        call = Call(node, graph, block or node, inputs_of(node.name), wired, walk)
        # An output that Kutna lacks stops the process only if another operator works with it.
        needed = {wire.source_port for wire in leaving[node.name] if wire.target is not None}
        values |= {(node.name, port): value for port, value in _outputs(call, needed).items()}
    return inputs_of(None)


def _in_order(
    scope: Scope, arriving: dict[str | None, list[Wire]], leaving: dict[str | None, list[Wire]]
) -> list[Node]:
    """As written, since macros go by that, except that an operator comes after those that it reads."""
    places = {node.name: place for place, node in enumerate(scope.nodes)}
    waits = {name: sum(wire.source in places for wire in arriving[name]) for name in places}
    ready, ordered = [places[name] for name in places if not waits[name]], []
    while ready:
        ordered.append(node := scope.nodes[heapq.heappop(ready)])
        for name in (wire.target for wire in leaving[node.name] if wire.target in places):
            waits[str(name)] -= 1
            if not waits[str(name)]:
                heapq.heappush(ready, places[str(name)])
    if stuck := [repr(name) for name in places if waits[name]]:
        raise KutnaError(f"The wires of {listed(stuck)} form a cycle. Remove one in RapidMiner.")
    return ordered


def _outputs(call: Call, needed: set[str]) -> Ports:
    graph, before = call.graph, call.graph.snapshot()
    try:
        return _translated(call, needed)
    except Unconnected:
        strange = [port for port in call.arrived if port not in call.taken and _sort_of(port) not in ("table", "model")]
        reason = f"Kutna does not know its input {strange[0]!r}." if strange else None
    except Unsupported as error:
        reason = str(error)
    inside = [remark for remark in graph.remarks if remark.kind == "unsupported" and remark not in before.remarks]
    graph.restore(before)
    if reason or inside:
        return _placeholder(call, reason or "An operator inside it is not supported.", inside)
    # RapidMiner would stop here. An operator that was left lying on the canvas should not cost the whole process.
    call.remark("setting", "It is left out, as an input or an inner result that it needs gets nothing.")
    return {}


def _translated(call: Call, needed: set[str]) -> Ports:
    node, graph = call.node, call.graph
    mapping = _mapping_of(node)
    if mapping is None:
        raise Unsupported(_why_not(node))
    made = mapping.translate(call)
    if isinstance(made, Fitted) and node.name in graph.tuned:
        made = call.fit("tune", made, part="tuned", **graph.tuned[node.name])
    left = [key for key, value in call.given.items() if key not in call.read and not mapping.accounts_for(key, value)]
    if left and node.type not in mapping.classes:
        raise Unsupported(f"Kutna knows only the older form of this class, which has no {listed(left)}.")
    if left:
        spelt = (f"{key} = {call.given[key]}" if isinstance(call.given[key], str) else key for key in left)
        call.remark("setting", f"Not honoured: {listed(spelt, limit=100)}.")
    if mapping.differs:
        call.remark("method", mapping.differs)
    if not isinstance(made, Value):
        ports = made
    else:
        ports = {"table" if isinstance(made, Rows) else "model" if isinstance(made, Fitted) else "*": made}
    if ports:
        graph.given[node.name] = next(iter(ports.values()))
    outputs = dict(_delivered(call, ports, needed))
    if unused := [port for port in call.arrived if port not in call.taken and not _only_passes(port)]:
        call.remark("setting", f"Its input {quoted(unused)} is not used.")
    return outputs


def _only_passes(port: str) -> bool:
    return port.startswith("through") or _sort_of(port) == "table"


def _delivered(call: Call, ports: Ports, needed: set[str]) -> Iterator[tuple[str, Value]]:
    """What each connected output carries: the mapping's value, or else the input of the same name or sort."""
    for port in call.wired:
        sort = _sort_of(port)
        twins = [name for name in call.arrived if _sort_of(name) == ("table" if sort == "original" else sort)]
        passed = call.arrived[twins[0]] if twins else None
        if value := ports.get(port) or ports.get(sort) or passed or ports.get("*"):
            yield port, value
        elif re.search(r" \d+$", port):
            continue  # Nothing came in at the matching port, in RapidMiner too.
        elif port in needed:
            raise Unsupported(f"Kutna has nothing for its output {port!r}.")
        else:
            call.remark("setting", f"Its output {port!r} is left out, as Kutna has nothing for it.")


def _sort_of(port: str) -> str:
    return "table" if TABLE_PORT.fullmatch(port) else "model" if port in ("cluster model", "model out") else port


def _mapping_of(node: Node) -> ClassMapping | None:
    prefix, _, bare = node.type.rpartition(":")
    return mappings().get(node.type) or (mappings().get(bare) if prefix in _MOVED_TO else None)


def _why_not(node: Node) -> str:
    return "It is a script, and Kutna runs none." if _SCRIPTS.fullmatch(node.type) else "Kutna has no such operator."


def _placeholder(call: Call, reason: str, found_inside: list[Remark]) -> Ports:
    node, graph = call.node, call.graph
    call.remark("unsupported", f"{node.type} is not supported. {reason}")
    found_inside += [
        Remark("unsupported", each.name, f"{each.type} is not supported. {_why_not(each)}")
        for each in node.inside()
        if _mapping_of(each) is None
    ]
    graph.remarks |= dict.fromkeys(found_inside)
    refs = tuple(value.ref for value in each_of(*call.inputs.values()) if not isinstance(value, File))
    name = call.add(Step(node.type or "unknown", refs, {}, node, call.block, None, unsupported=reason))
    original = next((value for value in call.inputs.values() if isinstance(value, Rows)), None)
    return {port: original if original and port == "original" else Unknown(name) for port in call.wired}
