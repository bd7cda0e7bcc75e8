import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from support import table

import kutna as kt
from kutna.auto.labelled.plan import Plan
from kutna.auto.labelled.search import Search


def rows(size, seed=0, shift=0.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, 4))
    odds = 2 * x[:, 0] + 2 * x[:, 1] * x[:, 2] - shift
    return pl.DataFrame(x).with_columns(y=np.where(random.logistic(size=size) < odds, "yes", "no"))


def on_new_rows(mined, new):
    return kt.performance(kt.apply(mined.model, kt.read(new, label="y")), positive=mined.metrics["positive"]).metrics


def test_it_finds_an_interaction_states_an_honest_score_and_repeats_exactly(tmp_path):
    mined = kt.mine(rows(800), "y", time=2)
    true = on_new_rows(mined, rows(5000, 1))
    linear = kt.performance(kt.apply(kt.logistic_regression(kt.read(rows(800), label="y")), rows(5000, 1)))
    assert true["auc"] > linear.metrics["auc"] + 0.03
    assert mined.metrics["auc_low"] < true["auc"] < mined.metrics["auc_high"]
    assert kt.mine(rows(800), "y", time=2).frame.equals(mined.frame)

    kt.write(mined.process, tmp_path / "process.yaml")
    kt.write(mined.model, tmp_path / "model.kutna")
    assert "patience: 2" not in (tmp_path / "process.yaml").read_text()
    wanted = kt.apply(mined.model, rows(50, 2)).frame
    for model in (kt.run(tmp_path / "process.yaml")["model"], kt.read_model(tmp_path / "model.kutna")):
        assert kt.apply(model, rows(50, 2)).frame.equals(wanted)


def test_a_rare_class_is_named_and_found(tmp_path):
    mined = kt.mine(rows(3000, shift=6), "y", time=1)
    assert any("y = yes is a rare class" in finding for finding in mined.findings)
    true = on_new_rows(mined, rows(20_000, 1, shift=6))
    assert mined.metrics["threshold"] < 0.4
    assert true["recall"] > 0.45
    assert mined.metrics["recall_low"] < true["recall"] < mined.metrics["recall_high"]


def test_one_rare_class_among_many_is_found():
    frame = rows(2000, shift=7).with_columns(
        y=pl.when(pl.col("y") == "yes").then(pl.lit("fraud")).otherwise((pl.col("column_3") > 0).cast(str))
    )
    mined = kt.mine(frame, "y", time=1)
    assert mined.metrics["positive"] == "fraud"
    assert mined.metrics["recall"] > 0.3


def test_a_class_that_is_merely_less_common_raises_no_alarm():
    mined = kt.mine(rows(500, shift=2.5), "y", time=1)
    assert mined.metrics["threshold"] is None
    assert not any(section.is_warning for section in mined.sections)


def test_a_rule_that_a_tree_can_state_gets_the_tree():
    a, b = np.random.default_rng(0).integers(0, 9, (2, 400))
    mined = kt.mine(table(a=a, b=b, y=np.where((a > 3) & (b > 2), "yes", "no"), label="y"), time=1)
    assert (mined.metrics["model"], mined.metrics["accuracy"]) == ("decision tree", 1)


def test_a_candidate_that_fails_is_reported_and_the_rest_go_on(monkeypatch):
    def broken(*_, **__):
        raise ArithmeticError("out of order")

    monkeypatch.setattr(kt, "gradient_boosting", broken)
    mined = kt.mine(rows(300), "y", time=1)
    assert mined.metrics["beats_baseline"]
    assert any("gradient boosting" in finding and "out of order" in finding for finding in mined.findings)
    assert "extra trees" in mined.frame["model"]


def test_ctrl_c_keeps_the_best_model_so_far(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Search, "tune", interrupt)
    mined = kt.mine(rows(300), "y", time=1)
    assert mined.metrics["beats_baseline"]
    assert any(finding.startswith("You stopped the search") for finding in mined.findings)


def test_a_few_useful_columns_are_found_among_many():
    random = np.random.default_rng(0)
    x = random.normal(size=(240, 400))
    mined = kt.mine(pl.DataFrame(x).with_columns(y=2 * x[:, 7] - x[:, 300] + random.normal(size=240)), "y", time=1)
    assert mined.metrics["r2"] > 0.7


def test_a_large_table_is_explored_on_a_sample_that_the_report_states():
    mined = kt.mine(rows(6000), "y", time=0.5)
    assert "a sample of 1,500" in str([section.content.findings for section in mined.sections])
    assert mined.metrics["rows"] == 1500
    assert len(mined.model.training_rows()) == 6000


def test_a_table_too_large_for_the_budget_is_sampled_and_the_report_says_so(tmp_path):
    rows(60_000).write_parquet(tmp_path / "large.parquet", row_group_size=5000)
    with kt.use_memory("1MB"):
        mined = kt.mine(str(tmp_path / "large.parquet"), "y", time=0.5)
    assert any("60,000 rows, too many to mine in memory" in finding for finding in mined.findings)
    assert "of the table's 60,000 rows" in " ".join(mined.sections[0].content.findings)
    assert mined.sections[2].figures["rows read"] == "60,000"
    assert on_new_rows(mined, rows(3000, 1))["auc"] > 0.8


@pytest.mark.parametrize("size", [10**3, 10**5, 10**7])
def test_more_time_never_plans_less_work(size):
    short, long = (Plan(size, 20, 0, 2, 0.3, effort) for effort in (0.5, 4))
    assert short.explored <= long.explored < size
    assert short.final_fit_seconds < long.final_fit_seconds


def test_the_command_mines_a_small_table_without_importing_scikit_learn(tmp_path):
    rows(200).write_csv(tmp_path / "rows.csv")
    code = "import atexit, sys; from kutna.cli.app import main; atexit.register(lambda: print(*sys.modules)); main()"
    command = [sys.executable, "-c", code, "mine", "rows.csv", "--label", "y"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert "lightgbm" in loaded
    assert "sklearn" not in loaded


def test_a_series_that_no_column_predicts_still_gets_its_cycle():
    day = np.arange(600)
    level = np.sin(2 * np.pi * day / 45) + np.random.default_rng(0).normal(size=600) / 4
    mined = kt.mine(table(day=day, level=level, label="level", roles={"day": "order"}), time=1)
    assert "45" in " ".join(mined.sections[0].content.findings)


def test_a_model_is_not_blamed_for_a_shift_of_level_that_guessing_misses_too():
    x, noise = np.random.default_rng(0).normal(size=(2, 800))
    y = x + noise / 5 + 1.5 * (np.arange(800) >= 600)
    mined = kt.mine(table(day=range(800), x=x, y=y, label="y", roles={"day": "order"}), time=1)
    assert mined.metrics["r2"] < 0
    assert mined.metrics["beats_baseline"]
    assert "known only in hindsight" in " ".join(mined.findings)
