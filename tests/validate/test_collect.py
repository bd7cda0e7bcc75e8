import pytest

import kutna as kt

CONTRACT = {
    "as_table": lambda t: kt.as_table(kt.rank_features(t)),
    "collect_metrics": lambda t: kt.collect_metrics(kt.holdout(kt.baseline(t)), kt.cross_validate(kt.baseline(t), 2)),
    "keep_features": lambda t: kt.keep_features(t, kt.search_features(kt.naive_bayes(t), k=1, folds=2)),
}


def test_each_result_is_a_row():
    iris = kt.read("sample:iris")
    scores = [kt.holdout(kt.knn(iris, k=k)).named(f"k{k}") for k in (1, 90)]
    table = kt.collect_metrics(*scores, metrics={"right": "accuracy"}, columns={"k": [1, 90]}).table
    assert table.frame.rows() == [("k1", 1, scores[0].metrics["accuracy"]), ("k90", 90, scores[1].metrics["accuracy"])]
    with pytest.raises(kt.KutnaError, match="1 value, for 2 results"):
        kt.collect_metrics(*scores, columns={"k": [1]})


def test_kept_features_are_searched_afresh_in_each_fold():
    noise = kt.generate_data("uniform", rows=40, features=25)
    search = kt.search_features(kt.naive_bayes(noise), k=1, folds=3)
    honest = kt.cross_validate(kt.naive_bayes(kt.keep_features(noise, search)), folds=3)
    assert honest.metrics["accuracy"] == kt.cross_validate(search, folds=3).metrics["accuracy"]
    with pytest.raises(kt.KutnaError, match="chose no features"):
        kt.keep_features(noise, kt.baseline(noise))
