import numpy as np
import polars as pl
import pytest
from support import mixed, mixed_frame, table

import kutna as kt


def test_it_cleans_compares_learners_and_its_process_gives_the_same_model():
    frame = mixed_frame(300).with_columns(id=pl.format("c{}", pl.int_range(pl.len())), same=1)
    mined = kt.mine(pl.concat([frame, frame[:9]]), label="Outcome ", drop="amount")
    assert mined.metrics["dropped"] == ["amount", "id", "same"]
    assert (mined.metrics["task"], mined.metrics["beats_baseline"], mined.metrics["rows"]) == (
        "classification",
        True,
        75,
    )
    methods = {name.split(",")[0] for name in mined.frame["model"]}
    assert methods >= {"baseline", "decision tree", "logistic regression", "gradient boosting", "extra trees"}
    assert any("9 exact copies" in finding for finding in mined.findings)
    rerun, new = kt.run(mined.process), mixed_frame(seed=1).drop("outcome", "amount")
    assert kt.apply(rerun["model"], new).frame.equals(kt.apply(mined.model, new).frame)
    assert rerun["score"].metrics["auc"] == mined.metrics["auc"]


def test_a_linear_truth_gets_the_linear_model_and_an_honest_error():
    x, error = np.random.default_rng(0).normal(size=(2, 400))
    mined = kt.mine(table(x=x, y=3 * x + error, label="y"))
    assert (mined.metrics["task"], mined.metrics["model"]) == ("regression", "linear regression")
    assert mined.metrics["rmse_low"] < 1 < mined.metrics["rmse_high"]


@pytest.mark.parametrize("numeric", [False, True])
def test_random_labels_give_no_model(numeric):
    x = np.random.default_rng(1).normal(size=(240, 6))
    mined = kt.mine(pl.DataFrame(x[:, 1:]).with_columns(y=x[:, 0] if numeric else x[:, 0] > 0), label="y")
    assert not mined.metrics["beats_baseline"]
    assert mined.findings[0].startswith("No model beats guessing")


def test_a_group_keeps_its_rows_out_of_training():
    random, person = np.random.default_rng(0), np.arange(60).repeat(5)
    rows = table(
        x=random.normal(size=60)[person] + random.normal(size=300) / 1e4, y=(person % 2).astype(str), person=person
    )
    assert not kt.mine(rows, label="y", group="person").metrics["beats_baseline"]


def test_rows_that_chance_makes_equal_are_kept():
    a, b = np.random.default_rng(0).integers(0, 3, (2, 200))
    mined = kt.mine(table(a=a, b=b, y=np.where(a > b, "yes", "no"), label="y"))
    assert mined.metrics["rows"] == 50


def test_with_no_label_it_describes():
    mined = kt.mine(mixed_frame())
    assert mined.model is None
    assert mined.metrics["task"] == "description"
    assert "'amount'" in " ".join(mined.findings)


def test_contradictory_options_are_refused():
    with pytest.raises(kt.KutnaError, match="both used and dropped"):
        kt.mine(mixed(), drop="outcome")
    with pytest.raises(kt.KutnaError, match="above zero"):
        kt.mine(mixed(), time=0)


def test_a_label_of_zeros_and_ones_is_a_class_however_it_is_named():
    frame = mixed_frame().select("x", y=(pl.col("x") > 0).cast(int))
    assert kt.mine(kt.read(frame), "y").metrics["accuracy"] == kt.mine(frame, "y").metrics["accuracy"]


def test_the_answer_counts_by_weight():
    rows = table(x=[0, 1] * 10, y=["a", "b"] * 10, n=[1, 9] * 10, label="y", roles={"n": "weight"})
    assert "10% of 20 rows have y = a." in kt.mine(rows).findings


def test_it_says_when_there_is_nothing_to_learn_from_or_to_predict():
    assert kt.mine(table(id=range(40), y=["a", "b"] * 20, label="y")).findings[0].startswith("No model could be tried")
    with pytest.raises(kt.KutnaError, match=r"'y' is always 1\.5"):
        kt.mine(table(x=[1, 5, 2, 2], y=[1.5] * 4, label="y"))
    assert kt.mine(table(x=[1], y=["a"])).frame.height == 2


def test_the_label_cannot_also_be_the_group():
    with pytest.raises(kt.KutnaError, match="One column cannot be two"):
        kt.mine(mixed_frame(), label="outcome", group="outcome")


def test_the_outcome_of_interest_is_the_rarer_in_the_whole_table():
    rows = table(x=[0, 1, 2, 3] * 10, day=range(40), y=["no", "no", "no", "yes"] * 8 + ["yes"] * 8, label="y")
    assert kt.mine(rows, order="day").metrics["positive"] == "yes"


def test_free_text_is_used_through_its_words():
    random, filler = np.random.default_rng(0), [f"word{n}" for n in range(40)]
    verdicts = random.choice(["good", "bad"], 120)
    reviews = [" ".join([*random.choice(filler, 8), "superb" if v == "good" else "awful"]) for v in verdicts]
    mined = kt.mine(table(review=reviews, y=verdicts, label="y", types={"review": "text"}))
    assert mined.metrics["accuracy"] == 1
    assert "the model flagged" in mined.findings[1]
    assert kt.apply(mined.model, table(review=["simply awful"]))["prediction"][0] == "bad"


def test_a_huge_label_and_too_few_groups_are_named():
    rows = pl.DataFrame({"x": range(30), "shop": ["a", "b"] * 15, "y": [n + 0.5 for n in range(30)]})
    with pytest.raises(kt.KutnaError, match="'shop' has fewer than 3 values"):
        kt.mine(rows, "y", group="shop", time=1)
    with pytest.raises(kt.KutnaError, match="too large to compute with"):
        kt.linear_regression(kt.read(rows.with_columns(pl.col("y") * 1e200), "y"))
