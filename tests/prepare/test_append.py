import datetime as dt

import polars as pl
import pytest
from support import mixed, table

import kutna as kt

CONTRACT = {"append": lambda rows: kt.append(rows, kt.select(rows, drop="x"), source_column="part")}

_ = None


def test_columns_are_matched_by_name():
    first = table(label="y", a=[1], w=[3], y=["p"], roles={"w": "weight"})
    whole = kt.append(first, table(Y=["q"], extra=[True], a=[2.5]), source_column="part")
    assert whole.frame.rows() == [(1, 3, "p", _, "1"), (2.5, 1, "q", True, "2")]
    assert whole.roles == {"a": "regular", "w": "weight", "y": "label", "extra": "regular", "part": "meta"}
    assert "missing in some rows: 'w' and 'extra'" in whole.findings[1]


@pytest.mark.parametrize(
    ("first", "second", "expected", "kind"),
    [
        ([1], ["x"], ["1", "x"], "nominal"),
        ([1], pl.Series([_], dtype=pl.String), [1, _], "integer"),
        (
            [dt.date(2024, 1, 1)],
            [dt.datetime(2024, 1, 1, 9)],
            [dt.datetime(2024, 1, 1, h) for h in (0, 9)],
            "date_time",
        ),
        (*(pl.Series([size], dtype=pl.Enum(["S", "M"])) for size in "MS"), ["M", "S"], "ordinal"),
    ],
)
def test_types_are_widened_without_loss(first, second, expected, kind):
    whole = kt.append(table(v=first, n=[1]), table(v=second, n=[2]))
    assert (whole["v"].to_list(), whole.types["v"]) == (expected, kind)


def test_types_that_do_not_mix_are_named():
    with pytest.raises(kt.KutnaError, match=r"differ in the type of 'v'. One column cannot hold integer and date"):
        kt.append(table(v=[1]), table(v=[dt.date(2024, 1, 1)]))


def test_a_second_label_is_not_a_feature():
    assert kt.append(mixed(), mixed(label="amount")).roles["amount"] == "label"
    assert kt.append(mixed(), mixed(label="amount")).roles["outcome"] == "meta"
