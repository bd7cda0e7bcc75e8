"""Each operator gives the same result in memory, streamed, and on a cluster."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import _close, mixed_frame

import kutna as kt
from kutna.core.streaming.parts import is_streamed

ROWS, BUDGET = 24_000, "3MB"
NUMBERS = ["x", "gappy", "whole"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Too large for the budget. It is sorted, so its parts differ, and some lack a class, a category or any gap."""
    random, frame = np.random.default_rng(1), mixed_frame(ROWS)
    frame = frame.with_columns(
        late=pl.when(pl.col("x") < 1.5).then(pl.col("whole") * 3),
        repeats=random.integers(0, 4, ROWS),
        share=random.integers(1, 9, ROWS) / 4,
        outcome=pl.when(pl.col("x") > 1.8).then(pl.lit("extreme")).when(pl.col("whole") > 0).then("outcome"),
        colour=pl.when(pl.col("x") > 2).then(pl.lit("amber")).otherwise("colour"),
        note=pl.lit("x" * 60),
    )
    file = tmp_path_factory.mktemp("rows") / "rows.parquet"
    frame.sort("x").write_parquet(file, row_group_size=1000)
    return str(file)


def read(path, label="outcome", weight=None):
    roles = dict.fromkeys(["repeats", "share", "note"], "meta") | ({weight: "weight"} if weight else {})
    return kt.read(path, label=label, roles=roles)


def scaled(table):
    return kt.normalize(kt.replace_missing(table))


def written(table):
    kt.write(table, "written.parquet")
    with kt.use_memory("1GB"):
        return kt.read(pl.read_parquet("written.parquet"))


def case(steps, **reading):
    return steps, reading


