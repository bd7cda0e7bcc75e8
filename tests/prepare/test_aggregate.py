import datetime as dt

import numpy as np
import pandas as pd
import pytest
from support import mixed, table

import kutna as kt

CONTRACT = {
    "aggregate": lambda rows: kt.aggregate(rows, by=["colour", "outcome"], values={"mean": "avg(x)", "n": "count(*)"}),
    "pivot": lambda rows: kt.pivot(rows, by=["size", "outcome"], column="colour", values="max(x)"),
}

_ = None


def test_aggregates_agree_with_pandas():
    formulas = {"mean": "avg", "sum": "sum", "std": "stddev", "median": "median", "count": "count"}
    formulas |= {"first": "first", "last": "last", "min": "min", "var": "variance"}
    found = kt.aggregate(mixed(), by=["colour", "size"], values={n: f"{f}(gappy)" for n, f in formulas.items()})
    expected = mixed().frame.to_pandas().groupby(["colour", "size"], dropna=False, observed=True)["gappy"]
    pd.testing.assert_frame_equal(
        found.frame.to_pandas()[list(formulas)], expected.agg(list(formulas)).reset_index(drop=True), check_dtype=False
    )


def test_a_value_may_combine_aggregates_keys_and_earlier_values():
    days = [dt.date(2024, 1, day) for day in (1, 11, 5)]
    rows = table(label="g", g=[10, 10, 2], x=[1, 2, 4], day=days)
    values = {"total": "sum(x)", "each": "total / count(*) + g", "span": "max(day) - min(day)", "big": "avg(x > 1)"}
    found = kt.aggregate(rows, by="g", values=values)
    assert found.frame.rows() == [("2", 4, 6, 0, 1), ("10", 3, 11.5, 10, 0.5)]
    assert found.label() == "g"
    assert kt.aggregate(rows).frame.rows(named=True) == [{"rows": 3}]
    assert kt.aggregate(rows, values={"one": "1"}).frame.rows() == [(1,)]


def test_a_sum_near_a_billion_keeps_its_small_spread():
    values = 1e9 + np.random.default_rng(0).normal(size=1000)
    found = kt.aggregate(table(g=[1] * 1000, x=values), by="g", values={"std": "stddev(x)"})
    assert found["std"][0] == pytest.approx(values.std(ddof=1), rel=1e-7)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + 1", r"many values of 'x'. Sum them up, as in avg\(x\)"),
        ("avg(x - avg(x))", "inside another"),
        ("avg(x) OVER (PARTITION BY size)", "no OVER here"),
        ("avg(colour)", "is not a number"),
        ("sum(day)", "needs a number"),
        ("avg(wole)", "Did you mean 'whole'"),
    ],
)
def test_a_bad_value_is_explained(formula, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.aggregate(mixed(), by="flag", values={"v": formula})


def test_an_unused_weight_is_named():
    assert "do not use the weight 'w'" in kt.aggregate(table(w=[1, 2], roles={"w": "weight"})).findings[-1]


def test_a_summed_label_stays_the_label_and_its_other_sums_are_not_features():
    sums = kt.aggregate(mixed(label="amount"), by="whole", values={"amount": "sum(amount)", "top": "max(amount)"})
    assert sums.label() == "amount"
    with pytest.raises(kt.KutnaError, match="makes the feature 'top' from the label"):
        kt.cross_validate(kt.baseline(sums))


def test_pivot_agrees_with_pandas():
    found = kt.pivot(mixed(), by=["flag", "size"], column="whole", values="avg(gappy)").frame
    expected = mixed().frame.to_pandas().groupby(["flag", "size", "whole"], observed=True)["gappy"].mean().unstack()
    assert found.columns[2:] == [str(level) for level in expected.columns]
    np.testing.assert_allclose(found[:, 2:].to_numpy(), expected.to_numpy())


def long():
    return table(town=["b", "a", "a", _], year=["y2", "y1", _, "y1"], **{"rain mm": [1, 2, 3, 4]})


def test_pivot_loses_no_row_to_a_gap():
    found = kt.pivot(long(), by="town", column="year", values="rain mm")
    assert found.frame.columns == ["town", "y1", "y2", "missing"]
    assert found.frame.rows() == [("a", 2, _, 3), ("b", _, 1, _), (_, 4, _, _)]


def test_levels_fix_a_pivots_columns():
    found = kt.pivot(
        long(), by="town", column="year", values='sum("rain mm")', levels=["y3", "y2"], fill=0, prefix="in "
    )
    assert found.frame.to_dict(as_series=False) == {"town": ["a", "b", _], "in y3": [0, 0, 0], "in y2": [0, 1, 0]}
    assert "not among the levels: 'y1' and 'missing'" in found.findings[1]


def test_a_pivot_never_picks_one_of_several_values():
    with pytest.raises(kt.KutnaError, match=r"rows have flag = False, size = 'S'.*values: sum\(x\)"):
        kt.pivot(mixed(), by="flag", column="size", values="x")


def test_reshapes_that_would_not_fit_are_refused():
    rows = table(a=np.arange(3000), b=np.arange(3000), **{f"c{n}": np.zeros(3000) for n in range(20)})
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match="3,000 rows by 3,000 columns would take"):
        kt.pivot(rows, by="a", column="b")
    with kt.use_memory("100KB"), pytest.raises(kt.KutnaError, match="66,000 rows, would take"):
        kt.unpivot(rows)


def test_unpivot_agrees_with_pandas_and_pivot_undoes_it():
    wide = kt.add_id(kt.select(mixed(), ["x", "gappy"], drop="outcome"))
    stacked = kt.unpivot(wide)
    pd.testing.assert_frame_equal(stacked.frame.to_pandas(), wide.frame.to_pandas().melt("id", var_name="column"))
    assert kt.pivot(stacked, by="id", column="column", values="value", levels=["x", "gappy"]).frame.equals(wide.frame)
    assert len(kt.unpivot(wide, drop_missing=True)) == 160 - wide["gappy"].null_count()


def test_unpivot_of_mixed_types():
    assert kt.unpivot(table(a=[1], b=["x"]), ["a", "b"])["value"].to_list() == ["1", "x"]
    with pytest.raises(kt.KutnaError, match="One column cannot hold real and date values"):
        kt.unpivot(mixed(), ["x", "day"])


def test_a_stacked_column_may_have_the_name_of_a_new_one():
    long = kt.unpivot(table(column=[1, 2], value=[3, 4]))
    assert long.frame.rows() == [("column", 1), ("column", 2), ("value", 3), ("value", 4)]
