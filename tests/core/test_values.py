import gc
import inspect
import os
import subprocess
import sys
import time
import weakref

import numpy as np
import polars as pl
import pytest
from support import mixed, table

import kutna as kt
from kutna.core import words
from kutna.core.parallel import parallel_map, threads


def test_values_cannot_be_changed_from_outside():
    array = np.zeros((3, 2))
    rows = kt.read(array)
    array[:] = 1
    rows.frame.drop_in_place("column_1")
    rows.roles["column_2"] = "label"
    rows.findings.append("changed")
    assert rows.frame.rows() == [(0, 0)] * 3
    assert rows.lazy.collect().columns == ["column_1", "column_2"]
    assert set(rows.roles.values()) == {"regular"}
    assert "changed" not in rows.findings


def test_intermediate_tables_are_let_go():
    middle = kt.normalize(mixed())
    watched, last = weakref.ref(middle._data), kt.replace_missing(middle)
    del middle
    gc.collect()
    assert watched() is None
    assert kt.cross_validate(kt.baseline(last)).metrics["rows"] == 80


def test_editors_see_the_real_signature():
    signature = inspect.signature(kt.normalize)
    assert signature.parameters["method"].default == "z_score"
    assert signature.return_annotation is kt.Table


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: kt.normalize(mixed(), metod="l2"),
            "Step 'normalize': There is no setting 'metod'. Did you mean 'method'",
        ),
        (
            lambda: kt.normalize(mixed(), "colour"),
            "Column 'colour' is nominal, but this needs a column that is integer",
        ),
        (lambda: kt.cross_validate(mixed()), "must be a model, not a table"),
        (lambda: kt.baseline(kt.split(mixed())), "Use one of its outputs: train, test"),
        (lambda: kt.normalize(), "given 0 inputs"),
        (lambda: kt.baseline(table(x=[1, 2])), "has no label"),
        (lambda: kt.baseline(table(y=["a", "a"], label="y")), "only one class, 'a'"),
        (lambda: kt.normalize(table(x=[1, 2], w=[1, -1], roles={"w": "weight"})), "'w' is -1 in row 2"),
    ],
)
def test_a_wrong_call_names_the_step_and_the_cause(call, message):
    with pytest.raises(kt.KutnaError, match=message):
        call()


def test_users_text_is_not_obeyed_by_a_terminal_or_a_notebook():
    rows = kt.read(pl.DataFrame({"[bold]<b>": ["\x1b[2J<script>"]}))
    assert "[bold]<b>" in repr(rows)
    assert "\x1b" not in repr(rows)
    assert "<script>" not in rows._repr_html_()
    assert "&lt;b&gt;" in rows._repr_html_()


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (words.number(3930.2), "3,930"),
        (words.number(0.012345), "0.0123"),
        (words.number(-2.5), "-2.5"),
        (words.percent(0.9996), "99.96%"),
        (words.percent(1 - 1e-16), "100%"),
        (words.percent(0.002), "0.2%"),
        (words.listed("abc"), "a, b and c"),
        (words.listed("abcde", limit=2), "a, b and 3 more"),
    ],
)
def test_numbers_and_lists_read_as_a_person_writes_them(found, expected):
    assert found == expected


def test_parallel_work_keeps_its_order_and_does_not_nest():
    def slow_then_fast(number):
        time.sleep(0.01 * (number == 0))
        return number, threads()

    assert parallel_map(slow_then_fast, range(6)) == [(number, 1) for number in range(6)]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / number, [1, 0, 2])


def test_numbers_are_the_same_at_any_thread_count():
    script = (
        "import kutna as kt; rows = kt.normalize(kt.replace_missing(kt.drop_useless(kt.read('sample:customers'))));"
        "print([round(kt.holdout(learn(rows)).metrics['log_loss'], 10) for learn in "
        "(kt.gradient_boosting, kt.logistic_regression)])"
    )

    def run(count):
        limits = dict.fromkeys(("KUTNA_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"), str(count))
        return subprocess.run([sys.executable, "-c", script], env=os.environ | limits, capture_output=True, check=True)

    assert run(1).stdout == run(3).stdout


def test_importing_and_asking_for_help_load_nothing_heavy():
    script = "import sys; from kutna.cli.app import invoke; invoke(['--help']); sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_wide_table_shows_its_predictions():
    digits = kt.read("sample:digits")
    assert ">prediction</th>" in kt.apply(kt.baseline(digits), digits)._repr_html_()


def test_a_notebook_shows_a_fault_as_its_message_alone():
    with pytest.raises(kt.KutnaError) as caught:
        kt.association_rules(mixed())
    [line] = caught.value._render_traceback_()
    assert line.startswith("KutnaError: Step 'association_rules'")
    assert "frequent_itemsets" in line
