"""Weighting, selecting and combining features, and marking outliers."""

from dataclasses import replace
from typing import Any

from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.classes.scoring import VALIDATIONS
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import selection
from kutna.process.rapidminer.values import Fitted, Preparation, Rows, Value, Weights

_RANKINGS = {
    "weight_by_information_gain": "information_gain",
    "weight_by_information_gain_ratio": "gain_ratio",
    "weight_by_gini_index": "gini",
    "weight_by_chi_squared_statistic": "chi_square",
    "weight_by_correlation": "correlation",
    "weight_by_relief": "relief",
}
_RELATIONS = (
    """greater|greater equals|equals|less equals|less|top k|bottom k|all but top k|all but bottom k|top p%|bottom p%"""
)


@maps(
    " ".join(_RANKINGS),
    "rank_features",
    harmless="sort_weights sort_direction",
    assumed={"squared_correlation": False, "sample_ratio": 1},
    differs="Weights are shown as they are, not normalised. "
    "Numbers are cut into a few intervals for the methods that count.",
)
def weight_by(call: Call) -> Ports:
    ranking: dict[str, Any] = {"method": _RANKINGS[call.node.type.rpartition(":")[2]]}
    if call.has("number_of_bins"):
        ranking["bins"] = call.whole("number_of_bins")
    if call.has("number_of_neighbors"):
        ranking["neighbors"] = call.whole("number_of_neighbors")
    ranked = call.step("rank_features", call.rows, **ranking)
    return {"weights": Weights(ranked.ref, ranking, call.flag("normalize_weights", call.node.version < (6, 5)))}


@maps(
    "weight_by_forest",
    "explain",
    harmless="criterion normalize_weights",
    differs="A column's weight is how much the held-out score suffers when it is shuffled.",
)
def weight_by_forest(call: Call) -> Ports:
    return {"weights": call.step("explain", call.input("random forest", Fitted))}


@maps("select_by_weights", "select_features keep_features", harmless="weight k p deselect_unknown use_absolute_weights")
def select_by_weights(call: Call) -> Rows:
    rows, weights = call.rows, call.input("weights", Weights)
    relation = call.choice("weight_relation", _RELATIONS.split("|"), "greater equals")
    if weights.ranking is None:
        if not relation.startswith("greater") or not 0 < call.number("weight", 1) + (relation == "greater") / 2 < 1.5:
            call.cannot("weight_relation", "the features that the search chose are kept")
        return call.then(rows, "keep_features", weights)
    if relation.startswith("greater"):
        least = call.number("weight", 1) + 1e-12 * (relation == "greater")
        limit = {"k": None, "min_weight": least, "rescale": weights.rescaled}
    elif relation in ("top k", "top p%"):
        limit = {"k": call.whole("k", 10)} if relation == "top k" else {"share": call.number("p", 0.5)}
    else:
        raise Unsupported(f"Kutna has nothing for weight_relation = {relation}.")
    if call.graph.step_of(weights.ref).inputs[0] != rows.ref:
        call.remark(
            "method", "The columns are ranked on the rows that it is given, or else as the model's training rows were."
        )
    return call.then(rows, "select_features", **weights.ranking, **limit)


@maps("weights_to_data performance_to_data similarity_to_data text:wordlist_to_data", "as_table", harmless="table_type")
def to_data(call: Call) -> Ports:
    """Under RapidMiner's column names, where the table has the same shape."""
    value = call.input("(attribute )?weights|performance( vector)?|similarity|word list", Value)
    names = {
        "rank_features": {"column": "Attribute", "weight": "Weight"},
        "distances": {"a": "FIRST_ID", "b": "SECOND_ID", "distance": "DISTANCE"},
        "vocabulary": {"term": "word", "documents": "in documents", "count": "total"},
        **{op: {"metric": "Criterion", "value": "Value"} for op in ("performance", *VALIDATIONS)},
    }.get(call.graph.step_of(value.ref).op)
    rows = Rows(f"{call.step('as_table', value, part='table' if names else '').ref}.table")
    if names is None or "metric" in names:
        call.remark("method", "The table has Kutna's own rows, under Kutna's names for the metrics.")
    return {"table": call.then(rows, "rename", names=names) if names else rows}


@maps(
    "remove_useless_attributes",
    "drop_useless",
    harmless="nominal_useless_below",
    assumed={"numerical_min_deviation": 0, "nominal_useless_above": 1},
)
def remove_useless_attributes(call: Call) -> Rows:
    return call.then(call.rows, "drop_useless", ids=call.flag("nominal_remove_id_like"))


