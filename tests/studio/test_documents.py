import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from studio_support import Client, states, step

from kutna.studio import folder
from kutna.studio.passwords import Passwords

TEXT = """\
kutna: 1
steps:
  # The data
  golf: {op: read, source: "sample:golf"}
  few:  {op: sample, from: golf, rows: 5}  # enough
"""


def opened(studio, name, text=TEXT):
    (studio.folder / name).write_text(text)
    return studio.ask("POST", "process/open", path=name)


def test_an_edit_keeps_the_comments(studio):
    process = opened(studio, "commented.yaml")
    process["document"]["steps"][1]["settings"]["rows"] = 6
    studio.save(process)
    expected = TEXT.replace("few:  {", "few: {").replace("5", "6")
    assert (studio.folder / "commented.yaml").read_text() == expected
    assert studio.ask("POST", "process/open", path="commented.yaml") == process


def test_a_file_changed_elsewhere_is_not_overwritten(studio):
    process, file = opened(studio, "shared.yaml"), studio.folder / "shared.yaml"
    for theirs in (TEXT + "# theirs\n", "not: [a process", None):
        file.write_text(theirs) if theirs else file.unlink()
        refused = studio.put("/api/process", params={"path": file.name}, json=process)
        assert refused.status_code == 409
        assert (file.read_text() if theirs else None) == theirs
        process["revision"] = refused.json()["revision"]
        assert studio.ask("GET", "process/status", path=file.name)["revision"] == process["revision"]
        studio.save(process)
        assert studio.ask("POST", "process/open", path=file.name) == process


def test_of_two_tabs_that_save_at_once_one_is_told(studio):
    process = studio.create()

    def save(number):
        edit = {"revision": process["revision"], "document": {"notes": [{"text": str(number)}]}}
        return studio.put("/api/process", params={"path": process["path"]}, json=edit).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(save, range(4))) == [200, 409, 409, 409]


def test_steps_that_cannot_run_are_saved_as_they_are(studio):
    steps = [
        step("a.b", "nonsense", "nowhere", x={"1": [None, 1.5]}),
        step("half", "apply", None, "a"),
        step("2020", "read", source="~no-such-user/\0", skip="many"),
    ]
    process = studio.create(*steps)
    reopened = studio.ask("POST", "process/open", path=process["path"])["document"]["steps"]
    assert [{key: each[key] for key in steps[0]} for each in reopened] == steps
    assert set(studio.states(process).values()) == {"invalid"}
    assert "Left out" in studio.ask("GET", "process/code", path=process["path"])["python"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("kutna: 1\nsteps: [", "not valid YAML at line"),
        ("kutna: 2\nsteps: {}", "Upgrade Kutna"),
        ("", "not a Kutna process"),
        ("kutna: 1\nnotes: [1]", "fault at notes 1"),
    ],
)
def test_a_broken_file_says_why(studio, text, reason):
    (studio.folder / "broken.yaml").write_text(text)
    assert reason in studio.refusal("POST", "process/open", path="broken.yaml")


def test_new_names_and_renames_replace_nothing(studio):
    first, second = (studio.ask("POST", "processes", {"name": "twin"}) for _ in range(2))
    assert (first["path"], second["path"]) == ("twin.yaml", "twin-2.yaml")
    assert "already" in studio.refusal("POST", "process/rename", {"name": "twin"}, path="twin-2.yaml")
    process = opened(studio, "old name.yaml")
    studio.run(process)
    renamed = studio.ask("POST", "process/rename", {"name": "nový název"}, path=process["path"])
    assert set(studio.states(renamed).values()) == {"done"}
    assert studio.ask("GET", "home")["processes"][0]["path"] == "nový název.yaml"


def test_the_python_view_runs(studio):
    script = studio.folder / "view.py"
    script.write_text(studio.ask("GET", "process/code", path=opened(studio, "view.yaml")["path"])["python"])
    assert len(runpy.run_path(str(script))["few"]) == 5


