import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support import mixed, mixed_frame, table

import kutna as kt


def shades():
    return table(colour=["red", "blue", "pink"], warmth=[1.0, -1.0, 0.5])


def branches(rows):
    numbered = kt.add_id(rows)
    return kt.join(kt.select(numbered, "colour"), kt.normalize(kt.select(numbered, "numeric")))


CONTRACT = {
    "join": [
        lambda rows: kt.join(rows, shades(), on="colour", how="inner"),
        lambda rows: kt.join(rows, kt.aggregate(rows, by="size", values={"mean": "avg(x)"}), on="size"),
        lambda rows: kt.join(rows, shades(), on="colour", how="outer", many=True),
        lambda rows: kt.join(rows, shades(), on="colour", how="anti"),
        branches,
    ]
}

_ = None
KEYS = st.lists(st.sampled_from([1, 2, 3, 4, _]), min_size=1, max_size=6)


@given(KEYS, KEYS, st.sampled_from(["left", "inner", "right", "outer", "semi", "anti"]), st.booleans())
def test_join_agrees_with_nested_loops(mine, theirs, how, match_missing):
    def equal(a, b):
        return a == b and (match_missing or a is not None)

    expected = []
    for i, key in enumerate(mine):
        found = [(key, i, j) for j, other in enumerate(theirs) if equal(key, other)]
        if how in ("semi", "anti"):
            expected += [(key, i)] * (bool(found) == (how == "semi"))
        else:
            expected += found or [(key, i, _)] * (how in ("left", "outer"))
    if how in ("right", "outer"):
        expected += [(key, _, j) for j, key in enumerate(theirs) if not any(equal(key, own) for own in mine)]

    left = table(k=pl.Series(mine, dtype=pl.Int64), i=range(len(mine)))
    right = table(k=pl.Series(theirs, dtype=pl.Int64), j=range(len(theirs)))
    settings = {"on": "k", "how": how, "match_missing": match_missing}
    assert kt.join(left, right, many=True, **settings).frame.rows() == expected
    if how in ("semi", "anti") or not any(equal(a, b) for n, a in enumerate(theirs) for b in theirs[:n]):
        assert kt.join(left, right, **settings).frame.rows() == expected
    else:
        with pytest.raises(kt.KutnaError, match=r"right table has \d rows with k = .* set many"):
            kt.join(left, right, **settings)


@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [
        ([1, 2], [2.0, 1.5], [_, 0]),
        (["1", "x", "2.0"], [2, 1], [1, _, 0]),
        ([2.5, 1.0], ["1", "2.50"], [1, 0]),
        (["01067", "1067"], ["1067", "x"], [_, 0]),
        ([2**53 + 1, 2**53], [str(2**53 + 1), "x"], [0, _]),
        (pl.Series(["M", "S"], dtype=pl.Enum(["S", "M"])), ["S", "XL"], [_, 0]),
        ([dt.date(2024, 1, 1), dt.date(2024, 1, 2)], [dt.datetime(2024, 1, 1, 9), dt.datetime(2024, 1, 2)], [_, 1]),
    ],
)
@pytest.mark.parametrize("match_missing", [False, True])
def test_keys_match_across_types(mine, theirs, expected, match_missing):
    joined = kt.join(table(a=mine), table(b=theirs, j=[0, 1]), on={"a": "b"}, match_missing=match_missing)
    assert joined["j"].to_list() == expected


def test_unmatched_rows_are_reported():
    joined = kt.join(table(colour=["red", "grey", "grey", _], n=range(4)), shades(), on="colour")
    assert joined.metrics == {"matched": 1, "unmatched": 3}
    assert "3 of 4 left rows, such as colour = 'grey' and colour = missing" in joined.findings[0]


@pytest.mark.parametrize(
    ("on", "message"),
    [
        (None, "Say which columns to match with on. Both tables have 'colour'"),
        ("size", "In the right table: There is no column 'size'"),
        ({"day": "warmth"}, "'day' is date on the left, but 'warmth' is real on the right"),
    ],
)
def test_bad_keys_are_explained(on, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.join(mixed(), shades(), on=on)


def test_a_join_that_would_not_fit_is_refused():
    same = table(k=np.zeros(1_000_000, int), v=np.zeros(1_000_000))
    with pytest.raises(kt.KutnaError, match="1,000,000,000,000 rows would take"):
        kt.join(same, same, on="k", many=True)


def test_a_second_label_or_a_copy_of_the_label_is_not_a_feature():
    left = table(label="y", k=[1, 2], y=["a", "b"])
    joined = kt.join(left, table(label="z", k=[2, 1], y=["b", "a"], z=["c", "d"]), on="k")
    assert joined.roles == {"k": "regular", "y": "label", "y_right": "meta", "z": "meta"}


def test_a_label_may_come_from_the_right_but_not_a_feature_made_from_it():
    features, outcomes = (
        kt.add_id(kt.read(mixed_frame()[:, :3])),
        kt.add_id(kt.read(mixed_frame()[:, -2:], label="amount")),
    )
    assert kt.cross_validate(kt.linear_regression(kt.join(features, outcomes))).metrics["r2"] > 0.5
    leaky = kt.join(features, kt.derive(outcomes, formulas={"twice": "2 * amount"}))
    with pytest.raises(kt.KutnaError, match="Step 'join' makes the feature 'twice' from the label"):
        kt.cross_validate(kt.baseline(leaky))


def test_an_inner_join_to_another_source_defines_the_population_but_keeps_new_rows():
    joined = kt.join(kt.normalize(mixed()), shades(), on="colour", how="inner")
    assert kt.cross_validate(kt.baseline(joined)).metrics["rows"] == len(joined) < 80
    assert len(kt.apply(kt.baseline(joined), mixed())) == 80


def test_merged_branches_equal_the_same_steps_in_a_chain():
    merged = kt.logistic_regression(branches(mixed()))
    chain = kt.logistic_regression(kt.normalize(kt.select(mixed(), ["colour", "numeric"])))
    assert kt.cross_validate(merged).metrics == pytest.approx(kt.cross_validate(chain).metrics)

    kt.write(merged, "merged.kutna")
    new = kt.read(mixed_frame(seed=1).drop("outcome").rename({"x": "height"}))
    new = kt.derive(kt.rename(new, names={"height": "x"}), formulas={"whole": "whole + 1"})
    assert_frame_equal(kt.apply(kt.read_model("merged.kutna"), new).frame, kt.apply(chain, new).frame)
    assert kt.read_model("merged.kutna").pipeline.steps[-1].state._training is None


def test_the_label_may_come_through_a_branch():
    numbered = kt.add_id(mixed())
    joined = kt.join(kt.normalize(kt.select(numbered, drop="outcome")), kt.select(numbered, "id"))
    expected = kt.cross_validate(kt.logistic_regression(kt.normalize(mixed()))).metrics
    assert kt.cross_validate(kt.logistic_regression(joined)).metrics == pytest.approx(expected)
