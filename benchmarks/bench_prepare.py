"""The learned preparation steps, fitted and applied, beside pandas and scikit-learn."""

import sys

import numpy as np
import pandas as pd
import polars as pl
from harness import heading, race
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import (
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

import kutna as kt

ROWS = 1_000_000
random = np.random.default_rng(0)


def numbers(rows, columns, missing=0.0):
    """The same values as a table, a pandas frame and an array, each in its own preferred layout."""
    values = random.normal(size=(rows, columns)) * random.uniform(1, 100, columns) + 50
    if missing:
        values[random.random(values.shape) < missing] = np.nan
    return kt.read(values), pd.DataFrame(np.asfortranarray(values)), values


def scaling():
    table, frame, values = numbers(ROWS, 20)
    race(
        "`normalize`, z-score, 1,000,000 × 20",
        lambda: kt.normalize(table),
        {
            "pandas": lambda: (frame - frame.mean()) / frame.std(),
            "scikit-learn": lambda: StandardScaler().fit_transform(values),
        },
    )
    race(
        "`normalize`, min-max, 1,000,000 × 20",
        lambda: kt.normalize(table, method="min_max"),
        {
            "pandas": lambda: (frame - (low := frame.min())) / (frame.max() - low),
            "scikit-learn": lambda: MinMaxScaler().fit_transform(values),
        },
    )
    race(
        "`normalize`, robust, 1,000,000 × 20",
        lambda: kt.normalize(table, method="robust"),
        {"scikit-learn": lambda: RobustScaler().fit_transform(values)},
        repeats=3,
    )
    cutter = KBinsDiscretizer(4, encode="ordinal", subsample=None)
    race(
        "`discretize`, equal frequency, 1,000,000 × 20",
        lambda: kt.discretize(table, method="frequency"),
        {"pandas": lambda: frame.apply(pd.qcut, q=4), "scikit-learn": lambda: cutter.fit_transform(values)},
        repeats=3,
    )


def gaps():
    table, frame, values = numbers(ROWS, 20, missing=0.05)
    race(
        "`replace_missing`, mean, 1,000,000 × 20",
        lambda: kt.replace_missing(table),
        {"pandas": lambda: frame.fillna(frame.mean()), "scikit-learn": lambda: SimpleImputer().fit_transform(values)},
        repeats=3,
    )
    race(
        "`replace_missing`, median, 1,000,000 × 20",
        lambda: kt.replace_missing(table, method="median"),
        {"pandas": lambda: frame.fillna(frame.median())},
        repeats=3,
    )
    table, _, values = numbers(5000, 20, missing=0.05)
    race(
        "`replace_missing`, nearest, 5,000 × 20",
        lambda: kt.replace_missing(table, method="nearest"),
        {"scikit-learn": lambda: KNNImputer().fit_transform(values)},
        repeats=3,
    )


def components():
    table, _, values = numbers(ROWS, 30)
    ours = lambda: kt.pca(table, matrix="covariance").frame  # noqa: E731
    race("`pca`, 1,000,000 × 30", ours, {"scikit-learn": lambda: PCA().fit(values)})
    race("`pca` against its limit; the target is 0.33×", ours, {"one XᵀX pass": lambda: values.T @ values})


def categories():
    words = np.array([f"kind {number}" for number in range(10)])[random.integers(0, 10, (5, ROWS))]
    y = random.random(ROWS)
    frame = pd.DataFrame(words.T)
    table = kt.read(pl.DataFrame({f"c{n}": column for n, column in enumerate(words)} | {"y": y}), label="y")
    race(
        "`encode`, one-hot, 1,000,000 × 5",
        lambda: kt.encode(table),
        {"pandas": lambda: pd.get_dummies(frame), "scikit-learn": lambda: OneHotEncoder().fit_transform(frame)},
        repeats=3,
    )
    race(
        "`encode`, target, 1,000,000 × 5",
        lambda: kt.encode(table, method="target"),
        {"scikit-learn": lambda: TargetEncoder(smooth=10.0).fit_transform(frame, y)},
        repeats=3,
    )


def selection():
    values, y = random.normal(size=(100, 2000)), random.random(100) < 0.5
    table = kt.read(pl.from_numpy(values).with_columns(y=y), label="y")
    for method, measure in ("information_gain", mutual_info_classif), ("correlation", f_classif):
        race(
            f"`select_features`, {method}, 100 × 2,000",
            lambda method=method: kt.select_features(table, k=20, method=method),
            {"scikit-learn": lambda measure=measure: SelectKBest(measure, k=20).fit_transform(values, y)},
            repeats=3,
        )


def outliers():
    for method, rows, peer in ("isolation_forest", 200_000, IsolationForest), ("lof", 20_000, LocalOutlierFactor):
        table, _, values = numbers(rows, 20)
        race(
            f"`detect_outliers`, {method}, {rows:,} × 20",
            lambda table=table, method=method: kt.detect_outliers(table, method=method),
            {"scikit-learn": lambda values=values, peer=peer: peer(n_jobs=-1).fit_predict(values)},
            repeats=3,
        )


if __name__ == "__main__":
    heading("Preparation")
    for part in (scaling, gaps, components, categories, selection, outliers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
