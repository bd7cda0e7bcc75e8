import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kutna as kt
from kutna.process.checking import Review
from kutna.process.draft import Draft, DraftStep, Note, Position, write_draft
from kutna.process.file import parse_yaml

TEXT = """\
# About the whole process
kutna: 1
steps:
  # Where the rows come from
  wine:   {op: read, source: "sample:wine"}   # public
  clean:  {op: normalize, from: wine}  # z-scores

  # Modelling
  tree:
    op: decision_tree
    from: clean
    # Shallow, to be readable
    max_depth: 3  # tried 5
    note: |
      # not a comment
  score:  {op: cross_validate, from: tree, folds: 3}
# The end
"""
COMMENTS = [line[line.index("#") :] for line in TEXT.splitlines() if "#" in line and "not a" not in line]


def draft_of(text):
    return Draft.of(parse_yaml(text))


def step(draft, name):
    return next(each for each in draft.steps if each.name == name)


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n")])
def test_an_unchanged_draft_gives_the_same_text(text):
    assert draft_of(text).as_yaml(text) == text


def test_a_long_integer_keeps_its_digits_through_a_browser():
    text = "kutna: 1\nsteps:\n  gaps: {op: declare_missing, values: [9007199254740993]}\n"
    as_a_browser_reads_it = json.loads(draft_of(text).model_dump_json(), parse_int=float)
    assert Draft.model_validate(as_a_browser_reads_it).as_yaml(text) == text


def test_an_edit_changes_only_its_line():
    draft = draft_of(TEXT)
    step(draft, "tree").settings["max_depth"] = 4
    step(draft, "clean").settings["method"] = "min_max"
    assert draft.as_yaml(TEXT) == TEXT.replace("depth: 3", "depth: 4").replace(
        "clean:  {op: normalize, from: wine}", "clean: {op: normalize, from: wine, method: min_max}"
    )


@pytest.mark.parametrize("name", ["wine", "clean", "tree", "score"])
@pytest.mark.parametrize("edit", ["delete", "rename"])
def test_comments_outlive_their_steps_and_names(name, edit):
    draft = draft_of(TEXT)
    if edit == "delete":
        draft.steps.remove(step(draft, name))
    else:
        step(draft, name).name = "new name"
    text = draft.as_yaml(TEXT)
    assert draft_of(text) == draft
    assert [line[line.index("#") :] for line in text.splitlines() if "#" in line and "not a" not in line] == COMMENTS


@pytest.mark.parametrize(
    "text",
    [
        "kutna: 1\nsteps:\n  a: &same {op: read, source: x.csv}  # kept\n  b: *same\n",
        "kutna: 1\nsteps:\n  a: &same {op: read, source: x.csv}  # kept\n  b:\n    <<: *same\n    skip: 1\n",
        "{kutna: 1, steps: {a: {op: read, source: x.csv}}}  # kept\n",
        "\ufeff---\nkutna: 1\nsteps:\n    a:\n        op: read # kept\n        source: x.csv\n...\n",
    ],
)
def test_any_way_of_writing_yaml_can_be_edited(text):
    draft = draft_of(text)
    draft.steps[0].settings["source"] = "y.csv"
    draft.notes.append(Note(text="hello"))
    edited = draft.as_yaml(text)
    assert draft_of(edited) == draft
    assert "# kept" in edited


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(name=st.text(min_size=1), value=VALUES, note=st.text())
def test_any_text_and_value_come_back(name, value, note):
    draft = draft_of(TEXT)
    draft.steps.insert(2, DraftStep(name=name, op="derive", settings={"x": value}, position=Position(x=1, y=-2)))
    draft.notes.append(Note(text=note))
    text = draft.as_yaml(TEXT)
    assert draft_of(text) == draft
    assert "    max_depth: 3  # tried 5\n" in text


def test_a_bypassed_step_passes_its_input_on(tmp_path):
    draft = draft_of(TEXT)
    draft.steps.insert(2, DraftStep(name="few", op="sample", inputs=["clean"], settings={"rows": -1}, bypass=True))
    draft.steps.insert(3, DraftStep(name="odd", op="Weka", inputs=["few"], unsupported="None has it", bypass=True))
    step(draft, "tree").inputs = ["odd"]
    write_draft(draft, tmp_path / "p.yaml")
    results = kt.run(tmp_path / "p.yaml")
    assert list(results) == ["wine", "clean", "tree", "score"]
    assert results["score"].metrics["rows"] == 178


def test_steps_below_a_bypassed_learner_are_left_out(tmp_path):
    draft = draft_of(TEXT)
    step(draft, "tree").bypass = True
    review = Review(draft.entries, tmp_path)
    assert (list(review.steps), review.left_out) == (["wine", "clean"], {"tree": "tree", "score": "tree"})


def test_each_step_has_its_own_problem(tmp_path):
    draft = draft_of(TEXT)
    step(draft, "tree").settings["max_depth"] = "deep"
    draft.steps += [
        DraftStep(name="scored", op="apply", inputs=[None, "wine"]),
        DraftStep(name="odd", op="Weka", unsupported="Kutna has no Weka."),
        DraftStep(name="a", op="normalize", inputs=["b"]),
        DraftStep(name="b", op="normalize", inputs=["a"]),
        DraftStep(name="c", op="normalize", inputs=["b"]),
    ]
    review = Review(draft_of(draft.as_yaml()).entries, tmp_path)
    assert (list(review.steps), review.waiting) == (["wine", "clean"], {"score": "tree", "c": "b"})
    said = {name: str(problem) for name, problem in review.problems.items()}
    assert "max_depth" in said["tree"]
    assert "'model' is not connected" in said["scored"]
    assert "placeholder for Weka. Kutna has no Weka. Replace it" in said["odd"]
    assert "cycle" in said["a"]
    write_draft(draft, tmp_path / "p.yaml")
    with pytest.raises(kt.KutnaError):
        kt.run(tmp_path / "p.yaml")
