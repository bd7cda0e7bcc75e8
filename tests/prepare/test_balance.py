import numpy as np
import pytest
from support import mixed, table

import kutna as kt

CONTRACT = {
    "balance": [lambda rows, m=method: kt.balance(rows, method=m) for method in ("oversample", "undersample", "smote")]
}


def uneven():
    random = np.random.default_rng(0)
    labels = ["a"] * 40 + ["b"] * 10 + ["c"] + [None] * 2
    return table(label="y", y=labels, u=random.normal(size=53), v=random.normal(size=53) * 1000)


@pytest.mark.parametrize(
    ("method", "ratio", "sizes"),
    [
        ("oversample", 1, [40, 40, 40]),
        ("smote", 0.5, [40, 20, 20]),
        ("undersample", 1, [1, 1, 1]),
        ("undersample", 0.05, [20, 10, 1]),
    ],
)
def test_classes_reach_their_sizes_and_unlabelled_rows_stay(method, ratio, sizes):
    balanced = kt.balance(uneven(), method=method, ratio=ratio)
    assert dict(balanced["y"].value_counts().rows()) == dict(zip(["a", "b", "c", None], [*sizes, 2], strict=True))
    assert balanced.tables["Classes"]["after"].to_list() == sizes
    assert (set(balanced.frame.rows()) <= set(uneven().frame.rows())) == (method != "smote")


def test_smote_rows_lie_between_a_row_and_one_of_its_nearest_neighbours():
    rows = uneven().frame
    spreads = rows["u", "v"].to_numpy().std(axis=0)
    points = rows.filter(y="b")["u", "v"].to_numpy() / spreads
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:3]
    made = kt.balance(uneven(), method="smote", neighbors=2).frame[53:].filter(y="b")["u", "v"].to_numpy() / spreads
    assert len(np.unique(made, axis=0)) == 30
    for point in made:
        away = np.linalg.norm(points - point, axis=1)
        detours = away[:, None] + away[nearest] - np.linalg.norm(points[:, None] - points[nearest], axis=2)
        assert detours.min() < 1e-12


def test_smote_takes_mixed_types_with_gaps():
    rows = kt.filter(kt.add_id(mixed()), where="outcome = 'no' OR whole < 6")
    balanced = kt.balance(rows, method="smote")
    made, parents = balanced.frame[len(rows) :], rows.frame.filter(outcome="yes")
    assert (balanced.types, balanced.frame.schema) == (rows.types, rows.frame.schema)
    assert balanced.positions.null_count() == made["id"].null_count() == len(made) > 0
    for name in ("x", "gappy", "whole", "day"):
        assert parents[name].min() <= made[name].min() <= made[name].max() <= parents[name].max()
    assert set(made["colour"]) <= set(parents["colour"])


def test_a_numeric_label_is_refused():
    with pytest.raises(kt.KutnaError, match="'amount' is real, but this needs a column that is nominal"):
        kt.balance(mixed(label="amount"))
