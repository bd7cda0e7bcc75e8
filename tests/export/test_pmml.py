"""PMML files, scored by an independent scorer: PMML4S, through pypmml."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from lxml import etree
from support import mixed_frame, table

import kutna as kt
from kutna.cli.app import invoke

GRADES = pl.Series(["low", "mid", "high"], dtype=pl.Enum(["low", "mid", "high"]))


@pytest.fixture(scope="module")
def scorer():
    if not shutil.which("java") and not os.environ.get("CI"):
        pytest.skip("the PMML scorer needs java")
    from pypmml import Model, PMMLContext

    PMMLContext.getOrCreate(java_opts=["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
    yield Model
    Model.close()


@pytest.fixture
def agree(scorer):
    """Checks that the scorer gives what `apply` gives, from the model as a file holds it."""

    def check(model, rows):
        kt.write(model, "model.kutna")
        kt.write(kt.read_model("model.kutna"), "model.pmml")
        loaded = scorer.fromFile(str(Path("model.pmml").resolve()))
        given = {"columns": rows.columns, "data": rows.rows()}
        scored = json.loads(loaded.predict(json.dumps(given, default=str).replace("Infinity", "1e999")))
        theirs = dict(zip(scored["columns"], zip(*scored["data"], strict=True), strict=True))
        ours = kt.apply(model, kt.read(rows, merge_spellings=False))
        outputs = [name for name, role in ours.roles.items() if role in ("prediction", "confidence", "cluster")]
        assert sorted(theirs) == sorted(outputs)
        for name in outputs:
            if ours[name].dtype.is_float():
                np.testing.assert_allclose(np.array(theirs[name], float), ours[name], rtol=1e-9, atol=1e-12)
            else:
                assert list(theirs[name]) == ours[name].cast(pl.String).to_list()

    return check


def training(label="outcome", rows=200):
    frame = mixed_frame(rows).with_columns(
        shade=pl.when(pl.col("x") > 0.5).then(pl.lit("dark")).when(pl.col("x") < 0).then(pl.lit("pale")),
        grade=pl.lit(GRADES).gather((pl.col("amount").rank("ordinal") - 1) * 3 // rows),
        passed=pl.col("outcome") == "yes",
    )
    frame = frame.with_columns(pl.col("amount") + 3 * pl.col("gappy").is_null() + pl.col("size").to_physical())
    return kt.read(frame.drop({"outcome", "amount", "grade", "passed"} - {label}), label=label)


def new_rows():
    """Fresh rows, then with a gap in each column, unseen categories, other spellings and extreme numbers."""
    rows = mixed_frame(20, seed=1).drop("outcome", "amount").cast({"size": pl.String})
    rows = rows.with_columns(shade=pl.Series(["dark", "pale"] * 10))
    changes = [{name: None} for name in rows.columns] + [dict.fromkeys(rows.columns)]
    changes += [{"colour": "pink", "shade": "dim"}, {"size": "XL"}, {"colour": " RED", "size": "l"}]
    changes += [{"x": 60.0}, {"gappy": float("inf")}]
    odd = [rows[:3].with_columns(pl.lit(v, rows[name].dtype).alias(name) for name, v in c.items()) for c in changes]
    return pl.concat([rows, *odd])


def forest(rows):
    return kt.random_forest(rows, 4, min_leaf=2)


def boosting(rows):
    return kt.gradient_boosting(rows, 4, leaves=12, min_leaf=3)


def binary_tree(rows):
    return kt.decision_tree(rows, prune=False, nominal_split="binary")


def stump(rows):
    return kt.decision_tree(rows, max_depth=0)


TREES = [kt.decision_tree, binary_tree, stump, forest, boosting]
CLASSIFIERS = [*TREES, kt.logistic_regression, kt.naive_bayes]


@pytest.mark.parametrize("label", ["grade", "passed"])
@pytest.mark.parametrize("learn", CLASSIFIERS)
def test_classifiers(agree, learn, label):
    agree(learn(training(label)), new_rows())


@pytest.mark.parametrize("learn", [*TREES, kt.linear_regression])
def test_regressors_give_the_label_in_its_own_units(agree, learn):
    rows = kt.normalize(kt.normalize(training("amount"), "amount"), ["amount", "x"], method="min_max", low=-1)
    agree(learn(rows), new_rows())


@pytest.mark.parametrize("settings", [{"intercept": False}, {"selection": "greedy"}, {"ridge": 3.0}])
def test_kinds_of_linear_regression(agree, settings):
    agree(kt.linear_regression(training("amount"), **settings), new_rows())


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_kmeans(agree, metric):
    agree(kt.kmeans(kt.normalize(training()), 5, metric=metric, restarts=1), new_rows())


def components(rows):
    return kt.apply(kt.pca(rows, components=2), rows)


STEPS = {
    "columns": lambda t: kt.select(
        kt.set_role(kt.rename(kt.reorder(t), {"x": "whole", "whole": "x"}), {"flag": "meta"}), drop="size"
    ),
    "dropping": lambda t: kt.select_features(kt.drop_dependent(kt.drop_useless(t)), k=3),
    "average": kt.replace_missing,
    "median": lambda t: kt.replace_missing(t, method="median"),
    "constant": lambda t: kt.replace_missing(
        t, method="constant", value={"gappy": 7, "colour": "a & [b]", "flag": True, "size": "M", "day": "2024-03-01"}
    ),
    "robust": lambda t: kt.normalize(t, method="robust"),
    "one_hot": kt.encode,
    "dummy": lambda t: kt.encode(t, method="dummy"),
    "rare": lambda t: kt.encode(t, max_categories=1),
    "ordinal": lambda t: kt.encode(t, method="ordinal"),
    "target": lambda t: kt.encode(t, method="target"),
    "width": kt.discretize,
    "bounds": lambda t: kt.discretize(t, "whole", method="bounds", bounds=[5, 10], names=["few", "some", "many"]),
    "expand": lambda t: kt.expand(t, degree=3),
    "merge": lambda t: kt.map_values(t, ["colour", "size"], mapping={"blue": "pink", "green": None, "S": "M"}),
    "other": lambda t: kt.map_values(t, ["colour", "flag"], mapping={"red": "warm", True: "on"}, other="cool"),
    "numbers": lambda t: kt.map_values(t, "colour", mapping={"red": 1, "green": 2.5, "blue": -1}),
    "codes": lambda t: kt.merge_rare(kt.set_type(t, {"whole": "nominal"}), "whole", min_rows=10),
    "blanks": lambda t: kt.declare_missing(t, ["whole", "x", "day"], values=[7, 12, "2024-03-01"], below=-1, above=17),
    "pca": components,
    "pca_of_a_branch": lambda t: kt.apply(kt.pca(kt.normalize(kt.replace_missing(t)), components=2), t),
    "chain": lambda t: components(kt.normalize(kt.encode(kt.discretize(kt.replace_missing(t), "x")))),
    "rows": lambda t: kt.add_id(kt.sample(kt.replace_missing(t, method="drop_rows"), 60)),
}


@pytest.mark.parametrize("prepare", STEPS.values(), ids=STEPS)
def test_preparation(agree, prepare):
    # Unlike a tree, a regression answers to every change in every column.
    agree(kt.linear_regression(prepare(training("amount")), ridge=1.0), new_rows())


def test_the_winner_of_a_search(agree):
    scaled = kt.normalize(training("amount"), ["amount", "x"])
    tree, line = kt.decision_tree(scaled), kt.linear_regression(scaled)
    agree(kt.tune(tree, grid={"max_depth": [1, 3]}, folds=2), new_rows())
    agree(kt.tune(line, grid={"normalize.method": ["robust"]}, folds=2), new_rows())
    agree(kt.best_of(stump(scaled), kt.linear_regression(kt.encode(training("amount"))), folds=2), new_rows())
    agree(kt.best_of(stump(training()), kt.naive_bayes(kt.discretize(training(), method="entropy"))), new_rows())


def members(rows):
    linear = kt.logistic_regression if rows.types[rows.label()] != "real" else kt.linear_regression
    return linear(kt.normalize(rows)), boosting(kt.select_features(rows, k=3)), forest(rows), binary_tree(rows)


BLENDS = {
    "average": lambda t: kt.vote(*members(t), kt.baseline(t), weights=[1, 2, 0, 3, 1]),
    "product": lambda t: kt.vote(*members(t), weights=[0.5, 0.4, 0.3, 0.2], method="product"),
    "majority": lambda t: kt.vote(*members(t), method="majority"),
    "stack": lambda t: kt.stack(*members(t), folds=2),
    "nested": lambda t: kt.vote(kt.bagging(stump(t), 2), kt.stack(*members(t)[:2], method="pooled", folds=2)),
}


@pytest.mark.parametrize("label", ["grade", "passed", "amount"])
@pytest.mark.parametrize("blend", BLENDS.values(), ids=BLENDS)
def test_blends_of_members_with_their_own_steps(agree, blend, label):
    agree(blend(training(label, 90)), new_rows())


def test_a_blend_gives_the_label_in_its_own_units(agree):
    rows = training("amount")
    scaled = kt.normalize(rows, "amount")
    agree(kt.vote(boosting(scaled), kt.linear_regression(rows)), new_rows())
    agree(kt.bagging(boosting(scaled), 2), new_rows())


@pytest.mark.parametrize(("label", "positive"), [("grade", "mid"), ("passed", True)])
def test_cut_offs(agree, label, positive):
    rows = training(label)
    cautious = kt.set_threshold(kt.naive_bayes(rows), 0.15, positive=positive)
    agree(cautious, new_rows())
    agree(kt.set_threshold(BLENDS["product"](rows), 0.9, positive=positive), new_rows())
    agree(kt.choose_threshold(kt.logistic_regression(rows), false_negative_cost=9, folds=2), new_rows())
    agree(kt.vote(cautious, stump(rows), weights=[2, 1], method="majority"), new_rows())


@pytest.mark.parametrize("learn", [kt.decision_tree, binary_tree, forest, kt.logistic_regression, kt.naive_bayes])
def test_users_text_stays_text(agree, learn):
    levels = ['<b a="1">', "a & b", "]]>", "back\\", 'say "x" y', "žluťoučký", "two\nlines", "&amp;"]
    name = "<Node>&\"'"
    rows = pl.DataFrame({name: levels * 6, "finite(x)": [1.0, 2.0, 4.0] * 16, "x": np.arange(48.0) % 7})
    agree(learn(kt.read(rows.with_columns(y=pl.Series(["<yes>", '"no"', "a&b", "<yes>"] * 12)), label="y")), rows)


@pytest.mark.parametrize("learn", [kt.decision_tree, kt.logistic_regression, kt.naive_bayes])
def test_a_tie_goes_to_the_first_class(agree, learn):
    for classes in ("ab", "abcdefg"):
        rows = table(label="y", x=["same"] * 2 * len(classes), y=list(classes) * 2)
        agree(learn(rows), rows.frame.drop("y"))


def test_numbers_that_stand_for_categories(agree):
    rows = kt.read(mixed_frame().select("whole", "amount"), "amount", types={"whole": "nominal"})
    agree(kt.linear_regression(rows), mixed_frame(seed=1).select("whole"))


def test_dates_across_leap_days_and_centuries(agree):
    days = np.datetime64("1899-12-25") + np.r_[0:75, 35_100:35_140, 36_560:36_620, 73_100:73_130]
    rows = table(label="y", day=days, y=np.arange(len(days)) / 2)
    agree(kt.linear_regression(rows), rows.frame.drop("y"))


def test_parts_of_dates(agree):
    days = np.datetime64("1899-12-25") + np.r_[0:75:3, 36_585:36_595, 36_600:37_400:13, 73_110:73_120]
    rows = table(label="y", day=pl.Series(days).scatter(5, None), y=np.random.default_rng(0).normal(size=len(days)))
    parts = ["year", "quarter", "month", "month_name", "day", "weekday", "weekday_name", "weekend"]
    agree(kt.linear_regression(kt.date_parts(rows, parts=parts, keep=False), ridge=1.0), rows.frame.drop("y"))


def test_what_mine_saves(agree):
    customers = kt.read("sample:customers")
    model = kt.mine(customers, time=1).model
    agree(model, customers.frame[::40])


def test_thousands_of_constants_arrive_whole(agree):
    digits = kt.read("sample:digits")
    agree(kt.naive_bayes(digits), digits.frame[:30])


def test_naive_bayes_far_from_every_class(agree):
    wine = kt.read("sample:wine")
    agree(kt.naive_bayes(wine), wine.frame.select(wine.pick())[::20] * 30)


def test_only_the_columns_that_are_read_are_inputs():
    kt.write(kt.decision_tree(kt.derive(training(), {"noise": "whole % 2"}), max_depth=1), "tree.pmml")
    assert [field.get("name") for field in etree.parse("tree.pmml").iter("{*}DataField")] == ["x", "outcome"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda t: kt.knn(t), "'knn' cannot be written"),
        (lambda t: kt.vote(kt.naive_bayes(t), kt.svm(t)), "'svm' cannot be written"),
        (lambda t: kt.kmeans(t, metric="cosine"), "no cosine distance"),
        (lambda t: kt.naive_bayes(kt.derive(t, {"twice": "2 * x"})), "'derive' cannot .* for 'twice'"),
        (lambda t: kt.naive_bayes(kt.replace_missing(t, method="nearest")), "'replace_missing' with the method near"),
        (lambda t: kt.naive_bayes(kt.normalize(t, method="l2")), "'normalize' with the method l2"),
        (lambda t: kt.naive_bayes(kt.apply(kt.pca(kt.derive(t, {"z": "x + 1"})), t)), "'derive' cannot"),
        (lambda t: kt.linear_regression(kt.detrend(training("amount"), "amount", along="day")), "'detrend' .* units"),
        (lambda t: kt.naive_bayes(kt.read(t.frame.cast({"day": pl.Datetime}), "outcome")), "date_time column 'day'"),
        (lambda t: kt.naive_bayes(table(label="y", x=["a\x01", "b"], y=["p", "q"])), "control character in 'a"),
        (lambda t: kt.naive_bayes(kt.vectorize(kt.tokenize(t, "colour"))), "vector column"),
        (lambda t: kt.logistic_regression(kt.vectorize(kt.tokenize(t, "colour"))), "vector column"),
        (lambda t: kt.kmeans(kt.vectorize(kt.tokenize(t, "colour"))), "vector column"),
        (lambda t: t, "Only a model"),
    ],
)
def test_what_pmml_cannot_express_is_refused_by_name(make, message):
    value = make(training())
    with pytest.raises(kt.KutnaError, match=message):
        kt.write(value, "model.pmml")
    assert not list(Path().iterdir())


def test_a_prediction_interval_is_said_to_be_left_out():
    written = kt.write(kt.linear_regression(training("amount"), interval=0.9), "line.pmml")
    assert "not its interval" in written.findings[1]


def test_convert_gives_the_same_file():
    model = kt.naive_bayes(kt.replace_missing(training()))
    kt.write(model, "model.kutna")
    kt.write(model, "direct.pmml")
    assert invoke(["convert", "model.kutna", "out.pmml"]) == 0
    assert Path("out.pmml").read_bytes() == Path("direct.pmml").read_bytes()
