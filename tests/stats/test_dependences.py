import numpy as np
import polars as pl
import pytest
from scipy import stats
from support import table

import kutna as kt


def pair(**columns):
    return kt.dependences(table(**columns)).frame.row(0, named=True)


def test_two_numbers_have_spearmans_rho_on_the_rows_that_both_know():
    random = np.random.default_rng(0)
    x = random.lognormal(size=200).round(1)
    y = (3 * random.normal(size=200) - x).round()
    x[:30], y[20:45] = np.nan, np.nan
    found, expected = pair(x=x, y=y), stats.spearmanr(x[45:], y[45:])
    assert (found["shape"], found["n"]) == ("falling", 155)
    assert found["strength"] == pytest.approx(-expected.statistic)
    assert found["p"] == pytest.approx(3 * expected.pvalue)


def test_a_number_by_category_has_kruskal_and_wallis_p():
    random = np.random.default_rng(1)
    kind = random.choice(list("abc"), 150)
    size = (random.normal(size=150) + (kind == "b")).round(1)
    found = pair(size=size, kind=kind)
    assert (found["a"], found["shape"]) == ("kind", "levels")
    assert found["p"] == pytest.approx(stats.kruskal(*(size[kind == each] for each in "abc")).pvalue)


def test_categories_have_the_more_cautious_of_two_tests():
    counts = np.array([[300, 100, 50], [200, 200, 150]])
    cells = np.repeat(np.argwhere(counts), counts.ravel(), axis=0)
    found = pair(a=np.array(list("xy"))[cells[:, 0]], b=np.array(list("pqr"))[cells[:, 1]])
    assert found["p"] == pytest.approx(max(stats.chi2_contingency(counts, lambda_=power).pvalue for power in (0, 1)))
    assert found["strength"] == pytest.approx(stats.contingency.association(counts), abs=0.005)


def test_two_rare_values_that_meet_once_are_no_link():
    assert pair(a=[1] + [0] * 499, b=[1] + [0] * 499)["p"] > 1e-4


def test_a_u_shape_is_found_and_told_from_its_cause():
    x = np.random.default_rng(2).uniform(-1, 1, 400)
    found = pair(y=x**2, x=x)
    assert (found["a"], found["shape"]) == ("x", "curved")


def test_weights_count_as_repeats():
    frame = kt.read("sample:iris").frame
    repeats = np.random.default_rng(0).integers(0, 4, 150)
    weighted = kt.dependences(kt.read(frame.with_columns(w=repeats), roles={"w": "weight"}))
    repeated = kt.dependences(frame[np.repeat(np.arange(150), repeats)])
    assert weighted.frame["strength"].to_list() == pytest.approx(repeated.frame["strength"].to_list())


def test_twins_are_told_once_and_the_figures_are_true():
    x = np.arange(1.0, 101)
    y = x + np.random.default_rng(3).normal(0, 25, 100).round()
    found = kt.dependences(table(cm=x, inches=x / 2.54, weight=y))
    assert found.tables["Twins"].rows() == [("inches", "cm")]
    assert found.tables["Clearest links"]["finding"].to_list() == [
        f"'weight' rises with 'cm': the median is {np.median(y[:25]):g} where cm is at most 25, and "
        f"{np.median(y[75:]):g} where it is at least 76."
    ]


def test_noise_is_seldom_linked():
    def noise(random):
        rare = {f"rare{n}": random.choice(list("abcde"), 150, p=[0.9, 0.05, 0.03, 0.01, 0.01]) for n in range(3)}
        zeros = {f"zeros{n}": random.exponential(size=150) * (random.random(150) < 0.05) for n in range(3)}
        return table(x=random.normal(size=150), **rare, **zeros)

    alarms = [kt.dependences(noise(np.random.default_rng(s)), alpha=0.05).metrics["significant"] for s in range(60)]
    assert np.count_nonzero(alarms) <= 5


def test_series_that_merely_drift_are_not_linked():
    walks = pl.DataFrame(np.random.default_rng(0).normal(size=(1000, 6)).cumsum(axis=0)).with_row_index("t")
    assert kt.dependences(walks.drop("t")).metrics["significant"] > 8
    assert kt.dependences(kt.read(walks, roles={"t": "order"})).metrics["significant"] == 0


def test_a_screen_finds_the_link_among_many_columns_and_counts_every_pair():
    values = np.random.default_rng(0).normal(size=(200, 80))
    values[:, 70] += values[:, 7]
    frame = pl.DataFrame(values).with_columns(sign=np.where(values[:, 3] > 0, "up", "down"))
    found = kt.dependences(frame, max_pairs=20)
    assert found.frame.select("a", "b").rows()[:2] == [("sign", "column_3"), ("column_7", "column_70")]
    assert found.metrics == {"pairs": 3240, "significant": 2, "twins": 0}
    assert found.frame["p_adjusted"][0] == pytest.approx(3240 * found.frame["p"][0])
