import itertools

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist, pdist
from support import mixed, table

import kutna as kt
from kutna.stats.proximity import nearest, neighbours, pairwise
from kutna.stats.space import Space

METRICS = ["euclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard", "dtw", "gower"]
CONTRACT = {
    "distances": [
        *(lambda t, metric=metric: kt.distances(t, metric=metric) for metric in METRICS),
        lambda t: kt.distances(t, t, metric="levenshtein", columns="colour", trace=True),
    ],
    "match": lambda t: kt.match(t, mixed(12, seed=1), threshold=30),
}
SCIPY = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev", "cosine": "cosine"}


def measured(rows, metric, **settings):
    return kt.distances(rows, metric=metric, **settings).frame["distance"].to_list()


@pytest.mark.parametrize("metric", SCIPY)
@pytest.mark.parametrize("shape", [(2, 1), (300, 7), (40, 64)])
def test_numeric_metrics_equal_scipy(metric, shape):
    points = np.random.default_rng(0).normal(size=shape)
    assert measured(points, metric) == pytest.approx(pdist(points, SCIPY[metric]), abs=1e-12)


def test_values_near_a_billion_keep_their_small_differences():
    assert measured(1e9 + np.array([[0.0, 0.0], [0.375, 0.5]]), "euclidean") == [0.625]


def test_hamming_and_jaccard_equal_scipy():
    bits = np.random.default_rng(0).integers(0, 2, (30, 9))
    assert measured(bits, "hamming") == pytest.approx(9 * pdist(bits, "hamming"))
    assert measured(bits, "jaccard") == pytest.approx(pdist(bits.astype(bool), "jaccard"))


@pytest.mark.parametrize("spell", [str, int])
def test_hamming_distance_of_two_bit_strings(spell):
    codes = ["10111010101001", "11111000000000"]
    assert measured(table(code=[spell(code) for code in codes]), "hamming") == [5]
    assert measured(np.array([[int(bit) for bit in code] for code in codes]), "hamming") == [5]


def test_levenshtein_with_its_table():
    result = kt.distances(table(word=["ahoj", "aoj", "ahooj"]), metric="levenshtein", trace=True)
    assert result.frame.select("a", "b", "distance").rows() == [(1, 2, 1), (1, 3, 1), (2, 3, 2)]
    edits = result.tables["Edits from 'ahoj' to 'aoj'"].drop("").rows()
    assert edits == [(0, 1, 2, 3), (1, 0, 1, 2), (2, 1, 1, 2), (3, 2, 1, 2), (4, 3, 2, 1)]


def test_an_accent_is_one_character_however_it_is_encoded():
    assert measured(table(word=["Plze\u0148", "Plzen\u030c", None]), "levenshtein") == [0, 5, 5]


def test_cosine_gives_the_similarity_and_handles_a_zero_row():
    frame = kt.distances(np.array([[1.0, 0], [1, 1], [0, 0]]), metric="cosine").frame
    assert frame["similarity"].to_list() == pytest.approx([0.5**0.5, 0, 0])


def test_dtw_equals_the_recurrence_and_skips_gaps():
    def warped(a, b):
        costs = np.full((len(a) + 1, len(b) + 1), np.inf)
        costs[0, 0] = 0
        for i, j in np.ndindex(len(a), len(b)):
            costs[i + 1, j + 1] = abs(a[i] - b[j]) + min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
        return costs[-1, -1]

    random = np.random.default_rng(0)
    series = np.where(random.random((8, 9)) < 0.2, np.nan, random.normal(size=(8, 9)))
    expected = [warped(a[~np.isnan(a)], b[~np.isnan(b)]) for a, b in itertools.combinations(series, 2)]
    assert measured(series, "dtw") == pytest.approx(expected)


def test_gower_leaves_gaps_out_of_each_pair():
    rows = table(age=[20, 30, 60], town=["a", "b", None], rich=[True, True, False])
    assert measured(rows, "gower") == pytest.approx([(0.25 + 1 + 0) / 3, (1 + 1) / 2, (0.75 + 1) / 2])


def test_jaccard_of_tokens_counts_words_that_only_the_other_table_has():
    first, second = (pl.DataFrame({"words": [words]}) for words in (["a", "b", "b"], ["b", "c", "d"]))
    assert kt.distances(first, second, metric="jaccard").frame["distance"].to_list() == [0.75]


def test_nominal_columns_and_gaps_are_explained():
    result = kt.distances(table(x=[0.0, None, 4.0], town=["a", "a", "b"]))
    assert result.frame["distance"].to_list() == pytest.approx([2, 18**0.5, 6**0.5])
    assert "Each category of 'town'" in result.findings[1]
    assert "Missing values in 'x'" in result.findings[2]


