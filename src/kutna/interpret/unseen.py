"""Values that a model never met in training."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kutna.core.arrays import Mask
from kutna.core.columns import CATEGORICAL, levels_of
from kutna.core.features import USABLE, Feature, as_floats
from kutna.core.parallel import map_columns
from kutna.core.table import Table
from kutna.core.words import count, listed, percent
from kutna.interpret.outcome import Outcome

# A few new rows always fall just outside an old range. This many mean that the data has moved.
_NOTABLE_SHARE, _NOTABLE_ROWS = 0.02, 5
_MOST_NAMED = 3


def unseen(training: Table, rows: Table, names: Sequence[str], loss: Outcome) -> tuple[pl.DataFrame, list[str]]:
    """What training saw of each feature and how many `rows` lie outside it, and sentences about both."""
    features = set(training.pick(None, USABLE)) & set(rows.pick(None, USABLE))
    names = [name for name in names if name in features and training[name].count()]
    seen = dict(zip(names, map_columns(lambda name: _seen(training, rows, name), names, len(training)), strict=True))
    outside = {name: int(new.sum()) for name, (_, new) in seen.items()}
    frame = pl.DataFrame(
        {"column": names, "seen in training": [span for span, _ in seen.values()], "rows outside": outside.values()},
        {"column": pl.String, "seen in training": pl.String, "rows outside": pl.Int64},
    )
    findings = []
    for name in sorted(names, key=lambda name: -outside[name])[:_MOST_NAMED]:
        span, new = seen[name]
        if outside[name] < max(_NOTABLE_ROWS, _NOTABLE_SHARE * len(rows)):
            break
        what = "has a value that training never saw"
        what = what if rows.types[name] in CATEGORICAL else f"lies outside the range seen in training ({span})"
        findings.append(f"In {percent(new.mean())} of the rows, {name} {what}.{_errors_there(loss, new)}")
    if ranges := [f"{name} from {seen[name][0]}" for name in names if _is_measured(training, name)][:_MOST_NAMED]:
        findings.append(f"The model has only seen {listed(ranges)}. Trust it less beyond such ranges.")
    return frame, findings


def _seen(training: Table, rows: Table, name: str) -> tuple[str, Mask]:
    values = rows[name]
    if training.columns[name].type in CATEGORICAL:
        levels = levels_of(training[name])
        new = ~values.cast(pl.String).is_in(levels)
        return listed(levels) if len(levels) <= 4 else count(len(levels), "value"), new.fill_null(False).to_numpy()
    feature, known = Feature(name, training.columns[name].type), as_floats(training[name])
    low, high, numbers = float(np.nanmin(known)), float(np.nanmax(known)), feature.unchecked(rows)
    return f"{feature.spell(low, 5)} to {feature.spell(high, 5)}", (numbers < low) | (numbers > high)


def _is_measured(table: Table, name: str) -> bool:
    """A number with a range, rather than a flag."""
    return table[name].dtype.is_numeric() and table[name].head(1000).n_unique() > 3


def _errors_there(loss: Outcome, new: Mask) -> str:
    if new.all():
        return ""
    inside, outside = loss.spell_apart(loss.mean(new), loss.mean(~new))
    error = "the model is wrong for" if loss.is_share else "the average error is"
    return f" There, {error} {inside}, against {outside} elsewhere."
