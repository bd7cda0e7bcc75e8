"""Whole files: the commands, faults, and real processes."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from rapidminer_xml import Op, piped, sample, scope, stored, validation, write
from support import assert_same

import kutna as kt
from kutna.cli.app import invoke
from kutna.process.rapidminer import translate
from kutna.process.rapidminer.translation import checked


@pytest.fixture
def kutna(capsys):
    def run(*arguments):
        code, printed = invoke(list(map(str, arguments))), capsys.readouterr()
        return code, printed.out, printed.err

    return run


def test_a_converted_file_gives_the_same_results(kutna):
    rows = stored(x=list(range(30)), y=["a", "b", "b"] * 10)
    role = Op("set_role", "Role v1.2", attribute_name="y", target_role="label")
    path = write(*piped(rows, role, Op("sample", sample_size=24), validation(Op("k_nn")), sink=None))
    code, said, _ = kutna("check", path)
    assert (code, "other random numbers" in said) == (0, True)
    assert kutna("convert", path, "elsewhere/process.yaml")[0] == 0
    original, converted = kt.run(path), kt.run("elsewhere/process.yaml")
    assert list(original) == list(converted)
    for name in original:
        assert_same(original[name], converted[name])


def test_outputs_go_under_out_and_remarks_into_the_report(kutna, tmp_path):
    theirs = tmp_path / "theirs" / "golf.csv"
    path = write(
        *piped(sample(), Op("shuffle"), Op("write_csv", csv_file=theirs), Op("store", repository_entry="../../.."))
    )
    code, printed, noted = kutna("run", path, "--out", "here", "--json")
    assert (code, "other random numbers" in noted, "shuffle" in json.loads(printed)) == (0, True, True)
    assert sorted(file.name for file in Path("here").iterdir()) == ["golf.csv", "report.html", "unnamed.parquet"]
    assert not theirs.exists()
    assert "Differences from RapidMiner" in Path("here/report.html").read_text(encoding="utf-8")
    assert "already holds files" in kutna("run", path, "--out", "here")[2]


def test_all_missing_sources_are_listed_and_can_be_given(kutna):
    path = write(
        Op("retrieve", "One", repository_entry="//R/first"), Op("read_excel", "Two", excel_file="C:\\x\\second.xlsx")
    )
    assert kutna("check", path)[0] == 0
    code, _, message = kutna("run", path)
    assert (code, "first" in message, '"Two.source=FILE"' in message) == (2, True, True)
    Path("data").mkdir()
    for name in ("data/FIRST.tsv", "other.csv"):
        kt.write(kt.read("sample:golf"), name)
    assert kutna("run", path, "--data", "data", "--set", "Two.source=other.csv")[0] == 0
    assert len(kt.run(path, {"Two.source": "other.csv"}, data="data")["One"]) == 14


def test_unsupported_operators_are_all_listed_and_no_script_runs(kutna):
    script = Op("python_scripting:execute_python", script="open('ran', 'w')")
    holder = Op("loop_values", None, scope(Op("exotic:thing")))
    path = write(*piped(sample(), script, Op("normalize"), holder))
    for command in (["check", path], ["run", path], ["convert", path, "draft.yaml"]):
        code, _, message = kutna(*command)
        assert code == 2
        assert all(name in message for name in ("3 operators", "execute_python", "loop_values", "exotic:thing"))
    assert [bool(step.unsupported) for step in translate(path).draft.steps] == [False, True, False, True]
    bypassed = ["--set", "execute_python.bypass=true", "--set", "loop_values.bypass=true"]
    assert kutna("run", path, *bypassed)[0] == kutna("run", "draft.yaml", *bypassed)[0] == 0
    assert not Path("ran").exists()


def test_positions_and_notes_are_kept_and_nested_steps_get_room():
    def at(x):
        return f'x="{x}" y="34"'

    nested = scope(*piped(Op("normalize"), Op("shuffle"), source="in 1", sink="out 1"))
    described = "<description>Fills &lt;b&gt;gaps&lt;/b&gt;&lt;br/&gt;&amp;amp; more</description>"
    path = write(
        Op("retrieve", repository_entry="//Samples/data/Golf", attributes_of_tag=at(45)),
        Op("subprocess", None, nested, attributes_of_tag=at(179)),
        Op("replace_missing_values", "Fill", described, attributes_of_tag=at(313)),
        "retrieve.output > subprocess.in 1; subprocess.out 1 > Fill.example set input",
        '<description x="313" y="200" width="100" height="50">Step 3</description>',
    )
    draft = translate(path).draft
    places = [step.position for step in draft.steps]
    widest_caption = 152
    assert all(a.x + widest_caption < b.x and a.y == b.y for a, b in combinations(places, 2))
    assert draft.steps[-1].note == "Fills gaps\n& more"
    assert [(note.text, note.x) for note in draft.notes] == [("Step 3", places[-1].x)]


LAUGHS = '<!DOCTYPE p [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><process>&b;</process>'
CYCLE = scope(Op("normalize", "a"), Op("normalize", "b"), "a.output > b.input; b.output > a.input")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not well-formed"),
        ("<process><operator", "not well-formed"),
        ("kutna: 1", "not well-formed"),
        (LAUGHS, "entity"),
        ("<html/>", "not a process of RapidMiner"),
        (
            "<process>" + '<operator class="process"><process>' * 400 + "</process></operator>" * 400 + "</process>",
            "nested",
        ),
        (f'<process><operator class="process">{CYCLE}</operator></process>', "cycle"),
        ('<process><operator class="process"/></process>', "no operator"),
    ],
    ids=range(8),
)
def test_bad_files_get_one_clear_message(kutna, content, message):
    Path("bad.rmp").write_text(content)
    code, _, said = kutna("check", "bad.rmp")
    assert (code, "bad.rmp" in said, message in said) == (2, True, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_encodings(encoding):
    text = write(Op("retrieve", "Évaluation", repository_entry="//Samples/data/Golf")).read_text(encoding="utf-8")
    Path("other.rmp").write_bytes(
        f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>{text}'.encode(encoding)
    )
    assert list(kt.run("other.rmp")) == ["Évaluation"]


def test_real_processes_pass_the_check(shared):
    failed = []
    for path in sorted((shared / "rapidminer/processes").glob("*.rmp")):
        try:
            checked(translate(path), path)
        except kt.KutnaError:
            failed.append(path.name)
    assert failed == ["v9_execute_process_logistic.rmp"]  # The process that it calls has another name there.


def test_real_processes_with_their_data(shared):
    folder = shared / "rapidminer/processes"
    assert kt.run(folder / "v9_csv_rings_svm.rmp", data=folder / "data")["Validation"].metrics["accuracy"] > 0.95
    assert kt.run(folder / "v5_golf_decision_tree.rmp")["DecisionTree"].metrics["leaves"] == 5
    assert kt.run(folder / "v5_iris_kmeans_evaluation.rmp")["Evaluation"].metrics["inertia"] == pytest.approx(
        78.85, abs=0.01
    )
