"""The tree grower's kernels. They are in one file because Numba's cache follows edits file by file.

A node's histogram has `width` sums a bin: the weight of each class present in the node, or for a numeric label the
weight and the weighted deviation from the node's mean. A branch's purity is then a function of its sums alone:

- Gini, chi-square and variance: Σ scale·sum² / weight, with another `scale` for each
- entropy: Σ sum·ln(sum) − weight·ln(weight)

A split's gain is the purity of its branches less that of the node.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.kernel import inlined, lean_kernel

GAIN_RATIO, ENTROPY, GINI, CHI_SQUARE, VARIANCE = range(5)
# Of several classes, only this many are tried as the key that orders the levels of a binary nominal split.
_ORDERINGS = 8
# Ordering many levels by the label finds a good split even in noise. Each level beyond these is charged for that.
_FREE_LEVELS = 10
_TIE = 1e-10


class Rules(NamedTuple):
    criterion: int
    max_depth: int
    min_leaf: float
    # How many columns that vary are tried at a node.
    tries: int
    multiway: bool
    # Each column offers one cut, drawn at random, instead of its best.
    random_cuts: bool


class Training(NamedTuple):
    codes: Ints
    nominal: Mask
    bins: Ints
    # One of these two is empty.
    class_codes: Ints
    y: Floats
    classes: int
    # n·ln(n) for whole n. It is empty if weights can be fractions.
    n_log_n: Floats
    # How many real rows there are to each of these, where they are the cells of a histogram.
    stands_for: float


class Grown(NamedTuple):
    """The tree as it is written. `Trees` explains the arrays; a threshold is still the bins on either side."""

    feature: Ints
    left_bin: Ints
    right_bin: Ints
    first_child: Ints
    fallback: Ints
    first_entry: Ints
    entries: Ints
    entry_key: Ints
    entry_value: Floats
    importance: Floats
    leaf_of_row: Ints


class Scratch(NamedTuple):
    stack: Ints
    spare_rows: Ints
    # For each row of the node in turn: its class among those present, its weight, its weighted deviation.
    slot: Ints
    mass: Floats
    deviation: Floats
    histogram: Floats
    marks: Ints
    # The bins that hold rows, and for a nominal split the branch of each.
    order: Ints
    branch_of_bin: Ints
    keys: Floats
    class_weight: Floats
    slot_of_class: Ints
    totals: Floats
    scale: Floats
    running: Floats
    features: Ints
    # For each column tried: gain, merit, branches, and for a threshold its two bins and the branch for gaps.
    found: Floats
    # For each column tried, with `random_cuts`: how far along its bins the cut lies, from 0 to 1.
    chances: Floats


@lean_kernel
def grow(
    data: Training, weights: Floats, rows: Ints, rules: Rules, seed: int, tree: Grown, work: Scratch
) -> tuple[int, int]:
    """Grow one tree depth first. Gives the number of nodes and of entries, or -1 nodes if the entries do not fit."""
    stack, random = work.stack, np.uint64(seed)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, len(rows), 0
    waiting, nodes, entries = 1, 1, 0
    while waiting:
        waiting -= 1
        node, start, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 3]
        own = rows[start : stack[waiting, 2]]
        if entries + len(own) > len(tree.entry_key):
            return -1, 0
        weight, mean, width = _summarise(data, weights, own, rules.criterion, work)
        tree.first_entry[node] = entries

        best = -1
        if width > 1 and depth < rules.max_depth and weight >= 2 * rules.min_leaf:
            tried, random = _try_columns(data, own, rules, weight, width, random, work)
            best = choose(work.found, tried, rules.criterion, len(own))
        if best < 0:
            tree.feature[node], tree.first_child[node], tree.fallback[node] = -1, 0, 0
            tree.entries[node] = _write_leaf(data.classes, weight, mean, entries, tree, work)
            entries += tree.entries[node]
            for row in own:
                tree.leaf_of_row[row] = node
            continue

        feature, branches = work.features[best], int(work.found[best, 2])
        tree.feature[node], tree.first_child[node], tree.entries[node] = feature, nodes, 0
        tree.importance[feature] += max(0.0, work.found[best, 0])
        ends = stack[waiting : waiting + branches, 2]
        if data.nominal[feature]:
            _split_column(data, feature, own, rules, weight, width, best, work)
            tree.entries[node] = _partition_by_level(data.codes[feature], own, ends, entries, tree, work)
            entries += tree.entries[node]
        else:
            tree.left_bin[node], tree.right_bin[node] = work.found[best, 3], work.found[best, 4]
            gaps_left = work.found[best, 5] == 0
            ends[0] = _partition(data.codes[feature], own, tree.left_bin[node], gaps_left, work.spare_rows)
            ends[1] = len(own)
        tree.fallback[node] = work.found[best, 5]
        begin = start
        for branch in range(branches):
            ends[branch] += start
            stack[waiting, 0], stack[waiting, 1], stack[waiting, 3] = nodes, begin, depth + 1
            begin = ends[branch]
            waiting, nodes = waiting + 1, nodes + 1
    return nodes, entries


@inlined
def _summarise(data: Training, weights: Floats, rows: Ints, criterion: int, work: Scratch) -> tuple[float, float, int]:
    """Lay out the node's rows for the histograms. Gives its weight, its mean, and a width of 1 if it is pure."""
    weight, total = 0.0, 0.0
    if not data.classes:
        varies, first = False, data.y[rows[0]]
        for index in range(len(rows)):
            work.mass[index], work.deviation[index] = weights[rows[index]], data.y[rows[index]] - first
            weight += work.mass[index]
            total += work.mass[index] * work.deviation[index]
            varies |= work.deviation[index] != 0
        shift = total / weight
        for index in range(len(rows)):
            work.deviation[index] = (work.deviation[index] - shift) * work.mass[index]
        work.totals[0], work.totals[1], work.scale[0], work.scale[1] = weight, 0.0, 0.0, 1.0
        return weight, first + shift, 1 + varies

    for index in range(len(rows)):
        work.slot[index], work.mass[index] = data.class_codes[rows[index]], weights[rows[index]]
    if data.classes == 2:  # Two sums fit in registers, which is several times faster.
        first, second = 0.0, 0.0
        for index in range(len(rows)):
            first += work.mass[index] * (1 - work.slot[index])
            second += work.mass[index] * work.slot[index]
        work.class_weight[0], work.class_weight[1] = first, second
    else:
        for code in range(data.classes):
            work.class_weight[code] = 0.0
        for index in range(len(rows)):
            work.class_weight[work.slot[index]] += work.mass[index]
    width = 0
    for code in range(data.classes):
        work.slot_of_class[code], work.totals[width] = width, work.class_weight[code]
        weight += work.class_weight[code]
        width += work.class_weight[code] > 0
    for slot in range(width):
        work.scale[slot] = weight / work.totals[slot] if criterion == CHI_SQUARE else 1.0
    if 1 < width < data.classes:
        for index in range(len(rows)):
            work.slot[index] = work.slot_of_class[work.slot[index]]
    return weight, 0.0, width


