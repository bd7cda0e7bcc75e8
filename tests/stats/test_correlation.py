import itertools
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support import mixed, mixed_frame, table

import kutna as kt

REFERENCES = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
METHODS = [*REFERENCES, "cramers_v"]
CONTRACT = {"correlation": [partial(kt.correlation, method=method) for method in METHODS]}


def by_pair(result):
    return {(row["a"], row["b"]): row for row in result.frame.to_dicts()}


def test_worked_example():
    result = kt.correlation(table(A=[1, 2, 3, 4], B=[5, -4, 9, 11]))
    row = result.frame.row(0, named=True)
    assert (row["a"], row["b"], round(row["r"], 4), round(row["p"], 4), row["n"]) == ("A", "B", 0.6016, 0.3984, 4)
    assert result.findings == ["'A' and 'B' show no clear link: r = 0.60 in 4 rows, p = 0.4."]


@pytest.mark.parametrize("method", REFERENCES)
@pytest.mark.parametrize(("rows", "gaps", "offset"), [(20, 0, 0), (300, 0, 1e9), (25, 0.2, 0), (300, 0.2, 1e9)])
def test_agrees_with_scipy(method, rows, gaps, offset):
    random = np.random.default_rng(rows)
    data = random.normal(size=(4, rows)) + 0.5 * random.normal(size=rows)
    data[2:] = data[2:].round()
    data = offset + 1e-3 * data
    data[random.random(data.shape) < gaps] = np.nan
    found = by_pair(kt.correlation(table(**dict(zip("abcd", data, strict=True))), method=method))
    for (a, x), (b, y) in itertools.combinations(zip("abcd", data - offset, strict=True), 2):
        both = ~np.isnan(x + y)
        expected = [*REFERENCES[method](x[both], y[both]), both.sum()]
        assert [found[a, b][name] for name in "rpn"] == pytest.approx(expected, rel=1e-9, abs=0)


CELLS = st.sampled_from([None, 0.1, 0.3, -2.0, 7.0])


@pytest.mark.parametrize("method", REFERENCES)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12))
def test_small_tables_with_ties_and_gaps(method, rows):
    frame = pl.DataFrame(rows, {"x": pl.Float64, "y": pl.Float64}, orient="row")
    x, y = frame.drop_nulls()
    expected = pytest.approx(REFERENCES[method](x, y)[0]) if min(x.n_unique(), y.n_unique()) > 1 else None
    assert kt.correlation(frame, method=method).metrics["r"] == expected


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("complete", [False, True])
def test_weights_act_as_repeats(method, complete):
    frame = mixed_frame().drop_nulls() if complete else mixed_frame()
    weights = np.random.default_rng(1).integers(0, 4, len(frame))
    weighted = kt.correlation(kt.read(frame.with_columns(w=weights), roles={"w": "weight"}), method=method)
    repeated = kt.correlation(frame[np.repeat(np.arange(len(frame)), weights)], method=method)
    assert_frame_equal(weighted.frame, repeated.frame, rel_tol=1e-9, abs_tol=0)


def test_a_pair_whose_rows_lie_far_from_the_rest_of_a_column():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    found = kt.correlation(table(x=[*x, *[1e12] * 100], y=[*y, *[None] * 100])).metrics["r"]
    assert found == pytest.approx(stats.pearsonr(x, y).statistic, rel=1e-9)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(scale):
    found = kt.correlation(table(A=scale * np.arange(1.0, 5), B=[5, -4, 9, 11])).metrics["r"]
    assert round(found, 4) == 0.6016


def test_cramers_v_agrees_with_scipy():
    frame = mixed_frame(400)
    for (a, b), row in by_pair(kt.correlation(frame, method="cramers_v")).items():
        counts = stats.contingency.crosstab(*(c.cast(pl.String).to_list() for c in frame.select(a, b).drop_nulls()))[1]
        expected = [stats.contingency.association(counts), stats.chi2_contingency(counts, correction=False).pvalue]
        assert [row["r"], row["p"]] == pytest.approx(expected, rel=1e-9, abs=0)


def test_many_pairs_of_noise_give_no_finding():
    result = kt.correlation(np.random.default_rng(0).normal(size=(100, 40)))
    assert (result.frame["p"] < 0.05).sum() > 20
    assert result.findings[0].startswith("None of the 780 pairs")


def test_adjusted_p_is_holms():
    frame = kt.correlation("sample:wine").frame
    np.testing.assert_allclose(frame["p_adjusted"], multipletests(frame["p"], method="holm")[1], rtol=1e-12)


def test_a_link_that_rests_on_one_row_is_doubted():
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    assert "rests on their extreme values" in kt.correlation(table(x=[*x, 40], y=[*y, 40])).findings[1]
    assert len(kt.correlation(table(x=x, y=x + y)).findings) == 1


def test_unsuitable_columns_are_named():
    assert "'colour'" in kt.correlation(mixed()).findings[-1]
    assert (
        "'id'"
        in kt.correlation(mixed_frame().with_columns(id=pl.row_index().cast(pl.String)), method="cramers_v").findings[
            -1
        ]
    )
    assert "amount" in kt.correlation(mixed(label="amount")).frame["b"]
    with pytest.raises(kt.KutnaError, match="cramers_v"):
        kt.correlation(table(a=["u", "v"], b=["u", "v"]))
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match="Every pair of 300 columns"):
        kt.correlation(np.zeros((3, 300)))