@pytest.mark.parametrize(
    ("op", "setting", "url"),
    [
        ("read_sql", "url", "postgresql://me:hunter2@db.invalid/shop"),
        ("read_sql", "url", "postgresql://me:hunter2"),
        ("write_sql", "url", "host=db.invalid password=hunter2"),
        ("read", "source", "mysql://db.invalid/shop?password=hunter2"),
    ],
)
def test_a_password_is_never_saved(studio, op, setting, url):
    process = studio.create()
    process["document"]["steps"] = [step("rows", op, **{setting: url})]
    studio.save(process)
    assert "hunter2" not in (studio.folder / process["path"]).read_text()
    for route in ("process/status", "process/code"):
        assert "hunter2" not in str(studio.ask("GET", route, path=process["path"]))


def test_a_typed_password_is_remembered_for_runs():
    passwords, typed = Passwords(), {"url": "postgresql://me:hunter2@db.invalid/shop"}
    saved = passwords.taken_from("read_sql", typed)
    assert saved == {"url": "postgresql://me@db.invalid/shop"}
    assert passwords.restored("read_sql", saved) == typed
    assert "hunter2" not in str(passwords.restored("read_sql", {"url": "postgresql://me@other.invalid/shop"}))


def test_an_upload_replaces_nothing_and_has_a_limit(studio, monkeypatch):
    def upload(content):
        return studio.post("/api/files", params={"name": "up.csv.gz"}, content=content)

    assert [upload(content).json()["path"] for content in (b"a", b"b", b"a")] == [
        "up.csv.gz",
        "up-2.csv.gz",
        "up.csv.gz",
    ]
    monkeypatch.setattr(folder, "UPLOAD_LIMIT", 10)
    before = set(studio.folder.iterdir())
    for content in (b"x" * 11, iter([b"x" * 6] * 2)):
        assert upload(content).status_code == 413
    assert set(studio.folder.iterdir()) == before


def test_an_edit_outlives_a_killed_server_and_the_worker_does_not(tmp_path):
    command = [sys.executable, "-m", "kutna", "studio", str(tmp_path), "--no-browser", "--port", "0", "--memory", "1MB"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            studio = Client(server.stdout.readline().strip(), tmp_path)
            studio.get(studio.address)
            process = opened(studio, "kept.yaml")
            large = studio.create(step("large", "generate_data", rows=100_000))
            assert "budget is 1 MB" in studio.run(large)["large"]["message"]
            process["document"]["notes"] = [{"text": "Remember this"}]
            studio.save(process)
            workers = psutil.Process(server.pid).children()
        finally:
            server.kill()
    assert "Remember this" in (tmp_path / "kept.yaml").read_text()
    _, left = psutil.wait_procs(workers, timeout=2)
    assert workers
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(left, timeout=1)[1])


def test_a_rapidminer_file_opens_as_a_new_process_beside_it(studio):
    (studio.folder / "old").mkdir()
    (studio.folder / "old" / "mine.yaml").write_text(TEXT)
    (studio.folder / "old" / "mine.rmp").write_text(
        """<process version="9.10"><operator class="process" name="Process"><process>
        <operator class="retrieve" name="Golf" x="45" y="34">
          <parameter key="repository_entry" value="//Samples/data/Golf"/></operator>
        <operator class="vendor:magic" name="Magic" x="179" y="34"/>
        <connect from_op="Golf" from_port="output" to_op="Magic" to_port="example set"/>
        <connect from_op="Magic" from_port="example set" to_port="result 1"/>
        <description x="10" y="200" width="180" height="100">Ask about this</description>
        </process></operator></process>"""
    )
    process = studio.ask("POST", "process/open", path="old/mine.rmp")
    golf, magic = process["document"]["steps"]
    assert process["path"] == "old/mine-2.yaml"
    assert golf["position"]["x"] < magic["position"]["x"]
    assert magic["unsupported"]
    assert "Magic" in " ".join(process["remarks"])
    assert [note["text"] for note in process["document"]["notes"]] == ["Ask about this"]
    assert states(studio.run(process)) == {golf["name"]: "done", magic["name"]: "invalid"}
