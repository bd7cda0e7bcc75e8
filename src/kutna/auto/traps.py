"""The sentences of "Read this first": each trap, what was done about it, and what it would have claimed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import kutna as kt
from kutna.auto.cleaning import Cleaning
from kutna.auto.repairs import flag, keep_flag
from kutna.core.arrays import Ints
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.table import Table
from kutna.core.words import number, percent, quoted
from kutna.validate.traps.evidence import Search, Trap, thinned

_ROWS, _COLUMNS, _TREES = 2000, 30, 12
_MOST_SENTENCES = 3


@dataclass(frozen=True)
class _Score:
    """`gain` is larger for a better score, and `margin` is half the width of its 95% interval."""

    name: str
    text: str
    gain: float
    margin: float


class _QuickCheck:
    """A small forest on a sample, scored with all traps disarmed and then with one left in place.

    It runs beside the process, and plays no part in the choice or the score of the model.
    """

    def __init__(self, cleaning: Cleaning, seed: int) -> None:
        self.cleaning, self.seed = cleaning, seed
        self.table = cleaning.table if cleaning.trapped is None else cleaning.trapped

    @cached_property
    def search(self) -> Search:
        return Search(self.table, self.seed)

    @cached_property
    def rows(self) -> Table:
        table, cleaned = self.table, self.cleaning.table
        features = [name for name in cleaned.pick(None, USABLE) if name in table.columns]
        special = [name for name, role in table.roles.items() if role in ("label", "weight", "group", "order")]
        features = thinned(features, _COLUMNS)
        table = table.keep(dict.fromkeys([*features, *special, *(trap.column for trap in self.cleaning.traps)]))
        sample = table.take(self._sampled()).frame
        return kt.read(
            sample, types={table.label(): table.types[table.label()]}, roles=table.roles, merge_spellings=False
        )

    def _sampled(self) -> Ints:
        table, search, group = self.table, self.search, self.table.with_role("group")
        label = table[table.label()]
        if group is None:
            # AUC does not depend on the classes' shares, so a rare one can be topped up.
            is_two = search.has_classes and label.drop_nulls().n_unique() == 2
            return search.with_rare_classes(label, _ROWS, _ROWS // 10) if is_two else search.draw(len(table), _ROWS)
        # Whole groups, since a sample of rows would hold few of any one.
        groups = table[group].unique(maintain_order=True)
        chosen = groups.gather(search.draw(len(groups), max(100, len(groups) * _ROWS // len(table))))
        rows = table[group].is_in(chosen.implode()).arg_true().to_numpy()
        return rows[search.draw(len(rows), _ROWS)]

    def could_gain_from(self, id: str) -> bool:
        """A name that no other row has tells a model nothing. A number may tell it where a row lies in the file."""
        return self.table[id].dtype.is_numeric() and self.search.goes_with_label(id)

    @cached_property
    def honest(self) -> _Score | None:
        return self.score([])

    def score(self, in_place: Sequence[Trap]) -> _Score | None:
        roles: dict[str, Role] = {t.column: "meta" for t in self.cleaning.traps if t.trap in ("id", "copy")}
        roles |= {trap.column: "regular" for trap in in_place}
        try:
            train, test = kt.split(kt.set_role(self.rows, roles), seed=self.seed)
            forest = (
                kt.random_forest(train, _TREES, min_leaf=3, seed=self.seed)
                if train.pick(None, USABLE)
                else kt.baseline(train)
            )
            metrics = kt.performance(kt.apply(forest, test)).metrics
        except KutnaError:
            return None  # Too few rows for a check. The trap is still reported.
        key = "mae" if "mae" in metrics else "auc" if "positive" in metrics else "accuracy"
        if (value := metrics[key]) is None:
            return None
        name, text = {"mae": ("average error", number(value)), "auc": ("AUC", f"{value:.2f}")}.get(
            key, ("accuracy", percent(value))
        )
        return _Score(
            name, text, -value if key == "mae" else value, (metrics[f"{key}_high"] - metrics[f"{key}_low"]) / 2
        )

    def claim(self, traps: Sequence[Trap], doing: str) -> str:
        """A sentence on what `doing` so would have claimed."""
        honest, flattered = self.honest, self.honest and self.score(traps)
        if honest is None or flattered is None:
            return ""
        if flattered.gain - honest.gain <= honest.margin / 2 or flattered.text == honest.text:
            return f"{doing} would not clearly have flattered a quick trial model."
        return (
            f"{doing} would have flattered a quick trial model: {honest.name} {flattered.text} instead of "
            f"{honest.text}."
        )


def trap_findings(cleaning: Cleaning, seed: int) -> list[str]:
    """A paragraph for each kind of trap that was found, the gravest first."""
    check = _QuickCheck(cleaning, seed) if cleaning.table.with_role("label") else None
    paragraphs = []
    for kind, tell in (("copy", _copies), ("group", _group), ("order", _order), ("id", _ids)):
        if traps := [trap for trap in cleaning.traps if trap.trap == kind]:
            paragraphs.append(" ".join(filter(None, [_evidence(traps), *tell(traps, check)])))
    return paragraphs


def _evidence(traps: list[Trap]) -> str:
    """Sentences that differ only in the column's name are told once."""
    sentences: dict[str, str] = {}
    for trap in traps:
        sentences.setdefault(trap.evidence.replace(repr(trap.column), "", 1), trap.evidence)
    shown = list(sentences.values())[:_MOST_SENTENCES]
    rest = [trap.column for trap in traps if trap.evidence not in shown]
    return " ".join(shown) + (f" Much the same goes for {quoted(rest)}." if rest else "")


def _copies(traps: list[Trap], check: _QuickCheck | None) -> list[str]:
    assert check is not None
    names = [trap.column for trap in traps]
    subject, them, ask = ("They were", "them", "Are they") if names[1:] else ("It was", "it", "Is it")
    return [
        f"{subject} left out as a likely leak of the label.",
        check.claim(traps, f"Using {them}"),
        f"{ask} filled in only after the outcome? If not, give {keep_flag(names)}.",
    ]


def _ids(traps: list[Trap], check: _QuickCheck | None) -> list[str]:
    names = [trap.column for trap in traps]
    subject, them = ("They were", "them") if names[1:] else ("It was", "it")
    numbers = [trap for trap in traps if check and check.could_gain_from(trap.column)]
    return [
        f"{subject} left out, since an id says nothing about a new row.",
        check.claim(numbers, f"Using {them}") if check and numbers else "",
        f"To use such a column anyway, give {keep_flag(names)}.",
    ]


def _group(traps: list[Trap], check: _QuickCheck | None) -> list[str]:
    name = traps[0].column
    undo = f"If it is an ordinary category, give {flag('keep', name)}; --group names another column."
    if check is None:
        return ["So the rows are not independent, and the column was not treated as a measurement.", undo]
    return [
        f"So the test used only values of {name!r} that the model had never seen.",
        check.claim(traps, "Mixing their rows"),
        "" if traps[0].handled else undo,
    ]


def _order(traps: list[Trap], check: _QuickCheck | None) -> list[str]:
    undo = f"If time plays no part, give {flag('keep', traps[0].column)}; --order names another column."
    if check is None:
        return ["So it was taken as the time of each row.", undo]
    group = check.table.with_role("group")
    return [
        "So the model learned from earlier rows and was tested on later ones.",
        f"Rows that would have put one {group!r} on both sides were left out of that test." if group else "",
        check.claim(traps, "Shuffling past and future"),
        "" if traps[0].handled else undo,
    ]
