import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import mixed

import kutna as kt
from kutna.export.model_file import CHECKSUMS


@pytest.fixture
def saved():
    kt.write(kt.decision_tree(kt.normalize(mixed())), "model.kutna")
    return Path("model.kutna")


def rewritten(path, change, forge=False):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if not (forge and name == CHECKSUMS)}
    files["model.json"] = change(files["model.json"].decode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_it_is_json_and_plain_arrays_and_the_same_bytes_each_time(saved):
    with zipfile.ZipFile(saved) as archive:
        assert json.loads(archive.read("model.json"))["version"] == 1
        assert all(np.load(archive.open(name)).dtype != object for name in archive.namelist() if ".json" not in name)
    kt.write(kt.read_model(saved), "again.kutna")
    assert Path("again.kutna").read_bytes() == saved.read_bytes()


def test_its_size_does_not_grow_with_the_rows():
    for rows in (100, 20_000):
        kt.write(kt.logistic_regression(kt.replace_missing(mixed(rows))), f"{rows}.kutna")
    assert Path("20000.kutna").stat().st_size < 1.1 * Path("100.kutna").stat().st_size


def test_a_loaded_model_shows_itself_but_cannot_be_validated(saved):
    loaded = kt.read_model(saved)
    assert loaded.frame.equals(kt.decision_tree(kt.normalize(mixed())).frame)
    with pytest.raises(kt.KutnaError, match="has no training rows"):
        kt.cross_validate(loaded)


def test_a_file_cut_or_changed_anywhere_is_refused_or_predicts_the_same(saved):
    content, expected = saved.read_bytes(), kt.apply(kt.read_model(saved), mixed()).frame
    for place in range(10, len(content), len(content) // 25):
        saved.write_bytes(content[:place])
        with pytest.raises(kt.KutnaError, match="cut short or damaged"):
            kt.read_model(saved)
        saved.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            model = kt.read_model(saved)
        except kt.KutnaError:
            continue
        assert kt.apply(model, mixed()).frame.equals(expected)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps({"model": 1})])
def test_a_foreign_file_is_named(content):
    Path("other.kutna").write_bytes(content)
    with pytest.raises(kt.KutnaError, match="is not a Kutna model"):
        kt.read_model("other.kutna")


def test_a_newer_version_is_refused_by_name(saved):
    with pytest.raises(kt.KutnaError, match="format version 7"):
        kt.read_model(rewritten(saved, lambda text: text.replace('"version": 1', '"version": 7')))


def test_a_file_that_was_edited_and_packed_again_is_refused(saved):
    assert kt.read_model(rewritten(saved, str)).frame.equals(kt.decision_tree(kt.normalize(mixed())).frame)
    with pytest.raises(kt.KutnaError, match="changed after it was saved"):
        kt.read_model(rewritten(saved, lambda text: text.replace('"yes"', '"YES"')))


def test_only_a_row_wise_operator_can_be_a_stored_step():
    kt.write(kt.baseline(kt.select(mixed(), "x")), "model.kutna")
    with pytest.raises(kt.KutnaError, match="damaged"):
        kt.read_model(
            rewritten("model.kutna", lambda text: text.replace('"op": "select"', '"op": "write"'), forge=True)
        )


def test_a_tree_whose_arrays_point_outside_themselves_is_refused(saved):
    tree = kt.read_model(saved).state.tree
    for name in ("first_child", "first_entry", "fallback", "roots"):
        with pytest.raises(ValueError, match="do not form trees"):
            type(tree)(**vars(tree) | {name: getattr(tree, name) + 10_000})
