import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from support import mixed

import kutna as kt


def test_with_no_ridge_equals_statsmodels_in_original_units():
    frame = mixed(300).frame.drop_nulls().select("colour", "x", "gappy", "outcome")
    model = kt.logistic_regression(kt.read(frame, label="outcome"), ridge=0)
    peer = smf.logit("yes ~ colour + x + gappy", frame.with_columns(yes=1 * (pl.col("outcome") == "yes")).to_pandas())
    np.testing.assert_allclose(model.frame["coefficient"], peer.fit(disp=0).params, atol=1e-4)


def test_three_classes_equal_scikit_learn_on_standardised_columns():
    iris = kt.read("sample:iris")
    x, y = scale(iris.frame.drop("species").to_numpy()), iris.frame["species"].to_numpy()
    found = kt.apply(kt.logistic_regression(iris, ridge=2), iris).frame[:, -3:]
    np.testing.assert_allclose(found, LogisticRegression(C=0.5, tol=1e-9).fit(x, y).predict_proba(x), atol=2e-3)


def test_says_when_it_has_not_converged():
    assert "had not settled" in " ".join(kt.logistic_regression(mixed(), max_iterations=1).findings)


def test_a_numeric_label_is_refused_with_the_remedy():
    with pytest.raises(kt.KutnaError, match="Use linear_regression"):
        kt.logistic_regression(mixed(label="amount"))
