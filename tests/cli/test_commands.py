import json
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import mixed_frame

import kutna as kt
from kutna.cli.app import invoke


@pytest.fixture
def kutna(capsys):
    """Runs a command that must succeed, and gives what it printed: parsed, if it was JSON."""

    def run(*arguments):
        code, printed = invoke(list(map(str, arguments))), capsys.readouterr()
        assert code == 0, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run


@pytest.fixture(autouse=True)
def _data(_in_scratch_folder):
    mixed_frame(120).write_csv("data.csv")


def files():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_mine_run_and_apply_agree(kutna):
    mined = kutna("mine", "data.csv", "--label", "outcome", "--json")
    assert sorted(path.name for path in Path("data-mined").iterdir()) == ["model.kutna", "process.yaml", "report.html"]
    assert "is valid" in kutna("check", "data-mined/process.yaml")
    assert kutna("run", "data-mined/process.yaml", "--json")["score"]["metrics"]["auc"] == mined["metrics"]["auc"]
    assert "is right for" in Path("process-results/report.html").read_text(encoding="utf-8")
    mixed_frame(seed=1).drop("outcome").write_csv("new.csv", separator=";", decimal_comma=True)
    kutna("apply", "data-mined/model.kutna", "new.csv", "--out", "scored.parquet")
    expected = kt.apply(kt.run("data-mined/process.yaml")["model"], mixed_frame(seed=1))
    assert pl.read_parquet("scored.parquet")["confidence(yes)"].to_list() == pytest.approx(
        list(expected["confidence(yes)"])
    )


def test_the_clusters_that_mine_finds_can_be_given_to_every_row(kutna):
    centres = np.repeat([[0, 0], [10, 10], [0, 20]], 60, axis=0)
    points = pl.DataFrame(np.random.default_rng(0).normal(centres), schema=["spend", "visits"])
    points.with_columns(customer=pl.format("C{}", pl.int_range(180))).write_csv("club.csv")
    assert kutna("mine", "club.csv", "--json")["metrics"]["clusters"] == 3
    kutna("apply", "club-mined/clusters.kutna", "club.csv", "--out", "clustered.csv")
    clustered = pl.read_csv("clustered.csv")
    assert clustered.columns == ["spend", "visits", "customer", "cluster"]
    assert clustered["cluster"].rle().struct.field("len").to_list() == [60, 60, 60]


def test_a_row_of_totals_can_be_kept(kutna):
    Path("sums.csv").write_text("shop,sold\nA,1\nB,2\nC,4\nTotal,7\n")
    rows = [kutna("describe", "sums.csv", *flag, "--json")["metrics"]["rows"] for flag in ([], ["--footer", 0])]
    assert rows == [3, 4]


def test_an_example_runs_by_name_and_can_be_copied(kutna):
    accuracy = kutna("run", "example:iris", "--json")["score"]["metrics"]["accuracy"]
    assert Path("iris-results/report.html").exists()
    kutna("convert", "example:iris", "mine.yaml")
    assert Path("mine.yaml").read_text(encoding="utf-8").startswith("# Iris")
    assert kt.run("mine.yaml")["score"].metrics["accuracy"] == accuracy > 0.9
    with pytest.raises(kt.KutnaError, match="iris"):
        kt.run("example:irs")


@pytest.mark.parametrize(
    ("name", "label", "metric", "least"),
    [
        ("wine.data", "column_1", "accuracy", 0.9),
        ("adult.data", "column_15", "auc", 0.9),
        ("bank.csv", "y", "auc", 0.85),
        ("Telco-Customer-Churn.csv", "Churn", "auc", 0.82),
        ("winequality-red.csv", "quality", "accuracy", 0.52),
    ],
)
def test_public_files_are_mined_rerun_and_scored(kutna, shared, name, label, metric, least):
    source = shared / "data" / name
    assert kutna("mine", source, "--label", label, "--out", "out", "--time", 1, "--json")["metrics"][metric] > least
    kutna("apply", "out/model.kutna", source, "--out", "scored.csv")
    rerun = kt.run("out/process.yaml")
    expected = kt.apply(rerun["model"], rerun["read"])["prediction"].to_list()
    assert pl.read_csv("scored.csv", infer_schema=False)["prediction"].to_list() == expected


def test_apply_reads_codes_as_the_model_did(kutna):
    Path("codes.csv").write_text("code,y\n" + "1.10,a\n1.1,b\nx,c\n" * 4)
    kt.write(kt.decision_tree(kt.read("codes.csv", label="y")), "codes.kutna")
    Path("new.csv").write_text("code\n1.10\n1.1\n")
    kutna("apply", "codes.kutna", "new.csv", "--out", "scored.csv")
    assert pl.read_csv("scored.csv")["prediction"].to_list() == ["a", "b"]


def test_describe_takes_read_overrides_and_databases(kutna):
    Path("odd.txt").write_text("a|b\n-999|1\n4|2\n6|3\n")
    options = ["--missing", "-999", "--type", "b=nominal", "--delimiter", "|", "--header", "1"]
    a, b = kutna("describe", "odd.txt", *options, "--json")["frame"]
    assert (a["mean"], a["missing"], b["type"]) == (5, 1, "nominal")
    with sqlite3.connect("shop.db") as database:
        database.executescript("create table t (x); insert into t values (1), (2), (9)")
    database.close()
    assert (
        kutna("describe", "sqlite:///shop.db", "--query", "select x from t where x < 9", "--json")["frame"][0]["max"]
        == 2
    )
    assert "colour" in kutna("describe", "data.csv")


