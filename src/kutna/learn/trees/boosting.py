"""`gradient_boosting`. LightGBM fits it, and hands over its trees as arrays."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.features import WITH_VECTORS, Features
from kutna.core.operator import model_operator
from kutna.core.parallel import blocks, check_stop, threads
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import Count, Fraction, NonNegative, Seed
from kutna.core.table import Table
from kutna.core.vectors import side_by_side
from kutna.core.words import count
from kutna.learn.importance import by_importance
from kutna.learn.terms import with_fewer_terms
from kutna.learn.trees.lightgbm_text import trees_from
from kutna.learn.trees.nodes import Trees
from kutna.validate.folds import Units

# On fewer rows LightGBM's threads mostly wait for each other, and on a busy machine they spin.
_ROWS_WORTH_THREADS = 5000
# Early stopping holds out as many of the folds as give this many rows, and ignores smaller gains in the loss.
_FOLDS, _ENOUGH_TEST_ROWS, _LEAST_GAIN = 5, 1000, 1e-4
# Every leaf keeps and scans a histogram of every term, so time and memory grow with both.
MOST_TERMS, _BINS_A_TERM = 2000, 15
_CELLS_A_BLOCK = 2**24


@dataclass(frozen=True)
class Boosting(Predictor):
    """The trees add up to each class's score, or to the number less `offset`. Of two classes, the first scores 0."""

    features: Features
    trees: Trees
    offset: float
    importance: Floats

    @property
    def rounds(self) -> int:
        classes = len(self.target.classes)
        return len(self.trees.roots) // (classes if classes > 2 else 1)

    def predict(self, table: Table) -> Floats:
        # Each term that the trees use becomes a column, so only some of the rows can be held at once.
        has_terms = any(feature.type == "vector" for feature in self.features.each)
        parts = blocks(len(table), max(256, _CELLS_A_BLOCK // len(self.features.each))) if has_terms else []
        tables = (table.take(np.arange(rows.start, rows.stop)) for rows in parts) if len(parts) > 1 else [table]
        scores = np.vstack(
            [self.trees.outputs(self.features, rows, len(self.target.classes) or 1)[0] for rows in tables]
        )
        return softmax(scores) if self.target.classes else scores[:, 0] + self.offset

    def summarise(self, training: Table | None) -> Result:
        finding = f"Boosting predicts {self.target.name!r} with {count(len(self.trees.roots), 'small tree')}."
        notes = [*self.target.notes, *self.features.notes]
        metrics = {"trees": len(self.trees.roots), "rounds": self.rounds}
        return by_importance(self.features.names, self.importance, [finding], notes, metrics)


@model_operator
def gradient_boosting(
    table: Table,
    rounds: Count = 100,
    *,
    learning_rate: Fraction = 0.1,
    leaves: Annotated[int, Ge(2), Le(4096)] = 31,
    max_depth: Count | None = None,
    min_leaf: Count | None = None,
    row_share: Fraction = 1.0,
    column_share: Fraction = 1.0,
    ridge: NonNegative = 0.0,
    bins: Annotated[int, Ge(3), Le(1023)] = 255,
    random_cuts: bool = False,
    patience: Count | None = None,
    seed: Seed = 0,
) -> Boosting:
    """Add up many small trees, each fitted to the errors of those before it (LightGBM).

    It is often the most accurate learner on a table. Nominal columns need no encoding. Missing values go down the
    branch that suits them best, or where training had none, the larger one. Weights scale each row's part in the loss.
    A vector column stays sparse, and gives its 2,000 most informative terms.

    Args:
        table: The training rows.
        rounds: How many trees to add; with more than two classes, how many for each class.
        learning_rate: How much of each tree is added. A smaller rate needs more rounds.
        leaves: The most leaves in a tree.
        max_depth: The most splits on a path. By default only `leaves` limits it.
        min_leaf: The fewest rows in a leaf. By default 20, or 5 with a vector column, or a tenth of the rows if that is
            less.
        row_share: The share of the rows that each tree is grown on.
        column_share: The share of the columns that each tree may use.
        ridge: The L2 penalty on leaf values.
        bins: How many intervals a numeric column is cut into. Fewer are quicker, and fit less noise.
        random_cuts: Try one random threshold of each column instead of all, which gives a smoother model.
        patience: Choose the number of rounds, up to `rounds`, on rows held out of the training rows: stop once this
            many rounds bring no gain. Groups and order are respected, and the model is then fitted on all the rows.
        seed: Fixes the random draws.

    Examples:
        >>> kt.gradient_boosting(kt.read("sample:iris")).frame["column"][0]
        'petal_length'
    """
    import lightgbm

    rows = Labelled.of(table)
    features = with_fewer_terms(Features.of(table, None, WITH_VECTORS), rows, MOST_TERMS)
    classes, size = len(rows.target.classes), len(rows.y)
    # LightGBM holds labels in single precision, which would lose a small spread around a large value.
    offset = 0.0 if classes else float(np.average(rows.y, weights=rows.weights))
    parameters: dict[str, Any] = {
        "objective": "multiclass" if classes > 2 else "binary" if classes == 2 else "regression",
        "num_class": classes if classes > 2 else 1,
        "learning_rate": learning_rate,
        "num_leaves": leaves,
        "max_depth": max_depth or -1,
        "min_data_in_leaf": min_leaf or min(20, max(1, size // 10)),
        "min_data_per_group": min(100, max(1, size // 10)),
        "bagging_fraction": row_share if row_share * size >= 1 else 1.0,
        "bagging_freq": 1,
        "feature_fraction": column_share,
        "lambda_l2": ridge,
        "max_bin": bins,
        "extra_trees": random_cuts,
        "seed": seed,
        "num_threads": threads() if size >= _ROWS_WORTH_THREADS else 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    nominal = [index for index, feature in enumerate(features.each) if feature.type == "nominal"]
    x = features.matrix(rows.table)
    if features.vectors:
        from scipy.sparse import csr_matrix

        x = csr_matrix(side_by_side(x, features.vectors, rows.table))
        parameters |= {
            "min_data_in_leaf": min_leaf or min(5, max(1, size // 10)),
            "max_bin_by_feature": [bins] * len(features.each) + [_BINS_A_TERM] * (x.shape[1] - len(features.each)),
            "force_col_wise": False,
            "force_row_wise": True,
        }
    data = lightgbm.Dataset(x, rows.y - offset, weight=rows.weights, categorical_feature=nominal, params=parameters)
    if patience:
        rounds = _best_rounds(rows, data, parameters, rounds, patience)
    booster = lightgbm.train(parameters, data, rounds, callbacks=[lambda _: check_stop()], keep_training_booster=True)
    trees = trees_from(booster.model_to_string(), range(classes) if classes > 2 else [int(classes == 2)])
    state = Boosting(rows.target, tuple(features.sources), features, trees, offset, booster.feature_importance("gain"))
    return _with_used_terms(state) if features.vectors else state


def _with_used_terms(state: Boosting) -> Boosting:
    """The same model, with the terms that its trees ask about as features in the place of the vectors."""
    features, asked = state.features, state.trees.feature
    used = np.union1d(np.arange(len(features.each)), asked[asked >= 0])
    starts = np.cumsum([len(features.each), *(len(vector.terms) for vector in features.vectors)])
    chosen = [used[(start <= used) & (used < end)] - start for start, end in pairwise(starts)]
    trees = replace(state.trees, feature=np.where(asked >= 0, np.searchsorted(used, asked), -1))
    return replace(state, features=features.with_terms(chosen), trees=trees, importance=state.importance[used])


def _best_rounds(rows: Labelled, data: Any, parameters: dict[str, Any], most: int, patience: int) -> int:
    """The number of rounds after which the loss on held-out rows is least."""
    import lightgbm

    size, positions = len(rows.y), rows.table.positions
    units = Units(rows.table, positions.cast(pl.Int64).fill_null(-1).to_numpy())
    folds = units.folds(_FOLDS, "stratified", parameters["seed"])[-math.ceil(_ENOUGH_TEST_ROWS * _FOLDS / size) :]
    pairs = [(fold.training(size), fold.test) for fold in folds]
    if not (pairs := [(train, test) for train, test in pairs if len(train) * parameters["bagging_fraction"] >= 1]):
        raise KutnaError("Too few rows come before the ones that would be held out. Remove patience.")
    least_gain = _LEAST_GAIN * (1 if rows.target.classes else float(np.var(rows.y)))
    stopping = lightgbm.early_stopping(patience, verbose=False, min_delta=least_gain)
    losses = lightgbm.cv(parameters, data, most, pairs, callbacks=[stopping, lambda _: check_stop()])
    return len(next(iter(losses.values())))
