import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from support import table

import kutna as kt

CONTRACT = {
    "kohonen_vq": kt.kohonen_vq,
    "som": [
        lambda t: kt.som(t, epochs=3),
        lambda t: kt.som(t, 2, 3, mode="batch", topology="hexagonal", init="random"),
    ],
}
POINTS = np.random.default_rng(0).normal(size=(90, 5))


def map_distances(rows, cols, topology):
    shift, pitch = (0.5, 3**0.5 / 2) if topology == "hexagonal" else (0, 1)
    places = [(row * pitch, col + shift * (row % 2)) for row in range(rows) for col in range(cols)]
    return cdist(places, places)


def plain_online(centres, epochs, rate, neighbourhood):
    centres, steps = centres.copy(), epochs * len(POINTS)
    for step in range(steps):
        x = POINTS[step % len(POINTS)]
        winner = np.linalg.norm(centres - x, axis=1).argmin()
        centres += neighbourhood(winner, step / steps)[:, None] * rate * (1 - step / steps) * (x - centres)
    return centres


def test_vector_quantisation_equals_the_plain_loop():
    expected = plain_online(POINTS[:6], 3, 0.4, lambda winner, _: np.arange(6) == winner)
    model = kt.kohonen_vq(POINTS, init=POINTS[:6], epochs=3, learning_rate=0.4, shuffle=False)
    assert model.state.centres == pytest.approx(expected, abs=1e-12)
    assert model.metrics["quantization_error"] == pytest.approx(cdist(POINTS, expected).min(axis=1).mean())


def test_vector_quantisation_finds_separate_groups():
    points, truth = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    assert adjusted_rand_score(kt.apply(kt.kohonen_vq(points), points).frame["cluster"], truth) == 1


def test_a_heavy_row_pulls_further_and_surplus_centres_are_dropped():
    heavy = kt.kohonen_vq(table(roles={"w": "weight"}, x=[0, 10], w=[1, 9]), 1, epochs=500)
    assert heavy.frame["x"][0] == pytest.approx(9, abs=0.1)
    assert "only 2 distinct rows" in kt.kohonen_vq(table(x=[0, 0, 5, 5]), 3).findings[0]


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize(("rows", "cols"), [(4, 5), (1, 6), (7, 1), (3, 2)])
@pytest.mark.parametrize("mode", ["online", "batch"])
def test_a_map_equals_the_plain_loop(mode, rows, cols, topology):
    apart, expected = map_distances(rows, cols, topology), POINTS[: rows * cols]

    def neighbourhood(winner, done):
        return np.exp(-(apart[winner] ** 2) / (2 * (2 * (0.5 / 2) ** done) ** 2))

    model = kt.som(POINTS, rows, cols, mode=mode, topology=topology, epochs=3, radius=2, init=expected, shuffle=False)
    if mode == "online":
        expected = plain_online(expected, 3, 0.5, neighbourhood)
    else:
        for done in (0, 0.5, 1):
            pulls = neighbourhood(cdist(POINTS, expected).argmin(axis=1), done)
            expected = pulls.T @ POINTS / pulls.sum(axis=0)[:, None]
    assert model.state.centres == pytest.approx(expected, abs=1e-10)

    found, touching = cdist(POINTS, expected), (apart > 0) & (apart < 1.5)
    best, second = np.argsort(found, axis=1)[:, :2].T
    assert model.metrics["quantization_error"] == pytest.approx(found.min(axis=1).mean())
    assert model.metrics["topographic_error"] == pytest.approx(1 - touching[best, second].mean())
    assert model.state.u_matrix() == pytest.approx(cdist(expected, expected).mean(axis=1, where=touching))
    applied = kt.apply(model, POINTS).frame
    assert (applied["map_row"] * cols + applied["map_col"]).to_list() == applied["cluster"].to_list() == best.tolist()


@pytest.mark.parametrize("mode", ["online", "batch"])
def test_a_map_unfolds_over_a_square(mode):
    model = kt.som(np.random.default_rng(0).random((1500, 2)), 8, 8, mode=mode)
    assert model.metrics["topographic_error"] < 0.02
    # A perfect 8 by 8 lattice is 0.048 from a point on average.
    assert model.metrics["quantization_error"] < 0.053


def test_a_huge_map_is_refused():
    with pytest.raises(kt.KutnaError, match="A side is at most 500"):
        kt.som(POINTS, 100_000)
