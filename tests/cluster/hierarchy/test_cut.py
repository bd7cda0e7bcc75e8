import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import mixed, mixed_frame, table

import kutna as kt

CONTRACT = {
    "cut": [
        lambda t: kt.cut(kt.hierarchical(t), 3),
        lambda t: kt.cut(kt.divisive(kt.normalize(kt.encode(kt.replace_missing(t)))), height=6),
    ]
}


def test_equal_rows_can_be_cut_apart():
    assert kt.cut(kt.hierarchical(table(x=[4, 4, 9])), k=3)["cluster"].to_list() == [0, 1, 2]


def test_more_clusters_than_rows_gives_one_for_each_and_says_why():
    found = kt.cut(kt.hierarchical(table(x=[1, 5])), k=7)
    assert "It is cut into 2 clusters, not 7, because it has only 2 rows." in found.findings


def test_the_default_cut_is_at_the_widest_gap_and_clusters_are_numbered_by_size():
    tree = kt.hierarchical(table(x=[40, 20, 21, 0, 1, 2]), linkage="single")
    assert kt.cut(tree)["cluster"].to_list() == [2, 1, 1, 0, 0, 0]
    assert "3 clusters, between the heights 1 and 18" in tree.findings[1]
    assert kt.hierarchical(table(x=[3, 3, 3])).metrics["k"] == 1


def test_a_new_row_joins_its_nearest_leaf():
    tree = kt.hierarchical(table(x=[0, 2, 4, 6, 8, 12]), 2, linkage="single")
    assert kt.apply(tree, table(x=[9.5, 10.5, -7]))["cluster"].to_list() == [0, 1, 0]


def test_a_row_of_weight_zero_takes_no_part_but_gets_a_cluster():
    tree = kt.hierarchical(table(x=[0, 1, 100, 9, 10], w=[1, 1, 0, 1, 2], roles={"w": "weight"}), 2)
    assert kt.cut(tree)["cluster"].to_list() == [1, 1, 0, 0, 0]


@pytest.mark.parametrize("prepare", [kt.normalize, lambda t: kt.normalize(kt.encode(kt.replace_missing(t)))])
def test_rows_are_shown_as_they_were_before_the_learned_steps(prepare):
    tree = kt.hierarchical(prepare(mixed()), 3)
    found = kt.cut(tree)
    assert_frame_equal(found.frame.drop("cluster"), mixed_frame())
    assert found["cluster"].equals(kt.apply(tree, mixed())["cluster"])
    assert (found.roles["cluster"], found.roles["outcome"]) == ("cluster", "label")


def test_fixed_steps_are_kept_and_dropped_columns_stay_dropped():
    rows = kt.derive(mixed(), formulas={"twice": "2 * whole"})
    found = kt.cut(kt.hierarchical(kt.select(kt.normalize(rows), ["x", "twice"])), 2)
    assert set(found.types) == {"x", "twice", "outcome", "cluster"}
    assert found["twice"].equals(rows["twice"])


def test_the_hierarchy_is_refitted_without_the_held_out_rows():
    frame = mixed_frame().select("x", "amount", "outcome")

    def training_clusters(rows):
        clustered = kt.cut(kt.hierarchical(kt.normalize(kt.read(rows, label="outcome"))), 4)
        return kt.split(clustered, ratios=[0.5, 0.5], sampling="linear").train.frame

    spoiled = frame.with_columns(x=pl.when(pl.int_range(80) < 40).then("x").otherwise(pl.col("x") * 1000))
    assert_frame_equal(training_clusters(spoiled), training_clusters(frame))
    assert_frame_equal(
        training_clusters(frame),
        kt.cut(kt.hierarchical(kt.normalize(frame[:40, :2])), 4).frame.insert_column(2, frame["outcome"][:40]),
    )


def test_clusters_can_be_a_feature_in_validation():
    clustered = kt.cut(kt.hierarchical(kt.normalize(kt.read("sample:wine"))), 3)
    only_clusters = kt.select(kt.set_role(clustered, roles={"cluster": "regular"}), "cluster")
    assert kt.cross_validate(kt.decision_tree(only_clusters), folds=5).metrics["accuracy"] > 0.8


def test_only_a_hierarchy_can_be_cut_and_only_in_one_way():
    with pytest.raises(kt.KutnaError, match="this model is from kmeans"):
        kt.cut(kt.kmeans(mixed()), 2)
    with pytest.raises(kt.KutnaError, match="either into k clusters or at a height"):
        kt.cut(kt.hierarchical(mixed()), 2, height=1)


def test_a_small_dendrogram_names_its_rows_and_draws_each_height():
    tree = kt.hierarchical(table(name=["a", "<b>", "c"], x=[0, 10, 1], roles={"name": "id"}), linkage="complete")
    chart = tree.chart_specs()[0]
    assert chart["layout"]["xaxis"]["ticktext"] == ["a", "c", "&lt;b&gt;"]
    assert {y for trace in chart["data"] if trace["mode"] == "lines" for y in trace["y"]} == {None, 0, 1, 10}
    assert 1 < chart["layout"]["shapes"][0]["y0"] < 10


def test_a_large_dendrogram_accounts_for_every_row_and_looks_past_outliers():
    random = np.random.default_rng(0)
    groups = random.normal(size=(20_000, 2)) + 9 * random.integers(0, 2, (20_000, 1))
    tree = kt.hierarchical(np.vstack([groups, random.uniform(-900, 900, (80, 2))]), 1, linkage="single")
    layout = tree.chart_specs()[0]["layout"]
    sizes = [int(tick.replace(",", "")) for tick in layout["xaxis"]["ticktext"]]
    assert 10 < len(sizes) <= 40
    assert f"side branches with {20_080 - sum(sizes):,} rows" in layout["title"]["subtitle"]["text"]
    assert max(sizes) < 11_000


@pytest.mark.parametrize("prepare", [kt.normalize, kt.select])
def test_a_feature_called_cluster_is_kept_beside_the_clusters(prepare):
    found = kt.cut(kt.hierarchical(prepare(table(cluster=[1, 2, 8, 9, 10]), "cluster")), k=2)
    assert found.frame.to_dict(as_series=False) == {"earlier cluster": [1, 2, 8, 9, 10], "cluster": [1, 1, 0, 0, 0]}
    assert found.roles == {"earlier cluster": "meta", "cluster": "cluster"}


def test_the_automatic_cut_does_not_leave_every_row_alone():
    assert kt.hierarchical(table(x=[0, 10, 21, 33]), linkage="single").metrics["k"] < 4
