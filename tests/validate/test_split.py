import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support import mixed, table

import kutna as kt
from kutna.core.trial import Trial
from kutna.validate.folds import Units


@given(st.integers(3, 200), st.sampled_from(["stratified", "shuffled", "linear"]), st.integers(0, 99))
def test_every_row_lands_in_one_part_of_about_the_right_size(rows, sampling, seed):
    parts = kt.split(
        table(n=range(rows), y=np.arange(rows) % 3, label="y"), [0.6, 0.3, 0.1], sampling=sampling, seed=seed
    )
    assert sorted(n for part in parts for n in part["n"]) == list(range(rows))
    assert [len(part) for part in parts] == pytest.approx([0.6 * rows, 0.3 * rows, 0.1 * rows], abs=1.01)


def test_stratified_parts_keep_the_class_shares():
    train, test = kt.split(table(x=range(200), y=["rare"] * 20 + ["common"] * 180, label="y"))
    assert ((train["y"] == "rare").sum(), (test["y"] == "rare").sum()) == (15, 5)


def test_steps_above_are_refitted_on_the_training_part_alone():
    rows = table(x=np.arange(20.0) ** 2)
    train, test = kt.split(kt.normalize(rows), sampling="linear")
    known = np.arange(15.0) ** 2
    np.testing.assert_allclose(test["x"], (np.arange(15.0, 20) ** 2 - known.mean()) / known.std(ddof=1))
    assert train["x"].mean() == pytest.approx(0)


def test_validation_below_a_split_uses_only_that_part():
    train, _ = kt.split(kt.normalize(kt.set_role(mixed(), {"amount": "id"})))
    held_out = kt.cross_validate(kt.decision_tree(train)).predictions
    assert sorted(held_out["amount"]) == sorted(train["amount"])


def test_prepared_test_rows_are_not_transformed_twice():
    parts = kt.split(mixed(200))
    model = kt.logistic_regression(kt.normalize(kt.replace_missing(parts.train)))
    expected = kt.apply(model, parts.test).frame[:, -3:]
    for prepared in (kt.replace_missing(parts.test), kt.normalize(kt.replace_missing(parts.test))):
        assert_frame_equal(kt.apply(model, prepared).frame[:, -3:], expected)
    with pytest.raises(kt.KutnaError, match="Step 'normalize' changed 'x'"):
        kt.apply(model, kt.normalize(parts.test, method="min_max"))


def test_in_time_the_test_part_comes_last():
    day = np.random.default_rng(0).permutation(50)
    parts = kt.split(table(day=day, roles={"day": "order"}), [60, 20, 20])
    assert [(p["day"].min(), p["day"].max()) for p in parts] == [(0, 29), (40, 49), (30, 39)]


def test_ratios_must_add_up():
    with pytest.raises(kt.KutnaError, match=r"add up to 0\.9"):
        kt.split(mixed(), [0.7, 0.2])


def test_an_order_of_text_is_said_to_be_alphabetical():
    rows = table(month=["Jan", "Feb", "Mar", "Apr"], x=range(4), roles={"month": "order"})
    assert "later in the alphabet" in kt.split(rows).findings[-1]


def test_in_a_panel_test_rows_are_both_unseen_and_later():
    rows = table(
        who=np.arange(600) // 6,
        month=np.arange(600) % 6,
        y=np.arange(600.0),
        label="y",
        roles={"who": "group", "month": "order"},
    )
    train, test = kt.split(rows)
    assert not set(train["who"]) & set(test["who"])
    assert train["month"].max() < test["month"].min()
    assert 2.5 < len(train) / len(test) < 4
    folds = Units(rows, Trial(rows).ids).folds(5, "stratified", 0)
    assert len(folds) == 5
    for fold in folds:
        assert not set(fold.train // 6) & set(fold.test // 6)
        assert (fold.train % 6).max() < (fold.test % 6).min()