@inlined
def _write_leaf(classes: int, weight: float, mean: float, first: int, tree: Grown, work: Scratch) -> int:
    tree.entry_key[first], tree.entry_value[first] = 0, mean
    written = 0
    for code in range(classes):
        if work.class_weight[code] > 0:
            tree.entry_key[first + written], tree.entry_value[first + written] = code, work.class_weight[code] / weight
            written += 1
    return max(1, written)


@inlined
def _try_columns(
    data: Training, rows: Ints, rules: Rules, weight: float, width: int, random: np.uint64, work: Scratch
) -> tuple[int, np.uint64]:
    """Find the best split on each of the first columns in `features`, which a forest shuffles as it goes."""
    features, tried, usable = work.features, 0, 0
    # Two rows are parted equally well by any column that can.
    while tried < len(features) and usable < (rules.tries if len(rows) > 2 else 1):
        random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        work.chances[tried] = (random >> np.uint64(16) & np.uint64(0xFFFF)) / 0x10000
        if rules.tries < len(features):
            other = tried + int((random >> np.uint64(32)) * np.uint64(len(features) - tried) >> np.uint64(32))
            features[tried], features[other] = features[other], features[tried]
        _split_column(data, features[tried], rows, rules, weight, width, tried, work)
        usable += work.found[tried, 2] > 1
        tried += 1
    return tried, random


@inlined
def choose(found: Floats, tried: int, criterion: int, rows: int) -> int:
    """The split of most merit. As in C4.5, a gain ratio counts only if its gain is at least the average."""
    least_gain = -np.inf
    if criterion == GAIN_RATIO:
        gains, counted = 0.0, 0
        for index in range(tried):
            # A column with nearly a branch a row gains much and means nothing, so it does not raise the bar.
            if found[index, 2] == 2 or 2 < found[index, 2] < 0.3 * rows:
                gains, counted = gains + found[index, 0], counted + 1
        least_gain = gains / max(1, counted) * (1 - _TIE) - _TIE
    best = -1
    for index in range(tried):
        is_better = best < 0 or found[index, 1] > found[best, 1] + _TIE * abs(found[best, 1])
        if found[index, 2] > 1 and found[index, 0] >= least_gain and is_better:
            best = index
    return best


