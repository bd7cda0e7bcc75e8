"""A written table reads back equal, apart from the differences that docs/writing.md lists."""

import datetime as dt

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kutna as kt
from kutna.export.tables import TABLE_WRITERS

NAMES = ["#x", "=A1", "a,b", 'say "hi"', "it's", "Město", "100%", "a;b", "{x}", "-x", "a\\b"]
WORDS = [
    "=1+1",
    "'=x",
    "@b",
    "-a",
    "a\nb",
    "c\r\nd",
    "g\th",
    'a"b',
    "it's",
    "c\\",
    "d,;e",
    "č🍺",
    "%x",
    "#a",
    "_x0041_",
]
# Every format keeps these. Each column has at least its first value, which settles its type.
COLUMNS = [
    (7, st.integers(-1000, 1000)),
    (9007199254740993, st.integers(-(2**63), 2**63 - 1)),
    (0.1 + 0.2, st.floats(allow_nan=False)),
    ("01067", st.sampled_from(["1067", "80331", "007"])),
    ("+420 777 123 456", st.sampled_from(["+420777123457", "+1 555 0100"])),
    (True, st.booleans()),
    ("word", st.sampled_from(WORDS)),
    (dt.date(2021, 3, 4), st.dates(dt.date(1700, 1, 1), dt.date(2200, 1, 1))),
    (dt.time(7, 30), st.times().map(lambda time: time.replace(microsecond=time.second * 1000))),
    (
        dt.datetime(2024, 3, 31, 2, 30),
        st.sampled_from([dt.datetime(1850, 1, 1), dt.datetime(2001, 1, 1, 1, 1, 1, 5000)]),
    ),
    (dt.datetime(2024, 7, 1, 12, tzinfo=dt.UTC), st.just(dt.datetime(1999, 12, 31, 23, tzinfo=dt.UTC))),
]
# Only formats that declare their types keep these.
DECLARED_ONLY = [("", st.sampled_from(["?", "NULL", " a", "b "])), ("1", st.sampled_from(["2", "30"]))]


@st.composite
def frames(draw, kinds):
    rows = draw(st.integers(1, 5))
    columns = {"row": list(range(rows + 1))}
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=6, unique=True)):
        first, others = draw(st.sampled_from(kinds))
        columns[name] = [first, *draw(st.lists(st.none() | others, min_size=rows, max_size=rows))]
    return pl.DataFrame(columns)


@pytest.mark.parametrize("suffix", [suffix for suffix in TABLE_WRITERS if suffix != ".ndjson"])
@settings(max_examples=20)
@given(data=st.data())
def test_a_written_table_reads_back_equal(suffix, data):
    frame = data.draw(frames(COLUMNS + DECLARED_ONLY * (suffix in (".parquet", ".arff", ".xlsx"))))
    kt.write(kt.read(frame), f"rows{suffix}")
    assert kt.read(f"rows{suffix}").frame.to_dict(as_series=False) == frame.to_dict(as_series=False)


@pytest.mark.parametrize("suffix", TABLE_WRITERS)
@pytest.mark.parametrize(
    "columns",
    [
        {"#x": [1.5, 2.5], "b": ["p", "q"]},
        {"# x": [3, 4], "b": ["p", "q"]},
        {"//x": [1, 2]},
        {"a": [None, 1, None, 2, None], "b": [None, "p", None, "q", None], "c": [None, True, None, False, None]},
        {"a": [None, 0.5, None]},
    ],
)
def test_hashes_and_rows_with_no_values_read_back(suffix, columns):
    kt.write(pl.DataFrame(columns), f"rows{suffix}")
    assert kt.read(f"rows{suffix}").frame.to_dict(as_series=False) == columns


@pytest.mark.parametrize("suffix", [".xlsx", ".json", ".jsonl"])
def test_text_that_looks_like_values_stays_text(suffix):
    columns = {"n": [5, 6], "class": ["1", "2"], "word": ["true", "false"]}
    kt.write(pd.DataFrame(columns), f"rows{suffix}")
    assert kt.read(f"rows{suffix}").frame.to_dict(as_series=False) == columns
    assert kt.read(f"rows{suffix}", types={"class": "integer"})["class"].to_list() == [1, 2]


def test_a_workbook_saved_again_is_read_like_any_other():
    kt.write(pl.DataFrame({"a": ["1", "?", "3"], "b": [4, 5, 6]}), "rows.xlsx")
    assert kt.read("rows.xlsx")["a"].to_list() == ["1", "?", "3"]
    openpyxl.load_workbook("rows.xlsx").save("rows.xlsx")
    assert kt.read("rows.xlsx")["a"].to_list() == [1, None, 3]
