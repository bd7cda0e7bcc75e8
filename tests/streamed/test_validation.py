"""Validation of a streamed table has the folds and numbers that it has in memory, and past a size the same rules."""

import numpy as np
import polars as pl
import pytest
from streaming import assert_agree, both_ways, saved
from support import mixed_frame

import kutna as kt
from kutna.core.streaming.parts import is_streamed

ROWS = 1500
SMALL = "32KB"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    row = pl.int_range(ROWS)
    frame = mixed_frame(ROWS).select(
        "x",
        "gappy",
        "colour",
        pl.when(row % 97 > 0).then(pl.col("amount", "outcome")),
        shop=row * 7 % 60,
        when=row // 4,
        weight=pl.col("whole") % 3,
    )
    return saved(frame, str(tmp_path_factory.mktemp("rows") / "rows.parquet"))


@pytest.fixture
def _large(monkeypatch):
    monkeypatch.setattr("kutna.validate.drawing.EXACT_ROWS", 100)


def with_group_means(table):
    return kt.join(table, kt.aggregate(table, "colour", values={"usual": "avg(amount)"}), on="colour")


def filled(table):
    return kt.replace_missing(table, "gappy")


CASES = {
    "classes": ("outcome", {}, lambda t: kt.cross_validate(kt.naive_bayes(filled(t)), 2, repeats=2)),
    "groups and weights": ("outcome", {"shop": "group", "weight": "weight"}, lambda t: kt.holdout(kt.naive_bayes(t))),
    "order": ("amount", {"when": "order"}, lambda t: kt.cross_validate(kt.baseline(t), 2)),
    "a label's mean": ("amount", {}, lambda t: kt.cross_validate(kt.linear_regression(with_group_means(t)), 2)),
    "a scaled label": ("amount", {}, lambda t: kt.holdout(kt.linear_regression(kt.normalize(t, "amount")))),
    "a filter on the label": ("amount", {}, lambda t: kt.holdout(kt.baseline(kt.filter(t, "amount < 12")))),
    "filters": (
        "amount",
        {},
        lambda t: kt.holdout(kt.baseline(kt.filter(filled(kt.filter(t, "x < 2")), "gappy > 40"))),
    ),
    "split": ("outcome", {}, lambda t: kt.split(filled(kt.filter(t, "x < 2")), [0.6, 0.2, 0.2])),
    "within a split": ("amount", {}, lambda t: kt.holdout(kt.baseline(filled(kt.split(t).train)))),
}


@pytest.mark.parametrize("name", CASES)
def test_validation_agrees(path, name):
    label, roles, steps = CASES[name]
    whole, streamed = both_ways(path, steps, SMALL, label=label, roles=roles)
    assert all(map(is_streamed, streamed.outputs.values()))
    assert_agree(whole, streamed)


def test_validation_works_after_another_step_has_fetched_the_rows(path):
    def steps(table):
        kt.sort(table, "x")
        return kt.split(table), kt.holdout(kt.baseline(table)), kt.bootstrap_validate(kt.baseline(table), 2)

    for whole, streamed in zip(*map(steps, both_ways(path, budget=SMALL, label="amount")), strict=True):
        assert_agree(whole, streamed)


def test_a_score_knows_which_rows_were_trained_on(path):
    def steps(table):
        train, test = kt.split(filled(table))
        model = kt.naive_bayes(train)
        return [kt.performance(kt.apply(model, rows)) for rows in (test, table)]

    for whole, streamed in zip(*both_ways(path, steps, SMALL, label="outcome"), strict=True):
        assert_agree(whole, streamed)
    assert "of these rows were used in training" in " ".join(streamed.findings)


def test_a_sample_is_validated_without_the_means_of_its_test_rows(path):
    def steps(table):
        drawn = kt.sample(table, 100)
        joined = kt.join(drawn, kt.aggregate(table, "shop", values={"usual": "avg(amount)"}), on="shop")
        return kt.cross_validate(kt.linear_regression(kt.select(joined, "usual")), 2)

    assert_agree(*both_ways(path, steps, SMALL, label="amount"))


@pytest.mark.usefixtures("_large")
@pytest.mark.parametrize(("label", "roles"), [("outcome", {"weight": "weight"}), ("colour", {}), ("amount", {})])
def test_sums_give_the_scores_of_the_rows(path, label, roles):
    table = kt.read(path, label=label, roles=roles)
    model = (kt.linear_regression if label == "amount" else kt.naive_bayes)(kt.select(table, "x"))
    whole, streamed = both_ways(path, lambda t: kt.performance(kt.apply(model, t)), SMALL, label=label, roles=roles)
    assert whole.metrics.keys() == streamed.metrics.keys()
    for name, value in whole.metrics.items():
        stem, _, end = name.rpartition("_")
        tolerance = 1e-3 if name == "auc" else 1e-9
        if end in ("low", "high"):
            tolerance = 0.45 * abs(value - whole.metrics[stem])
        assert streamed.metrics[name] == pytest.approx(value, abs=tolerance), name
    assert whole.findings[-2:] == streamed.findings[-2:]
    assert streamed.charts


@pytest.mark.usefixtures("_large")
@pytest.mark.parametrize("roles", [{}, {"shop": "group"}, {"when": "order"}, {"shop": "group", "when": "order"}])
def test_bundles_keep_the_rules_of_a_split(path, roles):
    def steps(table):
        return kt.split(kt.add_id(kt.filter(table, "x < 2")))

    whole, parts = both_ways(path, steps, SMALL, label="outcome", roles=roles)
    train, test = parts.train.frame, parts.test.frame
    assert whole.findings[1:] == parts.findings[1:]
    assert parts.metrics == pytest.approx(whole.metrics, rel=0.1)
    assert not set(train["id"]) & set(test["id"])
    assert "shop" not in roles or not set(train["shop"]) & set(test["shop"])
    assert "when" not in roles or train["when"].max() < test["when"].min()
    assert roles or (train["outcome"] == "yes").mean() == pytest.approx((test["outcome"] == "yes").mean(), abs=0.03)


@pytest.mark.usefixtures("_large")
@pytest.mark.parametrize("label", ["outcome", "amount"])
def test_in_bundles_each_row_is_scored_once_by_a_model_that_has_not_seen_it(path, label):
    score = both_ways(path, lambda t: kt.cross_validate(kt.baseline(kt.add_id(t)), 2), SMALL, label=label)[1]
    rows = score.predictions.frame
    assert sorted(rows["id"]) == [n + 1 for n in range(ROWS) if n % 97]
    for fold in (1, 2):
        own, others = rows.filter(pl.col("fold") == fold), rows.filter(pl.col("fold") != fold)[label]
        answer = own["prediction"] if label == "amount" else own["confidence(yes)"]
        assert np.allclose(answer, (others if label == "amount" else others == "yes").mean())
    again = kt.performance(kt.read(rows, label=label))
    name = "mae" if label == "amount" else "log_loss"
    for key in (name, f"baseline_{name}", "rows"):
        assert score.metrics[key] == pytest.approx(again.metrics[key])
