import numpy as np
import pytest
from support import mixed, table

import kutna as kt

CONTRACT = {
    "sample": [
        lambda rows, method=method: kt.sample(rows, share=0.5, method=method)
        for method in ("plain", "stratified", "bootstrap", "first")
    ]
}


def numbered(rows):
    return table(n=np.arange(rows))


def test_every_row_has_the_same_chance_and_the_order_is_kept():
    source = numbered(10)
    draws = [kt.sample(source, rows=3, seed=seed)["n"].to_list() for seed in range(300)]
    assert all(draw == sorted(set(draw)) and len(draw) == 3 for draw in draws)
    assert np.allclose(np.bincount(np.ravel(draws)) / 300, 0.3, atol=0.08)


def test_a_stratified_sample_keeps_the_class_shares():
    rows = table(label="y", y=["a"] * 70 + ["b"] * 20 + [None] * 10, x=np.arange(100))
    assert dict(kt.sample(rows, share=0.2, method="stratified")["y"].value_counts().rows()) == {
        "a": 14,
        "b": 4,
        None: 2,
    }
    assert len(kt.sample(rows, rows=7, method="stratified")) == 7


def test_a_bootstrap_draws_about_63_percent_of_the_rows():
    drawn = kt.sample(numbered(20_000), method="bootstrap")
    assert len(drawn) == 20_000
    assert drawn["n"].n_unique() / 20_000 == pytest.approx(0.632, abs=0.01)


def test_asking_for_more_rows_than_a_fold_has_does_not_fail():
    model = kt.baseline(kt.sample(kt.normalize(mixed()), rows=75))
    assert kt.cross_validate(model, folds=4).metrics["folds"] == 4


def test_a_bootstrap_leaves_the_test_rows_alone():
    _, test = kt.split(kt.sample(mixed(), method="bootstrap"))
    assert len(test) == test["x"].n_unique() == 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": 5, "share": 0.5}, "Keep one of them"),
        ({"share": 25}, "Write 25% as 0.25"),
        ({"by": "colour"}, "Use the method stratified"),
        ({"rows": 10**13, "method": "bootstrap"}, "memory budget"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.sample(mixed(), **settings)
