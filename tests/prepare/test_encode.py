import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import TargetEncoder
from support import mixed, mixed_frame, table

import kutna as kt

CONTRACT = {
    "encode": [lambda t, m=method: kt.encode(t, method=m) for method in ("one_hot", "dummy", "ordinal", "target")]
}


def on_new_rows(encoded, **columns):
    return encoded.lineage.stages[-1].state.transform(table(**columns)).frame


def test_one_hot_dummy_and_ordinal():
    size = pl.Series(["L", "S", "S"], dtype=pl.Enum(["S", "M", "L"]))
    rows = table(a=[1, 2, 3], colour=["red", None, "blue"], size=size)
    assert kt.encode(rows, "colour").frame.drop("size").to_dict(as_series=False) == {
        "a": [1, 2, 3],
        "colour=blue": [0, None, 1],
        "colour=red": [1, None, 0],
    }
    assert kt.encode(rows, method="dummy").frame.columns == ["a", "colour=red", "size=M", "size=L"]
    assert kt.encode(rows, method="ordinal").frame.rows() == [(1, 1, 2), (2, None, 0), (3, 0, 0)]


def test_unseen_categories():
    rows = table(colour=["red", "blue"])
    assert on_new_rows(kt.encode(rows), colour=["green", "red"]).rows() == [(0, 0), (0, 1)]
    assert on_new_rows(kt.encode(rows, method="ordinal"), colour=["green", "red"]).rows() == [(None,), (1,)]


def test_new_names_overwrite_nothing():
    encoded = kt.encode(table(**{"a": ["b=c", "x"], "a=b": ["c", "c"], "a=x": [7, 8]}))
    assert encoded.frame.columns == ["a=b=c", "a=x_2", "a=b=c_2", "a=x"]
    assert encoded.frame["a=x"].to_list() == [7, 8]


def test_many_categories_are_capped_or_refused():
    rows = table(code=[f"c{n}" for n in range(5000)] + ["c77"])
    encoded = kt.encode(rows, max_categories=1)
    assert encoded.frame.columns == ["code=c77"]
    assert "5,000 categories" in encoded.findings[1]
    with kt.use_memory("100KB"), pytest.raises(kt.KutnaError, match="Lower max_categories"):
        kt.encode(rows)


@pytest.mark.parametrize("method", ["one_hot", "target"])
def test_columns_are_made_from_their_category_alone(method):
    encoded = kt.encode(mixed(), ["colour", "flag"], method=method)
    assert {name.split("=")[0]: set(c.made_from) for name, c in encoded.columns.items() if c.made_from} == {
        "colour": {"colour"},
        "flag": {"flag"},
    }


def test_validation_refuses_features_encoded_from_the_label():
    with pytest.raises(kt.KutnaError, match="from the label"):
        kt.cross_validate(kt.baseline(kt.encode(mixed(), "outcome")))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_target_means_equal_scikit_learn(classes):
    random = np.random.default_rng(0)
    x = random.choice(["a", "b", "c", None], 200).tolist()
    y = (random.random(200) ** 2 * classes).astype(int).astype(str) if classes else random.normal(size=200)
    encoded = kt.encode(table(x=x, y=y, label="y"), method="target", smoothing=4)
    new = ["a", "b", "c", None, "unseen"]
    expected = TargetEncoder(smooth=4.0).fit(np.array(x)[:, None], y).transform(np.array(new)[:, None])
    np.testing.assert_allclose(on_new_rows(encoded, x=new).to_numpy(), expected)


def test_a_training_row_is_encoded_from_other_rows():
    rows = table(x=["a"] * 4, y=[1.0, 2.0, 4.0, 8.0], label="y")
    found = kt.encode(rows, method="target", smoothing=0, folds=4).frame["x"]
    assert found.to_list() == pytest.approx([14 / 3, 13 / 3, 11 / 3, 7 / 3])


def test_groups_and_copies_do_not_encode_themselves():
    codes, y = [f"c{n}" for n in range(40)], np.random.default_rng(0).normal(size=40)
    grouped = table(x=codes * 3, g=codes * 3, y=np.tile(y, 3), label="y", roles={"g": "group"})
    assert kt.encode(grouped, method="target").frame["x"].to_numpy() == pytest.approx(y.mean())
    single = table(x=codes, y=y, label="y")
    state = kt.encode(single, method="target").lineage.stages[-1].state
    assert state.transform_training(single.take(np.tile(np.arange(40), 3)))["x"].to_numpy() == pytest.approx(y.mean())


def test_target_weights_count_as_repeats():
    frame, repeats = mixed_frame().select("colour", "amount"), np.random.default_rng(0).integers(0, 4, 80)
    weighted = kt.read(frame.with_columns(w=repeats), label="amount", roles={"w": "weight"})
    repeated = kt.read(frame[np.repeat(np.arange(80), repeats)], label="amount")
    found, expected = (kt.encode(t, method="target").tables["Values for new rows"] for t in (weighted, repeated))
    assert found["value"].to_list() == pytest.approx(expected["value"].to_list())


def test_a_column_with_a_special_role_stays():
    rows = table(shop=list("aabb"), y=[1.0, 2.0, 3.0, 4.0], label="y", roles={"shop": "meta"})
    assert kt.encode(rows, "shop", method="target").roles == {"shop": "meta", "shop_mean": "regular", "y": "label"}


def test_bad_input():
    with pytest.raises(kt.KutnaError, match=r"encode.*'x' is real.*nominal or ordinal"):
        kt.encode(mixed(), "x")
    with pytest.raises(kt.KutnaError, match="'outcome' is the label"):
        kt.encode(mixed(), "outcome", method="target")


def test_target_encoding_of_random_labels_scores_at_chance_and_teaches_the_learner_nothing():
    random = np.random.default_rng(0)
    rows = table(code=random.integers(0, 300, 400).astype(str), y=random.random(400) < 0.5, label="y")
    encoded = kt.encode(rows, method="target")
    assert abs(np.corrcoef(encoded.frame["code"], encoded.frame["y"])[0, 1]) < 0.15
    assert kt.cross_validate(kt.logistic_regression(encoded), folds=5).metrics["auc"] == pytest.approx(0.5, abs=0.1)


def test_names_truth_values_and_columns_left_alone():
    rows = pl.DataFrame({"two": ["a", "b", "a", "b"], "three": ["x", "y", "z", None]})
    made = kt.encode(rows, min_categories=3, separator=" is ", true_false=True).frame
    assert made.columns == ["two", "three is x", "three is y", "three is z"]
    assert made["three is y"].to_list() == [False, True, False, None]
    assert made["three is y"].dtype == pl.Boolean
