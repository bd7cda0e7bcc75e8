import numpy as np
import pytest
from support import table

import kutna as kt

CONTRACT = {"explain": lambda t: kt.explain(kt.decision_tree(t), row=0, repeats=1, folds=2)}


def linear(rows=300, seed=0):
    a, b, junk, error = np.random.default_rng(seed).normal(size=(4, rows))
    return table(a=a, b=b, junk=junk, y=3 * a - b + error / 10, label="y")


def test_importance_is_about_raw_columns_and_matches_theory():
    """Shuffling a column of variance 1 with the coefficient c adds 2c² to the mean squared error."""
    rows = linear()
    found = kt.explain(kt.linear_regression(kt.apply(kt.pca(rows), rows)))
    assert found.frame["column"].to_list() == ["a", "b", "junk"]
    assert found.frame["importance"].to_list() == pytest.approx([18**0.5, 2**0.5, 0], abs=0.3)


def test_what_a_model_memorised_is_not_important():
    tree = kt.decision_tree(kt.select(linear(), "junk"), prune=False, min_leaf=1)
    assert abs(kt.explain(tree).frame["importance"][0]) < 0.3
    on_training_rows = kt.explain(tree, linear())
    assert on_training_rows.frame["importance"][0] > 3
    assert "used in training" in on_training_rows.findings[1]


def test_effects_and_reasons_of_a_linear_model_follow_its_coefficients():
    model, new = kt.linear_regression(linear()), linear(seed=1)
    kt.write(model, "model.kutna")
    found = kt.explain(kt.read_model("model.kutna"), new, row=7)
    slopes = dict(model.frame["term", "coefficient"].iter_rows())
    curve = found.tables["Effects"].filter(column="b")
    assert np.polyfit(curve["value"].cast(float), curve["mean prediction"], 1)[0] == pytest.approx(
        slopes["b"], abs=1e-3
    )
    for name, _, effect in found.tables["Reasons"].iter_rows():
        assert effect == pytest.approx(slopes[name] * (new[name][7] - new[name].mean()))
    assert found.metrics["base"] + found.tables["Reasons"]["effect"].sum() == pytest.approx(
        kt.apply(model, new)["prediction"][7]
    )


def test_sentences_keep_the_sign_of_r2_and_give_no_reason_without_effect():
    x = [0.0, 1.0, 2.0, 3.0] * 5
    model = kt.decision_tree(table(x=x, idle=[1, 2, 3, 4, 5] * 4, y=x, label="y"))
    shifted = table(x=x, idle=[1, 2, 3, 4, 5] * 4, y=[value + 2 for value in x], label="y")
    findings = kt.explain(model, shifted, metric="r2", row=0).findings
    assert findings[0].endswith("from -2.2.")
    assert "idle" not in findings[-1]
