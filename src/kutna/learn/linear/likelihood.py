"""Fitting a logistic model by maximum likelihood, with a ridge on all but the intercepts."""

from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import blocks, check_stop, parallel_map
from kutna.core.predictor import softmax

# Newton's method needs few steps and is exact, but each step costs the square of the number of coefficients.
_MOST_FOR_NEWTON = 150
_CELLS_A_BLOCK = 2**18


@dataclass(frozen=True)
class Likelihood:
    """Coefficients have a row for each term and a last one of intercepts, and a column for each class.

    Of two classes the first scores 0 and has no column. Losses are means, so that tolerances suit any size.
    """

    x: Floats
    y: Ints
    weights: Floats
    classes: int
    ridge: float

    def fit(self, max_iterations: int) -> tuple[Floats, bool]:
        """The best coefficients, and whether they had settled."""
        start = np.zeros((self.x.shape[1] + 1, 1 if self.classes == 2 else self.classes))
        priors = np.log(np.bincount(self.y, self.weights))
        start[-1] = priors[1] - priors[0] if self.classes == 2 else priors - priors.mean()
        solve = self._newton if self.ridge and start.size <= _MOST_FOR_NEWTON else self._quasi_newton
        return solve(start, max_iterations)

    def _newton(self, at: Floats, max_iterations: int) -> tuple[Floats, bool]:
        loss, slopes, curvature = self._sums(at, curved=True)
        for _ in range(max_iterations):
            # Adding one number to all the intercepts changes nothing, so the curvature needs a little help.
            step = np.linalg.solve(curvature + 1e-12 * np.eye(at.size), slopes.T.ravel()).reshape(at.T.shape).T
            if np.vdot(step, slopes) < 1e-7 * loss + 1e-14:
                return at - step, True
            while (found := self._sums(at - step, curved=True))[0] > loss and np.abs(step).max() > 1e-12:
                step /= 2
            at, (loss, slopes, curvature) = at - step, found
        return at, False

    def _quasi_newton(self, start: Floats, max_iterations: int) -> tuple[Floats, bool]:
        from scipy.optimize import minimize

        def loss_and_slopes(flat: Floats) -> tuple[float, Floats]:
            loss, slopes, _ = self._sums(flat.reshape(start.shape), curved=False)
            return loss, slopes.ravel()

        options = {"maxiter": max_iterations, "gtol": 1e-4 if self.ridge else 1e-8, "ftol": 1e-14}
        found = minimize(loss_and_slopes, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return found.x.reshape(start.shape), bool(found.nit < max_iterations)

    def _sums(self, at: Floats, curved: bool) -> tuple[float, Floats, Floats]:
        """The loss, its slopes, and if `curved` its second derivatives, laid out class by class."""
        check_stop()
        parts = blocks(len(self.y), max(1024, _CELLS_A_BLOCK // len(at)))
        sums = parallel_map(lambda rows: self._of(rows, at, curved), parts)
        loss, slopes, curvature = (np.sum(each, axis=0) for each in zip(*sums, strict=True))
        penalised = np.full(at.shape, self.ridge)
        penalised[-1] = 0
        if curved:
            curvature = curvature + np.diag(penalised.T.ravel())
        total = self.weights.sum()
        return (loss + np.vdot(penalised, at**2) / 2) / total, (slopes + penalised * at) / total, curvature / total

    def _of(self, rows: slice, at: Floats, curved: bool) -> tuple[Floats, Floats, Floats]:
        x, y, weights, outputs = self.x[rows], self.y[rows], self.weights[rows], at.shape[1]
        scores = x @ at[:-1] + at[-1]
        if outputs == 1:
            surprise = np.logaddexp(0, scores[:, 0])
            chances, surprise = np.exp(scores - surprise[:, None]), surprise - y * scores[:, 0]
            errors = chances - y[:, None]
        else:
            chances = softmax(scores)
            surprise = -np.log(np.maximum(chances[np.arange(len(y)), y], 1e-300))
            errors = chances - (y[:, None] == np.arange(outputs))
        errors *= weights[:, None]
        slopes = np.vstack([x.T @ errors, errors.sum(axis=0)])
        if not curved:
            return weights @ surprise, slopes, np.zeros(())
        terms = np.vstack([x.T, np.ones(len(y))])
        if outputs == 1:
            terms *= np.sqrt(weights * chances[:, 0] * (1 - chances[:, 0]))
            return weights @ surprise, slopes, terms @ terms.T
        shared = (terms * (chances.T * np.sqrt(weights))[:, None]).reshape(at.size, -1)
        curvature = -(shared @ shared.T)
        for own in blocks(at.size, len(at)):
            curvature[own, own] += shared[own] @ (terms * np.sqrt(weights)).T
        return weights @ surprise, slopes, curvature
