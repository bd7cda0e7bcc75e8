import os
import time

import psutil
import pytest
from studio_support import states, step

import kutna as kt
from kutna.studio import worker
from kutna.studio.catalogue import examples

CHAIN = [
    step("wine", "read", source="sample:wine"),
    step("clean", "normalize", "wine"),
    step("bayes", "naive_bayes", "clean"),
    step("score", "cross_validate", "bayes", folds=3),
]
SLOW = [*CHAIN[:3], step("score", "cross_validate", "bayes", folds=100, repeats=100)]


def results(steps):
    return {name: status["result"] for name, status in steps.items()}


def has_progress(status):
    return ((status["steps"]["score"]["progress"] or {}).get("share") or 0) > 0


def test_it_gives_the_numbers_of_kutna_run(studio):
    process = studio.create(*CHAIN)
    assert set(studio.states(process).values()) == {"stale"}
    steps = studio.run(process)
    assert set(states(steps).values()) == {"done"}
    assert steps["wine"]["summary"] == "178 rows × 14 columns"
    shown = studio.ask("GET", f"results/{steps['score']['result']}")
    assert shown["findings"] == kt.run(studio.folder / process["path"])["score"].findings


def test_only_what_changed_reruns(studio):
    process = studio.create(*CHAIN)
    before = results(studio.run(process))
    process["document"]["steps"][2]["settings"]["smoothing"] = 2
    process["document"]["steps"][0]["position"] = {"x": 5, "y": 5}
    studio.save(process)
    assert studio.states(process) == {"wine": "done", "clean": "done", "bayes": "stale", "score": "stale"}
    del process["document"]["steps"][2]["settings"]["smoothing"]
    studio.save(process)
    assert set(studio.states(process).values()) == {"done"}
    process["document"]["steps"][2]["settings"]["smoothing"] = 3
    studio.save(process)
    after = results(studio.run(process))
    assert [name for name in after if after[name] != before[name]] == ["bayes", "score"]
    assert not set(after.values()) & set(results(studio.run(process, again=True)).values())
    studio.refusal("GET", f"results/{before['score']}", status=404)


def test_a_changed_source_and_a_deleted_output_count_as_changes(studio):
    (studio.folder / "parts").mkdir()
    (studio.folder / "parts" / "a.csv").write_text("x,y\n1,2\n")
    process = studio.create(step("rows", "read", source="parts/*.csv"), step("out", "write", "rows", path="out.csv"))
    assert studio.run(process)["rows"]["summary"] == "1 row × 2 columns"
    (studio.folder / "out.csv").unlink()
    assert studio.states(process) == {"rows": "done", "out": "stale"}
    (studio.folder / "parts" / "b.csv").write_text("x,y\n3,4\n")
    assert studio.states(process) == {"rows": "stale", "out": "stale"}
    studio.run(process)
    (studio.folder / "parts" / "b.csv").write_text("x,y\n5,6\n")
    studio.run(process)
    assert (studio.folder / "out.csv").read_text().split() == ["x,y", "1,2", "5,6"]


def test_no_step_writes_over_a_source_of_another_branch(studio):
    (studio.folder / "kept.csv").write_text("x,y\n1,2\n")
    process = studio.create(
        step("kept", "read", source="kept.csv"), CHAIN[0], step("out", "write", "wine", path="kept.csv")
    )
    assert "is read by this process" in studio.run(process)["out"]["message"]


def test_running_to_a_step_gives_the_columns_for_those_below(studio):
    process = studio.create(*CHAIN, step("other", "describe", "wine"))
    assert studio.ask("GET", "process/columns", path=process["path"], step="score") == []
    done = [name for name, state in states(studio.run(process, to="bayes")).items() if state == "done"]
    assert done == ["wine", "clean", "bayes"]
    for name in ("wine", "clean", "score"):
        columns = studio.ask("GET", "process/columns", path=process["path"], step=name)
        assert columns[-1] == {"name": "cultivar", "type": "nominal", "role": "label"}


def test_a_fault_stays_on_its_step(studio):
    process = studio.create(
        CHAIN[0],
        step("bad", "select", "wine", columns="nope"),
        step("below", "describe", "bad"),
        step("half", "apply", None, "wine"),
        step("off", "normalize", "wine") | {"bypass": True},
        step("fine", "shuffle", "off"),
    )
    steps = studio.run(process)
    assert list(map(states(steps).get, ["bad", "below", "half", "off", "fine"])) == [
        *("failed", "waiting", "invalid", "bypassed", "done")
    ]
    assert "no column 'nope'" in steps["bad"]["message"]
    process["document"]["steps"][0]["settings"]["source"] = "sample:iris"
    studio.save(process)
    assert studio.states(process)["bad"] == "stale"


