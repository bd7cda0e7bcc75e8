"""The class of interest, and the cut-off that finds it when it is rare."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kutna.core.predictor import Labelled
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, percent
from kutna.validate.curve import Curve
from kutna.validate.performance import predictions_in
from kutna.validate.predictions import Predictions
from kutna.validate.threshold import best_cut_off

_RARE_OF_TWO, _RARE_OF_MANY = 0.1, 0.05
# Among many classes, one is rare only if all the others are this many times as common.
_GAP = 5
_FEWEST_ROWS = 5
_WANTED_RECALL, _USELESS_RECALL = 0.6, 0.15


def base_rate(share: float) -> str:
    return percent(share, 1 if min(share, 1 - share) < _RARE_OF_TWO else 0)


@dataclass(frozen=True)
class Interest:
    """The rarer of two classes, or a rare one among many. It is judged on all the rows, not on a test part."""

    label: str
    name: str
    share: float
    is_rare: bool
    commonest: str
    commonest_share: float

    @classmethod
    def of(cls, rows: Labelled) -> Interest | None:
        classes = rows.target.classes
        if not classes:
            return None
        shares = np.bincount(rows.y, rows.weights) / np.bincount(rows.y, rows.weights).sum()
        code = len(classes) - 1 - int(shares[::-1].argmin())
        rare = shares[code] < (_RARE_OF_TWO if len(classes) == 2 else min(_RARE_OF_MANY, np.sort(shares)[1] / _GAP))
        if len(classes) > 2 and not (rare and np.count_nonzero(rows.y == code) >= 4 * _FEWEST_ROWS):
            return None
        top = int(shares.argmax())
        return cls(rows.target.name, classes[code], float(shares[code]), bool(rare), classes[top], float(shares[top]))

    def cut_off(self, held_out: Predictions) -> float | None:
        """The best F1 among cut-offs that find most of the class. `None` where the likeliest class serves well."""
        if self.name not in held_out.classes or np.count_nonzero(self._actual(held_out)) < _FEWEST_ROWS:
            return None
        if self._recall(held_out) >= (0.9 if self.is_rare else _USELESS_RECALL):
            return None
        curve = Curve.of(held_out, self.name)
        return float(f"{best_cut_off(curve, curve.f1, _WANTED_RECALL):.3g}")

    def warnings(self, cut_off: float | None, scored: Table, score: Result) -> list[str]:
        """`scored` are the test rows."""
        sentences, auc = [], score.metrics["auc"]
        if self.is_rare:
            judged = "by how well it ranks the rows" + ("" if auc is None else f" (AUC {auc:.2f})")
            sentences.append(
                f"{self.label} = {self.name} is a rare class, with {base_rate(self.share)} of the rows. Always "
                f"answering {self.commonest} would claim an accuracy of {base_rate(self.commonest_share)} and find "
                f"none, so the model is judged {judged} and by how many it finds."
            )
        test = predictions_in(scored)[0]
        if cut_off is not None and test.probabilities is not None and self._actual(test).any():
            actual = self._actual(test)
            usual = np.count_nonzero(test.probabilities[actual].argmax(axis=1) == test.classes.index(self.name))
            found = np.count_nonzero(test.predicted[actual] == test.truth[actual])
            sentences.append(
                f"The model flags {self.label} = {self.name} from a confidence of {percent(cut_off)}, a cut-off chosen "
                f"on the training rows. That finds {found:,} of the {count(int(actual.sum()), 'such test row')}; "
                f"naming the likeliest class would find {f'{usual:,}' if usual else 'none'}. To move the cut-off, "
                "rerun process.yaml with --set model.threshold=0.5."
            )
        return [" ".join(sentences)] if sentences else []

    def _actual(self, predictions: Predictions) -> np.ndarray:
        known = self.name in predictions.classes
        return np.asarray(predictions.truth == (predictions.classes.index(self.name) if known else -1))

    def _recall(self, predictions: Predictions) -> float:
        actual = self._actual(predictions)
        return float(np.mean(predictions.predicted[actual] == predictions.truth[actual]))
