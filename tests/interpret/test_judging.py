"""`scorecard` and `weak_spots`, on predictions whose faults are planted."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import table

import kutna as kt


def _scored(rows):
    return kt.apply(kt.decision_tree(rows, max_depth=2), rows)


CONTRACT = {
    "scorecard": lambda rows: kt.scorecard(_scored(rows), kt.apply(kt.baseline(rows), rows)),
    "weak_spots": lambda rows: kt.weak_spots(_scored(rows), rows),
}


def classified(truth, chance, **columns):
    words = {"y": np.where(truth, "yes", "no"), "prediction": np.where(chance > 0.5, "yes", "no")}
    roles = {"prediction": "prediction", "confidence(yes)": "confidence"}
    return table(**words, **{"confidence(yes)": chance}, **columns, label="y", roles=roles)


def estimated(y, prediction, roles=(), **columns):
    return table(y=y, prediction=prediction, **columns, label="y", roles={"prediction": "prediction", **dict(roles)})


@pytest.fixture
def odds():
    random = np.random.default_rng(0)
    chance = random.beta(1, 3, 2000)
    return random.random(2000) < chance, chance


def test_the_top_rows_and_the_auc_agree_with_direct_counts(odds):
    truth, chance = odds
    card = kt.scorecard(classified(truth, chance))
    assert card.frame["auc"].to_list() == pytest.approx([roc_auc_score(truth, chance), 0.5])
    ranked = truth[np.argsort(-chance)]
    top = card.tables["Acting on the top rows"]
    assert top["caught"].to_list() == pytest.approx([ranked[:n].sum() / truth.sum() for n in (100, 200, 400)])
    assert top["precision"].to_list() == pytest.approx([ranked[:n].mean() for n in (100, 200, 400)])


def test_true_probabilities_hold_and_inflated_ones_do_not(odds):
    truth, chance = odds
    assert kt.scorecard(classified(truth, chance)).metrics["calibrated"]
    inflated = kt.scorecard(classified(truth, chance**0.5))
    assert not inflated.metrics["calibrated"]
    assert "not at face value" in inflated.findings[-1]


def test_only_a_clearly_worse_simple_model_is_beaten(odds):
    truth, chance = odds
    model = classified(truth, chance)
    assert kt.scorecard(model, classified(truth, np.where(chance > 0.3, 0.6, 0.1))).metrics["beats_simple"]
    assert "cannot tell the two apart" in kt.scorecard(model, classified(truth, chance.round(3))).findings[1]
    with pytest.raises(kt.KutnaError, match="different rows"):
        kt.scorecard(model, classified(truth[::-1], chance))


def test_a_number_gets_its_usual_error_its_lean_and_the_last_value_as_a_rival():
    random = np.random.default_rng(0)
    y, errors = random.normal(size=201).cumsum(), random.normal(2, 1, 201)
    card = kt.scorecard(estimated(y, y + errors, {"day": "order"}, day=np.arange(201)))
    assert card.metrics["median_error"] == pytest.approx(np.median(np.abs(errors)))
    assert card.metrics["last_value_mae"] == pytest.approx(np.abs(np.diff(y)).mean())
    assert "They run too high" in card.findings[1]
    assert "simply repeating it does better" in card.findings[-1]


def test_many_classes_get_the_accuracy_of_the_surest_rows_and_their_confusions():
    score = kt.cross_validate(kt.naive_bayes(kt.read("sample:iris")))
    rows = score.predictions.frame
    sure = rows.select(f"confidence({name})" for name in rows["species"].unique()).max_horizontal().to_numpy()
    right = (rows["species"] == rows["prediction"]).to_numpy()[np.argsort(-sure)]
    surest = kt.scorecard(score).tables["Trusting the surest rows"]
    assert surest["accuracy"].to_list() == pytest.approx([right[:n].mean() for n in (75, 120, 135)])
    spots = kt.weak_spots(score)
    assert "virginica for versicolor" in " ".join(spots.findings)
    assert "row" not in spots.tables["Worst misses"].columns  # The folds have put the rows in another order.


def test_a_weak_segment_the_worst_misses_and_a_new_range_are_named():
    random = np.random.default_rng(0)
    shop, size, y = random.choice(["a", "b", "c"], 600), random.uniform(0, 120, 600), random.normal(size=600)
    errors = random.normal(size=600) * np.where(shop == "c", 4, 1)
    training = table(shop=["a", "b", "c", "a", "b"], size=[0.0, 20, 40, 60, 100])
    spots = kt.weak_spots(estimated(y, y + errors, shop=shop, size=size), training)
    (segment,) = spots.frame["segment", "inside", "outside"].rows()
    assert segment == pytest.approx(
        ("shop is c", *(np.abs(errors[side]).mean() for side in (shop == "c", shop != "c")))
    )
    assert spots.tables["Worst misses"]["row"].to_list() == (np.argsort(-np.abs(errors))[:5] + 1).tolist()
    assert spots.tables["What training saw"].rows() == [
        ("shop", "a, b and c", 0),
        ("size", "0 to 100", (size > 100).sum()),
    ]
    assert "size lies outside the range seen in training (0 to 100)" in " ".join(spots.findings)


def test_missed_cases_are_sought_apart_from_other_errors():
    random = np.random.default_rng(0)
    truth, new = random.random(3000) < 0.03, random.random(3000) < 0.3
    spots = kt.weak_spots(classified(truth, np.where(truth & ~new, 0.9, 0.1), new=new))
    assert ("new is true", "missed", (truth & new).sum(), 1, 0) in spots.frame.drop("p_adjusted").rows()


def test_the_top_rows_of_a_number_take_only_their_share_of_a_tie():
    y = np.repeat([100.0, 10, 0], [4, 56, 40])
    top = kt.scorecard(estimated(y, y)).tables["Acting on the top rows"]
    assert top["mean"].to_list() == pytest.approx([y[:rows].mean() for rows in (5, 10, 20)])


def test_even_errors_give_no_segment():
    for y, error, a, b in np.random.default_rng(1).normal(size=(15, 4, 300)):
        assert kt.weak_spots(estimated(y, y + error, a=a, b=b)).frame.is_empty()


def test_a_perfect_ranking_is_a_plain_hundred_percent():
    truth = np.arange(2031) < 979
    findings = kt.scorecard(classified(truth, np.linspace(0.5, 0.4, 2031) + 0.4 * truth)).findings
    assert "ranks highest, 100% have" in findings[1]