@maps(
    "remove_correlated_attributes",
    "drop_dependent",
    assumed={"attribute_order": "original", "use_absolute_correlation": True},
)
def remove_correlated_attributes(call: Call) -> Rows:
    call.pick(
        "filter_relation", {"greater": True, "greater equals": True, "equals": None, "less equals": None, "less": None}
    )
    call.remark("method", "A column that follows exactly from several others is dropped too.")
    return call.then(call.rows, "drop_dependent", max_correlation=call.number("correlation", 0.95), min_tolerance=0)


@maps(
    "correlation_matrix concurrency:correlation_matrix",
    "correlation",
    harmless="normalize_weights create_weights",
    assumed={"squared_correlation": False},
    differs="Nominal columns are left out, where RapidMiner correlates their internal codes.",
)
def correlation_matrix(call: Call) -> Ports:
    chosen = selection(call)
    return {"matrix": call.step("correlation", call.rows, columns=["*"] if chosen.columns is None else chosen.columns)}


def _reduced(call: Call, op: str, **settings: Any) -> Ports:
    model = call.fit(op, **settings)
    rows = replace(call.rows, ref=call.step("apply", model, call.rows, part="scores").ref, columns=None)
    return {"table": rows, "preprocessing model": Preparation(rows.ref, call.rows.ref)}


def _components(call: Call, share_mode: str, share_key: str, count_key: str, default: str) -> int | float | None:
    mode = call.choice("dimensionality_reduction", ("none", share_mode, "fixed number"), default)
    share, number = call.number(share_key, 0.95), call.whole(count_key, 1)
    return number if mode == "fixed number" else share if mode == share_mode and share < 1 else None


@maps("principal_component_analysis", "pca apply", differs="A component may have the opposite sign.")
def principal_component_analysis(call: Call) -> Ports:
    components = _components(call, "keep variance", "variance_threshold", "number_of_components", "keep variance")
    return _reduced(call, "pca", components=components, matrix="covariance")


@maps(
    "generalized_hebbian_algorithm",
    "pca apply",
    harmless="number_of_iterations learning_rate",
    differs="The components are worked out exactly, and not by iterations.",
)
def generalized_hebbian_algorithm(call: Call) -> Ports:
    number = call.whole("number_of_components", -1)
    return _reduced(call, "pca", components=number if number > 0 else None, matrix="covariance")


@maps(
    "singular_value_decomposition",
    "svd apply",
    differs="A component may have the opposite sign, and the scores are not divided by the singular values.",
)
def singular_value_decomposition(call: Call) -> Ports:
    return _reduced(
        call,
        "svd",
        components=_components(call, "keep percentage", "percentage_threshold", "dimensions", "fixed number"),
    )


@maps(
    "detect_outlier_distances",
    "detect_outliers",
    assumed={"distance_function": "euclidian distance"},
    differs="Rows are ranked by their mean distance to the nearest ones, and not by that to the k-th, on "
    "numeric columns only.",
)
def detect_outlier_distances(call: Call) -> Rows:
    neighbors, number = call.whole("number_of_neighbors", 10), call.whole("number_of_outliers", 10)
    made = call.then(call.rows, "detect_outliers", method="distance", neighbors=neighbors, rows=number, scale=False)
    return replace(made, roles=made.roles | {"outlier": "outlier"})


@maps(
    "detect_outlier_lof",
    "detect_outliers derive",
    harmless="minimal_points_lower_bound",
    assumed={"distance_function": "euclidian distance"},
    differs="The factor is that for the upper bound of points, and not the largest over the range.",
)
def detect_outlier_lof(call: Call) -> Rows:
    neighbors = call.whole("minimal_points_upper_bound", 20)
    made = call.then(call.rows, "detect_outliers", part="factor", method="lof", neighbors=neighbors, scale=False)
    return replace(
        call.then(made, "derive", formulas={"outlier": "outlier_score"}), roles=made.roles | {"outlier": "outlier"}
    )


@maps("model_simulator:data_statistics operator_toolbox:extract_statistics", "describe", harmless="*")
def data_statistics(call: Call) -> Value:
    return call.step("describe", call.rows)


@maps("anova_matrix grouped_anova", "compare_groups", harmless="only_distinct")
def anova(call: Call) -> Value:
    columns, by = call.text("anova_attribute", "") or None, call.text("group_by_attribute", "") or None
    if by is None:
        call.remark("method", "The groups are the label's classes, and not those of every nominal column.")
    return call.step(
        "compare_groups",
        call.rows,
        columns=columns,
        by=by,
        method="pooled",
        alpha=call.number("significance_level", 0.05),
    )
