"""How odd the rows are."""

import numpy as np

from kutna.charts.bars import histogram
from kutna.charts.theme import GREY
from kutna.core.arrays import Floats, Mask
from kutna.core.result import Chart
from kutna.core.words import count, number

_BINS_BELOW = 15
_MOST_BINS_ABOVE = 45


def outlier_scores(scores: Floats, odd: Mask, threshold: float) -> Chart:
    """A histogram with an edge at the threshold. Counts are on a logarithmic scale, or the outliers would not show."""
    least = min(float(scores.min()), threshold)
    step = (threshold - least) / _BINS_BELOW or 0.1
    above = int(np.clip(np.ceil((scores.max() - threshold) / step), 1, _MOST_BINS_ABOVE))
    edges = threshold + step * np.arange(-_BINS_BELOW, above + 1)
    counts = {
        "Usual": np.histogram(np.clip(scores[~odd], edges[0], threshold - step / 2), edges)[0],
        "Outlier": np.histogram(np.clip(scores[odd], threshold, edges[-1]), edges)[0],
    }
    beyond = int(np.count_nonzero(scores > edges[-1]))
    note = f"The last bar includes {count(beyond, 'row')} further out, up to {number(scores.max())}." if beyond else ""
    title = f"Outliers score above {number(threshold)}"
    figure = histogram(title, edges, counts, "Outlier score", "Rows (logarithmic scale)", note=note)
    tallest = max(own.max() for own in counts.values())
    figure["layout"]["yaxis"] |= {"type": "log", "dtick": 1, "range": [-0.3, float(np.log10(tallest)) + 0.15]}
    line = {"type": "line", "x0": threshold, "x1": threshold, "yref": "paper", "y0": 0, "y1": 1}
    figure["layout"]["shapes"] = [line | {"line": {"color": GREY, "width": 1.5, "dash": "dash"}}]
    return figure
