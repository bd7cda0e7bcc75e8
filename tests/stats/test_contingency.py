import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import Table
from support import table

import kutna as kt

CONTRACT = {
    "contingency": [
        lambda rows: kt.contingency(rows, "colour"),
        lambda rows: kt.contingency(rows, "x", "size", draws=50),
    ]
}


def from_counts(counts, **settings):
    x, y = np.indices(np.shape(counts)).reshape(2, -1)
    return kt.contingency(table(x=x, y=y, n=np.ravel(counts), roles={"n": "weight"}), rows="x", columns="y", **settings)


def exact_fisher(counts):
    """By listing every table of two rows that has the same margins."""
    columns, chances = np.sum(counts, axis=0), stats.multivariate_hypergeom(np.sum(counts, axis=0), sum(counts[0]))
    tops = [top for top in itertools.product(*(range(size + 1) for size in columns)) if sum(top) == sum(counts[0])]
    each = chances.pmf(tops)
    return each[each <= chances.pmf(counts[0]) * (1 + 1e-9)].sum()


def test_worked_chi_square():
    result = from_counts([[20, 50], [20, 10]])
    metrics = result.metrics
    assert result.frame["expected"].to_list() == [28, 42, 12, 18]
    assert (metrics["test"], round(metrics["chi2"], 3), metrics["df"]) == ("chi_square", 12.698, 1)
    assert (round(metrics["p"], 6), round(metrics["critical"], 3), metrics["odds_ratio"]) == (0.000366, 3.841, 0.2)
    assert result.tables["Observed"].rows() == [("0", 20, 50, 70), ("1", 20, 10, 30), ("total", 40, 60, 100)]


def test_worked_fisher():
    metrics = from_counts([[2, 5], [2, 1]]).metrics
    assert (metrics["test"], metrics["p"]) == ("fisher", pytest.approx(0.5))


def test_raw_rows_with_gaps_agree_with_statsmodels():
    x, y = np.random.default_rng(0).integers(0, [[3], [4]], (2, 500))
    result = kt.contingency(table(x=[*x.tolist(), 9, None], y=[*y.tolist(), None, 1], label="y"), "x")
    reference = Table(stats.contingency.crosstab(x, y).count)
    assert result.metrics["p"] == pytest.approx(reference.test_nominal_association().pvalue, rel=1e-9)
    np.testing.assert_allclose(result.frame["contribution"], reference.chi2_contribs.ravel(), rtol=1e-9)
    np.testing.assert_allclose(result.frame["residual"], reference.standardized_resids.ravel(), rtol=1e-9)
    assert "1 in 'x' and 1 in 'y'" in result.findings[-1]


@pytest.mark.parametrize("counts", [[[3, 1, 4], [1, 5, 2]], [[2, 2, 2], [2, 2, 2]], [[8, 0, 1, 2], [1, 3, 4, 0]]])
def test_simulated_fisher_is_near_the_exact_value(counts):
    exact, first = exact_fisher(counts), from_counts(counts).metrics
    assert first["test"] == "fisher"
    assert first["p"] == pytest.approx(exact, abs=4 * (exact * abs(1 - exact) / 20_000) ** 0.5 + 1e-9)
    assert first == from_counts(counts).metrics


def test_an_overwhelming_table_gets_an_upper_bound():
    counts = [[30, 0, 1], [0, 30, 2]]
    assert exact_fisher(counts) <= from_counts(counts).metrics["p"] < 1e-10


def test_fractional_counts_say_that_p_is_rough():
    result = from_counts([[1.5, 2], [3, 0.5]])
    assert result.metrics["test"] == "chi_square"
    assert "p is rough" in result.findings[-2]


def test_tables_that_cannot_be_tested():
    with pytest.raises(kt.KutnaError, match="'x' has only one value"):
        from_counts([[2, 5], [0, 0]])
    with pytest.raises(kt.KutnaError, match="limit is 100,000 cells"):
        kt.contingency(table(x=range(500), y=range(500)), "x", "y")
    with pytest.raises(kt.KutnaError, match="no label"):
        kt.contingency(table(x=[1, 2]), "x")


def test_values_that_clash_with_the_margins_names():
    observed = kt.contingency(table(x=["total", "b"], y=["total", ""]), "x", "y").tables["Observed"]
    assert observed.columns == ["x \\ y", "", "total", "total_2"]
