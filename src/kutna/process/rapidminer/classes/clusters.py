"""Clusterings, distances and association rules."""

from dataclasses import replace
from typing import Any

from kutna.prepare.formula.syntax import quoted_name, quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.classes.columns import label_name, with_roles
from kutna.process.rapidminer.classes.learners import DISTANCES, metric_of
from kutna.process.rapidminer.classes.scoring import applied
from kutna.process.rapidminer.functions import as_text
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import NOMINAL, NUMERIC
from kutna.process.rapidminer.values import Fitted, Rows, Score, Value

_NUMBERED = "Clusters are numbered 0, 1, ... from the largest"
_STARTS = f"{_NUMBERED}, and their starts are drawn from other random numbers."


def _clustered(call: Call, model: Fitted) -> Ports:
    rows = applied(call, model, call.rows, part="clusters", spare=True)
    call.read.add("add_cluster_attribute")  # The column does no harm, as it is no feature.
    if call.flag("remove_unlabeled") and call.node.type == "dbscan":
        rows = call.then(rows, "filter", part="without noise", spare=True, where="cluster >= 0")
    if call.flag("add_as_label"):
        rows = call.then(rows, "set_type", part="classes", types={"cluster": "nominal"})
        if rows.with_role("label") == "label":
            rows = replace(call.then(rows, "select", part="unlabelled", drop="label"), roles={})
        rows = with_roles(
            call,
            replace(call.then(rows, "rename", part="name", names={"cluster": "label"}), roles={}),
            [("label", "label")],
            "label",
        )
    return {"model": model, "table": rows}


def _runs(call: Call) -> dict[str, Any]:
    return {
        "restarts": call.whole("max_runs", 10),
        "max_iterations": call.whole("max_optimization_steps", 100),
        "seed": call.seed(),
    }


@maps("k_means concurrency:k_means fast_k_means", "kmeans apply", harmless=DISTANCES, differs=_STARTS)
def k_means(call: Call) -> Ports:
    newer = ":" in call.node.type and call.node.version >= (9, 1)
    metric = metric_of(call, "NumericalMeasures" if call.node.type.startswith("fast") else "BregmanDivergences")
    if metric not in ("euclidean", "cosine", "manhattan"):
        call.cannot("measure_types", "the distance is Euclidean")
        metric = "euclidean"
    init = "k-means++" if call.flag("determine_good_start_values", newer) else "random"
    return _clustered(
        call, call.fit("kmeans", k=call.whole("k", 5 if newer else 2), metric=metric, init=init, **_runs(call))
    )


@maps(
    "x_means",
    "xmeans apply",
    harmless=f"{DISTANCES} determine_good_start_values clustering_algorithm",
    differs=f"{_NUMBERED}. k is raised step by step, and not by splitting clusters.",
)
def x_means(call: Call) -> Ports:
    if metric_of(call, "NumericalMeasures") != "euclidean":
        call.cannot("measure_types", "the distance is Euclidean")
    return _clustered(
        call, call.fit("xmeans", min_k=call.whole("k_min", 2), max_k=call.whole("k_max", 60), **_runs(call))
    )


@maps("k_medoids", "kmedoids apply", harmless=DISTANCES, differs=_STARTS)
def k_medoids(call: Call) -> Ports:
    return _clustered(call, call.fit("kmedoids", k=call.whole("k", 2), metric=metric_of(call), **_runs(call)))


@maps(
    "dbscan",
    "dbscan apply",
    harmless=DISTANCES,
    differs=f"{_NUMBERED}, and noise is -1, where RapidMiner makes it cluster_0.",
)
def dbscan(call: Call) -> Ports:
    radius, points = call.number("epsilon", 1), call.whole("min_points", 5)
    return _clustered(call, call.fit("dbscan", radius=radius, min_points=points, metric=metric_of(call)))


@maps(
    "expectation_maximization_clustering",
    "gaussian_mixture apply",
    harmless="quality inital_distribution show_probabilities",
    differs=_STARTS,
)
def expectation_maximization(call: Call) -> Ports:
    covariance = "full" if call.flag("correlated_attributes", True) else "diagonal"
    return _clustered(call, call.fit("gaussian_mixture", k=call.whole("k", 2), covariance=covariance, **_runs(call)))


