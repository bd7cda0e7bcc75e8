"""How an operator treats rows, which decides what validation does with it."""

from enum import StrEnum


class Kind(StrEnum):
    SOURCE = "source"
    """Makes a table or a model from no input."""
    MAP = "map"
    """Changes each row by itself. Applied to all rows."""
    LEARNED = "learned"
    """Fits a state on the training rows, which is then applied to all rows."""
    FILTER = "filter"
    """Defines the population. Applied to training and held-out rows; new rows are all kept."""
    TRAINING_ONLY = "training only"
    """Adds or removes training rows. Skipped for held-out and new rows."""
    RESHAPE = "reshape"
    """Makes other rows. Runs before the folds are drawn."""
    MODEL = "model"
    """Fits a model."""
    RESULT = "result"
    """Describes or scores its inputs."""
