import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.preprocessing import scale

import kutna as kt


@pytest.mark.parametrize("lasso_share", [0, 0.1, 1])
def test_a_number_equals_scikit_learn(lasso_share):
    rows = kt.generate_data("regression", rows=200)
    x, y = scale(rows.frame.drop("y").to_numpy()), rows["y"].to_numpy()
    theirs = (ElasticNet(0.3, l1_ratio=lasso_share, tol=1e-10) if lasso_share else Ridge(0.3 * len(y))).fit(x, y)
    model = kt.elastic_net(rows, 0.3, lasso_share=lasso_share)
    np.testing.assert_allclose(kt.apply(model, rows)["prediction"], theirs.predict(x), atol=1e-4)
    assert model.metrics["terms"] == np.count_nonzero(theirs.coef_)
    intercept, *slopes = model.frame["coefficient"]
    np.testing.assert_allclose(intercept + rows.frame.drop("y").to_numpy() @ slopes, theirs.predict(x), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_classes_equal_scikit_learn(classes):
    rows = kt.generate_data(rows=150, features=5, classes=classes)
    x = scale(rows.frame.drop("class").to_numpy())
    theirs = LogisticRegression(C=1 / (150 * 0.05), l1_ratio=0.5, solver="saga", tol=1e-9, max_iter=5000)
    mine = kt.apply(kt.elastic_net(rows, 0.05), rows).frame.select(pl.selectors.starts_with("confidence"))
    np.testing.assert_allclose(mine.to_numpy(), theirs.fit(x, rows["class"].to_list()).predict_proba(x), atol=1e-4)
