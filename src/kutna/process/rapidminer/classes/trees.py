"""Trees, forests and rules."""

from typing import Any

from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.classes.learners import H2O
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted

_CRITERIA = {
    "gain_ratio": "gain_ratio",
    "information_gain": "information_gain",
    "gini_index": "gini",
    "accuracy": "gini",
    "least_square": "gain_ratio",
}
_PREPRUNING = "minimal_gain minimal_size_for_split number_of_prepruning_alternatives"
_TREE_DIFFERS = "Kutna prunes as C4.5 does, so its tree may have other leaves."


def _tree(call: Call, depth: int, gain: float = 0.1, prepruned: bool = True) -> dict[str, Any]:
    """RapidMiner counts the root as a level."""
    if call.choice("criterion", list(_CRITERIA)) == "accuracy":
        call.cannot("criterion", "splits are judged by Gini impurity")
    levels = call.whole("maximal_depth", depth)
    prepruned = call.flag("apply_prepruning", prepruned) and not call.flag("no_pre_pruning")
    return {
        "criterion": call.pick("criterion", _CRITERIA),
        "max_depth": levels - 1 if levels > 0 else None,
    } | (_prepruning(call, gain) if prepruned else {"min_leaf": 1})


def _prepruning(call: Call, gain: float) -> dict[str, Any]:
    leaf, split = call.whole("minimal_leaf_size", 2), call.whole("minimal_size_for_split", 4)
    return {"min_leaf": leaf, "min_split": max(split, 1), "min_gain": call.number("minimal_gain", gain)}


@maps(
    "decision_tree decision_tree_multiway parallel_decision_tree concurrency:parallel_decision_tree",
    "decision_tree",
    harmless=f"{_PREPRUNING} minimal_leaf_size confidence",
    differs=_TREE_DIFFERS,
)
def decision_tree(call: Call) -> Fitted:
    newer = call.node.version >= (9, 1) and "parallel" in call.node.type
    prune = call.flag("apply_pruning", True) and not call.flag("no_pruning")
    confidence = call.number("confidence", 0.1 if newer else 0.25) if prune else 0.25
    settings = _tree(call, 10, 0.01) if newer else _tree(call, 20)
    return call.fit("decision_tree", prune=prune, confidence=confidence, **settings)


@maps("decision_stump", "decision_tree")
def decision_stump(call: Call) -> Fitted:
    criterion, leaf = call.pick("criterion", _CRITERIA), call.whole("minimal_leaf_size", 1)
    return call.fit("decision_tree", criterion=criterion, max_depth=1, min_leaf=leaf, prune=False)


@maps("single_rule_induction_single_attribute", "decision_tree", differs="The rule is a tree of one split.")
def one_rule(call: Call) -> Fitted:
    return call.fit("decision_tree", criterion="gini", max_depth=1, prune=False)


@maps("id3", "decision_tree")
def id3(call: Call) -> Fitted:
    return call.fit("decision_tree", criterion=call.pick("criterion", _CRITERIA), prune=False, **_prepruning(call, 0.1))


@maps("chaid", "decision_tree", harmless=f"{_PREPRUNING} minimal_leaf_size", differs=_TREE_DIFFERS)
def chaid(call: Call) -> Fitted:
    settings = _tree(call, 20) | {"criterion": "chi_square", "confidence": call.number("confidence", 0.25)}
    if settings.pop("min_gain", 0):
        call.remark("setting", "minimal_gain is not honoured, so the tree may grow further.")
    return call.fit("decision_tree", prune=call.flag("apply_pruning", True) and not call.flag("no_pruning"), **settings)


@maps(
    "random_forest parallel_random_forest concurrency:parallel_random_forest random_tree",
    "random_forest",
    harmless=f"{_PREPRUNING} minimal_leaf_size confidence subset_ratio",
    assumed={
        "apply_pruning": False,
        "no_pruning": True,
        "random_splits": False,
        "guess_subset_ratio": True,
        "voting_strategy": "confidence vote",
    },
    differs="Each split chooses among the square root of the columns, and nominal ones split in two.",
)
def random_forest(call: Call) -> Fitted:
    newer = ":" in call.node.type
    trees = 1 if call.node.type == "random_tree" else call.whole("number_of_trees", 100 if newer else 10)
    settings = _tree(call, 10 if newer else 20, prepruned=not newer)
    depth, gain, split = settings["max_depth"], settings.pop("min_gain", 0), settings.pop("min_split", 0)
    if gain or split > 2 * settings["min_leaf"]:
        call.remark("setting", "minimal_gain and minimal_size_for_split are not honoured, so trees may grow further.")
    return call.fit(
        "random_forest", trees=trees, seed=call.seed(), **settings | {"max_depth": 1 if depth == 0 else depth}
    )


@maps(
    "h2o:gradient_boosted_trees",
    "gradient_boosting",
    harmless=f"{H2O} min_split_improvement number_of_bins",
    assumed={"distribution": "AUTO", "early_stopping": False},
    differs="The trees are LightGBM's, with its own bins and no least improvement.",
)
def gradient_boosted_trees(call: Call) -> Fitted:
    depth = call.whole("maximal_depth", 5)
    if call.text("distribution", "AUTO") not in ("AUTO", "bernoulli", "multinomial", "gaussian"):
        call.cannot("distribution", "the loss is the usual one for the label's type")
    return call.fit(
        "gradient_boosting",
        rounds=call.whole("number_of_trees", 50),
        learning_rate=call.number("learning_rate", 0.01),
        max_depth=depth if depth > 0 else None,
        leaves=2 ** min(depth, 12) if depth > 0 else 4096,
        min_leaf=max(1, call.whole("min_rows", 10)),
        row_share=call.number("sample_rate", 1),
        seed=call.seed(),
    )


@maps(
    "rule_induction",
    "rule_induction",
    harmless="criterion minimal_prune_benefit",
    differs="Rules are grown by FOIL's gain for the rarer classes first, so criterion and "
    "minimal_prune_benefit play no part.",
)
def rule_induction(call: Call) -> Fitted:
    return call.fit(
        "rule_induction",
        purity=call.number("pureness", 0.9),
        grow_share=call.number("sample_ratio", 0.9),
        seed=call.seed(),
    )
