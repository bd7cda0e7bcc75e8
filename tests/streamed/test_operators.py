"""Each operator that streams gives what it gives in memory, findings included."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from streaming import BUDGET, assert_agree, both_ways, saved
from support import mixed, mixed_frame

import kutna as kt
from kutna.core.streaming.parts import is_streamed

ROWS = 2400


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    late = pl.int_range(ROWS) > ROWS - 5
    frame = mixed_frame(ROWS).with_columns(
        code=pl.when(late).then(pl.lit("2.5")).otherwise((pl.col("whole") % 3).cast(pl.String)),
        written=pl.when(late).then(pl.lit("25/1/2024")).otherwise(pl.lit("3/4/2024")),
        tags=pl.when(late).then(pl.lit("the odd,b,=c")).otherwise(pl.col("colour") + ",a"),
    )
    return saved(frame, str(tmp_path_factory.mktemp("rows") / "rows.parquet"))


COLOURS = pl.DataFrame({"colour": ["red", "green"], "warmth": [1.0, 0.2]})
STEPS = {
    "derive": lambda t: kt.derive(t, formulas={"a": "x / (whole - 3)", "b": "upper(colour) || size"}),
    "derive by group": lambda t: kt.derive(
        t, formulas={"a": "x - avg(x) OVER (PARTITION BY colour)", "b": "a / max(a)"}
    ),
    "filter": lambda t: kt.filter(t, where="gappy > 40"),
    "filter to the last rows": lambda t: kt.derive(kt.filter(t, where="code = '2.5'"), formulas={"a": "code * 2"}),
    "filter to nothing": lambda t: kt.filter(t, where="x > 99"),
    "filter by a mean": lambda t: kt.filter(t, where="x > avg(x)"),
    "set_type": lambda t: kt.set_type(t, types={"code": "integer", "colour": "ordinal"}, on_misfit="missing"),
    "set_type by a late date": lambda t: kt.set_type(t, types={"written": "date"}),
    "map_values": lambda t: kt.map_values(t, "code", mapping={"0": 7, "9": 8}),
    "replace_text": lambda t: kt.replace_text(t, find="e", replace="E"),
    "declare_missing": lambda t: kt.declare_missing(t, values=["red", 3], above=60),
    "split_column": lambda t: kt.split_column(t, "tags"),
    "split_column into items": lambda t: kt.split_column(t, "tags", method="items"),
    "discretize": lambda t: kt.discretize(t, "x", method="bounds", bounds=[0, 1]),
    "expand": lambda t: kt.expand(t, ["x", "gappy"]),
    "pool_blocks": lambda t: kt.pool_blocks(t, size=2),
    "add_id": lambda t: kt.add_id(kt.filter(t, where="whole > 2")),
    "columns": lambda t: kt.reorder(kt.set_role(t, roles={"whole": "weight"}), "day"),
    "tokenize": lambda t: kt.ngrams(kt.tokenize(t, "tags", stop_words=True), shortest=1),
    "stop words": lambda t: kt.tokenize(t, stop_words=True),
    **{how: lambda t, how=how: kt.join(t, COLOURS, on="colour", how=how) for how in ("left", "inner", "semi", "anti")},
    "join to its own means": lambda t: kt.join(t, kt.aggregate(t, "size", values={"usual": "avg(x)"}), on="size"),
    "apply": lambda t: kt.apply(kt.linear_regression(kt.replace_missing(mixed(label="amount"))), t),
    "apply to prepared rows": lambda t: kt.apply(kt.knn(mixed()), kt.filter(kt.derive(t, formulas={"a": "1"}), "flag")),
    "apply with surprises": lambda t: kt.apply(kt.naive_bayes(mixed_first_rows()), t),
    "apply components": lambda t: kt.apply(kt.pca(kt.select(mixed(), ["x", "amount"])), t),
}


def mixed_first_rows():
    return kt.read(mixed_frame().filter(pl.col("colour") != "red", pl.col("x").abs() < 0.7), label="outcome")


@pytest.mark.parametrize("name", STEPS)
def test_a_step_stays_streamed_and_agrees(path, name):
    whole, streamed = both_ways(path, STEPS[name], label="outcome")
    assert is_streamed(streamed)
    assert_agree(whole, streamed)


AGGREGATES = """count(*); count(gappy); count(DISTINCT whole); count_if(flag); sum(whole); sum(gappy); min(day);
    max(size); max(colour); avg(gappy); avg(whole); stddev(gappy); var_pop(x); stddev_pop(x); corr(x, gappy);
    covar_samp(x, amount); covar_pop(x, gappy); first(gappy); last(colour); bool_and(flag); bool_or(x > 3);
    mode(whole); mode(colour); sum(DISTINCT whole); variance(0.1 + 0 * x); avg(x) FILTER (WHERE x > 2.9);
    sum(x) FILTER (WHERE x > 2.9); mode(whole) FILTER (WHERE flag); count(*) FILTER (WHERE flag); sum(x) / count(*)"""


@pytest.mark.parametrize("by", [None, ["colour", "size"]])
def test_aggregates_agree(path, by):
    values = {f"v{n}": formula.strip() for n, formula in enumerate(AGGREGATES.split(";"))}
    assert_agree(*both_ways(path, lambda table: kt.aggregate(table, by, values=values), budget="128KB"))


def test_a_median_holds_only_its_own_column(path):
    values = {"middle": "median(gappy)", "high": "quantile(x, 0.9)"}
    assert_agree(*both_ways(path, lambda table: kt.aggregate(table, "flag", values=values), budget="128KB"))
    with pytest.raises(kt.KutnaError, match=r"Working out 'median\(gappy\)'.* sample first"):
        both_ways(path, lambda table: kt.aggregate(table, "flag", values=values))


def test_pivot_agrees(path):
    assert_agree(*both_ways(path, lambda table: kt.pivot(table, "colour", column="size", values="avg(x)")))


@pytest.mark.parametrize(
    "settings", [{}, {"method": "first"}, {"method": "stratified"}, {"method": "stratified", "by": "colour"}]
)
def test_a_sample_is_in_memory_with_the_same_rows(path, settings):
    def steps(table):
        return kt.add_id(kt.sample(kt.filter(table, where="whole > 1"), 150, seed=3, **settings))

    whole, drawn = both_ways(path, steps, label="outcome")
    assert not is_streamed(drawn)
    assert_agree(whole, drawn)


def test_nothing_below_a_sample_goes_back_to_the_files(path, monkeypatch):
    whole, drawn = both_ways(path, lambda table: kt.sample(kt.select(table, ["x", "colour"]), 150), label="outcome")
    monkeypatch.setattr("kutna.core.streaming.recipes.Recipe.load", None)
    models = [kt.knn(kt.normalize(table)) for table in (whole, drawn)]
    assert_agree(*(kt.cross_validate(model, folds=3) for model in models))
    assert np.array_equal(*(model.fit.seen for model in models))
    assert list(models[1].process.steps) == ["read", "select", "sample", "normalize", "knn"]


def test_a_sample_below_a_filter_on_the_label_is_not_validated(path):
    drawn = both_ways(path, lambda table: kt.sample(kt.filter(table, where="amount < 12"), 99), label="amount")[1]
    with pytest.raises(kt.KutnaError, match=r"Step 'filter' may drop only training rows.* Move it below 'sample'"):
        kt.cross_validate(kt.baseline(drawn))


def test_a_sample_too_large_is_refused(path):
    with pytest.raises(kt.KutnaError, match=r"The sample, with 2,160 rows, would take .* Ask for fewer rows"):
        both_ways(path, lambda table: kt.sample(table, share=0.9))


def test_any_operator_works_once_the_rows_fit(path):
    def steps(table):
        few = kt.filter(table, where="x > 2")
        return kt.append(kt.sort(few, "x"), kt.drop_duplicates(few, "whole"))

    assert_agree(*both_ways(path, steps))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_written_files_agree(path, suffix, tmp_path):
    def write(table):
        name = f"{is_streamed(table)}.{suffix}"
        return kt.write(kt.split_column(kt.filter(table, where="x > 0 AND (x > 2.5 OR code = '2.5')"), "tags"), name)

    whole, streamed = both_ways(path, write)
    assert whole.findings[1:] == streamed.findings[1:]
    files = sorted(tmp_path.iterdir())
    assert len(files) == 2
    if suffix == "parquet":
        assert_frame_equal(*map(pl.read_parquet, files))
    else:
        assert files[0].read_bytes() == files[1].read_bytes()


def test_it_shows_its_first_rows(path, monkeypatch):
    whole, streamed = both_ways(path, lambda table: kt.filter(table, where="x > 1.5 OR gappy < 99"))
    monkeypatch.setenv("COLUMNS", "200")
    with kt.use_memory(BUDGET):
        assert repr(streamed) == repr(whole) + " They stay in their files, and are read a part at a time."
        monkeypatch.setattr("kutna.core.streaming.streamed.MOST_PART_BYTES", 1000)
        content = streamed.to_dict()
    assert content["frame"] == whole.to_dict()["frame"][:100]
    assert content["findings"][-1].startswith(f"The frame holds the first 100 of {len(whole):,} rows.")
