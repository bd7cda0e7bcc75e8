import datetime as dt

import numpy as np
import polars as pl
import pytest
from planted import START, drifting, honest, labelled, visits
from support import table

import kutna as kt
from kutna.auto.cleaning import clean, read_and_changed
from kutna.auto.traps import trap_findings
from kutna.sources.any_source import read_any


def cleaned(frame, label="left", keep=(), drop=(), **roles):
    return clean(kt.read(frame, label=label), {name: role for role, name in roles.items()}, keep, drop)


def said(sentences, *parts):
    return any(all(part in sentence for part in parts) for sentence in sentences)


@pytest.fixture
def plain():
    return labelled(honest(np.random.default_rng(0), 400), "left")


def test_codes_become_gaps_in_features_labels_and_new_rows(plain):
    ended = pl.Series(START + np.random.default_rng(0).integers(0, 97, 400)).scatter([0, 1, 2], dt.date(9999, 12, 31))
    frame = plain.with_columns(plain["c"].scatter([3, 4], 999), plain["a"].scatter([5], -999), last_seen=ended)
    cleaning = cleaned(frame)
    assert [cleaning.table[name].null_count() for name in ("a", "c", "last_seen")] == [1, 2, 3]
    assert said(cleaning.findings, "999 was taken to mean missing in 2 cells of 'c'", "--keep c")
    assert kt.baseline(cleaning.table).pipeline.prepare(kt.read(frame[3:6]))["c"].null_count() == 2
    assert cleaned(frame, keep=["c"]).table["c"].max() == 999
    assert cleaned(plain.with_columns(left=np.array([0, 1, 1, -99] * 100))).table["left"].null_count() == 100


def test_air_quality_loses_its_codes_and_keeps_its_frosts(shared):
    raw = kt.read(shared / "data" / "AirQualityUCI.csv")
    cleaning = clean(raw, {}, (), ())
    assert (cleaning.table["T"].min(), cleaning.table["T"].null_count()) == (-1.9, 366)
    assert not said(read_and_changed(raw, cleaning).content.findings, "give missing=")


def test_copied_rows_go_unless_kept_and_also_under_a_new_id(plain):
    frame = pl.concat([plain, plain[:60]])
    assert len(cleaned(frame).table) == len(cleaned(frame.with_row_index()).table) == 400
    assert len(cleaned(frame, keep=["duplicates"]).table) == 460
    assert len(cleaned(frame[:405].with_row_index()).table) == 405


def test_equal_answers_to_related_questions_are_no_copies():
    random = np.random.default_rng(0)
    answers = (random.random((1500, 1)) < 0.5) ^ (random.random((1500, 25)) < 0.08)
    frame = pl.DataFrame(answers)
    assert frame.n_unique() < 1000
    assert len(cleaned(frame, label=None).table) == 1500


def test_a_time_stamp_gives_its_parts_and_is_no_feature(plain):
    when = START.astype("datetime64[ms]") + np.arange(400) * 7 * 3_600_000
    frame = plain.with_columns(when=when, shipped=when + 86_400_000, born=START - 40 * np.arange(400)[::-1] % 9973)
    rows = cleaned(frame.with_columns(frame["when"].scatter([7], None))).table
    assert (rows.roles["when"], rows.roles["shipped"], rows.roles["born"], len(rows)) == (
        "order",
        "meta",
        "regular",
        399,
    )
    assert [name for name in rows.pick() if name.startswith(("when", "born_"))] == ["when_weekday_name", "when_hour"]
    assert cleaned(frame, keep=["when", "shipped"]).table.pick()[-3:] == ["when", "shipped", "born"]


def test_numbered_codes_become_categories_and_rare_ones_merge(plain):
    frame = plain.with_columns(zip=10_000 + np.random.default_rng(0).zipf(1.3, 400) % 5000)
    sizes = frame["zip"].unique_counts()
    assert cleaned(frame).table["zip"].n_unique() == (sizes >= 5).sum() + 1
    assert cleaned(frame, keep=["zip"]).table["zip"].equals(frame["zip"])


def test_each_guess_of_a_group_or_order_can_be_undone_or_replaced():
    frame = visits(np.random.default_rng(0)).with_columns(shop=pl.col("who") % 7)
    assert cleaned(frame).table.with_role("group") == "who"
    assert cleaned(frame, keep=["who"]).table.with_role("group") is None
    assert cleaned(frame, group="shop").table.with_role("group") == "shop"
    dropped = cleaned(frame, drop=["who"])
    assert (dropped.table.with_role("group"), dropped.dropped) == ("who", ["who"])
    timed = drifting(np.random.default_rng(0))
    assert cleaned(timed).table.with_role("order") == "time"
    assert cleaned(timed, keep=["time"]).table.with_role("order") is None
    assert cleaned(timed, order="b").table.with_role("order") == "b"


def test_the_account_of_rows_columns_and_spellings(plain):
    frame = plain.with_columns(plain["left"].scatter([0, 1], "YES ").scatter([2], None), empty=None)
    frame.write_csv("t.csv")
    raw = read_any("t.csv", label="left")
    section = read_and_changed(raw, clean(raw, {}, (), ()))
    assert list(section.figures.values()) == ["400", "399", "7", "5"]
    assert said(section.content.findings, "as 'yes', in 2 cells")
    assert said(section.content.findings, "--keep-spellings")
    assert read_any("t.csv", merge_spellings=False)["left"].drop_nulls().n_unique() == 3


def test_each_trap_says_what_it_would_have_claimed(plain):
    frame = plain.sort("left").with_row_index("n").with_columns(status=pl.col("left") == "yes")
    copy, number = trap_findings(cleaned(frame), 0)
    assert said([copy], "'status'", "AUC 1.00 instead of", "after the outcome?", "--keep status")
    assert said([number], "'n' is a running number", "AUC 1.00 instead of", "--keep n")
    assert trap_findings(cleaned(plain), 0) == []


def test_a_table_too_small_for_a_check_still_names_its_trap():
    rows = table(who=["a"] * 4, x=[1.0, 2, 3, 4], y=list("pqpq"), label="y", roles={"who": "group"})
    (finding,) = trap_findings(clean(rows, {}, (), ()), 0)
    assert "'who'" in finding
    assert "trial model" not in finding


def test_the_account_says_how_a_file_was_read_without_repeating_its_size(plain):
    plain.write_csv("rows.csv", separator=";")
    rows = kt.read("rows.csv", "left")
    findings = read_and_changed(rows, clean(rows, {}, (), ())).content.findings
    assert findings[0].startswith("Read the table with semicolons")
    assert sum(f"{len(rows):,} rows" in finding for finding in findings) == 1