def test_a_failed_rerun_does_not_bring_the_old_result_back(studio):
    process = studio.create(CHAIN[0], step("out", "write_sql", "wine", url="once.db", table="wine"))
    assert studio.run(process)["out"]["state"] == "done"
    process["document"]["steps"] = [step("rows", "read_sql", url="once.db", query="SELECT * FROM wine")]
    studio.save(process)
    assert studio.run(process)["rows"]["state"] == "done"
    # The same size and time, as when it is a server that has changed.
    file = studio.folder / "once.db"
    stat = file.stat()
    file.write_bytes(b"x" * stat.st_size)
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert [studio.run(process, again=again)["rows"]["state"] for again in (False, True, False)] == [
        *("done", "failed", "failed")
    ]


def test_a_cancel_keeps_what_is_done(studio):
    process = studio.create(*SLOW)
    studio.ask("POST", "process/run", {}, path=process["path"])
    before = results(studio.until(process, has_progress)["steps"])
    assert studio.ask("POST", f"results/{before['wine']}/page", {"rows": 1})["numbers"] == [1]
    status = studio.ask("POST", "process/cancel", path=process["path"])
    assert (status["running"], status["steps"]["score"]["state"]) == (False, "stale")
    process["document"]["steps"][3] = CHAIN[3]
    studio.save(process)
    steps = studio.run(process)
    assert (steps["score"]["state"], steps["bayes"]["result"]) == ("done", before["bayes"])


def test_a_new_run_takes_the_place_of_the_last(studio):
    process = studio.create(*SLOW)
    studio.ask("POST", "process/run", {}, path=process["path"])
    studio.until(process, has_progress)
    process["document"]["steps"][3] = CHAIN[3]
    studio.save(process)
    assert set(states(studio.run(process)).values()) == {"done"}


@pytest.mark.parametrize("trouble", ["crash", "hang"])
def test_the_studio_outlives_its_worker(studio, monkeypatch, trouble):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 0.1)
    process = studio.create(*SLOW)
    studio.ask("POST", "process/run", {}, path=process["path"])
    studio.until(process, has_progress)
    children = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    (own,) = (child for child in children if child.cwd() == str(studio.folder))
    if trouble == "crash":
        own.kill()
        steps = studio.until(process, lambda status: not status["running"])["steps"]
        assert (steps["wine"]["state"], steps["score"]["state"]) == ("stale", "failed")
        assert "stopped abruptly" in steps["score"]["message"]
    else:
        own.suspend()
    process["document"]["steps"][3] = CHAIN[3]
    studio.save(process)
    assert set(states(studio.run(process)).values()) == {"done"}


@pytest.mark.parametrize("name", [example.name for example in examples()])
def test_every_example_runs(studio, name):
    process = studio.ask("POST", "processes", {"example": name})
    assert process["path"] == f"{name}.yaml"
    for status in studio.run(process).values():
        assert status["state"] == "done", status["message"]
        shown = studio.ask("GET", f"results/{status['result']}")
        studio.ask("GET", f"results/{status['result']}/charts")
        for table in shown["tables"]:
            page = studio.ask("POST", f"results/{status['result']}/page", {"table": table["title"]})
            assert len(page["cells"]) == min(100, table["rows"])


def test_an_upload_is_previewed_and_mined(studio):
    content = kt.read("sample:iris").frame.write_csv(separator=";", decimal_comma=True)
    stored = studio.post("/api/files", params={"name": "flowers.csv"}, content=content).json()
    reader = studio.ask("GET", "reader", source=stored["source"])
    reader["settings"]["label"] = "species"
    preview = studio.ask("POST", "preview", reader)
    assert (preview["guesses"]["delimiter"], preview["rows"][0]) == (";", ["5.1", "3.5", "1.4", "0.2", "setosa"])
    mining = studio.ask("POST", "mine", {"reader": reader, "time": 1})
    while mining["state"] == "running":
        time.sleep(0.1)
        mining = studio.ask("GET", f"mine/{mining['id']}")
    assert mining["process"] == "flowers-mined/process.yaml", mining
    assert "species" in studio.get("/api/report", params={"path": mining["report"]}).text
    assert studio.ask("GET", f"results/{mining['result']}")["findings"]
    process = studio.ask("POST", "process/open", path=mining["process"])
    assert set(states(studio.run(process)).values()) == {"done"}
