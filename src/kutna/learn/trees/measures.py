"""The measures that courses teach for one split, from its branches' class counts."""

import numpy as np

from kutna.core.arrays import Floats


def entropy(counts: Floats) -> float:
    """In bits."""
    shares = counts[counts > 0] / counts.sum()
    return abs(float((shares * np.log2(shares)).sum()))


def split_measures(counts: Floats) -> dict[str, float]:
    """`counts` is branches by classes. `entropy` and `gini` are what is left after the split."""
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    shares = sizes / sizes.sum()
    left = float(shares @ [entropy(branch) for branch in counts])
    expected = np.outer(shares, totals[totals > 0])
    return {
        "entropy": left,
        "gain": entropy(totals) - left,
        "gain_ratio": (entropy(totals) - left) / entropy(sizes),
        "gini": float(shares @ (1 - ((counts / sizes[:, None]) ** 2).sum(axis=1))),
        "chi_square": float(((counts[:, totals > 0] - expected) ** 2 / expected).sum()),
    }
