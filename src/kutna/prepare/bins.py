"""Cutting arrays of numbers into intervals."""

import numpy as np

from kutna.core.arrays import Floats, Ints


def equal_shares(columns: Floats, weights: Floats | None, bins: int) -> Ints:
    """Each value's interval, where each row of `columns` is cut into `bins` parts of about equal weight.

    Equal values stay together, so an interval may be empty. With at most `bins` distinct values, each has its own.
    NaN gets the code `bins`.
    """
    order = np.argsort(columns, axis=1)
    ranked = np.take_along_axis(columns, order, axis=1)
    known = ~np.isnan(ranked)
    mass = known.astype(np.float64) if weights is None else weights[order] * known
    after = np.cumsum(mass, axis=1)
    starts = np.ones_like(known)
    starts[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
    # A run of equal values goes where its middle lies.
    below = np.maximum.accumulate(np.where(starts, after - mass, 0), axis=1)
    through = np.minimum.accumulate(np.where(np.roll(starts, -1, axis=1), after, np.inf)[:, ::-1], axis=1)[:, ::-1]
    codes: Ints = np.minimum((below + through) * bins / (2 * np.maximum(after[:, -1:], 1e-300)), bins - 1).astype(
        np.intp
    )
    few = np.count_nonzero(starts & known, axis=1) <= bins
    codes[few] = np.cumsum(starts[few], axis=1) - 1
    codes[~known] = bins
    np.put_along_axis(codes, order, codes.copy(), axis=1)
    return codes
