"""Learners that hold other learners."""

from dataclasses import replace

from kutna.process.rapidminer.call import Call, as_kind, numbered
from kutna.process.rapidminer.graph import Unconnected, Unsupported
from kutna.process.rapidminer.parameters import as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted


def inner_model(call: Call) -> Fitted:
    rows = call.rows
    if call.node.type == "classification_by_regression":
        rows = replace(rows, nominal=rows.nominal | {rows.with_role("label") or ""})
    model = call.inner(0, {"training set": rows}).get("model")
    if model is None:
        raise Unconnected
    return as_kind(model, Fitted)


def inner_models(call: Call, source: str, sink: str) -> list[Fitted]:
    ports = (wire.source_port for scope in call.node.scopes[:1] for wire in scope.wires if wire.source is None)
    models = numbered(call.inner(0, {port: call.rows for port in ports if port.startswith(source)}), sink)
    if not models:
        raise Unconnected
    return [as_kind(model, Fitted) for model in models.values()]


@maps("adaboost", "adaboost")
def adaboost(call: Call) -> Fitted:
    return call.fit("adaboost", inner_model(call), rounds=call.whole("iterations", 10))


@maps(
    "bayesian_boosting additive_regression",
    "adaboost",
    harmless="use_subset_for_training allow_marginal_skews",
    assumed={"rescale_label_priors": False},
    differs="It is boosted by AdaBoost.",
)
def other_boosting(call: Call) -> Fitted:
    return adaboost(call)


@maps("bagging", "bagging", assumed={"average_confidences": True})
def bagging(call: Call) -> Fitted:
    rounds, share = call.whole("iterations", 10), call.number("sample_ratio", 0.9)
    return call.fit("bagging", inner_model(call), rounds=rounds, row_share=share, seed=call.seed())


@maps("vote", "vote")
def vote(call: Call) -> Fitted:
    return call.fit("vote", *inner_models(call, "training set", "base model"), method="majority")


@maps(
    "stacking",
    "stack",
    harmless="keep_*",
    differs="The second level is a weighted mean that is learned from held-out predictions, whichever "
    "learner is there.",
)
def stacking(call: Call) -> Fitted:
    return call.fit("stack", *inner_models(call, "training set", "base model"))


@maps(
    "polynomial_by_binomial_classification classification_by_regression tree_to_rules",
    harmless="classification_strategies random_code_multiplicator",
    differs="The inner learner is used as it is: Kutna's learners take any number of classes, and its "
    "trees list their rules.",
)
def inner_learner(call: Call) -> Fitted:
    return inner_model(call)


@maps(
    "metacost",
    "choose_threshold",
    harmless="use_subset_for_training iterations sampling_with_replacement",
    differs="The costs set a cut-off on one model. "
    "They are taken as those of the commoner class first, then the rarer.",
)
def metacost(call: Call) -> Fitted:
    rows = [row.split() for row in call.text("cost_matrix").strip("[]").split(";")]
    if [len(row) for row in rows] != [2, 2]:
        raise Unsupported("Kutna has costs only for two classes.")
    missed, flagged = as_number(rows[0][1], "cost"), as_number(rows[1][0], "cost")
    return call.fit("choose_threshold", inner_model(call), false_positive_cost=flagged, false_negative_cost=missed)
