"""`to_sklearn`. It stands apart from the estimators, so that listing the exports does not import scikit-learn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kutna.core.errors import KutnaError
from kutna.core.members import predictor_of
from kutna.core.model import Model

if TYPE_CHECKING:
    from kutna.export.estimator.estimators import KutnaClassifier, KutnaRegressor


def to_sklearn(model: Model) -> KutnaClassifier | KutnaRegressor:
    """A scikit-learn classifier or regressor that does what the model does, with all its preparation.

    It predicts at once with the model's own fit. Its `fit` runs the model's steps again on the rows that it is given,
    and each step's settings are its parameters, named `step__setting`.

    Args:
        model: A model that predicts a label.

    Examples:
        >>> from sklearn.datasets import load_wine
        >>> estimator = kt.to_sklearn(kt.decision_tree(kt.read("sample:wine")))
        >>> estimator.set_params(decision_tree__max_depth=2).fit(*load_wine(return_X_y=True)).model_.metrics["depth"]
        2
    """
    from kutna.export.estimator.estimators import KutnaClassifier, KutnaRegressor

    if not isinstance(model, Model):
        raise KutnaError(f"to_sklearn needs a model, not a {type(model).__name__}. Give a learner's result.")
    return KutnaClassifier.of(model) if predictor_of(model).target.classes else KutnaRegressor.of(model)