@inlined
def _split_column(
    data: Training, feature: int, rows: Ints, rules: Rules, weight: float, width: int, index: int, work: Scratch
) -> None:
    """Write the column's best split into `found[index]`, with 0 branches if it has none."""
    order = work.order[: _fill_histogram(data.codes[feature], data.bins[feature], rows, data.classes, width, work)]
    found, purity, information = work.found[index], -np.inf, 0.0
    found[2] = 0
    if len(order) > 1 and data.nominal[feature] and rules.multiway:
        purity, information = _split_by_level(data, order, rules, weight, width, found, work)
    elif len(order) > 1:
        has_gaps = order[0] == 0
        attempts = (1 if width == 2 else min(width, _ORDERINGS)) if data.nominal[feature] else 1 + has_gaps
        for attempt in range(attempts):
            if data.nominal[feature]:
                _order_levels(order, attempt if data.classes else 1, data.classes, width, work)
            elif attempt:  # Gaps were tried on the left; now try them on the right.
                for place in range(len(order) - 1):
                    order[place] = order[place + 1]
                order[-1] = 0
            first = int(work.chances[index] * (len(order) - 1)) if rules.random_cuts else 0
            places = order[: first + 2] if rules.random_cuts else order
            score, cut, left = _best_cut(data, places, first, rules, weight, width, work)
            if cut < 0 or score <= purity or (order[cut + 1] == 0 and not data.nominal[feature]):
                continue
            purity, found[2], found[3], found[4] = score, 2, order[cut], order[cut + 1]
            found[5] = attempt if has_gaps else 2 * left < weight
            if rules.criterion == GAIN_RATIO:
                information = _x_log_x(left, data.n_log_n) + _x_log_x(weight - left, data.n_log_n)
            if data.nominal[feature]:
                for place in range(len(order)):
                    work.branch_of_bin[order[place]] = place > cut
                found[5] = work.branch_of_bin[0] if has_gaps else found[5]
    # Clearing whole runs of four, which may spill into the next bin, is quicker than clearing sum by sum.
    for first in range(0, width, 4):
        for code in order:
            cells = work.histogram[code * np.uint64(width) + np.uint64(first) :]
            cells[0] = cells[1] = cells[2] = cells[3] = 0.0
    if not found[2]:
        return
    found[0] = found[1] = purity - _purity(work.totals, weight, width, rules.criterion, data.n_log_n, work.scale)
    if data.nominal[feature] and not rules.multiway and len(order) > _FREE_LEVELS:
        by_chance = _impurity(rows, rules.criterion, weight, width, data.n_log_n, work) / (len(rows) * data.stands_for)
        found[0] = found[1] = found[0] - by_chance * (len(order) - _FREE_LEVELS)
    if rules.criterion == GAIN_RATIO:
        found[1] = found[0] / (_x_log_x(weight, data.n_log_n) - information)
    elif rules.criterion == CHI_SQUARE:
        # Wilson and Hilferty's normal score ranks splits by p-value, whatever their number of branches.
        spread = 2 / (9 * (found[2] - 1) * (width - 1))
        found[1] = ((max(0.0, found[0]) * 4.5 * spread) ** (1 / 3) - 1 + spread) / np.sqrt(spread)


@inlined
def _fill_histogram(codes: Ints, bins: int, rows: Ints, classes: int, width: int, work: Scratch) -> int:
    """Add up the rows, and list in `order` the bins that they fall in."""
    histogram, order, marks, filled = work.histogram, work.order, work.marks, 0
    if len(rows) < bins:
        # A small node marks its few bins in a bit set, so that its cost does not depend on the number of bins.
        for index in range(len(rows)):
            code = np.uint64(codes[rows[index]])
            _add_row(index, code, classes, width, work)
            marks[code >> np.uint64(6)] |= np.uint64(1) << (code & np.uint64(63))
        return _list_marked(marks, bins, order)
    # Fetching the codes in a loop of their own lets many cache misses overlap.
    for index in range(len(rows)):
        work.spare_rows[index] = codes[rows[index]]
    for index in range(len(rows)):
        _add_row(index, np.uint64(work.spare_rows[index]), classes, width, work)
    for place in range(bins):
        order[np.uint64(filled)] = place
        filled += _bin_weight(histogram, place, classes, width) > 0
    return filled