def test_convert_and_set(kutna):
    kutna("convert", "data.csv", "data.parquet")
    assert kt.read("data.parquet").frame.equals(kt.read("data.csv").frame)
    kt.write(kt.cross_validate(kt.baseline(kt.read("data.csv", label="outcome"))).process, "p.yaml")
    assert "Over 3 folds" in kutna("run", "p.yaml", "--set", "cross_validate.folds=3")
    kutna("convert", "p.yaml", "p.py")
    assert "kt.cross_validate(baseline)" in Path("p.py").read_text()


def test_ops_lists_and_explains(kutna):
    assert "decision_tree" in kutna("ops")
    assert "gain_ratio" in kutna("ops", "decision_tree")
    assert kutna("ops", "split", "--json")["outputs"] == ["train", "test", "validation"]
    assert kutna("ops", "--schema", "--json") == kt.process_schema()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mine dta.csv", "Did you mean 'data.csv'"),
        ("mine empty.csv", "empty"),
        ("mine data.csv --label outcom", "Did you mean 'outcome'"),
        ("mine same.csv --label y", "only one class"),
        ("mine data.csv --lable y", "Did you mean --label"),
        ("mine data.csv --out taken", "already holds files"),
        ("mine data.csv --out data.csv/inside", "Cannot write"),
        ("mine same.csv --label y --out taken --force", "only one class"),
        ("mine data.csv --memory lots", "is not a size"),
        ("mine data.csv --label outcome --seed -1", "seed"),
        ("mine data.csv --query select", "needs a database"),
        ("run cycle.yaml", "cycle"),
        ("run good.yaml --set a.lable=x", "Did you mean 'label'"),
        ("run good.yaml --set nonsense", "STEP.SETTING=VALUE"),
        ("check data.csv", "not a Kutna process"),
        ("apply data.csv data.csv --out scored.csv", "not a Kutna model"),
        ("convert data.csv data.csv", "is read by this process"),
        ("convert data.csv data.doc", "format"),
        ("ops normalise", "Did you mean 'normalize'"),
        ("mien", "mine"),
    ],
)
def test_bad_input_gives_one_message_and_exit_2_and_changes_no_file(capsys, line, message):
    Path("empty.csv").touch()
    Path("same.csv").write_text("x,y\n1,a\n2,a\n3,a\n")
    Path("cycle.yaml").write_text("kutna: 1\nsteps:\n  a: {op: normalize, from: b}\n  b: {op: normalize, from: a}\n")
    Path("good.yaml").write_text("kutna: 1\nsteps:\n  a: {op: read, source: data.csv}\n")
    Path("taken").mkdir()
    Path("taken/report.html").write_text("earlier")
    before = files()
    assert invoke(line.split()) == 2
    printed = capsys.readouterr()
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert message in printed.err
    assert files() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_cleanly_and_leaves_no_output():
    kt.write(kt.baseline(kt.read("data.csv", label="outcome")).process, "p.yaml")
    with Path("p.yaml").open("a") as process:
        process.write("  slow: {op: cross_validate, from: baseline, repeats: 3000}\n")
    command = subprocess.Popen([sys.executable, "-m", "kutna", "run", "p.yaml", "--out", "out"], stderr=subprocess.PIPE)
    while not Path("out").exists() and command.poll() is None:
        time.sleep(0.05)
    time.sleep(1)
    command.send_signal(signal.SIGINT)
    error = command.communicate(timeout=60)[1].decode()
    assert (command.returncode, "Traceback" in error, Path("out").exists()) == (130, False, False)


def test_apply_takes_no_header_from_new_rows_if_training_had_none(kutna):
    Path("old.csv").write_text("red,big,yes\nblue,small,no\nred,small,yes\nblue,big,no\n" * 5)
    Path("new.csv").write_text("red,big\nblue,small\n")
    kt.write(kt.decision_tree(kt.read("old.csv", label="column_3")), "plain.kutna")
    kutna("apply", "plain.kutna", "new.csv", "--out", "scored.csv")
    assert pl.read_csv("scored.csv")["prediction"].to_list() == ["yes", "no"]


def test_a_model_converts_only_to_pmml_and_its_scores_may_have_decimal_commas(kutna, capsys):
    kt.write(kt.baseline(kt.read(pl.DataFrame({"x": [1, 2], "y": [1.0, 2.5]}), "y")), "m.kutna")
    Path("one.csv").write_text("x,z\n1,a\n")
    kutna("apply", "m.kutna", "one.csv", "--out", "scored.csv", "--out-decimal", ",")
    assert Path("scored.csv").read_text() == "x;z;prediction\n1;a;1,75\n"
    assert invoke(["convert", "m.kutna", "x.csv"]) == 2
    assert "kutna apply m.kutna FILE --out x.csv" in capsys.readouterr().err