@maps("agglomerative_clustering", "hierarchical", harmless=DISTANCES)
def agglomerative_clustering(call: Call) -> Fitted:
    linkage = call.pick("mode", {"SingleLink": "single", "CompleteLink": "complete", "AverageLink": "average"})
    return call.fit("hierarchical", linkage=linkage, metric=metric_of(call))


@maps(
    "top_down_clustering",
    "divisive apply",
    harmless="create_cluster_label max_depth max_leaf_size",
    differs="Clusters are split by splinter groups down to single rows, whichever clustering is inside it.",
)
def top_down_clustering(call: Call) -> Ports:
    return _clustered(call, call.fit("divisive"))


@maps("flatten_clustering", "cut", differs=f"{_NUMBERED}.", assumed={"add_as_label": False, "remove_unlabeled": False})
def flatten_clustering(call: Call) -> Ports:
    cut = call.step("cut", call.input("hierarchical", Fitted), k=call.whole("number_of_clusters", 3))
    rows = replace(call.rows, ref=cut.ref, columns=None, roles=call.rows.roles | {"cluster": "cluster"})
    return {"flat": rows, "table": rows}


@maps(
    "self_organizing_map",
    "som apply",
    harmless="learning_rate_end adaption_radius_*",
    assumed={"number_of_dimensions": 2},
    differs="The columns stay, and each row's place is added as map_row and map_col.",
)
def self_organizing_map(call: Call) -> Ports:
    size, rate = call.whole("net_size", 30), call.number("learning_rate_start", 0.8)
    model = call.fit(
        "som", rows=size, cols=size, epochs=call.whole("training_rounds", 30), learning_rate=rate, seed=call.seed()
    )
    return {"table": applied(call, model, call.rows, part="places"), "preprocessing model": model}


@maps(
    "cluster_distance_performance cluster_density_performance cluster_count_performance item_distribution_performance",
    "cluster_quality",
    harmless="main_criterion* normalize maximize measure",
    differs="It gives Kutna's own scores, none of them negated. "
    "The average within-centroid distance is inertia / rows.",
)
def cluster_performance(call: Call) -> Ports:
    clustering = call.input("cluster model", Value)
    metric = "davies_bouldin" if call.text("main_criterion", "").startswith(("Davies", "1")) else "inertia"
    return dict.fromkeys(
        ("performance", "performance vector"), Score(call.step("cluster_quality", clustering).ref, metric=metric)
    )


@maps("map_clustering_on_labels", "derive", differs="Each cluster gets its commonest class, which two may share.")
def map_clustering_on_labels(call: Call) -> Rows:
    commonest = f"mode({quoted_name(label_name(call.rows))}) OVER (PARTITION BY cluster)"
    rows = call.then(call.rows, "derive", part="classes", formulas={"prediction": commonest})
    return with_roles(call, rows, [("prediction", "prediction")])


@maps("extract_prototypes", "as_table")
def extract_prototypes(call: Call) -> Rows:
    return Rows(f"{call.step('as_table', call.model).ref}.table")


@maps(
    "model_simulator:cluster_model_visualizer",
    harmless="*",
    differs="A clustering's own result describes its clusters.",
)
def cluster_model_visualizer(call: Call) -> Ports:
    call.optional("clustered data")
    return {"visualizer output": call.model, "model output": call.model}


@maps(
    "data_to_similarity data_to_similarity_data",
    "distances",
    harmless=DISTANCES,
    differs="It gives distances, each pair once.",
)
def data_to_similarity(call: Call) -> Ports:
    distances = call.step("distances", call.rows, metric=metric_of(call))
    if call.node.type.endswith("data"):
        return {"similarity example set": Rows(f"{call.step('as_table', distances, part='table').ref}.table")}
    return {"similarity": distances}


@maps(
    "cross_distances",
    "distances as_table",
    harmless=f"{DISTANCES} k search_for",
    assumed={"only_top_k": False, "compute_similarities": False},
)
def cross_distances(call: Call) -> Ports:
    pairs = call.step(
        "distances",
        call.input("request set", Rows),
        call.input("reference set", Rows),
        part="pairs",
        metric=metric_of(call),
    )
    rows = Rows(f"{call.step('as_table', pairs, part='table').ref}.table")
    return {"result set": call.then(rows, "rename", names={"a": "request", "b": "document"})}


