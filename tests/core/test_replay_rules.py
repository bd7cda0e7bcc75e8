"""Replay, rule by rule: what is refused, what stays together, and what a side input is rebuilt from."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import mixed, mixed_frame, table

import kutna as kt


def mean_by_size(rows):
    return kt.aggregate(rows, by="size", values={"mean": "avg(amount)"})


def per_whole(rows, **values):
    return kt.aggregate(rows, by="whole", values=values)


def learned_above_a_reshape(rows, mark):
    return kt.unpivot(mark(kt.normalize(rows)), ["x", "gappy"])


def label_filter_above_a_reshape(rows, mark):
    return kt.lag(mark(kt.filter(rows, where="amount < 12")))


def feature_from_the_label(rows, mark):
    return kt.normalize(kt.derive(mark(kt.derive(rows, formulas={"a": "amount + 1"})), formulas={"b": "a + x"}))


def feature_from_a_label_set_later(rows, mark):
    return kt.set_role(mark(kt.derive(rows, formulas={"twice": "2 * x"})), roles={"x": "label"})


def feature_from_the_label_in_a_branch(rows, mark):
    numbered = kt.add_id(rows)
    return mark(kt.join(numbered, kt.derive(numbered, formulas={"twice": "2 * amount"})))


def learned_label(rows, mark):
    return mark(kt.derive(rows, formulas={"amount": "amount > avg(amount)"}))


def summary_joined_by_a_reshape(rows, mark):
    return kt.join(rows, mark(kt.aggregate(rows, by="size", values={"mean": "avg(x)"})), on="size", how="outer")


def label_looked_up_above_a_reshape(rows, mark):
    return mark(kt.join(per_whole(rows, amount="sum(amount)"), per_whole(rows, mean="avg(amount)"), on="whole"))


def learned_beside_a_reshape(rows, mark):
    beside = mark(kt.normalize(per_whole(rows, x="avg(x)")))
    return kt.join(per_whole(rows, amount="sum(amount)"), kt.select(beside, ["whole", "x"]), on="whole")


def shared_summary_from_above_a_reshape(rows, mark):
    sums = kt.aggregate(rows, by=["whole", "size"], values={"amount": "sum(amount)"})
    return mark(kt.join(sums, per_whole(rows, usual="avg(x)"), on="whole"))


def unlabelled():
    return kt.add_id(table(noise=np.arange(80) % 7))


def learned_where_the_label_comes_from(rows, mark):
    return kt.join(unlabelled(), mark(kt.select_features(kt.add_id(rows), k=2)))


def mean_from_where_the_label_comes_from(rows, mark):
    return mark(kt.join(kt.join(unlabelled(), kt.add_id(rows)), mean_by_size(rows), on="size"))


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (learned_above_a_reshape, "lies above 'unpivot'.*Move it below"),
        (label_filter_above_a_reshape, "lies above 'lag'"),
        (feature_from_the_label, "makes the feature 'a' from the label"),
        (feature_from_a_label_set_later, "makes the feature 'twice' from the label"),
        (feature_from_the_label_in_a_branch, "makes the feature 'twice' from the label"),
        (learned_label, "learns the label itself"),
        (summary_joined_by_a_reshape, "sums up all the rows"),
        (label_looked_up_above_a_reshape, "looks up values made from the label"),
        (shared_summary_from_above_a_reshape, "summaries that training and test rows would share"),
        (learned_beside_a_reshape, "a table that 'join' looks the test rows up in"),
        (learned_where_the_label_comes_from, "a table that 'join' looks the test rows up in"),
        (mean_from_where_the_label_comes_from, "looks up values made from the label"),
    ],
)
def test_a_refusal_names_the_step_and_freezing_it_is_the_way_out(build, problem):
    rows = mixed(label="amount")
    refused = build(rows, lambda value: value.named("culprit"))
    for validate in (kt.split, lambda prepared: kt.cross_validate(kt.baseline(prepared))):
        with pytest.raises(kt.KutnaError, match=rf"Step 'culprit' \(\w+\) .*{problem}.*freeze it"):
            validate(refused)
    score = kt.cross_validate(kt.baseline(build(rows, lambda value: value.named("culprit").frozen())), folds=2)
    assert "'culprit' is frozen" in score.findings[-1]


def test_a_summary_from_above_a_reshape_is_sound_if_it_is_of_one_row_or_one_group():
    rows = mixed(label="amount")
    own = kt.join(per_whole(rows, amount="sum(amount)"), per_whole(rows, usual="avg(x)"), on="whole")
    grouped = kt.set_role(shared_summary_from_above_a_reshape(rows, lambda value: value), {"whole": "group"})
    for sound in (own, grouped):
        assert kt.cross_validate(kt.baseline(sound), folds=2).metrics["rows"] == len(sound)


def test_a_file_read_twice_is_one_source_even_with_other_types():
    mixed_frame().write_csv("rows.csv")
    again = kt.read("rows.csv", types={"whole": "real", "x": "nominal"})
    train, test = kt.split(kt.join(kt.read("rows.csv", label="amount"), mean_by_size(again), on="size"))
    expected = dict(train.frame.group_by("size").agg(pl.mean("amount")).rows())
    assert test["mean"].to_list() == pytest.approx([expected[size] for size in test["size"]])


def test_a_side_input_from_other_rows_of_the_source_keeps_them():
    rows = mixed(label="amount")
    now, before = kt.filter(rows, where="flag"), kt.filter(rows, where="NOT flag")
    joined = kt.join(now, mean_by_size(before), on="size")
    assert_frame_equal(pl.concat(part.frame for part in kt.split(joined)).sort("x"), joined.frame.sort("x"))

    sums = kt.join(per_whole(now, amount="sum(amount)"), per_whole(before, earlier="sum(amount)"), on="whole")
    assert kt.cross_validate(kt.baseline(sums), folds=2).metrics["rows"] == len(sums)


@pytest.mark.parametrize(
    "copied",
    [
        lambda rows: kt.append(rows, kt.shuffle(rows)),
        lambda rows: kt.unpivot(rows, ["gappy", "whole"]),
        lambda rows: kt.join(rows, table(flag=[True, False] * 2, n=range(4)), on="flag", many=True),
    ],
)
def test_copies_of_a_row_stay_in_one_fold(copied):
    scored = kt.cross_validate(kt.baseline(copied(mixed())), folds=4).predictions.frame
    assert len(scored) == 2 * scored.select("x", "fold").n_unique() == 160


def test_duplicates_dropped_below_a_learned_step_do_not_straddle_the_folds():
    twice = kt.read(pl.concat([mixed_frame()] * 2), label="outcome")
    train, test = kt.split(kt.drop_duplicates(kt.replace_missing(twice)))
    assert sorted([*train["x"], *test["x"]]) == sorted(mixed()["x"])


def test_a_side_input_is_rebuilt_from_the_past_alone():
    rows = kt.set_role(mixed(label="amount"), roles={"x": "order"})
    train, test = kt.split(kt.join(rows, kt.aggregate(rows, by="flag", values={"latest": "max(x)"}), on="flag"))
    assert test["latest"].max() == train["x"].max() < test["x"].min()


def test_a_gap_that_stands_for_the_label_does_not_filter_test_rows():
    marked = kt.derive(mixed(label="amount"), formulas={"easy": "CASE WHEN amount < 11 THEN 1 END"})
    easy = kt.select(kt.filter(marked, where="easy IS NOT NULL"), drop="easy")
    assert kt.cross_validate(kt.baseline(easy), folds=2).metrics["rows"] == 80


def test_test_rows_prepared_by_themselves_are_taken_back_to_their_raw_form():
    def prepare(rows):
        return kt.normalize(kt.join(rows, mean_by_size(rows), on="size"))

    train, test = kt.split(mixed(label="amount"))
    model = kt.linear_regression(prepare(train))
    assert kt.apply(model, prepare(test))["prediction"].to_list() == kt.apply(model, test)["prediction"].to_list()
    with pytest.raises(kt.KutnaError, match=r"Step 'derive' changed 'x'.*not trained with that step"):
        kt.apply(model, kt.derive(test, formulas={"x": "x - avg(x)"}))
