"""Writes that fail, are killed or meet: nothing is lost, and nothing is left half-written."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from support import mixed

import kutna as kt
from kutna.core.files import output_folder
from kutna.export.tables import TABLE_WRITERS

KILLED = """
import os
from pathlib import Path
from kutna.core.files import output_folder, replacing

with output_folder(Path("out"), ["report.html"], force=True) as drafts, replacing(Path("out/rows.csv")) as draft:
    drafts["report.html"].write_text("half")
    draft.write_text("a\\n9\\n")
    os._exit(9)
"""
KERNEL = """
from kutna.core.kernel import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and folders")


def contents(folder="."):
    return {file.name: file.read_text() for file in Path(folder).iterdir()}


@contextmanager
def full_disk(size=200):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch("sys.dont_write_bytecode", True):  # Python would keep a cut file, and fail on it later.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix
@pytest.mark.parametrize("suffix", [*TABLE_WRITERS, ".kutna", ".pmml", ".html", ".yaml", ".py"])
def test_a_full_disk_gives_one_message_and_leaves_the_old_file_alone(suffix):
    model, name = kt.logistic_regression(kt.normalize(mixed())), f"kept{suffix}"
    Path(name).write_text("whole")
    with pytest.raises(kt.KutnaError, match=r"Cannot write .*kept\.\S+: file too large\. "), full_disk():
        kt.write(model if suffix in (".kutna", ".pmml") else model.training_rows(), name)
    assert contents() == {name: "whole"}


@posix
def test_a_full_disk_leaves_a_sqlite_file_as_it_was():
    rows = mixed(60_000)  # More than SQLite holds back in memory.
    kt.write_sql(mixed(), "old.db", "first")
    before = Path("old.db").read_bytes()
    for name in ("old.db", "new.db"):
        with pytest.raises(kt.KutnaError), full_disk(100_000):
            kt.write_sql(rows, name, "second")
    assert {file.name: file.read_bytes() for file in Path().iterdir()} == {"old.db": before}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_printed_gives_no_traceback():
    command = [sys.executable, "-m", "kutna", "ops", "read", "--json"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n"), "The disk is full" in done.stderr) == (2, 1, True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as unread:
        unread.stdout.close()
        assert (unread.stderr.read(), unread.wait()) == (b"", 0)


def test_a_killed_command_changes_no_file_and_hinders_no_later_one():
    Path("out").mkdir()
    Path("out/rows.csv").write_text("a\n1\n2\n")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == 9
    assert kt.read("out").frame["a"].to_list() == [1, 2]
    Path("out/rows.csv").unlink()
    with output_folder(Path("out"), ["report.html"], force=False) as drafts:
        drafts["report.html"].write_text("whole")
    assert [text for name, text in contents("out").items() if "rows" not in name] == ["whole"]


@pytest.mark.parametrize("force", [False, True])
def test_a_second_command_on_one_folder_is_refused_before_it_works(force):
    with output_folder(Path("out"), ["report.html"], force=False) as first:
        first["report.html"].write_text("first")
        with pytest.raises(kt.KutnaError, match="Another command"), output_folder(Path("out"), ["report.html"], force):
            pass
    assert contents("out") == {"report.html": "first"}


def test_steps_may_write_to_the_output_folder():
    with output_folder(Path("out"), ["report.html"], force=False) as drafts:
        drafts["report.html"].write_text("report")
        Path("out/scores.csv").write_text("scores")
    assert contents("out") == {"report.html": "report", "scores.csv": "scores"}


@posix
def test_a_kernel_is_cached_for_the_user_if_the_install_cannot_be_written_and_runs_with_no_cache_at_all():
    def run(home):
        variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        variables |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(Path(home).resolve()))
        return subprocess.check_output([sys.executable, "kernels.py"], env=variables, text=True)

    Path("kernels.py").write_text(KERNEL)
    Path("__pycache__").touch()  # A file in a folder's place stops even a superuser.
    assert [run("home"), run("home"), run("kernels.py")] == ["42 0\n", "42 1\n", "42 0\n"]