@maps(
    "fp_growth concurrency:fp_growth",
    "frequent_itemsets",
    harmless="min_number_of_itemsets min_frequency min_support positive_value *_separators "
    "trim_item_names use_quotes quotes_character escape_character",
    assumed={"max_number_of_retries": 15, "requirement_decrease_factor": 0.9, "support_decrease_factor": 0.9},
)
def fp_growth(call: Call) -> Ports:
    rows, columns = _baskets(call)
    by_count = call.choice("min_requirement", ("support", "frequency")) == "frequency"
    least = (
        {"min_count": call.whole("min_frequency", 100)}
        if by_count
        else {"min_support": call.number("min_support", 0.95)}
    )
    shortest = call.whole(call.first_of("min_items_per_itemset", "min_number_of_items_in_an_itemset"), 1)
    longest = call.whole(call.first_of("max_items_per_itemset", "max_number_of_items_in_an_itemset", "max_items"), 0)
    sets = call.fit(
        "frequent_itemsets",
        rows,
        columns=columns,
        min_itemsets=call.whole("min_number_of_itemsets", 100) or None
        if call.flag("find_min_number_of_itemsets", True)
        else None,
        min_length=max(1, shortest),
        max_length=longest if longest > 0 else None,
        max_itemsets=max(call.whole("max_number_of_itemsets", 0), 5_000_000),
        **least,
    )
    return {"frequent sets": sets}


def _baskets(call: Call) -> tuple[Rows, list[str]]:
    """A table in which the items are tokens or true values, and the columns that hold them."""
    forms = ("item list in a column", "items in separate columns", "items in dummy coded columns")
    rows, form = call.rows, call.choice("input_format", forms, forms[2])
    vectors = [step for _, step in call.graph.chain(rows.ref) if step.op == "vectorize"]
    if vectors:
        call.remark("method", "The items are the documents' tokens, with none pruned.")
        return replace(rows, ref=vectors[0].inputs[0]), ["tokens"]
    if form == forms[0]:
        separators = call.text(call.first_of("item_separators", "column_separators"), "|")
        inside = "[^" + java.in_brackets(java.literal(separators) or separators)
        words = call.then(rows, "set_type", part="text", types={"nominal": "text"})
        return call.then(
            words, "tokenize", part="items", pattern=rf"{inside}\s](?:{inside}]*{inside}\s])?", lowercase=False
        ), ["tokens"]
    if form == forms[1]:
        key = f"{call.node.name} row"
        numbered = call.then(rows, "add_id", part="rows", name=key)
        pairs = call.then(numbered, "unpivot", part="pairs", columns=NOMINAL, value="item", drop_missing=True)
        lists = call.then(pairs, "aggregate", part="lists", by=key, values={"items": "string_agg(item, '|')"})
        return call.then(lists, "tokenize", part="items", column="items", pattern="[^|]+", lowercase=False), ["tokens"]
    positive = call.text("positive_value", "")
    if not positive:
        call.remark("method", "An item is present where its column is true, yes, y, t or 1.")
    present = (
        f"{{column}} = {quoted_text(positive)}"
        if positive
        else f"lower({as_text('{column}')}) IN ('true', 'yes', 'y', 't', '1', '1.0')"
    )
    formula = f"count(DISTINCT {{column}}) <= 2 AND {present}"
    return call.then(rows, "derive_each", part="items", formula=formula, types=NOMINAL + NUMERIC), ["nominal"]


@maps(
    "create_association_rules", "association_rules", harmless="gain_theta laplace_k min_confidence min_criterion_value"
)
def create_association_rules(call: Call) -> Ports:
    by_lift = call.pick("criterion", {"confidence": "confidence", "lift": "lift", "conviction": None}) == "lift"
    least = (
        {"min_confidence": 0, "min_lift": call.number("min_criterion_value", 0.8)}
        if by_lift
        else {"min_confidence": call.number("min_confidence", 0.8)}
    )
    return {"rules": call.fit("association_rules", call.input("item sets", Fitted), max_consequent=None, **least)}


@maps(
    "apply_association_rules",
    "apply",
    harmless="confidence_aggregation_method positive_value",
    differs="It adds each row's recommendations, and not a confidence for every item.",
)
def apply_association_rules(call: Call) -> Rows:
    return applied(call, call.input("(association )?rules", Fitted), call.rows)


@maps(
    "item_sets_to_data",
    "as_table",
    harmless="*",
    differs="The table has Kutna's own columns.",
)
def sets_to_data(call: Call) -> Rows:
    return Rows(f"{call.step('as_table', call.input('.*', Value)).ref}.table")
