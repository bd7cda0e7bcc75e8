from typing import get_args

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score

import kutna as kt
from kutna.sources.generate import DataKind

KINDS = get_args(DataKind)
CONTRACT = {"generate_data": [lambda _, kind=kind: kt.generate_data(kind, rows=30, missing=0.1) for kind in KINDS]}


def features(table):
    return table.frame.select(table.pick()).to_numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_the_rows_and_the_table_says_it_is_generated(kind):
    table = kt.generate_data(kind, rows=57, seed=3)
    assert len(table) == 57
    assert table.frame.equals(kt.generate_data(kind, rows=57, seed=3).frame)
    assert not table.frame.equals(kt.generate_data(kind, rows=57, seed=4).frame)
    assert table.findings[0].startswith("This table is generated.")


def test_classes_have_their_sizes_and_differ_only_in_the_informative_columns():
    table = kt.generate_data(rows=20_000, features=5, informative=2, classes=[7, 2, 1])
    assert table.label() == "class"
    assert table["class"].value_counts().sort("class").rows() == [("A", 14_000), ("B", 4000), ("C", 2000)]
    means = table.frame.group_by("class").mean().sort("class").drop("class").to_numpy()
    assert means == pytest.approx(table.tables["True centres"].drop("class").to_numpy(), abs=0.1)
    assert (np.ptp(means, axis=0) > 1).tolist() == [True, True, False, False, False]


def test_least_squares_finds_the_stated_coefficients_and_noise():
    table = kt.generate_data("regression", rows=20_000, features=4, noise=2)
    design = np.column_stack([np.ones(len(table)), features(table)])
    found, squares, *_ = np.linalg.lstsq(design, table["y"].to_numpy())
    assert found == pytest.approx(table.tables["True coefficients"]["coefficient"].to_numpy(), abs=0.06)
    assert np.sqrt(squares[0] / len(table)) == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_well_apart(seed):
    table = kt.generate_data("clusters", rows=300, classes=6, seed=seed)
    assert adjusted_rand_score(table["class"], KMeans(6, n_init=3, random_state=0).fit_predict(features(table))) > 0.99


@pytest.mark.parametrize("kind", ["moons", "rings"])
def test_shapes_are_found_by_density_but_not_by_centres(kind):
    table = kt.generate_data(kind, rows=600, noise=0.03)
    assert adjusted_rand_score(table["class"], DBSCAN(0.3).fit_predict(features(table))) == 1
    assert adjusted_rand_score(table["class"], KMeans(2, random_state=0).fit_predict(features(table))) < 0.5


def test_uniform_noise_fills_the_unit_cube_and_tells_nothing_of_the_class():
    table = kt.generate_data("uniform", rows=20_000, features=3)
    assert np.quantile(features(table), [0, 0.25, 1]) == pytest.approx([0, 0.25, 1], abs=0.01)
    assert np.abs(np.corrcoef(features(table).T, (table["class"] == "A").to_numpy())[-1, :-1]).max() < 0.03


def test_planted_item_sets_are_as_frequent_as_stated():
    table = kt.generate_data("baskets", rows=5000)
    assert table.types == {"items": "tokens"}
    baskets = table["items"].to_list()
    assert all(basket and basket == sorted(set(basket)) for basket in baskets)
    for planted in table.tables["Planted item sets"]["items"].to_list():
        assert np.mean([set(planted) <= set(basket) for basket in baskets]) == pytest.approx(0.1, abs=0.02)


def test_a_time_series_has_its_period():
    table = kt.generate_data("time_series", rows=1200, period=12)
    assert table.roles["time"] == "order"
    assert np.abs(np.fft.rfft(table["value"].to_numpy()))[1:].argmax() + 1 == 1200 / 12


def test_gaps_fall_in_the_features_only():
    table = kt.generate_data(rows=5000, features=2, missing=0.2)
    assert np.array(table.frame.null_count().row(0)) == pytest.approx([1000, 1000, 0], rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "moons", "classes": 3}, "moons does not use classes. Its settings are noise"),
        ({"features": 2, "informative": 3}, "cannot be 3 informative columns among 2"),
        ({"rows": 10, "classes": [99, 1]}, "a class would be empty"),
        ({"classes": [1]}, "lists 1 size"),
        ({"kind": "baskets", "features": 3}, "at least 8 items"),
        ({"rows": 50_000_000, "features": 100_000}, "memory budget"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(settings, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.generate_data(**settings)
