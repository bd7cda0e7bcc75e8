import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import kutna as kt

CONTRACT = {"tsne": lambda t: kt.tsne(t, iterations=300, max_rows=30)}


def test_groups_stay_apart_in_a_sample_whatever_the_units():
    random = np.random.default_rng(0)
    group = np.arange(600) % 3
    values = random.normal(size=(600, 10)) + 12 * (np.arange(10) // 3 == group[:, None])
    rows = kt.read(pl.from_numpy(values * 10.0 ** np.arange(10)).with_columns(group=group), label="group")
    result = kt.tsne(rows, max_rows=90, iterations=300)
    places, shown = result.frame["tsne_1", "tsne_2"].to_numpy(), group[result.frame["row"].to_numpy() - 1]
    assert result.frame["group"].cast(pl.Int64).to_list() == shown.tolist()
    assert (shown[cdist(places, places).argsort(axis=1)[:, 1]] == shown).all()
    assert "sample of 90 of 600 rows" in " ".join(result.findings)


def test_no_model_can_be_built_on_it():
    with pytest.raises(kt.KutnaError):
        kt.baseline(kt.tsne(kt.read("sample:golf"), iterations=300))
