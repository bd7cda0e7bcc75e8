"""A written table reads back equal, apart from the differences that docs/writing.md lists."""

import datetime as dt

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kutna as kt
from kutna.export.tables import TABLE_WRITERS

NAMES = ["=A1", "a,b", 'say "hi"', "it's", "Město", "100%", "a;b", "{x}", "-x", "a\\b"]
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
    frame = data.draw(frames(COLUMNS + DECLARED_ONLY * (suffix in (".parquet", ".arff"))))
    kt.write(kt.read(frame), f"rows{suffix}")
    assert kt.read(f"rows{suffix}").frame.to_dict(as_series=False) == frame.to_dict(as_series=False)
