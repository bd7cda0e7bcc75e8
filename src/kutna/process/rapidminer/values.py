"""What travels along a wire: the step that gives it, and what is known of it without any data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kutna.process.rapidminer.call import Call


@dataclass(frozen=True)
class Value:
    """`ref` is `step` or `step.output`."""

    ref: str

    @property
    def step(self) -> str:
        return self.ref.partition(".")[0]


@dataclass(frozen=True)
class Unknown(Value):
    """A placeholder's output, which may be anything."""


@dataclass(frozen=True)
class Fitted(Value):
    """A model, with its label's name if that is known."""

    label: str | None = None


@dataclass(frozen=True, eq=False)
class Validation:
    """What a validation's test rows stand for: `operator(model, **settings)`, for whichever model meets them."""

    call: Call
    rows: str
    operator: str
    settings: dict[str, Any]
    scores: dict[str, Score] = field(default_factory=dict)


@dataclass(frozen=True)
class Rows(Value):
    """A table. `roles` and `nominal` hold only what is certain, and `columns` is `None` unless all are known."""

    roles: dict[str, str] = field(default_factory=dict)
    columns: tuple[str, ...] | None = None
    nominal: frozenset[str] = frozenset()
    # The positive class of some two-valued columns, or under `*` of all.
    positives: dict[str, str] = field(default_factory=dict)
    held_out_by: Validation | None = None
    # A column that is regular in RapidMiner, and that `apply` has made the label.
    promoted: str | None = None
    # The model and the rows that gave its predictions, and the validation's score if they were held out.
    scored: tuple[Fitted, Rows] | None = None
    score: Score | None = None

    def with_role(self, role: str) -> str | None:
        return next((name for name, own in self.roles.items() if own == role), None)

    @property
    def positive(self) -> str | None:
        return self.positives.get(self.with_role("label") or "*", self.positives.get("*"))

    @property
    def features(self) -> list[str] | None:
        return None if self.columns is None else [name for name in self.columns if name not in self.roles]


@dataclass(frozen=True)
class Score(Value):
    """A performance. `metric` is the one that an optimiser goes by."""

    model: Fitted | None = None
    metric: str | None = None
    positive: str | None = None


@dataclass(frozen=True)
class Preparation(Value):
    """A preprocessing model: the steps below `above`, down to `ref`."""

    above: str


@dataclass(frozen=True)
class Weights(Value):
    """A weight for each column: a ranking by `rank_features` with these settings, or else a feature search."""

    ranking: dict[str, Any] | None = None
    rescaled: bool = False


@dataclass(frozen=True)
class Threshold(Value):
    """The settings of `choose_threshold`, which has no step until it is applied."""

    settings: dict[str, Any]


@dataclass(frozen=True)
class Grid(Value):
    """An optimiser's parameter set: the values that it tried, by operator and setting."""

    values: dict[str, dict[str, list[Any]]]
    settings: dict[str, Any]


@dataclass(frozen=True)
class File(Value):
    """A file that is yet to be read. `ref` is its path on the writer's computer."""


@dataclass(frozen=True)
class Several(Value):
    """A collection, or grouped models."""

    items: tuple[Value, ...] = ()


def each_of(*values: Value) -> list[Value]:
    """The values, with collections taken apart."""
    return [each for value in values for each in (each_of(*value.items) if isinstance(value, Several) else [value])]


@dataclass(frozen=True)
class Statistic:
    """A macro that is taken from the data. In a formula on the same `rows`, `formula` gives its value."""

    rows: str
    formula: str | None
