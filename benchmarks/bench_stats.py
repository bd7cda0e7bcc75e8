"""`describe` and `correlation` beside pandas and scikit-learn, which compute the same figures.

The peers' correlations come with no p values and no counts, which on a wide table are most of Kutna's work.
"""

import numpy as np
import polars as pl
from harness import heading, race
from sklearn.covariance import empirical_covariance

import kutna as kt


def numbers(rows, columns):
    """Correlated columns. Every fourth is skewed, and every fourth has few distinct values."""
    random = np.random.default_rng(0)
    data = random.normal(size=(columns, rows)) + random.normal(size=rows)
    data[1::4], data[2::4] = np.exp(data[1::4]), (10 * data[2::4]).round()
    return pl.DataFrame({f"x{index}": values for index, values in enumerate(data)})


def with_gaps(frame):
    random = np.random.default_rng(1)
    return pl.DataFrame([values.set(pl.Series(random.random(len(frame)) < 0.05), None) for values in frame])


def with_nominal(frame):
    """The last quarter of the columns become categories."""
    random, names = np.random.default_rng(2), frame.columns[-frame.width // 4 :]
    levels = pl.Series([f"level {index}" for index in range(12)])
    return frame.with_columns(levels[random.integers(0, 12, len(frame))].alias(name) for name in names)


def pandas_describe(frame):
    """One count of each column's values gives both `distinct` and `modes`, at a fraction of the cost of `mode`."""
    numeric = frame.select_dtypes("number")
    tallies = (frame[name].value_counts(sort=False) for name in frame)
    modes = [(len(tally), tally.index[tally == tally.max()][:20]) for tally in tallies]
    return numeric.describe(), numeric.skew(), numeric.kurt(), modes


def scikit_learn_correlation(array):
    covariance = empirical_covariance(array)
    deviations = np.sqrt(covariance.diagonal())
    return covariance / deviations / deviations[:, None]


def race_describe(job, frame):
    table, theirs = kt.read(frame), frame.to_pandas()
    race(job, lambda: kt.describe(table), {"pandas": lambda: pandas_describe(theirs)}, repeats=3)


def race_correlation(job, frame, method="pearson"):
    table, theirs = kt.read(frame), frame.to_pandas()
    peers = {"pandas": lambda: theirs.corr(method, numeric_only=True)}
    # scikit-learn takes neither gaps nor ranks. It is handed its array ready made.
    if method == "pearson" and not any(values.has_nulls() for values in frame):
        array = theirs.to_numpy()
        peers["scikit-learn"] = lambda: scikit_learn_correlation(array)
    race(job, lambda: kt.correlation(table, method=method), peers)


def main():
    long = numbers(1_000_000, 20)
    messy = with_gaps(with_nominal(long))
    heading("Statistics")
    race_describe("`describe`, 1,000,000 × 20", long)
    race_describe("the same, with gaps and nominal columns", messy)
    race_describe("`describe`, 1,000 × 2,000", numbers(1000, 2000))
    race_describe("`describe`, 500 × 12", numbers(500, 12))
    race_correlation("`correlation`, 1,000,000 × 20", long)
    race_correlation("the same, with gaps and nominal columns", messy)
    race_correlation("`correlation`, 5,000 × 500", numbers(5000, 500))
    race_correlation("Spearman, 200,000 × 20", long.head(200_000), "spearman")
    race_correlation("Spearman, 50,000 × 20, with gaps and nominal columns", messy.head(50_000), "spearman")
    race_correlation("Kendall, 50,000 × 20", long.head(50_000), "kendall")


if __name__ == "__main__":
    main()
