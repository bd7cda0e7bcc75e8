"""How often the 95% range that `mine` states holds the saved model's score on very many new rows."""

import sys

import numpy as np
import polars as pl
from scipy.signal import lfilter

import kutna as kt

TABLES = int(sys.argv[1]) if sys.argv[1:] else 100
NEW_ROWS = 20_000


def signal(x):
    return x[:, 0] + np.abs(x[:, 1]) - 0.5 * x[:, 2] * x[:, 3]


def two_classes(random, rows, shift=1):
    x = random.normal(size=(rows, 6))
    return pl.DataFrame(x).with_columns(y=np.where(random.logistic(size=rows) < 1.5 * signal(x) - shift, "yes", "no"))


def rare_class(random, rows):
    return two_classes(random, rows, shift=6)


def number(random, rows):
    x = random.normal(size=(rows, 6))
    return pl.DataFrame(x).with_columns(y=signal(x) + random.normal(size=rows))


def customers(random, rows):
    customer = np.arange(rows) // 6
    x = random.normal(size=(rows, 6))[customer] + random.normal(size=(rows, 6)) / 5
    y = signal(x) + random.normal(size=rows)[customer] + random.normal(size=rows) / 3
    return pl.DataFrame(x).with_columns(y=y, customer=pl.Series([f"c{n}" for n in customer]))


def days(random, rows):
    x, drift = random.normal(size=(rows, 6)), lfilter([0.6], [1, -0.8], random.normal(size=rows))
    return pl.DataFrame(x).with_columns(y=signal(x) + drift, day=pl.int_range(rows).cast(pl.Int32).cast(pl.Date))


KINDS = {
    "Two classes": (two_classes, 600, ("accuracy", "auc", "recall")),
    "A rare class": (rare_class, 2000, ("auc", "recall")),
    "A number": (number, 600, ("mae", "r2")),
    "Six rows a customer": (customers, 900, ("mae", "r2")),
    "Days, with errors that linger": (days, 900, ("mae", "r2")),
}

print(f"\n## Ranges of `mine`\n\n| {TABLES} tables of | Rows | The range held the true score |\n|---|---|---|")
for title, (make, rows, names) in KINDS.items():
    held = []
    for seed in range(TABLES):
        random = np.random.default_rng(seed)
        mined = kt.mine(make(random, rows), "y", time=1)
        new = kt.apply(mined.model, kt.read(make(random, NEW_ROWS), label="y"))
        true, stated = kt.performance(new, positive=mined.metrics.get("positive")).metrics, mined.metrics
        held.append([stated[f"{name}_low"] <= true[name] <= stated[f"{name}_high"] for name in names])
    shares = ", ".join(f"{name} {share:.0%}" for name, share in zip(names, np.mean(held, axis=0), strict=True))
    print(f"| {title} | {rows:,} | {shares} |", flush=True)