@inlined
def _add_row(index: int, code: np.uint64, classes: int, width: int, work: Scratch) -> None:
    if classes:
        work.histogram[code * np.uint64(width) + work.slot[index]] += work.mass[index]
    else:
        work.histogram[code + code] += work.mass[index]
        work.histogram[code + code + np.uint64(1)] += work.deviation[index]


@inlined
def _best_cut(
    data: Training, order: Ints, first: int, rules: Rules, weight: float, width: int, work: Scratch
) -> tuple[float, int, float]:
    """The best cut of the ordered bins from place `first` on: its purity, its place, and the weight on its left."""
    if width == 2 and rules.criterion > ENTROPY:
        return _best_cut_of_two(data.classes, order, first, rules, weight, work)
    histogram, totals, scale, running, n_log_n = work.histogram, work.totals, work.scale, work.running, data.n_log_n
    best, cut, cut_left = -np.inf, -1, 0.0
    for slot in range(width):
        running[slot] = 0.0
    for place in range(len(order) - 1):
        sums, left, below, above = histogram[order[place] * np.uint64(width) :], 0.0, 0.0, 0.0
        if rules.criterion <= ENTROPY:
            for slot in range(width):
                running[slot] = total = running[slot] + sums[slot]
                left += total
                below, above = below + _x_log_x(total, n_log_n), above + _x_log_x(totals[slot] - total, n_log_n)
            purity = below - _x_log_x(left, n_log_n) + above - _x_log_x(weight - left, n_log_n)
        else:
            for slot in range(width):
                running[slot] = total = running[slot] + sums[slot]
                left += total
                below, above = below + scale[slot] * total**2, above + scale[slot] * (totals[slot] - total) ** 2
            purity = (below * (weight - left) + above * left) / (left * (weight - left))
        if (purity > best) & (place >= first) & (min(left, weight - left) >= rules.min_leaf):
            best, cut, cut_left = purity, place, left
    return best, cut, cut_left


@inlined
def _best_cut_of_two(
    classes: int, order: Ints, first: int, rules: Rules, weight: float, work: Scratch
) -> tuple[float, int, float]:
    """With two sums, Gini, chi-square and variance all favour the cut of largest excess² / (left · right).

    The excess is how far the second sum on the left is from its fair share.
    """
    histogram, share, second_weighs = work.histogram, work.totals[1] / weight, 1.0 if classes else 0.0
    best, cut, cut_left, cut_second, left, second = -1.0, -1, 0.0, 0.0, 0.0, 0.0
    for place in range(len(order) - 1):
        cell = np.uint64(2) * order[place]
        left += histogram[cell] + second_weighs * histogram[cell + np.uint64(1)]
        second += histogram[cell + np.uint64(1)]
        excess = second - share * left
        merit = excess * excess / (left * (weight - left))
        if (merit > best) & (place >= first) & (min(left, weight - left) >= rules.min_leaf):
            best, cut, cut_left, cut_second = merit, place, left, second
    cut_first = cut_left - second_weighs * cut_second
    below = work.scale[0] * cut_first**2 + work.scale[1] * cut_second**2
    above = work.scale[0] * (work.totals[0] - cut_first) ** 2 + work.scale[1] * (work.totals[1] - cut_second) ** 2
    return below / cut_left + above / (weight - cut_left), cut, cut_left


