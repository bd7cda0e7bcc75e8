"""k-means and the self-organising map beside their peers.

The times leave out describing the clusters, which happens when the result is first looked at.

    python benchmarks/bench_cluster.py [kmeans] [som] [others]
"""

import sys

import faiss
import numpy as np
from harness import heading, race
from minisom import MiniSom
from sklearn import cluster, metrics, mixture
from sklearn.datasets import make_blobs
from sklearnex.cluster import KMeans as IntelKMeans

import kutna as kt

ITERATIONS = 50
# Rows, columns, k, and whether the rows form groups. Bounds skip the least work on plain noise.
KMEANS_SHAPES = [
    (500_000, 16, 32, True),
    (100_000, 64, 100, True),
    (1_000_000, 4, 8, True),
    (500_000, 16, 32, False),
    (100_000, 64, 100, False),
    (1_000_000, 4, 8, False),
    (20_000, 300, 10, True),
    (50_000, 2, 500, False),
    (5_000, 10, 5, False),
]
# Rows, columns, the map's side, epochs.
SOM_SHAPES = [(50_000, 16, 20, 2), (20_000, 4, 10, 2), (5_000, 64, 30, 2)]


def data(rows, columns, groups=0):
    if groups:
        return make_blobs(rows, columns, centers=groups, cluster_std=4, random_state=0)[0]
    return np.random.default_rng(0).normal(size=(rows, columns))


def mean_distance(points, centres, power=1):
    return (metrics.pairwise_distances_argmin_min(points, centres)[1] ** power).mean()


def race_kmeans(rows, columns, k, grouped):
    points = data(rows, columns, grouped * (k // 2 + 1))
    table, start, single = kt.read(points), points[:k], points.astype(np.float32)

    def with_faiss():
        model = faiss.Kmeans(columns, k, niter=ITERATIONS, max_points_per_centroid=rows, min_points_per_centroid=1)
        model.train(single, init_centroids=single[:k])
        return model.centroids.astype(float)

    settings = {"init": start, "n_init": 1, "max_iter": ITERATIONS, "tol": 0}
    race(
        f"{rows:,} × {columns}, k = {k}, {'groups' if grouped else 'noise'}",
        lambda: kt.kmeans(table, init=start, max_iterations=ITERATIONS, tolerance=0).state.centres,
        {
            "scikit-learn": lambda: cluster.KMeans(k, **settings).fit(points).cluster_centers_,
            "intelex": lambda: IntelKMeans(k, **settings).fit(points).cluster_centers_,
            "faiss": with_faiss,
        },
        lambda _, centres: f"{mean_distance(points, centres, 2):.6g}",
        repeats=1 if rows > 50_000 else 3,
    )


def race_som(rows, columns, side, epochs):
    points = data(rows, columns, 10)
    table = kt.read(points)

    def with_minisom():
        model = MiniSom(side, side, columns, sigma=side / 3, sigma_decay_function="linear_decay_to_one", random_seed=0)
        model.random_weights_init(points)
        model.train(points, epochs * rows, random_order=True)
        return model.get_weights().reshape(-1, columns)

    race(
        f"{side} × {side} map, {rows:,} × {columns}, {epochs} epochs",
        lambda: kt.som(table, side, side, epochs=epochs).state.centres,
        {"MiniSom": with_minisom},
        lambda _, centres: f"{mean_distance(points, centres):.4g}",
        repeats=3,
    )


def race_others():
    points, flat = data(50_000, 10, 8), data(200_000, 2)
    table, flat_table = kt.read(points), kt.read(flat)
    race(
        "k-means++ with 10 restarts, 50,000 × 10, k = 12",
        lambda: kt.kmeans(table, 12).state.inertia,
        {"scikit-learn": lambda: cluster.KMeans(12, n_init=10, random_state=0).fit(points).inertia_},
        lambda _, inertia: f"inertia {inertia:.5g}",
        repeats=3,
    )
    race(
        "DBSCAN, 200,000 × 2",
        lambda: len(kt.dbscan(flat_table, 0.03).state.sizes),
        {"scikit-learn": lambda: cluster.DBSCAN(0.03, n_jobs=-1).fit(flat).labels_.max() + 1},
        lambda _, clusters: f"{clusters} clusters",
        repeats=3,
    )
    theirs = mixture.GaussianMixture(8, n_init=3, tol=1e-4, random_state=0)
    race(
        "Gaussian mixture with 3 restarts, 50,000 × 10, k = 8",
        lambda: kt.gaussian_mixture(table, 8).state.figures["bic"],
        {"scikit-learn": lambda: theirs.fit(points).bic(points)},
        lambda _, bic: f"BIC {bic:.6g}",
        repeats=3,
    )


parts = sys.argv[1:] or ["kmeans", "som", "others"]
if "kmeans" in parts:
    heading(f"k-means, up to {ITERATIONS} iterations from the same centres (mean squared distance)")
    for shape in KMEANS_SHAPES:
        race_kmeans(*shape)
if "som" in parts:
    heading("Online self-organising map (quantization error)")
    for shape in SOM_SHAPES:
        race_som(*shape)
if "others" in parts:
    heading("Other clusterings")
    race_others()
