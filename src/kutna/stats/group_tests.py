"""Tests of whether groups differ. Each takes the groups' distributions, so weights count as repeats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats
from kutna.stats.distribution import Distribution
from kutna.stats.significance import two_sided_t, two_sided_z

_MOST_EXACT_GROUP, _MOST_EXACT_ROWS = 8, 1000


@dataclass(frozen=True)
class Outcome:
    """`test` is empty if none could be made. A signed figure is the first group less the second."""

    test: str = ""
    statistic: float | None = None
    df: float | None = None
    df_within: float | None = None
    p: float | None = None
    effect: str = ""
    effect_size: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None


def means_are_unsafe(spread: Distribution) -> bool:
    """Whether the values are too lopsided or heavy-tailed, for their number, for their mean to be near normal."""
    skewness, kurtosis = spread.skewness("population") or 0.0, spread.kurtosis("population") or 0.0
    n = max(spread.total, 2)
    by_chance = 2.2 * math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    # By Cochran's rule, a mean is near normal from 25 rows times the squared skewness.
    return (abs(skewness) > max(1.0, by_chance) and n < 25 * skewness**2) or kurtosis > max(3.0, n / 10)


def compare_means(groups: Sequence[Distribution], pooled: bool, alpha: float) -> Outcome:
    """Student's t or the usual ANOVA if `pooled`, and otherwise Welch's. Gives no test where none can be made."""
    from scipy.special import fdtrc

    n, k = np.array([group.total for group in groups]), len(groups)
    stds = np.array([group.std() or 0.0 for group in groups])
    if not stds.any() or n.sum() <= k or not (pooled or ((n > 1).all() and (k == 2 or stds.all()))):
        return Outcome()
    # In units of the widest spread, so that no square overflows.
    unit = stds.max()
    means, variances = np.array([group.mean_above(groups[0].least) for group in groups]) / unit, (stds / unit) ** 2
    within, df = float((n - 1) @ variances), n.sum() - k
    if k == 2:
        errors = (within / df if pooled else variances) / n
        size = (means[0] - means[1]) / math.sqrt(within / df)
        df = df if pooled else errors.sum() ** 2 / (errors**2 / (n - 1)).sum()
        name = "t_test" if pooled else "welch_t_test"
        return _t_outcome(name, (means[0] - means[1]) * unit, math.sqrt(errors.sum()) * unit, df, size, alpha)
    between = float(n @ (means - np.average(means, weights=n)) ** 2)
    if pooled:
        f = between / (k - 1) / (within / df)
    else:
        precision = n / variances
        unevenness = ((1 - precision / precision.sum()) ** 2 / (n - 1)).sum() / (k * k - 1)
        f = precision @ (means - np.average(means, weights=precision)) ** 2 / (k - 1) / (1 + 2 * (k - 2) * unevenness)
        df = 1 / (3 * unevenness)
    name = "anova" if pooled else "welch_anova"
    return Outcome(name, f, k - 1, df, float(fdtrc(k - 1, df, f)), "eta_squared", between / (between + within))


def _t_outcome(name: str, difference: float, error: float, df: float, size: float, alpha: float) -> Outcome:
    from scipy.special import stdtrit

    t, margin = difference / error, error * float(stdtrit(df, 1 - alpha / 2))
    p = float(two_sided_t(t, df))
    return Outcome(name, t, df, None, p, "cohens_d", size, difference, difference - margin, difference + margin)


def mean_ranks(groups: Sequence[Distribution]) -> tuple[Floats, Floats]:
    """Each group's mean rank less that of all rows, and the count of each value in all groups together."""
    places = np.unique(np.concatenate([group.values for group in groups]), return_inverse=True)[1]
    counts = np.bincount(places, np.concatenate([group.counts for group in groups]))
    ranks = (np.cumsum(counts) - (counts + counts.sum()) / 2)[places]
    own = np.split(ranks, np.cumsum([len(group) for group in groups])[:-1])
    return np.array([np.average(each, weights=group.counts) for each, group in zip(own, groups, strict=True)]), counts


def compare_ranks(groups: Sequence[Distribution]) -> Outcome:
    """Mann and Whitney's test, or Kruskal and Wallis' for more groups."""
    from scipy.special import chdtrc

    (ranks, counts), n = mean_ranks(groups), np.array([group.total for group in groups])
    total = n.sum()
    if len(counts) < 2 or total < 2:
        return Outcome()
    variance = (counts * (total - counts) * (total + counts)).sum() / 12 / (total - 1)
    if len(groups) > 2:
        h, df = float(n @ ranks**2) / variance, len(groups) - 1
        return Outcome("kruskal_wallis", h, df, None, float(chdtrc(df, h)), "epsilon_squared", h / (total - 1))
    excess, pairs = ranks[0] * n[0], n[0] * n[1]
    if (counts == 1).all() and not (n % 1).any() and n.min() <= _MOST_EXACT_GROUP and total <= _MOST_EXACT_ROWS:
        from scipy.stats import mannwhitneyu

        p = mannwhitneyu(groups[0].values, groups[1].values, method="exact").pvalue
    else:
        p = two_sided_z(max(0.0, abs(excess) - 0.5) / math.sqrt(variance * pairs / total))
    return Outcome("mann_whitney", pairs / 2 + excess, None, None, float(p), "rank_biserial", 2 * excess / pairs)


def paired_means(differences: Distribution, alpha: float) -> Outcome:
    if not (std := differences.std()):
        return Outcome()
    mean, n = differences.mean, differences.total
    return _t_outcome("paired_t_test", mean, std / math.sqrt(n), n - 1, mean / std, alpha)


def paired_ranks(differences: Floats) -> Outcome:
    """Wilcoxon's signed-rank test."""
    from scipy.stats import rankdata, wilcoxon

    changed = differences[differences != 0]
    if len(changed) < 2:
        return Outcome()
    ranks, result = rankdata(np.abs(changed)), wilcoxon(differences)
    size = float(ranks @ np.sign(changed) / ranks.sum())
    return Outcome("wilcoxon", float(result.statistic), None, None, float(result.pvalue), "rank_biserial", size)