def test_a_matrix_that_would_not_fit_is_refused():
    with pytest.raises(kt.KutnaError, match=r"499,999,500,000 pairs would take .* Take a sample"):
        kt.distances(np.zeros((1_000_000, 1)))
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match="memory budget"):
        pairwise(np.zeros((1000, 1)), np.zeros((1000, 1)))


def test_bad_columns_are_named():
    with pytest.raises(kt.KutnaError, match="there are 2: 'a' and 'b'"):
        kt.distances(table(a=["x", "y"], b=["z", "w"]), metric="levenshtein")
    with pytest.raises(kt.KutnaError, match="Only one of the two tables has the column 'a'"):
        kt.match(table(b=[1.0]), table(a=[1.0]))
    with pytest.raises(kt.KutnaError, match=r"'a' holds 1e\+300"):
        kt.distances(table(a=[1e300, 0.0]))


@pytest.mark.parametrize("metric", SCIPY)
@pytest.mark.parametrize("shape", [(3, 2), (700, 9), (4500, 2)])
def test_nearest_equals_brute_force(metric, shape):
    random = np.random.default_rng(1)
    points, queries = random.normal(size=shape), random.normal(size=(50, shape[1]))
    indices, found = nearest(queries, points, metric, 5)
    everything = cdist(queries, points, SCIPY[metric])
    assert np.array_equal(indices, np.argsort(everything, axis=1)[:, :5])
    assert found == pytest.approx(np.sort(everything, axis=1)[:, :5], abs=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "hamming"])
def test_nearest_searches_only_as_many_copies_as_it_needs(metric):
    points = np.random.default_rng(2).integers(0, 3, (3000, 2)).astype(float)
    points[-2:] = [[9, 9], [9, 8]]
    indices, found = nearest(points, points, metric, 4)
    everything = pairwise(points[-100:], points, metric)
    assert found[-100:] == pytest.approx(np.sort(everything, axis=1)[:, :4])
    assert np.array_equal(indices[-100:], np.argsort(everything, axis=1, kind="stable")[:, :4])
    assert not (neighbours(points, metric, 3)[0] == np.arange(3000)[:, None]).any()


def test_a_point_is_not_its_own_neighbour_but_its_copy_is():
    indices, found = neighbours(np.array([[0.0], [0.0], [0.0], [0.0], [5.0]]), k=2)
    assert not (indices == np.arange(5)[:, None]).any()
    assert found.tolist() == [[0, 0]] * 4 + [[5, 5]]


@pytest.mark.parametrize("metric", ["manhattan", "hamming", "gower", "jaccard"])
def test_an_unseen_category_differs_from_all_known_ones(metric):
    known = table(town=["a", "b"], region=["x", "x"])
    space = Space.of(known, metric)
    found = pairwise(space.points(table(town=["c"], region=["x"])), space.points(known), metric)
    assert found[0, 0] == found[0, 1] > 0


def test_match_accepts_and_rejects_by_the_threshold():
    templates = table(label="digit", a=[0, 1], b=[0, 1], c=[0, 1], digit=["zero", "one"])
    rows = table(C=[0, 1, 2], b=[0, 1, 2], a=[1, 1, 0])
    frame = kt.match(rows, templates, metric="hamming", threshold=1).frame
    assert frame.select("template", "distance", "accepted", "prediction").rows() == [
        ("zero", 1, True, "zero"),
        ("one", 0, True, "one"),
        ("zero", 2, False, None),
    ]


def test_a_column_of_names_is_left_out_unless_it_is_asked_for():
    rows = table(name=list("ABCD"), x=[0, 3, 3, 3], y=[0, 4, 4, 4])
    result = kt.distances(rows)
    assert result.frame["distance"][0] == 5
    assert "like a name: 'name'" in result.findings[1]
    assert measured(rows, "euclidean", columns=["name", "x", "y"])[0] == pytest.approx(27**0.5)


def test_a_date_counts_in_days_alone_and_in_deviations_beside_other_columns():
    days = np.datetime64("2024-01-01") + np.array([0, 100, 200])
    assert measured(table(day=days), "manhattan") == [100, 200, 100]
    assert measured(table(day=days, x=[0, 0, 5]), "manhattan") == pytest.approx([1, 7, 6])


def test_matching_held_out_rows_against_training_rows_is_nearest_neighbour_classification():
    train, test = kt.split(kt.read("sample:iris"))
    closest = cdist(*(part.frame.drop("species") for part in (test, train))).argmin(axis=1)
    right = train["species"].gather(closest) == test["species"]
    assert kt.performance(kt.match(test, train)).metrics["accuracy"] == pytest.approx(right.mean())
