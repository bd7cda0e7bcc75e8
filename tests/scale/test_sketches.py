"""The sketches against exact figures."""

from functools import reduce

import numpy as np
import polars as pl
import pytest
from scipy import stats
from streaming import both_ways, saved

import kutna as kt
from kutna.stats.distribution import Distribution, tally
from kutna.stats.sketches import DISTINCT_ERROR, Commonest, Distinct, Sketch

SHAPES = {
    "normal": lambda random, n: random.normal(1e9, 1, n),
    "sorted": lambda random, n: np.sort(random.lognormal(0, 2, n)),
    "mostly zero": lambda random, n: random.exponential(1, n) * (random.random(n) < 0.4),
    "whole": lambda random, n: random.permutation(n),
}


def merged(pieces):
    return reduce(lambda first, second: first.merge(second), pieces)


@pytest.mark.parametrize("shape", SHAPES)
def test_ranks_stay_within_the_stated_bound_and_moments_are_exact(shape):
    values = SHAPES[shape](np.random.default_rng(0), 400_000)
    sketch = merged(Sketch.of(Distribution.of(part)) for part in np.array_split(values, 70))
    outline, ranked = sketch.distribution(), np.sort(values)
    assert 0 < sketch.error < 0.001 * len(values)
    assert len(outline) < len(values) / 10
    shares = np.linspace(0, 1, 201)
    found, wanted = outline.quantiles(shares), shares * len(values)
    assert (np.searchsorted(ranked, found, "left") <= wanted + sketch.error + 1).all()
    assert (np.searchsorted(ranked, found, "right") >= wanted - sketch.error - 1).all()
    assert (outline.least, outline.most, outline.total) == (ranked[0], ranked[-1], len(values))
    centred = values - ranked[len(values) // 2]
    exact = [values.mean(), centred.std(ddof=1), stats.skew(centred, bias=False), stats.kurtosis(centred, bias=False)]
    assert [outline.mean, outline.std(), outline.skewness(), outline.kurtosis()] == pytest.approx(
        exact, rel=1e-12, abs=1e-9
    )
    assert int(sketch.distinct) == pytest.approx(len(np.unique(values)), rel=DISTINCT_ERROR)


@pytest.mark.parametrize("size", [1, 4096, 5000, 200_000])
def test_distinct_texts(size):
    texts = pl.int_range(size, eager=True).cast(pl.String)
    found = int(merged(Distinct.of(texts[start::2]) for start in (0, 1, 0)))
    assert found == pytest.approx(size, rel=DISTINCT_ERROR * (size > 4096))


def test_the_commonest_values_are_counted_to_within_the_error():
    values = pl.Series(np.random.default_rng(0).zipf(1.2, 300_000) % 10**6).cast(pl.String)
    sketch = merged(Commonest.of(tally(part["v"])) for part in values.to_frame("v").iter_slices(30_000))
    both = tally(values).join(sketch.counts, on="value", how="left").fill_null(0)
    assert 0 < sketch.error < 300
    assert (both["count"] - both["count_right"]).is_between(0, sketch.error).all()


@pytest.fixture
def path(few_parts):
    random = np.random.default_rng(0)
    columns = {name: make(random, 30_000) for name, make in SHAPES.items()}
    return saved(pl.DataFrame(columns | {"weight": random.random(30_000)}))


@pytest.mark.parametrize("roles", [{}, {"weight": "weight"}])
def test_further_passes_make_quantiles_exact(path, roles):
    def steps(table):
        cuts = kt.frequent_itemsets(table, 0.01, max_length=1, bins=5).frame["items"].explode().sort().to_list()
        return kt.normalize(table, method="robust").tables["Scales"], cuts

    (scales, cuts), (found_scales, found_cuts) = both_ways(path, steps, "1MB", roles=roles)
    assert found_scales.drop("column").to_numpy() == pytest.approx(scales.drop("column").to_numpy(), rel=1e-9)
    assert found_cuts == cuts


def test_describe_says_what_it_estimated(path):
    exact, rough = both_ways(path, kt.describe, "1MB")
    assert "estimates" not in " ".join(exact.findings)
    assert "A quartile's rank is off by at most 0.0" in rough.findings[-1]
    assert "Hardly a value repeats in 'whole', as in an id." in rough.findings
    for figure in ("count", "mean", "std", "min", "max", "kurtosis"):
        assert rough.frame[figure].to_list() == pytest.approx(exact.frame[figure].to_list(), rel=1e-9)
    assert rough.frame["distinct"].to_list() == pytest.approx(exact.frame["distinct"].to_list(), rel=DISTINCT_ERROR)
    assert rough.frame["shape"].equals(exact.frame["shape"])
    assert rough.frame["modes"].to_list() == [[], [], [0], [], []]
