"""Validations. The training subprocess becomes steps on all the rows, which Kutna's validation then refits."""

from dataclasses import replace
from typing import Any

from kutna.core.kinds import Kind
from kutna.core.words import quoted
from kutna.process.rapidminer.call import Call, Ports, as_kind, numbered
from kutna.process.rapidminer.classes.ensembles import inner_models
from kutna.process.rapidminer.graph import Unconnected, Unsupported
from kutna.process.rapidminer.honesty import before_validation
from kutna.process.rapidminer.parameters import as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted, Rows, Validation, Value, Weights

_SAMPLING = {
    "linear sampling": "linear",
    "shuffled sampling": "shuffled",
    "stratified sampling": "stratified",
    "automatic": "stratified",
}
_ALWAYS = "create_complete_model average_performances_only"
_FOLDS = "The folds are drawn from other random numbers, and the metrics are taken over all held-out rows together."
_PARTS = "The parts are drawn from other random numbers."


def _drawing(call: Call) -> dict[str, Any]:
    return {"sampling": call.pick("sampling_type", _SAMPLING, "automatic"), "seed": call.seed()}


def _validated(call: Call, rows: Rows, operator: str, **settings: Any) -> Ports:
    before_validation(call, rows)
    known = len(call.graph.steps)
    wrapper = len(call.node.scopes) == 3
    weights = call.inner(0, {"weighting set source": rows}).get("attribute weights sink") if wrapper else None
    training = rows if weights is None else _weighted(call, rows, weights)
    trained = call.inner(int(wrapper), dict.fromkeys(("training", "training set", "train set source"), training))
    model = trained.get("model") or trained.get("model sink")
    if model is None:
        raise Unconnected
    _within_training(call, list(call.graph.steps)[known:])
    test = replace(rows, held_out_by=Validation(call, rows.ref, operator, settings))
    sources = {"model": model, "model source": model, "test set": test, "test set source": test}
    tested = call.inner(1 + wrapper, trained | sources)
    scores = numbered(tested, "performance|averagable")
    scores |= {1: tested["performance vector sink"]} if "performance vector sink" in tested else {}
    ports: dict[str, Value] = {
        f"{port} {n}": score for n, score in scores.items() for port in ("performance", "averagable")
    }
    ports |= {"performance vector out": scores[1]} if 1 in scores else {}
    ports |= {"test result set": tested["test set results"]} if "test set results" in tested else {}
    return ports | {"model": model, "model out": model} | ({"attribute weights out": weights} if weights else {})


def _weighted(call: Call, rows: Rows, weights: Value) -> Rows:
    if as_kind(weights, Weights).ranking is not None:
        raise Unsupported("Kutna does not scale columns by their weights.")
    return call.then(rows, "keep_features", weights, part="features")


def _within_training(call: Call, names: list[str]) -> None:
    """A filter in the training subprocess must not pick the test rows."""
    graph, filters = call.graph, []
    for name in names:
        step = graph.steps[name]
        if step.kind is Kind.RESHAPE:
            raise Unsupported(
                f"{step.owner.name!r} makes other rows of the training rows, which Kutna cannot repeat in each fold."
            )
        if step.op == "filter" and step.settings["where"] == "\"outlier\" = 'false'":
            graph.change(name, op="remove_outliers", settings={}, kind=Kind.TRAINING_ONLY)
        elif step.kind is Kind.FILTER:
            filters.append(step.owner.name)
    if filters:
        call.remark(
            "setting",
            f"{quoted(filters)} also leaves out test rows, where RapidMiner applied it to training rows only.",
        )


