"""The scikit-learn side: its conventions for parameters, input, classes and pickling."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kutna.core.arrays import Array, Floats
from kutna.core.errors import KutnaError
from kutna.core.features import codes
from kutna.core.members import predictor_of
from kutna.core.model import Model
from kutna.core.predictor import PREDICTION, confidence_name
from kutna.core.settings import as_level
from kutna.core.table import Table
from kutna.export.estimator.recipe import Recipe
from kutna.export.model_file import read_model, write_model
from kutna.sources.frames import stored, to_polars


class EstimatorError(KutnaError, ValueError):
    """A user's fault, as both Kutna and scikit-learn raise one."""


class _Estimator(BaseEstimator):  # type: ignore[misc]
    model_: Model

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @classmethod
    def of(cls, model: Model) -> Self:
        """Ready to predict. Like `apply`, it finds a frame's columns by name."""
        estimator = cls(Recipe.of(model))
        estimator.model_ = model
        return estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"recipe": self.recipe} | (self.recipe.parameters if deep and isinstance(self.recipe, Recipe) else {})

    def set_params(self, **parameters: Any) -> Self:
        recipe = parameters.pop("recipe", self.recipe)
        with _as_value_errors():
            for address, value in parameters.items():
                recipe = recipe.with_parameter(address, value)
        self.recipe = recipe
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Run the steps on these rows. The Kutna model that they give, with its findings, becomes `model_`."""
        self.__dict__.pop("model_", None)
        X = _checked(X)
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        if sample_weight is not None:
            sample_weight = column_or_1d(check_array(sample_weight, ensure_2d=False, dtype=np.float64))
            if not sample_weight.any():
                raise EstimatorError("Every sample weight is zero, so there is nothing to learn from.")
        check_consistent_length(X, y, sample_weight)
        with _as_value_errors():
            features = self._frame(X)
            self.columns_ = features.columns
            self.model_ = self.recipe.train(features, self._label(y), sample_weight)
        return self

    def _label(self, y: Array) -> pl.Series:
        raise NotImplementedError

    def _frame(self, X: Any) -> pl.DataFrame:
        # A pandas index is no feature.
        frame = stored(to_polars(X.reset_index(drop=True) if hasattr(X, "reset_index") else X))
        has_names = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        return frame if has_names else self.recipe.named(frame)

    def _scored(self, X: Any) -> Table:
        check_is_fitted(self, "model_")
        X, fit = _checked(X), self.model_.fit
        with _as_value_errors():
            frame = self._frame(X)
            if hasattr(self, "columns_"):
                validate_data(self, X, reset=False, skip_check_array=True)
                frame.columns = self.columns_
            return fit.pipeline.finish(fit.pipeline.prepare(fit.intake.transform(Table(frame))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The fit goes as the bytes of a model file, which outlive this version of Kutna."""
        state = dict(super().__getstate__())
        if "model_" in state:
            with _scratch_file() as path:
                write_model(self.model_, path)
                state["model_"] = path.read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state:
            with _scratch_file() as path:
                path.write_bytes(state["model_"])
                self.model_ = read_model(str(path))


class KutnaClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A Kutna model that predicts a class. `to_sklearn` makes one."""

    classes_: Array

    @classmethod
    def of(cls, model: Model) -> Self:
        estimator, target = super().of(model), predictor_of(model).target
        estimator.classes_ = np.unique(target.labels(np.arange(len(target.classes))).to_list())
        return estimator

    def predict(self, X: Any) -> Array:
        predicted = self._scored(X)[PREDICTION]
        return np.asarray(self.classes_[codes(predicted, self._levels()).to_numpy()])

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`. A class that no training row was left with gets 0."""
        scored, known = self._scored(X), predictor_of(self.model_).target.classes
        return np.column_stack(
            [scored[confidence_name(level)] if level in known else np.zeros(len(scored)) for level in self._levels()]
        )

    def _label(self, y: Array) -> pl.Series:
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        return pl.Series(y) if y.dtype == bool else pl.Series(self._levels()).gather(places)

    def _levels(self) -> list[str]:
        """`classes_` as a nominal column spells them, so that a setting can name one."""
        return [as_level(int(own) if isinstance(own, float) else own) for own in self.classes_.tolist()]


class KutnaRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A Kutna model that predicts a number. `to_sklearn` makes one."""

    def predict(self, X: Any) -> Floats:
        return self._scored(X)[PREDICTION].to_numpy(writable=True)

    def _label(self, y: Array) -> pl.Series:
        return pl.Series(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))


def _checked(X: Any) -> Any:
    """A frame as it is, and anything else as a dense 2-D array, whose columns need not be numbers."""
    if hasattr(X, "columns"):
        return X.frame if isinstance(X, Table) else X
    return check_array(X, dtype=object if isinstance(X, list | tuple) else None, ensure_all_finite=False)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except KutnaError as error:
        raise EstimatorError(str(error)) from None


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "model.kutna")
