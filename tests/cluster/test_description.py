import numpy as np
import polars as pl
import pytest
from support import table

import kutna as kt


def people():
    return table(
        roles={"name": "id"},
        name=list("abcdefg"),
        age=[20, 22, 24, None, 60, 62, 64],
        income=[1000.0, 1100, 1200, 1150, 5000, 5100, 5200],
        town=["Brno", "Brno", "Brno", "Praha", "Praha", "Praha", "Praha"],
    )


@pytest.mark.parametrize("settings", [{"method": "z_score"}, {"method": "min_max", "high": 4}])
def test_clusters_are_described_in_the_original_units_below_normalize(settings):
    model = kt.kmeans(kt.normalize(kt.replace_missing(people()), **settings), 2)
    assert model.tables["Centres in original units"].rows() == [(0, 22, 1112.5, "Brno"), (1, 62, 5100, "Praha")]
    assert model.tables["Most typical rows"].row(1) == (1, 62, 5100, "Praha")
    assert model.findings[2] == (
        "Cluster 1 has 3 rows (43%), set apart from the rest by high income (5,100 against 1,110), high age "
        "(62 against 22) and town 'Praha' (100% against 25%). Row f is the most typical."
    )


def test_rows_of_unit_length_are_described_as_they_were():
    model = kt.kmeans(kt.normalize(table(a=[10, 30, 0], b=[0, 0, 7]), method="l2"), 2)
    assert model.tables["Centres in original units"].rows() == [(0, 20, 0), (1, 0, 7)]


def test_size_spread_and_typical_row_equal_a_direct_count():
    iris = kt.read("sample:iris")
    model = kt.kmeans(iris, 3)
    points, labels = iris.frame.drop("species").to_numpy(), kt.apply(model, iris).frame["cluster"].to_numpy()
    assert model.metrics["inertia"] == pytest.approx(78.85144)
    for cluster, row in enumerate(model.tables["Clusters"].iter_rows(named=True)):
        rows = np.flatnonzero(labels == cluster)
        found = np.linalg.norm(points[rows] - points[rows].mean(axis=0), axis=1)
        assert (row["rows"], row["typical_row"]) == ([62, 50, 38][cluster], rows[found.argmin()] + 1)
        assert row["spread"] == pytest.approx(found.mean())


def test_a_column_that_dominates_is_named_until_the_table_is_normalized():
    wine = kt.read("sample:wine")
    assert any("'proline' dominates the distances" in finding for finding in kt.kmeans(wine).findings)
    assert not any("dominates" in finding for finding in kt.kmeans(kt.normalize(wine)).findings)


def test_a_saved_model_keeps_sizes_and_no_rows():
    kt.write(kt.kmeans(people(), 2), "people.kutna")
    loaded = kt.read_model("people.kutna")
    assert loaded.tables["Clusters"].rows() == [(0, 4), (1, 3)]
    new = pl.DataFrame({"town": ["Ostrava"], "income": [4900], "age": [None]})
    assert kt.apply(loaded, new).frame["cluster"].to_list() == [1]


def test_values_with_a_large_offset_are_spelled_with_enough_digits():
    finding = kt.kmeans(table(x=[1000.001, 1000.001, 1000.005]), 2).findings[1]
    assert "low x (1,000.001 against 1,000.005)" in finding


def test_a_cluster_amid_the_others_is_described_by_its_band():
    model = kt.kmeans(table(x=[*range(11), *range(100, 111), *range(200, 211)]), 3)
    assert model.tables["Clusters"]["set_apart_by"][1] == "middling x (mostly 101 to 109)"
