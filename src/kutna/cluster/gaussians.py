"""Expectation-maximisation for a mixture of normal distributions. Each step summarises parts of the rows and merges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import blocks, check_stop, parallel_map

Covariance = Literal["full", "tied", "diagonal", "spherical"]
# For each distribution, sums over its rows of 1, of their offsets from its mean, and of the offsets' products.
Moments = tuple[Floats, Floats, Floats]

_CELLS_A_PART = 2**16
_PARTS_AT_ONCE = 32


@dataclass(frozen=True)
class Gaussians:
    """`covariances` holds a matrix for each distribution, or only its diagonal."""

    shares: Floats
    means: Floats
    covariances: Floats

    def reordered(self, order: Ints) -> Gaussians:
        return Gaussians(self.shares[order], self.means[order], self.covariances[order])

    def probabilities(self, points: Floats) -> Floats:
        """Rows by distributions."""
        parts = parallel_map(lambda part: self.weigh(self.offsets(points[part]))[0].T, self.parts(len(points)))
        return np.concatenate(parts) if parts else np.empty((0, len(self.shares)))

    def parts(self, rows: int) -> list[slice]:
        return blocks(rows, max(512, _CELLS_A_PART // self.means.size))

    def offsets(self, points: Floats) -> Floats:
        """Distributions by dimensions by rows."""
        return np.asarray(np.ascontiguousarray(points.T) - self.means[:, :, None])

    def weigh(self, offsets: Floats) -> tuple[Floats, Floats]:
        """Each distribution's probability for each row, and each row's log-likelihood."""
        whitening, heights = self._whitening
        white = whitening @ offsets if whitening.ndim == 3 else offsets * whitening[:, :, None]
        scores = heights[:, None] - np.minimum(np.einsum("kdn,kdn->kn", white, white), 1e300) / 2
        highest = scores.max(axis=0)
        # Anything smaller counts for nothing, and would be slow to multiply.
        odds = np.exp(scores - highest, out=np.zeros_like(scores), where=scores - highest > -200)
        total = odds.sum(axis=0)
        return odds / total, highest + np.log(total)

    def moments(self, offsets: Floats, parts: Floats) -> Moments:
        """`parts` says how much of each row belongs to each distribution."""
        weighted = offsets * parts[:, None, :]
        if self.covariances.ndim == 3:
            return parts.sum(axis=1), weighted.sum(axis=2), weighted @ offsets.transpose(0, 2, 1)
        return parts.sum(axis=1), weighted.sum(axis=2), np.einsum("kdn,kdn->kd", weighted, offsets)

    def refitted(self, moments: Moments, covariance: Covariance, floors: Floats) -> Gaussians:
        counts, sums, products = moments
        counts = np.maximum(counts, 1e-200)
        shares, moves = counts / counts.sum(), sums / counts[:, None]
        if self.covariances.ndim == 3:
            spreads = products / counts[:, None, None] - moves[:, :, None] * moves[:, None, :] + np.diag(floors)
        else:
            spreads = np.maximum(products / counts[:, None] - moves**2, 0) + floors
        if covariance == "tied":
            spreads[:] = np.einsum("k,kij->ij", shares, spreads)
        elif covariance == "spherical":
            spreads[:] = spreads.mean(axis=1, keepdims=True)
        return Gaussians(shares, self.means + moves, spreads)

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        """What makes each distribution's offsets standard normal, and the log of its share times its peak density."""
        if self.covariances.ndim == 3:
            whitening = np.linalg.inv(roots := np.linalg.cholesky(self.covariances))
            scales = roots.diagonal(axis1=1, axis2=2)
        else:
            whitening = 1 / (scales := np.sqrt(self.covariances))
        return whitening, np.log(self.shares) - np.log(scales * np.sqrt(2 * np.pi)).sum(axis=1)


def fit_gaussians(
    points: Floats,
    weights: Floats,
    labels: Ints,
    covariance: Covariance,
    floors: Floats,
    max_iterations: int,
    tolerance: float,
) -> tuple[Gaussians, dict[str, Any]]:
    """Start from the clusters in `labels`. `floors` is added to the variances, which keeps them above zero."""
    firsts = np.unique(labels, return_index=True)[1]
    k, width = len(firsts), points.shape[1]
    # Offsets are taken from a row of each cluster at first, so that large values lose no digits.
    fit = Gaussians(np.ones(k), points[firsts], np.empty((k, width, width)[: 2 + (covariance in ("full", "tied"))]))

    def summarise(fit: Gaussians, is_first: bool, part: slice) -> tuple[Any, ...]:
        offsets = fit.offsets(points[part])
        parts, scores = (labels[part] == np.arange(k)[:, None], 0) if is_first else fit.weigh(offsets)
        return (*fit.moments(offsets, parts * weights[part]), (weights[part] * scores).sum())

    def merged(fit: Gaussians, is_first: bool = False) -> tuple[Moments, float]:
        check_stop()
        parts, total = fit.parts(len(points)), [0, 0, 0, 0]
        for batch in blocks(len(parts), _PARTS_AT_ONCE):
            total = list(
                map(sum, zip(total, *parallel_map(partial(summarise, fit, is_first), parts[batch]), strict=True))
            )
        counts, sums, products, score = map(np.asarray, total)
        return (counts, sums, products), float(score)

    moments, score, iteration, converged = merged(fit, is_first=True)[0], -np.inf, 0, False
    while iteration < max_iterations and not converged:
        fit, before = fit.refitted(moments, covariance, floors), score
        moments, score = merged(fit)
        iteration, converged = iteration + 1, bool(abs(score - before) <= tolerance * weights.sum())
    return fit, {"log_likelihood": score, "iterations": iteration, "converged": converged}