CASES = {
    "describe": case(lambda t: kt.describe(t, ["whole", "late", "colour", "size", "flag", "day", "note"])),
    "describe by": case(lambda t: kt.describe(t, ["whole", "size"], by=["colour", "flag"]), weight="repeats"),
    "correlation": case(lambda t: kt.correlation(t, ["x", "whole", "amount"]), weight="share"),
    "correlation with gaps": case(kt.correlation),
    "cramers_v": case(lambda t: kt.correlation(t, method="cramers_v")),
    "contingency": case(lambda t: kt.contingency(t, "late", "size"), weight="repeats"),
    "replace_missing": case(kt.replace_missing),
    "replace_missing median": case(lambda t: kt.replace_missing(t, method="median"), weight="repeats"),
    "replace_missing constant": case(lambda t: kt.replace_missing(t, method="constant", value=0.5)),
    "replace_missing drop_rows": case(lambda t: kt.replace_missing(t, method="drop_rows")),
    "normalize": case(kt.normalize),
    "normalize weighted": case(lambda t: kt.normalize(t, method="z_score_mad"), weight="share"),
    "normalize min_max": case(lambda t: kt.normalize(t, method="min_max")),
    "normalize robust": case(lambda t: kt.normalize(t, method="robust")),
    "normalize l2": case(lambda t: kt.normalize(t, method="l2")),
    "encode": case(lambda t: kt.encode(t, max_categories=2)),
    "encode ordinal": case(lambda t: kt.encode(t, method="ordinal")),
    "pca": case(kt.pca, weight="share"),
    "linear_regression": case(lambda t: kt.linear_regression(scaled(t), ridge=2), label="amount", weight="share"),
    "linear_regression collinear": case(kt.linear_regression, label="amount"),
    "linear_regression by QR": case(lambda t: kt.linear_regression(kt.encode(t)), label="amount"),
    "naive_bayes": case(kt.naive_bayes, weight="share"),
    "decision_tree": case(lambda t: kt.decision_tree(t, max_depth=4), weight="repeats"),
    "decision_tree in full": case(lambda t: kt.decision_tree(t, min_leaf=40, criterion="gini", nominal_split="binary")),
    "decision_tree of a number": case(lambda t: kt.decision_tree(t, max_depth=3), label="amount", weight="share"),
    "frequent_itemsets": case(lambda t: kt.frequent_itemsets(t, 0.15)),
    "closed itemsets": case(lambda t: kt.frequent_itemsets(t, kind="closed", max_length=2, bins=4), weight="share"),
    "filter": case(lambda t: kt.filter(t, "gappy > 55 and colour != 'red'")),
    "row-wise steps": case(lambda t: kt.rename(kt.derive(kt.select(t, NUMBERS), {"ratio": "x / gappy"}), {"x": "z"})),
    "aggregate": case(lambda t: kt.aggregate(t, by=["colour", "size"])),
    "join": case(lambda t: kt.join(t, pl.DataFrame({"colour": ["red", "amber"], "hue": [0, 45]}), "colour")),
    "split": case(lambda t: kt.split(scaled(t)).test),
    "cross_validate": case(lambda t: kt.cross_validate(kt.naive_bayes(kt.replace_missing(t)), 2)),
    "apply": case(lambda t: kt.apply(kt.linear_regression(scaled(t)), t), label="amount"),
    "apply of clusters": case(lambda t: kt.apply(kt.kmeans(scaled(t), 3, restarts=1, max_iterations=2), t)),
    "performance": case(lambda t: kt.performance(kt.apply(kt.naive_bayes((p := kt.split(t)).train), p.test))),
    "write": case(lambda t: written(scaled(t))),
    "kmeans": case(lambda t: kt.kmeans(scaled(t), 4, restarts=2, max_iterations=6)),
    "kmeans to the end": case(lambda t: kt.kmeans(t, 2, columns="whole", init="random", restarts=1, tolerance=0)),
    "kmeans with an empty start": case(
        lambda t: kt.kmeans(t, columns=["x", "gappy"], init=[[0, 40], [0, 60], [900, 0]], max_iterations=3),
        weight="repeats",
    ),
    "kmeans cosine": case(lambda t: kt.kmeans(t, 3, columns=["whole", "late"], metric="cosine", restarts=1)),
    "kmeans of few rows": case(lambda t: kt.kmeans(t, 5, columns="size")),
    "som": case(lambda t: kt.som(scaled(t), 2, 3, mode="batch", epochs=3, columns=NUMBERS), weight="share"),
    "hierarchical": case(lambda t: kt.hierarchical(scaled(t), 3, precluster=12, columns=NUMBERS)),
}
# A clustering describes the clusters of a stream from a sample, so only its own figures must agree.
SAMPLED = ("kmeans", "som", "hierarchical")


def outcome(result, name):
    if isinstance(result, kt.Table):
        return result.lazy.collect(), result.metrics, {}, [*result.findings, result.types]
    if name.startswith(SAMPLED):
        return result.frame, result.metrics, {"sizes": result.tables["Clusters"]["cluster", "rows", "share"]}, []
    return result.frame, result.metrics, result.tables, result.findings


def assert_agree(expected, found):
    for ours, theirs in [(expected[0], found[0]), *zip(expected[2].values(), found[2].values(), strict=True)]:
        assert_frame_equal(ours, theirs, rel_tol=1e-8, abs_tol=1e-10)
    assert _close(expected[1], found[1]), (expected[1], found[1])
    assert expected[3] == found[3]


@pytest.mark.parametrize("name", CASES)
def test_memory_stream_and_cluster_agree(name, path, client, tasks_run, few_parts):
    steps, reading = CASES[name]
    expected = outcome(steps(read(path, **reading)), name)
    for cluster in (None, client):
        with kt.use_memory(BUDGET), kt.use_cluster(cluster):
            table = read(path, **reading)
            assert is_streamed(table)
            with pytest.raises(kt.KutnaError, match="sample"):
                table.frame  # noqa: B018
            result = steps(table)
            assert_agree(expected, outcome(result, name))
            result.chart_specs()
    assert sum(tasks_run()) >= 3
