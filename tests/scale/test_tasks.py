"""Work on a table in memory that is spread over a cluster as tasks."""

import json
import os
import sys

import numpy as np
import pytest
from support import assert_same, mixed, mixed_frame

import kutna as kt
from kutna.cli.app import invoke
from kutna.core.parallel import spread
from kutna.core.remote.shipping import Parcel
from kutna.core.trial import Trial


def prepared(label="outcome"):
    return kt.normalize(kt.replace_missing(mixed(300, label=label)))


def tuned_on_a_split():
    parts = kt.split(prepared())
    return kt.tune(kt.decision_tree(parts.train), parts.test, grid={"max_depth": [1, 2, 3, 4]})


JOBS = {
    "folds": lambda: kt.cross_validate(kt.decision_tree(prepared())),
    "folds of a number": lambda: kt.cross_validate(kt.linear_regression(kt.encode(prepared("amount")))),
    "trials": lambda: kt.tune(
        kt.decision_tree(prepared()), grid={"max_depth": [1, 2, 5], "normalize.method": ["z_score", "robust"]}, folds=2
    ),
    "trials on a split": tuned_on_a_split,
    "nested folds": lambda: kt.cross_validate(kt.tune(kt.knn(prepared()), grid={"k": [1, 9]}, folds=2), folds=4),
    "bagging": lambda: kt.apply(kt.bagging(kt.decision_tree(prepared()), rounds=6), mixed(50, seed=1)),
    "forest": lambda: kt.apply(kt.random_forest(prepared(), trees=12), mixed(50, seed=1)),
    "stack": lambda: kt.stack(kt.naive_bayes(table := prepared()), kt.decision_tree(table)),
    "consensus": lambda: kt.consensus(kt.kmeans(prepared(), k=2, restarts=1), runs=6),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_numbers_are_those_of_one_machine(job, client, tasks_run):
    alone = JOBS[job]()
    assert sum(tasks_run()) == 0
    with kt.use_cluster(client):
        together = JOBS[job]()
    assert sum(tasks_run()) >= 4
    assert_same(alone, together)
    assert alone.findings == together.findings


def test_a_shared_table_reaches_each_worker_once(client):
    values = np.random.default_rng(0).random(100_000)
    with kt.use_cluster(client):
        copies = spread(lambda _: (os.getpid(), values.ctypes.data, values.sum()), range(12), lambda: None)
    assert len(set(copies)) == len({process for process, _, _ in copies}) <= 2
    assert {total for _, _, total in copies} == {values.sum()}


def test_a_fault_in_a_task_keeps_its_message(client):
    model = kt.decision_tree(prepared())
    messages = []
    for cluster in (None, client):
        with kt.use_cluster(cluster), pytest.raises(kt.KutnaError) as raised:
            kt.tune(model, grid={"normalize.low": [5]})
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


def test_the_command_line_runs_on_an_address(client, tasks_run, tmp_path, capsys):
    mixed_frame(200).write_csv("rows.csv")
    score = kt.cross_validate(kt.naive_bayes(kt.read("rows.csv", label="outcome")))
    kt.write(score.process, "score.yaml")
    assert invoke(["run", "score.yaml", "--cluster", client.scheduler.address, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cross_validate"]["metrics"] == score.metrics
    assert sum(tasks_run()) >= 10


def test_a_fold_is_sent_without_the_fitted_learner():
    trial = Trial(kt.random_forest(kt.read("sample:digits"), trees=60))
    whole, light = (sys.getsizeof(Parcel.packed(each)) for each in (trial, trial.unfitted()))
    assert light < whole / 1.5
