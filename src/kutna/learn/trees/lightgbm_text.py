"""LightGBM's trees, read from its text format into Kutna's arrays."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from kutna.core.arrays import Array, Ints
from kutna.learn.trees.nodes import Trees

# Bits of `decision_type`.
_IS_NOMINAL, _GAPS_GO_LEFT, _KNOWS_GAPS = 1, 2, 8


def trees_from(text: str, outputs: Sequence[int]) -> Trees:
    """The trees add to the `outputs` in turn. All are converted at once, as their splits and then their leaves."""
    text = text.partition("end of trees")[0]

    def numbers(name: str, dtype: Any = np.int64) -> Array:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), dtype)

    leaves, kinds, values = numbers("num_leaves"), numbers("decision_type"), numbers("leaf_value", float)
    trees, splits = np.arange(len(leaves)), leaves - 1
    first_split, first_leaf = np.cumsum(splits) - splits, len(kinds) + np.cumsum(leaves) - leaves
    tree = np.repeat(trees, splits)

    # Within its tree, a child is a split's number or the complement of a leaf's.
    own = np.column_stack([numbers("left_child"), numbers("right_child")])
    children = np.where(own >= 0, first_split[tree, None] + own, first_leaf[tree, None] + ~own)
    sizes = np.append(numbers("internal_count"), numbers("leaf_count"))[children]
    fallback = np.where(kinds & _KNOWS_GAPS, (kinds & _GAPS_GO_LEFT) == 0, sizes[:, 1] > sizes[:, 0])

    nominal = np.flatnonzero(kinds & _IS_NOMINAL)
    owners, left_levels = _left_levels(numbers("cat_boundaries"), numbers("cat_threshold", "<u4"))
    fallback[nominal] = True
    entries = np.append(np.bincount(nominal[owners], minlength=len(kinds)), np.ones(len(values), np.int64))

    # A tree's nodes are its root, and then the two children of each split in turn.
    nodes = np.insert(children.ravel(), 2 * first_split, np.where(splits > 0, first_split, first_leaf))
    blank = np.zeros(len(values))
    return Trees(
        feature=np.append(numbers("split_feature"), blank - 1)[nodes],
        threshold=np.append(numbers("threshold", float), blank)[nodes],
        first_child=np.append(2 * np.arange(len(kinds)) + tree + 1, blank)[nodes],
        fallback=np.append(fallback, blank)[nodes],
        first_entry=(np.cumsum(entries) - entries)[nodes],
        entries=entries[nodes],
        entry_key=np.append(left_levels, np.repeat(np.resize(outputs, len(trees)), leaves)),
        entry_value=np.append(np.zeros(len(left_levels)), values),
        roots=2 * first_split + trees,
    )


def _left_levels(bounds: Ints, words: Array) -> tuple[Ints, Ints]:
    """Each level that goes left, beside the number of its nominal split. A split's levels are a set of bits."""
    lengths = np.diff(bounds)
    ends = 32 * np.cumsum(lengths[lengths > 0])  # The bounds start again from 0 in each tree.
    bits = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
    owners = np.searchsorted(ends, bits, side="right")
    return owners, bits - np.append(0, ends)[owners]
