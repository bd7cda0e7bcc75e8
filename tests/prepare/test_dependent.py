import numpy as np
import polars as pl
import pytest
from statsmodels.stats.outliers_influence import variance_inflation_factor
from support import mixed, table

import kutna as kt

a, b, c, noise = np.random.default_rng(0).normal(size=(4, 300))


def reasons(rows, **settings):
    return dict(kt.drop_dependent(rows, **settings).tables.get("Dropped", pl.DataFrame()).iter_rows())


def test_a_shifted_copy_is_named():
    x1 = np.arange(1.0, 6)
    result = kt.drop_dependent(table(x1=x1, x2=x1 + 0.1, y=[1.0, 3, 2, 5, 4], label="y"))
    assert result.findings == ["Dropped 'x2': follows exactly from 'x1'."]
    fitted = kt.apply(kt.linear_regression(result), result).frame["prediction"]
    assert fitted.to_list() == pytest.approx([1.4, 2.2, 3.0, 3.8, 4.6])


def test_pairs_and_combinations_name_only_what_they_depend_on():
    rows = table(a=a + 1e9, b=b, c=c, twin=-c + noise / 5, total=a + 1e9 + b, near=a - c + noise / 20, same=[1] * 300)
    r = np.corrcoef(c, -c + noise / 5)[0, 1]
    found = reasons(rows)
    assert found.pop("near").endswith("of its variance follows from 'a' and 'c'")
    assert found == {"twin": f"correlated with 'c' (r = {r:.3g})", "total": "follows exactly from 'a' and 'b'"}


def test_the_tolerance_is_one_over_the_inflation_factor():
    values = np.column_stack([a, b, c, a + b + c + noise / 2])
    tolerance = 299 / 296 / variance_inflation_factor(np.column_stack([np.ones(300), values]), 4)
    assert list(reasons(kt.read(values), min_tolerance=tolerance * 1.001)) == ["column_4"]
    assert not reasons(kt.read(values), min_tolerance=tolerance * 0.999)


def test_gaps_hide_nothing_and_the_fuller_column_stays():
    assert reasons(table(gappy=np.where(b > 0.7, np.nan, 2 * a), a=a)) == {"gappy": "follows exactly from 'a'"}


def test_recoded_categories_and_a_full_set_of_indicators():
    rows = table(code=list("1231") * 5, name=list("zyxz") * 5, other=list("zyxx") * 5)
    assert reasons(rows) == {"name": "has the same groups of rows as 'code'"}
    assert list(reasons(kt.encode(mixed(), "size"))) == ["size=L"]


def test_a_wide_table_loses_only_twins():
    values = np.random.default_rng(0).normal(size=(30, 100))
    assert list(reasons(kt.read(np.column_stack([values, values[:, 70]])))) == ["column_101"]


def test_rows_of_weight_zero_do_not_count():
    rows = table(a=a, b=np.where(c > 0, a, b), w=(c > 0) * 2, roles={"w": "weight"})
    assert list(reasons(rows)) == ["b"]
