import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import mixed, table

import kutna as kt

CONTRACT = {
    "discretize": [
        *(lambda t, m=method: kt.discretize(t, method=m) for method in ("width", "frequency", "entropy")),
        lambda t: kt.discretize(t, method="bounds", bounds={"x": [0]}, names=["low", "high"]),
    ]
}


def cut(values, **settings):
    return kt.discretize(table(x=values), **settings).frame["x"]


@pytest.mark.parametrize(("method", "reference"), [("width", pd.cut), ("frequency", pd.qcut)])
@pytest.mark.parametrize("bins", [5, 20])
def test_equals_pandas(method, reference, bins):
    values = np.random.default_rng(0).lognormal(size=500)
    np.testing.assert_array_equal(cut(values, method=method, bins=bins).to_physical(), reference(values, bins).codes)


def test_intervals_are_ordered_and_readable():
    found = cut([0.0, 0.3, 0.31, 0.9, 1.2, None, np.inf], bins=4)
    assert found.dtype.categories.to_list() == ["up to 0.3", "0.3 to 0.6", "0.6 to 0.9", "over 0.9"]
    assert found.to_list() == ["up to 0.3", "up to 0.3", "0.3 to 0.6", "0.6 to 0.9", "over 0.9", None, "over 0.9"]
    assert cut([0, 10], bins=3).dtype.categories.to_list() == ["up to 3.33", "3.33 to 6.67", "over 6.67"]
    assert cut([7, 7]).to_list() == ["any", "any"]


def test_ties_stay_together_at_either_end():
    assert cut([0] * 20 + [5], method="frequency").unique().len() == 2
    assert cut([0] + [5] * 20, method="frequency").unique().len() == 2


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=20), st.sampled_from(["width", "frequency"]))
def test_every_value_lies_in_the_interval_that_names_it(values, method):
    for value, name in zip(values, cut(values, method=method), strict=True):
        words = name.split()
        assert words[0] in ("up", "any") or value > float(words[-1] if words[0] == "over" else words[0])
        assert words[0] in ("over", "any") or value <= float(words[-1])


def test_entropy_gives_the_known_cuts_of_iris_and_none_in_noise():
    cuts = kt.discretize(kt.read("sample:iris"), method="entropy").metrics["cuts"]
    assert list(cuts.values()) == [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]
    assert kt.discretize(mixed(), "gappy", method="entropy").metrics["cuts"] == {"gappy": []}


@pytest.mark.parametrize("method", ["width", "frequency", "entropy"])
def test_weights_count_as_repeats(method):
    frame, repeats = kt.read("sample:iris").frame, np.random.default_rng(0).integers(0, 4, 150)
    weighted = kt.read(frame.with_columns(w=repeats), label="species", roles={"w": "weight"})
    repeated = kt.read(frame[np.repeat(np.arange(150), repeats)], label="species")
    assert kt.discretize(weighted, method=method).metrics == kt.discretize(repeated, method=method).metrics


def test_a_label_can_be_validated_if_cut_at_bounds_but_not_if_its_cuts_are_learned():
    rows = mixed(label="amount")
    fixed = kt.discretize(rows, "amount", method="bounds", bounds=[10])
    assert "accuracy" in kt.cross_validate(kt.baseline(fixed), folds=2).metrics
    with pytest.raises(kt.KutnaError, match="learns the label"):
        kt.cross_validate(kt.baseline(kt.discretize(rows, "amount")))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "bounds"}, "needs the values to cut at"),
        ({"bounds": [1]}, "Set method to bounds"),
        ({"names": ["a", "b"]}, "2 names, but 'x' is cut into 4"),
        ({"names": ["a", "a"], "bins": 2}, "not all different"),
        ({"columns": "colour"}, "'colour' is nominal"),
        ({"method": "entropy"}, "'amount' is a number"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.discretize(mixed(label="amount"), **settings)
