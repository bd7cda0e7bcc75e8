"""Searches for features."""

from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.classes.winners import in_place_of, judging_of, score_and_model
from kutna.process.rapidminer.graph import Unconnected, Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Rows, Weights


@maps(
    "optimize_selection optimize_selection_forward optimize_selection_backward optimize_selection_evolutionary "
    "optimize_selection_brute_force optimize_selection_weight_guided model_simulator:automatic_feature_engineering",
    "search_features keep_features",
    harmless="*",
    differs="Features are added or removed one at a time until the score stops improving, and none is generated. "
    "Of its parameters, only the direction and the most features count.",
)
def optimize_selection(call: Call) -> Ports:
    rows = call.rows
    if call.text("mode", "") == "no selection":
        return {"feature set": Weights(rows.ref, {})}
    sinks = call.inner(0, {**call.inputs, "example set": rows, "example set source": rows})
    found = score_and_model(
        call, {"performance": next((value for port, value in sinks.items() if "performance" in port), rows)}
    )
    if found is None:
        raise Unsupported("Kutna searches features only for a model of a label.") if sinks else Unconnected
    score, model = found
    backward = "backward" in call.node.type or call.text("selection_direction", "") in ("backward", "1")
    limits = {
        "use_exact_number_of_attributes": "exact_number_of_attributes",
        "restrict_maximum": "max_number_of_attributes",
    }
    key = next((key for flag, key in limits.items() if call.flag(flag)), "maximal_number_of_attributes")
    most = call.whole(key, 0) if call.has(key) else 0
    judging = judging_of(call, score)
    search = call.fit("search_features", model, method="backward" if backward else "forward", k=most or None, **judging)
    # A search tries each feature in each of several rounds, and their number is seldom known.
    better = in_place_of(call, score, model, search, 3 * len(rows.features or range(100)) * judging["folds"])
    weights = dict.fromkeys(
        ("weights", "attribute weights", "feature set", "population", "optimization log"), Weights(search.ref)
    )
    return {
        "performance": better,
        "table": call.then(rows, "keep_features", search, part="features", spare=True),
        **weights,
    }


@maps("model_simulator:apply_feature_set", "keep_features", harmless="*")
def apply_feature_set(call: Call) -> Rows:
    chosen = call.input("feature set", Weights)
    return call.then(call.rows, "keep_features", chosen) if chosen.ranking is None else call.rows