@maps(
    "x_validation concurrency:cross_validation wrapper_x_validation batch_x_validation",
    "cross_validate leave_one_out",
    harmless=f"{_ALWAYS} number_of_* sampling_type",
    differs=_FOLDS,
)
def cross_validation(call: Call) -> Ports:
    rows, one_out = call.rows, call.flag("leave_one_out")
    if call.flag("split_on_batch_attribute") or call.node.type.startswith("batch"):
        if (batch := rows.with_role("batch")) is None:
            raise Unsupported("It needs the batch column's name, which is not known. Add Set Role above it.")
        return _validated(call, call.then(rows, "set_role", part="batches", roles={batch: "group"}), "leave_one_out")
    if one_out:
        return _validated(call, rows, "leave_one_out")
    folds = call.whole(call.first_of("number_of_folds", "number_of_validations"), 10)
    return _validated(call, rows, "cross_validate", folds=folds, **_drawing(call))


@maps(
    "split_validation wrapper_split_validation",
    "holdout",
    harmless=f"{_ALWAYS} training_set_size test_set_size",
    differs=_PARTS,
)
def split_validation(call: Call) -> Ports:
    share = round(1 - call.number("split_ratio", 0.7), 12)
    if call.choice("split", ("absolute", "relative"), "relative") == "absolute":
        training, test = call.whole("training_set_size", 100), call.whole("test_set_size", -1)
        share = test / (training + test) if min(training, test) > 0 else share
        call.cannot("split", f"the test rows are a share of {share:.2g}, and all the others are trained on")
    return _validated(call, call.rows, "holdout", test_share=share, **_drawing(call))


@maps(
    "bootstrapping_validation",
    "bootstrap_validate",
    harmless=f"{_ALWAYS} use_weights",
    assumed={"sample_ratio": 1},
    differs=_PARTS,
)
def bootstrapping_validation(call: Call) -> Ports:
    return _validated(
        call, call.rows, "bootstrap_validate", rounds=call.whole("number_of_validations", 10), seed=call.seed()
    )


@maps("split_data blending:split_data", "split", differs=_PARTS)
def split_data(call: Call) -> Ports:
    rows, drawing = call.rows, _drawing(call)
    ratios = [as_number(ratio, "ratio") for ratio in call.items("partitions")]
    if not ratios or min(ratios) <= 0:
        raise Unsupported("It needs partitions, each with a ratio above zero.")
    before_validation(call, rows)
    parts: list[Rows] = []
    # A split has at most three parts, so more are cut from what is left, one at a time.
    while len(ratios) > 1:
        own = ratios if len(ratios) <= 3 and not parts else [ratios[0], sum(ratios[1:])]
        if drawing["sampling"] == "linear" and len(own) == 3:
            own, names = [own[0], own[2], own[1]], ["train", "validation", "test"]
        else:
            names = ["train", "test", "validation"][: len(own)]
        split = call.step("split", rows, ratios=[round(ratio / sum(own), 12) for ratio in own], **drawing)
        *done, rows = (replace(rows, ref=f"{split.ref}.{name}", scored=None, score=None) for name in names)
        parts, ratios = parts + done, ratios[len(done) :]
    return {f"partition {number}": part for number, part in enumerate([*parts, rows], 1)}


@maps(
    "compare_rocs",
    "compare cross_validate roc",
    harmless="roc_bias split_ratio",
    assumed={"use_example_weights": True},
    differs="Each model gets its own curves, and the models are compared by their AUC. "
    "Tied confidences enter together.",
)
def compare_rocs(call: Call) -> Value:
    before_validation(call, call.rows)
    models: list[Fitted] = inner_models(call, "train", "model")
    folds, drawing = call.whole("number_of_folds", 10), _drawing(call)
    for model in models:
        if folds > 1:
            score = call.step("cross_validate", model, part=model.ref, folds=folds, **drawing)
        else:
            score = call.step(
                "holdout", model, part=model.ref, test_share=1 - call.number("split_ratio", 0.7), **drawing
            )
        curves = call.step("roc", score, part=f"{model.ref} curves", positive=call.rows.positive)
    if len(models) == 1:
        return curves
    return call.step("compare", *models, metric="auc", folds=max(folds, 2), seed=drawing["seed"])
