"""The test error of `mine` beside that of FLAML given 20 s, on the same rows.

It needs the public data sets in `../shared/data`, and takes about 15 minutes. The error is log loss for classes and
RMSE for numbers, and FLAML is told to lower that same measure.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split
from statsmodels.datasets import anes96

import kutna as kt

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SPLITS, PEER_SECONDS = 3, 20
TASKS = {
    "Adult": lambda: kt.read(DATA / "adult.data", label="column_15"),
    "Telco churn": lambda: kt.read(DATA / "Telco-Customer-Churn.csv", label="Churn"),
    "Bank marketing": lambda: kt.read(DATA / "bank.csv", label="y"),
    "German credit": lambda: kt.read(DATA / "german.data", label="column_21"),
    "Titanic": lambda: kt.read(DATA / "titanic.tab", label="survived"),
    "Breast cancer": lambda: kt.read(load_breast_cancer(as_frame=True).frame, label="target"),
    "Digits": lambda: kt.read(DATA / "optdigits.tes", label="column_65"),
    "US party identity": lambda: kt.read(anes96.load_pandas().data.astype({"PID": str}), label="PID"),
    "Red wine quality": lambda: kt.read(DATA / "winequality-red.csv", label="quality", types={"quality": "real"}),
    "White wine quality": lambda: kt.read(DATA / "winequality-white.csv", label="quality", types={"quality": "real"}),
    "Auto MPG": lambda: kt.read(DATA / "auto-mpg.data", label="column_1"),
    "Diabetes": lambda: kt.read(load_diabetes(as_frame=True, scaled=False).frame, label="target"),
}


def splits(table):
    """Training and test frames. Classes become plain text, so that both sides see the same values."""
    label = table.label()
    classes = table.types[label] not in ("integer", "real")
    frame = table.frame.with_columns(pl.col(label).cast(str if classes else float))
    for seed in range(SPLITS):
        rows = np.arange(len(frame))
        train, test = train_test_split(rows, random_state=seed, stratify=frame[label].to_list() if classes else None)
        yield frame[train], frame[test], label


def error(truth, predicted, classes=None):
    if classes is None:
        return root_mean_squared_error(truth.to_numpy(), predicted)
    order = np.argsort(classes)
    return log_loss(truth.to_list(), np.clip(predicted[:, order], 1e-15, 1), labels=sorted(classes))


def ours(train, test, label):
    table = kt.read(train, label=label, types={label: "nominal" if train[label].dtype == pl.String else "real"})
    start = time.perf_counter()
    model = kt.mine(table).model
    took = time.perf_counter() - start
    scored = kt.apply(model, kt.read(test.drop(label))).frame
    if train[label].dtype != pl.String:
        return error(test[label], scored["prediction"].to_numpy()), took
    classes = train[label].unique().to_list()
    return error(test[label], scored[[f"confidence({name})" for name in classes]].to_numpy(), classes), took


def flaml(train, test, label):
    from flaml import AutoML

    classes, peer = train[label].dtype == pl.String, AutoML()
    known, new = (part.with_columns(pl.col(pl.Enum).cast(str)).to_pandas() for part in (train, test.drop(label)))
    peer.fit(
        dataframe=known,
        label=label,
        task="classification" if classes else "regression",
        metric="log_loss" if classes else "rmse",
        time_budget=PEER_SECONDS,
        verbose=0,
    )
    if classes:
        return error(test[label], peer.predict_proba(new), [str(name) for name in peer.classes_])
    return error(test[label], peer.predict(new))


def main():
    warnings.simplefilter("ignore")
    kt.mine("sample:customers")
    print("\n## Test error of `mine`\n\n| Task | Training rows | Kutna | FLAML | Ratio | Kutna's time |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for name, read in TASKS.items():
        parts = list(splits(read()))
        mine, took = np.mean([ours(*part) for part in parts], axis=0)
        theirs = np.mean([flaml(*part) for part in parts])
        ratios.append(mine / theirs)
        print(f"| {name} | {len(parts[0][0]):,} | {mine:.4g} | {theirs:.4g} | {ratios[-1]:.3f} | {took:.1f} s |")
    print(f"\nMean ratio {np.mean(ratios):.3f}, worst {max(ratios):.3f}.")


if __name__ == "__main__" and DATA.is_dir():
    main()
