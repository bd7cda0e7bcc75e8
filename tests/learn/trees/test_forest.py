import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from support import mixed

import kutna as kt

CONTRACT = {
    "random_forest": lambda t: kt.random_forest(t, trees=8),
    "extra_trees": lambda t: kt.extra_trees(t, trees=8),
}


def labelled(x, y):
    return kt.read(pl.DataFrame(x).with_columns(y=y), label="y")


def test_is_as_accurate_as_scikit_learn_and_its_out_of_bag_score_is_honest():
    x, y = make_classification(3000, 12, n_informative=6, n_classes=3, random_state=0)
    forest = kt.random_forest(labelled(x[:1500], y[:1500]), trees=60)
    accuracy = kt.performance(kt.apply(forest, labelled(x[1500:], y[1500:]))).metrics["accuracy"]
    peer = RandomForestClassifier(60, random_state=0).fit(x[:1500], y[:1500])
    assert accuracy == pytest.approx(peer.score(x[1500:], y[1500:]), abs=0.02)
    assert forest.metrics["oob_accuracy"] == pytest.approx(accuracy, abs=0.03)


def test_predicts_numbers_as_scikit_learn_does_and_ranks_the_real_columns_first():
    x, y = make_friedman1(2000, 9, noise=1, random_state=0)
    forest = kt.random_forest(labelled(x[:1000], y[:1000]), trees=50)
    r2 = kt.performance(kt.apply(forest, labelled(x[1000:], y[1000:]))).metrics["r2"]
    peer = RandomForestRegressor(50, max_features=3, random_state=0).fit(x[:1000], y[:1000])
    assert r2 == pytest.approx(peer.score(x[1000:], y[1000:]), abs=0.02)
    assert set(forest.frame["column"][:5]) == {f"column_{n}" for n in range(5)}


def test_extra_trees_predict_as_scikit_learn_s_do_and_fit_their_training_rows():
    x, y = make_friedman1(2000, 8, noise=1, random_state=0)
    model = kt.extra_trees(labelled(x[:1000], y[:1000]), trees=50)
    peer = ExtraTreesRegressor(50, max_features=4, random_state=0).fit(x[:1000], y[:1000])
    found = kt.apply(model, labelled(x[1000:], y[1000:]))
    assert kt.performance(found).metrics["r2"] == pytest.approx(peer.score(x[1000:], y[1000:]), abs=0.02)
    assert kt.performance(kt.apply(model, labelled(x[:1000], y[:1000]))).metrics["r2"] > 0.999
    assert "oob_rmse" not in model.metrics


def test_extra_trees_draw_their_thresholds_at_random():
    x = np.arange(100.0)[:, None]
    stumps = kt.extra_trees(labelled(x, (x[:, 0] > 49) * 1.5), trees=200, max_depth=1).state.trees
    assert np.histogram(stumps.threshold[stumps.roots], 4, (0, 99))[0].min() > 30


def test_the_seed_decides_the_forest_and_the_thread_count_does_not(monkeypatch):
    def confidences(seed):
        return kt.apply(kt.random_forest(mixed(), trees=10, seed=seed), mixed(seed=1)).frame["confidence(yes)"]

    first = confidences(0)
    assert not np.allclose(first, confidences(1))
    monkeypatch.setattr("kutna.core.parallel._cores", lambda: 1)
    assert first.equals(confidences(0))
