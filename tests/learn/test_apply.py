import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import mixed, table

import kutna as kt


def test_columns_and_categories_are_matched_by_name():
    model = kt.knn(table(level=["lo", "hi"], size=[1, 1], alarm=["no", "yes"], label="alarm"), k=1)
    scored = kt.apply(model, table(size=[1, 1], note=["a", "b"], level=["hi", "lo"]))
    assert scored.frame.columns == ["size", "note", "level", "prediction", "confidence(no)", "confidence(yes)"]
    assert scored["prediction"].to_list() == ["yes", "no"]


def test_an_unseen_category_and_a_far_value_get_a_prediction_and_a_finding():
    model = kt.decision_tree(table(colour=["red", "blue"] * 3, age=range(20, 26), y=["a", "b"] * 3, label="y"))
    scored = kt.apply(model, table(colour=["green", "green", "red"], age=[21, 27, 250]))
    assert scored["prediction"].null_count() == 0
    assert scored.findings[0] == "Column 'colour' has 1 value not seen in training: 'green' (2 rows)."
    assert "range of 20 to 25 in 1 row, such as 250" in scored.findings[1]


def test_other_spellings_and_storage_give_the_same_predictions():
    rows = table(town=["Brno", "Plzeň"] * 4, code=["01", "01", "2", "2"] * 2, x=range(8), y=list("abcd") * 2, label="y")
    model = kt.decision_tree(kt.drop_useless(rows))
    scored = kt.apply(model, pl.DataFrame({"Town ": ["BRNO", "plzeň ", "Brno"], "code": [1.0, 1.0, 2.0]}))
    assert scored["prediction"].to_list() == ["a", "b", "c"]
    assert not scored.findings


def test_filters_and_training_only_steps_drop_no_new_row_and_order_is_kept():
    steps = kt.balance(kt.sort(kt.filter(mixed(), where="x > -1"), by="x"))
    new = mixed(seed=1).frame.drop("outcome")
    assert_frame_equal(kt.apply(kt.decision_tree(steps), new).frame[:, : new.width], new)


def test_an_absent_or_mistyped_feature_is_an_error_but_an_unused_column_may_go():
    model, new = kt.decision_tree(kt.select(kt.normalize(mixed()), ["x", "colour"])), mixed().frame
    assert len(kt.apply(model, new["x", "colour"])) == 80
    with pytest.raises(kt.KutnaError, match="needs the column 'colour'"):
        kt.apply(model, new.drop("colour"))
    with pytest.raises(kt.KutnaError, match="'x' was real in training, but row 2 holds 'many'"):
        kt.apply(model, pl.DataFrame({"x": ["1.5", "many"], "colour": ["red", "red"]}))


def test_a_change_made_after_the_shared_steps_is_honoured():
    train, test = kt.split(kt.replace_missing(kt.select(mixed(label="amount"), "x")))
    model = kt.linear_regression(train)
    raised = kt.apply(model, kt.derive(test, {"x": "x + 1"}))["prediction"] - kt.apply(model, test)["prediction"]
    assert raised.to_list() == pytest.approx([model.frame["coefficient"][1]] * len(test))


def test_scoring_twice_keeps_the_earlier_prediction():
    rows = mixed()
    twice = kt.apply(kt.decision_tree(rows), kt.apply(kt.baseline(rows), rows))
    assert twice["earlier prediction"].n_unique() == 1
    assert (twice.roles["earlier prediction"], twice.roles["prediction"]) == ("meta", "prediction")


def test_a_recoded_label_is_scored_as_the_model_knows_it():
    recoded = kt.map_values(mixed(), columns="outcome", mapping={"yes": "left", "no": "stayed"})
    score = kt.performance(kt.apply(kt.decision_tree(recoded), mixed(seed=1).frame))
    assert score.metrics["positive"] == "left"
    assert score.metrics["accuracy"] > 0.7


@pytest.mark.parametrize("values", [["a"] * 10 + ["b"] * 10, [0.5] * 10 + [2.5] * 10])
def test_a_label_called_prediction_is_kept_and_scored(values):
    rows = kt.read(pl.DataFrame({"x": [0, 1] * 5 + [8, 9] * 5, "prediction": values}), label="prediction")
    tree = kt.decision_tree(rows)
    scored = kt.apply(tree, rows)
    assert (scored.label(), scored["true prediction"].to_list()) == ("true prediction", values)
    assert kt.performance(scored).metrics["rows"] == 20
    assert kt.cross_validate(tree, 2).predictions.label() == "true prediction"
    assert kt.explain(tree).frame["importance"][0] > 0
    assert kt.apply(tree, kt.read(rows.frame.select("x")))["prediction"].to_list() == values


def test_truths_and_dates_may_be_written_another_way_in_new_rows():
    frame = pl.DataFrame({"b": [True, False] * 6, "n": range(12), "y": list("abababbbabaa")})
    frame = frame.select("b", "y", day=pl.col("n").cast(pl.Date))
    model = kt.logistic_regression(kt.read(frame, label="y"))
    expected = kt.apply(model, kt.read(frame))["confidence(a)"]
    for change in (
        pl.col("b").cast(int),
        pl.col("b").replace_strict([True, False], ["Yes", "no"]),
        pl.col("day").cast(str),
    ):
        scored = kt.apply(model, kt.read(frame.with_columns(change)))
        assert scored["confidence(a)"].equals(expected)
        assert not scored.findings


def test_columns_with_no_header_are_not_mistaken_when_one_is_left_out():
    rows = np.random.default_rng(0).normal(size=(20, 4))
    first = kt.linear_regression(kt.select(kt.read(rows, label="column_1"), drop="column_4"))
    with pytest.raises(kt.KutnaError, match="Step 'apply': The table has no header and 3 columns"):
        kt.apply(first, kt.read(rows[:, 1:]))
    last = kt.linear_regression(kt.read(rows, label="column_4"))
    assert kt.apply(last, kt.read(rows[:, :3]))["prediction"].equals(kt.apply(last, kt.read(rows))["prediction"])


def test_times_are_put_on_the_training_clock_or_refused_if_only_one_side_has_a_zone():
    hours = np.arange(48)
    plain = pl.Series(np.datetime64("2024-05-30T00", "us") + hours * np.timedelta64(1, "h"))
    local = plain.dt.replace_time_zone("Europe/Prague")

    def trained(times):
        return kt.linear_regression(kt.derive(table("y", at=times, y=hours % 24 + 0.5), {"at": "hour(at)"}))

    kt.write(trained(local), "zoned.kutna")
    zoned = kt.read_model("zoned.kutna")
    scored = kt.apply(zoned, table(at=local.dt.convert_time_zone("UTC")))
    assert scored["prediction"].to_list() == pytest.approx(hours % 24 + 0.5)
    for unzoned in (plain, plain.dt.date()):
        with pytest.raises(kt.KutnaError, match="'at' had a time zone in training"):
            kt.apply(zoned, table(at=unzoned))
    with pytest.raises(kt.KutnaError, match="'at' had no time zone in training"):
        kt.apply(trained(plain), table(at=local))
