"""Replay on random graphs: nothing that a fold fits depends on its held-out rows."""

import dataclasses
import os

import numpy as np
import polars as pl
import pytest
from graphs import Graph, scrambled
from polars.testing import assert_frame_equal

import kutna as kt
from kutna.core.trial import Trial
from kutna.validate.folds import Units

# Set KUTNA_GRAPHS to try more of them.
SEEDS = range(int(os.environ.get("KUTNA_GRAPHS", 40)))


def content(value):
    """A fitted state as plain values."""
    if dataclasses.is_dataclass(value):
        # An id step notes which source it numbered, and a scrambled source is another.
        return {f.name: content(getattr(value, f.name)) for f in dataclasses.fields(value) if f.name != "sources"}
    if isinstance(value, dict):
        return {key: content(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [content(item) for item in value]
    if isinstance(value, pl.DataFrame):
        return value.to_dict(as_series=False)
    return repr(value.tolist()) if isinstance(value, np.ndarray) else value


class Fold:
    """One fold of a graph, fixed by the keys of its rows, so that it is the same fold on scrambled data."""

    def __init__(self, graph, like=None):
        self.trial = Trial(graph.model)
        keys = self.trial.rows["key"]
        if like is None:
            drawn = Units(self.trial.rows, self.trial.ids).folds(3, "shuffled", 0)[-1]
            self.training, self.held_out = set(keys[drawn.training(len(keys))]), set(keys[drawn.test])
        else:
            self.training, self.held_out = like.training, like.held_out
        self.test = keys.is_in(list(self.held_out)).arg_true().to_numpy()
        self.model = self.trial.refit(self.trial.part(keys.is_in(list(self.training)).arg_true().to_numpy()))

    def fitted(self):
        return content([self.model.pipeline, self.model.fit.intake, self.model.training_rows().frame])

    def predictions(self):
        kept, output = self.trial.score(self.model, self.test)
        return self.trial.anchor.take(kept), output.frame.select("prediction", r"^confidence\(.*$")


def unseen_keys(graph, fold):
    return fold.held_out | (set() if graph.test is None else set(graph.test["key"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fold_never_sees_its_held_out_rows(seed):
    graph = Graph(seed)
    print(graph.places, graph.trail)
    fold = Fold(graph)
    unseen = unseen_keys(graph, fold)
    assert fold.held_out
    assert not fold.training & unseen
    seen, tested = (graph.frame.filter(pl.col("key").is_in(list(keys))) for keys in (fold.training, unseen))
    assert "family" not in graph.places or not set(seen["family"]) & set(tested["family"])
    assert "time" not in graph.places or seen["time"].max() < tested["time"].min()

    other = Fold(Graph(seed, scrambled(graph.frame, unseen)), fold)
    assert other.fitted() == fold.fitted()

    # The same held-out rows are scored, and get the same predictions, whatever their labels are.
    rows, predictions = fold.predictions()
    if "lagged" not in graph.trail:  # There, one held-out row's label is the next one's feature.
        relabelled = Fold(Graph(seed, scrambled(graph.frame, unseen, ["y"])), fold)
        assert_frame_equal(relabelled.predictions()[1], predictions)

    # The saved model makes those predictions from raw rows with no label.
    kt.write(fold.model, "fold.kutna")
    applied = kt.apply(kt.read_model("fold.kutna"), kt.read(rows.raw_rows().frame.drop("y")))
    assert_frame_equal(applied.frame[predictions.columns], predictions, rel_tol=1e-9)

    # A prepared table is not transformed twice.
    for prepared in (graph.test, graph.table):
        if prepared is not None and not prepared.positions.has_nulls():
            raw = kt.read(prepared.raw_rows().frame)
            assert_frame_equal(*(kt.apply(graph.model, each).frame.select("prediction") for each in (prepared, raw)))


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_a_frozen_step_trips_that_check_and_the_score_says_so(seed):
    graph = Graph(seed, frozen=True)
    fold = Fold(graph)
    assert Fold(Graph(seed, scrambled(graph.frame, fold.held_out), frozen=True), fold).fitted() != fold.fitted()
    assert "'derive' is frozen" in kt.cross_validate(graph.model, folds=2).findings[-1]
