import runpy
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from support import assert_same, mixed, mixed_frame

import kutna as kt
from kutna.process.file import parse_yaml, read_process

PROCESS = """\
kutna: 1
steps:
  score:  {op: cross_validate, from: tree, folds: 4}
  data:   {op: read, source: data.csv, label: outcome}
  filled: {op: replace_missing, from: data}
  tree:   {op: decision_tree, from: filled, criterion: gini}
layout:
  data: [0, 0]
"""


@pytest.fixture
def process():
    Path("project").mkdir()
    mixed_frame().write_csv("project/data.csv")
    Path("project/p.yaml").write_text(PROCESS)
    return Path("project/p.yaml")


def test_steps_run_in_any_written_order_with_paths_relative_to_the_file(process):
    tree = kt.decision_tree(kt.replace_missing(kt.read("project/data.csv", label="outcome")), criterion="gini")
    assert_same(kt.run(process)["score"], kt.cross_validate(tree, folds=4))


def test_a_saved_process_moves_with_its_folder(process):
    kt.write(kt.run(process)["score"].process, "project/again.yaml")
    kt.write(kt.run(process)["score"].process, "project/again.py")
    Path("project").rename("moved")
    assert_same(kt.run("moved/again.yaml")["score"], runpy.run_path("moved/again.py")["score"])


def test_settings_seed_and_data_folder_can_be_overridden(process):
    overridden = read_process(process, ["score.folds=3", "tree.prune=false", "filled.columns=[gappy]"])
    assert kt.run(overridden)["score"].metrics["folds"] == 3
    assert overridden.steps["filled"].settings == {"columns": ["gappy"]}
    assert kt.run(process, seed=5)["score"].step.settings["seed"] == 5
    Path("elsewhere").mkdir()
    Path("project/data.csv").rename("elsewhere/data.csv")
    assert len(kt.run(process, data="elsewhere")["data"]) == 80
    assert len(kt.run(read_process(process, ["data.source=elsewhere/data.csv"]))["data"]) == 80


def test_python_names_steps_after_their_operators():
    twice = kt.normalize(kt.normalize(mixed()).frozen()).named("clean")
    steps = kt.baseline(kt.normalize(twice)).process.steps
    assert list(steps) == ["read", "normalize", "clean", "normalize_2", "baseline"]
    assert [step.freeze for step in steps.values()] == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("criterion: gini", "criterium: gini", r"Step 'tree' \(decision_tree\).*Did you mean 'criterion'"),
        ("gini", "gain", "Did you mean 'gini'|Did you mean 'gain_ratio'"),
        ("folds: 4", "folds: 1", "folds cannot be 1: it should be greater than or equal to 2"),
        ("op: decision_tree", "op: decision_three", "Did you mean 'decision_tree'"),
        ("from: filled", "from: fillet", "no step 'fillet'. Did you mean 'filled'"),
        ("from: tree", "from: filled", "must be a model, not a table"),
        ("from: tree", "from: [tree, tree]", "given 2 inputs"),
        ("from: filled", "from: filled.train", "no output of 'filled' called 'train'"),
        ("from: data", "from: filled", "cycle: filled → filled"),
        ("source: data.csv, ", "", "source is required"),
        ("kutna: 1", "kutna: 2", "format version 2"),
        ("kutna: 1", "name: x", "not a Kutna process"),
        ("layout:", "layuot:", "Did you mean 'layout'"),
        ("  filled:", "  data:", "line 5.*duplicate key"),
        ("folds: 4}", "folds: 4", "not valid YAML at line"),
        ("folds: 4", "folds: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("[0, 0]", "[" * 5000, "limit of 30 levels"),
        ("[0, 0]", "&a [*a]", "limit"),
    ],
)
def test_a_faulty_file_gets_one_message_that_names_the_cause(process, old, new, message):
    process.write_text(PROCESS.replace(old, new))
    with pytest.raises(kt.KutnaError, match=f"p.yaml: .*({message})"):
        read_process(process)


def test_the_schema_accepts_what_runs_and_rejects_what_does_not():
    schema = kt.process_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(parse_yaml(PROCESS))
    for old, new in [("gini", "gain"), ("folds: 4", "folds: 1"), ("criterion", "criterium"), (", from: data", "")]:
        assert not validator.is_valid(parse_yaml(PROCESS.replace(old, new)))


def test_awkward_names_stay_text_in_yaml_and_python():
    names = ["no", "1.0", "a: b", "\"'); raise SystemExit #", "žluť\n"]
    rows = kt.read(pl.DataFrame({name: [1.0, 2.0] for name in names}))
    last = kt.select(rows.named("class"), rows.pick()[::-1]).named("kt")
    kt.write(last.process, "p.yaml")
    kt.write(last.process, "p.py")
    assert_same(kt.run("p.yaml")["kt"], last)
    assert_same(runpy.run_path("p.py")["kt_2"], last)


def test_a_step_never_replaces_a_file_that_another_step_reads(process):
    process.write_text(
        PROCESS.replace(
            "layout:", "  g: {op: read, source: 'sample:golf'}\n  w: {op: write, from: g, path: data.csv}\nlayout:"
        )
    )
    with pytest.raises(kt.KutnaError, match="is read by this process"):
        kt.run(process)


@pytest.mark.parametrize(
    "value", ["!!bool maybe", "!!int ''", "!!binary aGk=", "!!set {a}", "{[a]: 1}", '"\\ud800"', '"\\UFFFFFFFF"']
)
def test_yaml_that_is_not_plain_data_is_refused(value):
    Path("odd.yaml").write_text(f"kutna: 1\nsteps:\n  a: {{op: read, source: 'sample:golf', note: {value}}}\n")
    with pytest.raises(kt.KutnaError, match=r"not valid YAML|not plain text"):
        kt.run("odd.yaml")
