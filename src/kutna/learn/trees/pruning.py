"""What each node of one tree holds, and cutting back the splits that chance could explain."""

import numpy as np

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.kernel import kernel
from kutna.core.memory import require_memory
from kutna.learn.trees.nodes import Trees

# As in C4.5, a subtree must save at least this many expected errors to stay.
_LEAST_SAVING = 0.1


def class_weights(tree: Trees, leaves: Ints, y: Ints, weights: Floats, classes: int) -> Floats:
    """Nodes by classes."""
    cells = len(tree.feature) * classes
    require_memory(8 * cells, "The class counts of this tree", "Set max_depth or a larger min_leaf")
    sums = np.bincount(leaves.astype(np.intp) * classes + y, weights, cells).reshape(-1, classes)
    _add_upwards(tree.parents, sums)
    return sums


def moments(tree: Trees, leaves: Ints, y: Floats, weights: Floats) -> Floats:
    """For each node: its weight, its mean, and its sum of squared deviations."""
    parents, nodes, centre = tree.parents, len(tree.feature), y[0]
    sums = np.column_stack([np.bincount(leaves, part, nodes) for part in (weights, weights * (y - centre))])
    _add_upwards(parents, sums)
    weight, mean = sums[:, 0], centre + sums[:, 1] / sums[:, 0]
    # A node's squares are its children's, plus their means' spread about its own. No large sums are subtracted.
    squares = np.bincount(leaves, weights * (y - mean[leaves]) ** 2, nodes)
    squares += _over_children(parents, weight * (mean - mean[parents]) ** 2)
    _add_upwards(parents, squares.reshape(-1, 1))
    return np.column_stack([weight, mean, squares])


def savings_in_errors(tree: Trees, sums: Floats, confidence: float) -> Floats:
    """C4.5's pessimism: a leaf's error rate is taken as the upper limit of its binomial confidence interval."""
    from scipy.special import betaincinv

    weight, right = sums.sum(axis=1), sums.max(axis=1)
    expected = weight * betaincinv(weight - right + 1, right, 1 - confidence)
    return np.asarray(expected - _over_children(tree.parents, expected))


def savings_in_squares(tree: Trees, sums: Floats, columns: int, confidence: float) -> Floats:
    """A split's fall in squared error, less the fall that an F-test needs, given how many splits were tried."""
    from scipy.special import fdtri

    parents, weight, squares = tree.parents, sums[:, 0], sums[:, 2]
    within, branches = _over_children(parents, squares), _over_children(parents, np.ones(len(parents)))
    used, spare = np.maximum(branches - 1, 1), np.maximum(weight - branches, 1)
    # Neighbouring thresholds are nearly one test: the best of n is about as extreme as the best of 10 ln n free ones.
    tests = columns * np.maximum(1, np.minimum(weight - 1, 10 * np.log(weight)))
    return np.asarray(squares - within - within * used / spare * fdtri(used, spare, 1 - confidence / tests))


def shares_gained(tree: Trees, sums: Floats, measure: str) -> Floats:
    """The share of each node's `entropy`, `gini` or `variance` that its split removes."""
    if measure == "variance":
        impurity = sums[:, 2]
    else:
        shares = sums / sums.sum(axis=1, keepdims=True)
        impurity = (sums * (1 - shares if measure == "gini" else -np.log(shares + (shares == 0)))).sum(axis=1)
    return np.asarray(1 - _over_children(tree.parents, impurity) / (impurity + (impurity == 0)))


def splits_to_keep(tree: Trees, savings: Floats, for_classes: bool) -> Mask:
    """The splits whose subtrees save more than they cost, and that no cut above has removed."""
    return _keep(tree.parents, np.where(tree.feature >= 0, savings, -np.inf), _LEAST_SAVING if for_classes else 0.0)


def cut_back(tree: Trees, splits: Mask, outputs: Floats) -> tuple[Trees, Mask]:
    """The tree with only these splits, whose leaves give their rows of `outputs`; and which nodes it kept."""
    kept = np.append(True, splits[tree.parents[1:]])
    splits, outputs = splits[kept], outputs[kept]
    leaf, key = np.nonzero((outputs != 0) & ~splits[:, None])
    level_entries = np.where(splits, tree.entries[kept], 0)
    ends = np.cumsum(level_entries)
    levels = np.repeat(tree.first_entry[kept] - ends + level_entries, level_entries) + np.arange(ends[-1])
    leaf_entries = np.bincount(leaf, minlength=len(splits))
    smaller = Trees(
        feature=np.where(splits, tree.feature[kept], -1),
        threshold=tree.threshold[kept],
        first_child=(np.cumsum(kept) - 1)[tree.first_child[kept]] * splits,
        fallback=tree.fallback[kept],
        first_entry=np.where(splits, ends - level_entries, ends[-1] + np.cumsum(leaf_entries) - leaf_entries),
        entries=level_entries + leaf_entries,
        entry_key=np.append(tree.entry_key[levels], key),
        entry_value=np.append(tree.entry_value[levels], outputs[leaf, key]),
    )
    return smaller, kept


def _over_children(parents: Ints, values: Floats) -> Floats:
    return np.bincount(parents[1:], values[1:], len(parents)).astype(float)


@kernel
def _add_upwards(parents: Ints, sums: Floats) -> None:
    for node in range(len(parents) - 1, 0, -1):
        for column in range(sums.shape[1]):
            sums[parents[node], column] += sums[node, column]


@kernel
def _keep(parents: Ints, savings: Floats, least: float) -> Mask:
    for node in range(len(parents) - 1, 0, -1):
        if savings[node] > least:
            savings[parents[node]] += savings[node]
    keep = np.empty(len(parents), np.bool_)
    for node in range(len(parents)):
        keep[node] = savings[node] > least and (node == 0 or keep[parents[node]])
    return keep
