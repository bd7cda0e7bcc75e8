"""Backward selection of a linear regression's terms."""

from typing import Literal

import numpy as np

from kutna.learn.linear.least_squares import Factor, Solution

Selection = Literal["none", "m5", "greedy", "t_test"]


def select_terms(factor: Factor, full: Solution, method: Selection, spare: float, alpha: float) -> Solution:
    """Drop one term at a time until the method says to stop. `spare` is the full model's degrees of freedom."""
    from scipy.special import stdtr

    # An exact fit leaves only rounding error, which must not make every term look significant.
    noise_floor = (1e-12 * factor.lengths[-1]) ** 2
    solution = full
    while method != "none" and solution.terms:
        sizes = np.abs(solution.coefficients) * factor.lengths[solution.terms]
        weakest = int(np.argmin(sizes if method == "m5" else solution.losses))
        loss = solution.losses[weakest]
        if method == "t_test":
            freedom = spare + len(full.terms) - len(solution.terms)
            t = np.sqrt(loss * freedom / (max(solution.squares, noise_floor) or 1))
            is_needed = 2 * stdtr(freedom, -t) <= alpha
        else:
            # Akaike's criterion, with the error variance of the full model: a term must earn twice that.
            is_needed = loss > 2 * max(full.squares, noise_floor) / spare
        if is_needed:
            break
        solution = factor.solve([term for index, term in enumerate(solution.terms) if index != weakest])
    return solution