@inlined
def _order_levels(order: Ints, slot: int, classes: int, width: int, work: Scratch) -> None:
    """Sort levels by one class's share, or by their mean. For two classes or a number, the best split is then a cut."""
    keys = work.keys
    for code in order:
        keys[code] = work.histogram[code * width + slot] / _bin_weight(work.histogram, code, classes, width)
    gap = len(order)
    while gap > 1:  # Shell sort, which needs no memory.
        gap = max(1, gap * 5 // 11)
        for start in range(gap, len(order)):
            code, place = order[start], start
            while place >= gap and keys[order[place - gap]] > keys[code]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = code


@inlined
def _split_by_level(
    data: Training, order: Ints, rules: Rules, weight: float, width: int, found: Floats, work: Scratch
) -> tuple[float, float]:
    """A branch for each level. Levels too small for a leaf share one, or if still too small join the largest."""
    sizes, pooled = work.keys, work.running
    largest, small = order[0], 0.0
    for code in order:
        sizes[code] = _bin_weight(work.histogram, code, data.classes, width)
        largest = code if sizes[code] > sizes[largest] else largest
        small += sizes[code] * (sizes[code] < rules.min_leaf)
    for slot in range(width):
        pooled[slot] = 0.0
    purity, information, branches, pool, pool_weight = 0.0, 0.0, 0, -1, 0.0
    for code in order:
        sums = work.histogram[code * width :]
        if sizes[code] < rules.min_leaf or (code == largest and small < rules.min_leaf):
            if pool < 0:
                pool, branches = branches, branches + 1
            work.branch_of_bin[code], pool_weight = pool, pool_weight + sizes[code]
            for slot in range(width):
                pooled[slot] += sums[slot]
        else:
            work.branch_of_bin[code], branches = branches, branches + 1
            purity += _purity(sums, sizes[code], width, rules.criterion, data.n_log_n, work.scale)
            information += _x_log_x(sizes[code], data.n_log_n)
    found[2], found[5] = branches * (branches > 1), work.branch_of_bin[0 if order[0] == 0 else largest]
    purity += _purity(pooled, pool_weight, width, rules.criterion, data.n_log_n, work.scale)
    return purity, information + _x_log_x(pool_weight, data.n_log_n)


@inlined
def _partition(codes: Ints, rows: Ints, last_left: int, gaps_left: bool, spare: Ints) -> int:
    """Move the left branch's rows to the front, keeping their order, with no branch to mispredict."""
    left, right = np.uint64(0), np.uint64(0)
    for index in range(len(rows)):
        row = rows[index]
        goes_left = np.uint64((codes[row] <= last_left) & (gaps_left | (codes[row] > 0)))
        rows[left] = spare[right] = row
        left, right = left + goes_left, right + np.uint64(1) - goes_left
    for index in range(right):
        rows[left + np.uint64(index)] = spare[index]
    return int(left)


@inlined
def _partition_by_level(codes: Ints, rows: Ints, ends: Ints, first: int, tree: Grown, work: Scratch) -> int:
    """Sort the rows by branch, noting where each ends. Write an entry for each level, and give their number."""
    marks, branch_of_bin, written = work.marks, work.branch_of_bin, 0
    for branch in range(len(ends)):
        ends[branch] = 0
    top = np.int64(0)
    for index in range(len(rows)):
        code = np.int64(codes[rows[index]])
        work.spare_rows[index], top = rows[index], code if code > top else top
        ends[branch_of_bin[code]] += 1
        marks[code >> 6] |= np.uint64(1) << np.uint64(code & 63)
    begin = 0
    for branch in range(len(ends)):
        ends[branch], begin = begin, begin + ends[branch]
    for row in work.spare_rows[: len(rows)]:
        rows[ends[branch_of_bin[codes[row]]]] = row
        ends[branch_of_bin[codes[row]]] += 1
    for level in work.order[: _list_marked(marks, int(top) + 1, work.order)]:
        if level > 0:
            tree.entry_key[first + written], tree.entry_value[first + written] = level - 1, branch_of_bin[level]
            written += 1
    return written


@inlined
def _list_marked(marks: Ints, bins: int, order: Ints) -> int:
    """List the marked bins in rising order, and clear the marks."""
    filled = 0
    for word in range((bins + 63) // 64):
        bits, marks[word] = marks[word], 0
        while bits:
            order[np.uint64(filled)] = word * 64 + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            filled += 1
    return filled


@inlined
def _bin_weight(histogram: Floats, code: int, classes: int, width: int) -> float:
    weight = 0.0
    for slot in range(width if classes else 1):
        weight += histogram[np.uint64(code * width + slot)]
    return weight


@inlined
def _purity(sums: Floats, weight: float, width: int, criterion: int, n_log_n: Floats, scale: Floats) -> float:
    terms = 0.0
    for slot in range(width):
        terms += _x_log_x(sums[slot], n_log_n) if criterion <= ENTROPY else scale[slot] * sums[slot] ** 2
    return terms - _x_log_x(weight, n_log_n) if criterion <= ENTROPY else terms / (weight or 1.0)


@inlined
def _impurity(rows: Ints, criterion: int, weight: float, width: int, n_log_n: Floats, work: Scratch) -> float:
    """The gain of a perfect split."""
    if criterion == VARIANCE:
        squares = 0.0
        for index in range(len(rows)):
            squares += work.deviation[index] ** 2 / work.mass[index]
        return squares
    perfect = 0.0 if criterion <= ENTROPY else weight * width if criterion == CHI_SQUARE else weight
    return perfect - _purity(work.totals, weight, width, criterion, n_log_n, work.scale)


@inlined
def _x_log_x(x: float, n_log_n: Floats) -> float:
    if len(n_log_n):
        return float(n_log_n[np.uint32(x)])
    return float(x * np.log(x)) if x > 0 else 0.0
