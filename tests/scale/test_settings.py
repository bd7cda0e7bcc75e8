"""On a table larger than memory, a setting that needs all the rows says so, and a sample is never silent."""

import pytest
from streaming import saved
from support import mixed_frame

import kutna as kt

REFUSED = {
    "method spearman": lambda table: kt.correlation(table, method="spearman"),
    "method nearest": lambda table: kt.replace_missing(table, method="nearest"),
    "method interpolate": lambda table: kt.replace_missing(table, method="interpolate"),
    "method target": lambda table: kt.encode(table, method="target"),
    "setting trace": lambda table: kt.decision_tree(table, trace=True),
    "metric manhattan": lambda table: kt.kmeans(table, metric="manhattan"),
    "mode online": kt.som,
    "metric gower": lambda table: kt.hierarchical(table, metric="gower", linkage="single"),
    "exact method": lambda table: kt.hierarchical(table, precluster=0, columns="x"),
    "list of pairs": lambda table: kt.frequent_itemsets(table, transaction="whole", item="colour"),
    "setting min_itemsets": lambda table: kt.frequent_itemsets(table, min_itemsets=10),
}


@pytest.fixture
def table(few_parts):
    path = saved(mixed_frame(4000))
    with kt.use_memory("200KB"):
        yield kt.read(path, label="outcome")


@pytest.mark.parametrize("setting", REFUSED)
def test_the_setting_is_named(setting, table):
    with pytest.raises(kt.KutnaError, match=f"{setting}.* needs all 4,000 rows in memory.*sample"):
        REFUSED[setting](table)


def test_a_description_from_a_sample_says_so_and_keeps_the_true_sizes(table):
    found = kt.kmeans(kt.normalize(table), 2, columns=["gappy", "x"], restarts=1, max_iterations=2)
    assert found.tables["Clusters"]["rows"].sum() == 4000
    assert any("from a random sample of" in finding for finding in found.findings)
    assert "A random sample of" in found.chart_specs()[0]["layout"]["title"]["subtitle"]["text"]
    assert found.tables["Centres in original units"]["gappy"].is_between(35, 65).all()


def test_too_many_itemsets(table):
    with pytest.raises(kt.KutnaError, match="more than 20 frequent itemsets"):
        kt.frequent_itemsets(table, max_itemsets=20)
