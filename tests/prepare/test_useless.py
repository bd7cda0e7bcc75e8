import numpy as np
import polars as pl
import pytest
from support import mixed, table

import kutna as kt

random = np.random.default_rng(0)
ROWS = 200


def dropped(**columns):
    return kt.drop_useless(table(**columns)).metrics["dropped"]


def test_names_each_column_with_its_reason():
    rows = table(
        row=range(1, 13),
        code=[f"C{n}" for n in range(12)],
        same=[0.1] * 12,
        blank=pl.Series([None] * 12, dtype=pl.Float64),
        x=random.normal(size=12),
        y=["a"] * 12,
        label="y",
    )
    result = kt.drop_useless(rows)
    assert result.frame.columns == ["x", "y"]
    assert dict(result.tables["Dropped"].iter_rows()) == {
        "row": "a running number",
        "code": "like an id, with a different value in nearly every row",
        "same": "constant, always 0.1",
        "blank": "empty",
    }
    assert kt.drop_useless(rows, ids=False).metrics["dropped"] == ["same", "blank"]


IDS = {
    "shuffled": random.permutation(ROWS),
    "with holes": np.sort(random.choice(300, ROWS, replace=False)) + 10_000,
    "as reals": np.arange(ROWS) + 1.0,
    "with repeated rows": np.sort(np.append(np.arange(ROWS - 4), [3, 50, 51, 90])),
    "CustomerId": random.choice(10**8, ROWS, replace=False),
}
MEASUREMENTS = {
    "real": random.normal(size=ROWS),
    "paid": random.choice(10**6, ROWS, replace=False),
    "sorted": np.sort(random.choice(10**5, ROWS, replace=False)),
    "odometer": np.cumsum(random.integers(1, 40, ROWS)),
    "year": np.arange(ROWS) + 1820,
    "age": np.arange(18, 66),
    "day": np.datetime64("2024-01-01") + np.arange(ROWS),
    "ticked": ["x", None, None, None] * 50,
    "rare": [0] * (ROWS - 1) + [1],
    "colours": ["red", "green", "blue"],
    "shop_id": random.integers(0, 20, ROWS),
}


@pytest.mark.parametrize("name", IDS)
def test_ids_are_found(name):
    assert dropped(**{name: IDS[name]}) == [name]


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_measurements_stay(name):
    assert dropped(**{name: MEASUREMENTS[name]}) == []


@pytest.mark.parametrize("rows", [8, 15, 30, 60, 120])
def test_no_false_alarm_on_whole_numbers_that_happen_not_to_repeat(rows):
    draws = {f"x{n}": random.integers(0, rows * (1 + n % 6), rows) for n in range(300)}
    assert dropped(**draws) == []


def test_prose_stays_and_names_go():
    reviews, names = [f"I would give this phone {n} stars" for n in range(20)], [f"Person {n}" for n in range(20)]
    assert dropped(review=reviews, name=names, types={"review": "text", "name": "text"}) == ["name"]


def test_mostly_missing_columns_go_on_request():
    assert kt.drop_useless(mixed()).metrics["dropped"] == []
    assert kt.drop_useless(table(x=[1, 2, None, None, None]), max_missing=0.5).findings == ["Dropped 'x': 60% missing."]


def test_a_row_number_is_found_in_a_part_of_the_rows_too():
    rows = table(row=range(20), x=random.normal(size=20), y=["a", "b"] * 10, label="y")
    assert kt.split(kt.drop_useless(rows)).outputs["train"].frame.columns == ["x", "y"]
