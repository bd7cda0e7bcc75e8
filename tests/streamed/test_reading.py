"""A file that is read in parts gives the table, the findings and the saved settings that it gives in memory."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from streaming import BUDGET, both_ways, saved
from support import assert_same, mixed_frame

import kutna as kt
from kutna.core.streaming.parts import is_streamed

ROWS = 3000
LATE = 2900


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    """So that a rare cell has to be found, and is not in the sample by chance."""
    monkeypatch.setattr("kutna.sources.streamed.survey.SAMPLE_ROWS", 300)


def assert_read_alike(path, **settings):
    whole, streamed = both_ways(str(path), **settings)
    assert_same(whole, streamed)
    assert (whole.types, whole.roles) == (streamed.types, streamed.roles)
    # Notes on lines come in the order of the parts, and a packed file goes by its own name.
    assert sorted(whole.findings) == sorted(finding.replace(".gz", "") for finding in streamed.findings)
    assert whole.step.settings == streamed.step.settings
    assert whole.raw.fingerprint == streamed.raw.fingerprint
    assert {title: t.rows() for title, t in whole.tables.items()} == {n: t.rows() for n, t in streamed.tables.items()}
    return streamed


def lines(**columns):
    """Each column is its usual cells, which repeat, and its late ones."""
    rows = [[f"{n}" for n in range(ROWS)], ["some padding"] * ROWS]
    for usual, *late in columns.values():
        cells = [usual[n % len(usual)] for n in range(ROWS)]
        cells[LATE : LATE + len(late)] = late
        rows.append(cells)
    return [";".join(["n", "pad", *columns]), *map(";".join, zip(*rows, strict=True))]


def written(rows, encoding="utf-8", name="rows.csv"):
    Path(name).write_bytes("\n".join([*rows, ""]).encode(encoding))
    return name


WHOLE = [str(n) for n in range(100, 400)]
DAYS = [f"{day}/{month}/2024" for day in range(1, 13) for month in range(1, 13)]


def test_late_cells_decide_types():
    columns = {
        "fraction": (WHOLE, "2.5"),
        "code": (WHOLE, "007"),
        "huge": (WHOLE, "12345678901234567890123"),
        "month_first": (DAYS, "1/25/2024"),
        "timed": ([f"2024-01-{n:02}" for n in range(1, 29)] * 2, "2024-02-01 10:30:00"),
        "grade": (["1", "2", "3"], "5+", "5+"),
        "truth": (["true", "false"], "maybe"),
        "empty": ([""], "4", "5", "6.5"),
        "units": ([f"{n} kg" for n in WHOLE], "5 lbs"),
        "date": ([f"20240{m}{d}" for m in range(1, 10) for d in range(10, 29)], "20240231"),
    }
    table = assert_read_alike(written(lines(**columns)))
    assert list(table.types.values())[2:] == [
        *("real", "nominal", "nominal", "date", "date_time", "nominal", "nominal", "real", "nominal", "integer")
    ]


def test_late_cells_that_do_not_fit_are_reported_with_their_lines():
    columns = {"a": (WHOLE, "oops", "?", "NA", "#DIV/0!", "oops"), "b": (["x", "y", "N/A"], "NA"), "c": (DAYS, "soon")}
    table = assert_read_alike(written(lines(**columns)))
    assert f"'oops' in row {LATE + 1} (line {LATE + 2})" in table.findings[2]


def test_a_late_decimal_comma_settles_the_earlier_cells():
    table = assert_read_alike(written(lines(a=([f"1,{n}" for n in WHOLE], "2,5"))))
    assert table.head(1)["a"][0] == 1.1


def test_a_stretch_written_the_other_way_follows_the_whole_column():
    table = assert_read_alike(written(lines(a=(["25/1/2024", "3/4/2024"], *["1/25/2024", "3/4/2024"] * 50))))
    assert table["a"].null_count() == 50


def test_the_commonest_spelling_of_the_whole_file_wins():
    rows = lines(
        a=(["Prague", "Brno"], "brno "), b=([f"town{chr(97 + n % 26) * (n // 26)}" for n in range(500)], "TOWN")
    )
    rows[1:400] = [row.replace("Prague", "PRAGUE") for row in rows[1:400]]
    assert "PRAGUE" not in assert_read_alike(written(rows))["a"]


@pytest.mark.parametrize(("late", "kind"), [(["+1", "NA"], "nominal"), (WHOLE[:9], "integer")])
def test_a_label_has_classes_only_if_all_the_rows_allow(late, kind):
    assert assert_read_alike(written(lines(y=(["0", "1"], *late))), label="y").types["y"] == kind


def test_settings_hold_in_every_part():
    path = written(lines(a=(WHOLE, "-999"), b=(["M", "S"], "l", "XL"), c=(WHOLE, "7"), d=(["2", "10"], "9")))
    types = {"B": ["S", "M", "L", "XL"], "C": "nominal", "D": "ordinal", "pad": "tokens", "N": "real"}
    names = ["N", "pad", "A", "B", "C", "D"]
    assert_read_alike(path, names=names, types=types, missing={"A": -999}, roles={"C": "id"}, footer=2)


def test_titles_comments_and_totals():
    rows = lines(a=(WHOLE,))
    total = sum(int(row.split(";")[2]) for row in rows[1:])
    for place, extra in (
        (2500, rows[0]),
        (2000, "# late"),
        (1500, "9;short"),
        (1200, "1;2;3;4"),
        (900, ""),
        (9, "# a"),
    ):
        rows.insert(place, extra)
    rows.insert(2600, "5;6;7;8;9")
    table = assert_read_alike(written(["Sales", "", *rows, f"Total;;{total}", "", "Source: a survey"]), ragged="skip")
    assert len(table) == ROWS + 1


@pytest.mark.parametrize(
    ("late", "settings", "message"),
    [("1;2", {}, f"Line {LATE + 2} has 4 cells"), ("x", {"types": {"a": "integer"}}, rf"\(line {LATE + 2}\), which")],
)
def test_a_late_fault_names_its_line(late, settings, message):
    path = written(lines(a=(WHOLE, late)))
    with kt.use_memory(BUDGET), pytest.raises(kt.KutnaError, match=message):
        kt.read(path, **settings)


def test_a_late_accent_shows_the_encoding():
    assert_read_alike(written(lines(a=(["a", "b"], *["Příliš žluťoučký kůň úpěl"] * 3)), "cp1250"))


@pytest.mark.parametrize("ending", ["", "\n", ","])
def test_cells_that_span_lines_are_never_cut(ending):
    random = np.random.default_rng(1)
    words = ["one", "1,2\n3,4", '"so"', "\n", ",", '"', "\n5,six\n"]
    notes = ["x" + "".join(random.choice(words, 5)) + "y" + ending for _ in range(ROWS)]
    assert_read_alike(saved(pl.DataFrame({"n": range(ROWS), "note": notes}), "rows.csv"), merge_spellings=False)


def test_numbers_that_are_parsed_early_keep_their_text_where_words_come_later(monkeypatch):
    monkeypatch.setattr("kutna.sources.delimited.LARGE_BYTES", 1000)
    monkeypatch.setattr("kutna.sources.delimited.SMALL_BYTES", 2000)
    rows = lines(a=([f"{n},50" for n in WHOLE],), b=([f"{n},50" for n in WHOLE],))
    rows[-400:] = [f"{row}x{n}" for n, row in enumerate(rows[-400:])]
    table = assert_read_alike(written(rows), missing={"a": "7,5"})
    assert table.head(2).frame[:, 2:].rows() == [(100.5, "100,50"), (101.5, "101,50")]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_every_common_type(suffix):
    frame = mixed_frame(1500).with_columns(y=pl.col("whole") % 3, colour=pl.col("colour").replace("red", "Blue"))
    assert_read_alike(saved(frame, f"rows.{suffix}"), label="y")


def test_a_folder_of_unlike_files():
    Path("data").mkdir()
    frame = mixed_frame(1500)
    frame[:900].write_csv("data/part2.csv")
    frame[900:1000].rename({"x": "X"}).drop("gappy").write_csv("data/part10.csv", separator=";")
    Path("data/part11.csv.gz").write_bytes(gzip.compress(frame[1000:1100].write_csv().encode()))
    Path("data/README.md").write_text("About")
    assert len(assert_read_alike("data")) == 1100
    frame[:700].write_parquet("a1.parquet")
    frame[700:].cast({"whole": pl.Float64, "day": pl.String}).write_parquet("a2.parquet")
    assert_read_alike("a*.parquet")


def test_a_changed_file_is_not_taken_for_the_one_that_was_read():
    table = both_ways(saved(mixed_frame(1500), "rows.csv"))[1]
    saved(mixed_frame(1500, seed=1), "rows.csv")
    with pytest.raises(kt.KutnaError, match=r"rows.csv has changed since it was read"):
        kt.write(table, "out.csv")


def test_a_small_file_is_read_into_memory():
    assert not is_streamed(kt.read(saved(mixed_frame(1500))))
