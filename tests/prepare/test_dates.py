import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import table

import kutna as kt


@given(st.datetimes(dt.datetime(1800, 1, 1), dt.datetime(2200, 1, 1)))
def test_parts_agree_with_the_standard_library(moment):
    expected = {name: getattr(moment, name) for name in ("year", "month", "day", "hour", "minute", "second")} | {
        "quarter": (moment.month + 2) // 3,
        "month_name": f"{moment:%B}",
        "week": moment.isocalendar().week,
        "day_of_year": moment.timetuple().tm_yday,
        "weekday": moment.isoweekday(),
        "weekday_name": f"{moment:%A}",
        "weekend": moment.weekday() >= 5,
    }
    made = kt.date_parts(table(at=[moment, None], n=[1, 2]), parts=list(expected), keep=False)
    assert made.frame.drop("n").rows() == [tuple(expected.values()), (None,) * len(expected)]
    assert made.types["at_weekday_name"] == "ordinal"


def test_each_type_gets_the_parts_that_it_has_and_an_order_column_stays():
    rows = table(d=[dt.date(2024, 2, 29)], t=[dt.time(7, 30)], d_year=["taken"], roles={"d": "order"})
    made = kt.date_parts(rows, ["d", "t"], keep=False)
    assert made.frame.columns == ["d", "d_year", "d_year_2", "d_month", "d_day", "d_weekday", "t_hour", "t_minute"]
    with pytest.raises(kt.KutnaError, match="There is no 'hour' in 'd'"):
        kt.date_parts(rows, "d", parts=["hour"])
