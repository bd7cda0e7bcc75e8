"""What every operator promises. An operator is enrolled by being on the export list.

By default it is called with its default settings on a table of mixed columns. One that needs more has a `CONTRACT`
dict in any test module: its name maps to a function, or a list of them, from that table to the operator's result.
"""

import doctest
import importlib.util
import json
import math
import re
import runpy
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_same, mixed_frame

import kutna as kt
from kutna.core.operator import operators

OPERATORS = operators()


def _declared_calls():
    calls = {}
    for path in sorted(Path(__file__).parent.rglob("test_*.py")):
        if re.search(r"^CONTRACT = ", path.read_text(encoding="utf-8"), re.MULTILINE):
            spec = importlib.util.spec_from_file_location(path.stem, path)
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            calls |= module.CONTRACT
    return calls


def _default_call(name):
    def call(table):
        ports = [port for port in OPERATORS[name].ports if port.required]
        inputs = [kt.baseline(table) if kt.Model in port.accepts else table for port in ports]
        return getattr(kt, name)(*inputs)

    return call


def _cases():
    declared = _declared_calls()
    for name in OPERATORS:
        calls = declared.get(name, _default_call(name))
        for number, call in enumerate(calls if isinstance(calls, list) else [calls]):
            yield pytest.param(name, call, id=f"{name}-{number}")


every_operator = pytest.mark.parametrize("name", OPERATORS)
every_call = pytest.mark.parametrize(("name", "call"), list(_cases()))


def source(frame=None):
    return kt.read(mixed_frame() if frame is None else frame, label="outcome")


def look_at(result):
    """Render it in every way, and check that no NaN is shown."""
    json.dumps(result.to_dict(), allow_nan=False)
    assert bool(repr(result)) == bool(result._repr_html_())
    assert len(result.charts) == len(json.loads(json.dumps(result.chart_specs(), allow_nan=False)))
    assert not any(re.search(r"\bnan\b", finding, re.IGNORECASE) for finding in result.findings)
    assert not any(isinstance(value, float) and math.isnan(value) for value in result.metrics.values())
    for frame in (result.frame, *result.tables.values()):
        assert not [column.name for column in frame if column.dtype.is_float() and column.is_nan().any()]


@every_operator
def test_docstring_explains_every_input_and_setting(name):
    operator = OPERATORS[name]
    assert operator.doc.short_description.endswith(".")
    assert list(operator.help) == list(operator._signature.parameters)
    assert not {"op", "from", "freeze"} & operator.settings.keys()
    assert name not in {path.name for path in Path(kt.__file__).parent.iterdir()}


@every_operator
def test_docstring_example_runs(name):
    example = doctest.DocTestParser().get_doctest(
        getattr(kt, name).__doc__, {"kt": kt, "pl": pl, "np": np}, name, None, 0
    )
    assert example.examples
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example).failed


@every_call
def test_leaves_input_unchanged_and_repeats_exactly(name, call):
    table = source()
    before = table.types, table.roles, table.findings
    first, second = call(table), call(table)
    assert first.step.operator.name == name
    look_at(first)
    assert_same(first, second)
    assert_frame_equal(table.frame, mixed_frame())
    assert (table.types, table.roles, table.findings) == before


DEGENERATE = {
    "empty": lambda frame: frame.clear(),
    "one row": lambda frame: frame.drop_nulls().head(1),
    "constant": lambda frame: frame.drop_nulls()[[0] * 20],
    "constant features": lambda frame: frame.drop_nulls()[[0] * 80].with_columns(frame["outcome"]),
    "all missing": lambda frame: frame.clear(20),
    "missing features": lambda frame: frame.clear(80).with_columns(frame["outcome"]),
    "infinite": lambda frame: frame.with_columns(frame["x"].clone().scatter([3, 4], [math.inf, -math.inf])),
}


@every_call
def test_degenerate_input_gives_a_result_or_a_clear_error(name, call):
    for case, spoil in DEGENERATE.items():
        try:
            with suppress(kt.KutnaError):
                look_at(call(source(spoil(mixed_frame()))))
        except BaseException as error:
            error.add_note(f"with input: {case}")
            raise


@every_call
def test_yaml_and_python_give_the_same_result(name, call):
    result = call(source()).named("last")
    kt.write(result.process, "process.yaml")
    assert_same(kt.run("process.yaml")["last"], result)
    kt.write(result.process, "process.py")
    assert_same(runpy.run_path("process.py")["last"], result)


def _acts_on_new_rows(name):
    operator = OPERATORS[name]
    return operator.ports and operator.gives in (kt.Table, kt.Model)


@pytest.mark.parametrize(("name", "call"), [case for case in _cases() if _acts_on_new_rows(case.values[0])])
def test_new_rows_get_the_same_output_after_saving_and_in_any_company(name, call):
    value = call(source())
    if isinstance(value, kt.Model):
        model = value
    elif not value.with_role("label"):
        pytest.skip("its table has no label, so no model can carry the step")
    else:
        model = kt.baseline(value)
    kt.write(model, "model.kutna")
    loaded = kt.read_model("model.kutna")
    look_at(loaded)

    def output(model, rows):
        """The prepared rows as well, since a baseline's prediction would hide any fault in them."""
        given = kt.read(rows)
        prepared = model.pipeline.prepare(model.fit.intake.transform(given))
        return kt.apply(model, given).frame, prepared.keep(prepared.pick()).frame

    def assert_rows_equal(found, expected, rows):
        for mine, theirs in zip(found, expected, strict=True):
            assert_frame_equal(mine, theirs[rows] if theirs.width else theirs, rel_tol=1e-9, check_dtypes=False)

    rows = model.lineage.raw.table.frame
    expected = output(model, rows)
    assert len(expected[0]) == len(rows)
    assert_rows_equal(output(loaded, rows), expected, slice(None))
    shuffled = np.random.default_rng(1).permutation(len(rows))
    assert_rows_equal(output(model, rows[shuffled]), expected, shuffled)
    for row in shuffled[:3].tolist():
        assert_rows_equal(output(loaded, rows[[row]]), expected, [row])
    assert len(kt.apply(loaded, kt.read(rows.clear()))) == 0
