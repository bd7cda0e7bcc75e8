"""`derive` and `filter`: the steps that take formulas."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import polars as pl
from annotated_types import MinLen

from kutna.core.columns import NUMERIC
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.result import Result
from kutna.core.settings import FormulaText
from kutna.core.state import State
from kutna.core.streaming.parts import change_parts, map_parts
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.prepare.formula.calls import summaries
from kutna.prepare.formula.evaluate import columns_read
from kutna.prepare.formula.summaries import Learned, evaluator, learn
from kutna.prepare.formula.syntax import Node, parse
from kutna.prepare.formula.values import spread


@dataclass(frozen=True)
class Formulas(State):
    """Formulas by the name of their column, with what each one's aggregates and ranks came to in training."""

    formulas: dict[str, str]
    learned: dict[str, dict[int, pl.DataFrame]]

    def transform(self, table: Table) -> Table:
        for name, formula in self.formulas.items():
            table = _with_formula(table, name, formula, self.learned.get(name, {}))
        return table

    def transform_training(self, table: Table) -> Table:
        def step(part: Table) -> tuple[Table, dict[str, int]]:
            made = self.transform(part)
            return made, {name: _new_gaps(part, made, name, formula) for name, formula in self.formulas.items()}

        made, gaps = change_parts(table, step)
        return made.noting(
            *(
                f"{name!r} is missing in {count(new, 'row')} whose inputs are all known. A division by zero gives "
                "a gap, as does the root or logarithm of a negative number."
                for name, new in gaps.items()
                if new
            )
        )

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        calls = dict.fromkeys(call.node.text for text in self.formulas.values() for call in summaries(parse(text)))
        learned = f"Learned {quoted(calls)} from these rows. New rows are given the same values."
        return Result(findings=[learned, *unweighted_note(training)])


def _looks_at_other_rows(formulas: Iterable[str]) -> bool:
    # A list, so that every formula is checked.
    return bool([call for formula in formulas for call in summaries(parse(formula))])


@table_operator(lambda settings: Kind.LEARNED if _looks_at_other_rows(settings.formulas.values()) else Kind.MAP)
def derive(table: Table, formulas: Annotated[dict[str, FormulaText], MinLen(1)]) -> Table | Formulas:
    """Add or overwrite columns, each worked out by a formula.

    A formula is a SQL expression over one row, and may use the columns made before it. A missing operand gives a
    missing result, and so does one that is not a finite number, such as a division by zero. A nominal value counts as
    the number it spells where a number is needed. An aggregate or a rank, as in `x - avg(x) OVER (PARTITION BY city)`,
    is learned from the training rows and looked up for others. It does not use weights.

    Args:
        table: The rows.
        formulas: The formula for each column, by name.

    Examples:
        >>> sales = kt.read(pl.DataFrame({"unit price": [2.5, 4.0], "items": [2, 3]}))
        >>> kt.derive(sales, formulas={"total": '"unit price" * items'}).frame["total"].to_list()
        [5.0, 12.0]
    """
    if not _looks_at_other_rows(formulas.values()):
        return Formulas(formulas, {}).transform_training(table)
    learned = {}
    for index, (name, formula) in enumerate(formulas.items(), 1):
        learned[name] = learn(parse(formula), table)
        if index < len(formulas):
            table = map_parts(table, partial(_with_formula, name=name, formula=formula, learned=learned[name]))
    return Formulas(formulas, learned)


def _conditions(table: Table, settings: Any) -> list[list[str]]:
    return [columns_read(condition, table, presence=False) for condition in _conjuncts(parse(settings.where))]


@table_operator(
    lambda settings: Kind.TRAINING_ONLY if _looks_at_other_rows([settings.where]) else Kind.FILTER, _conditions
)
def filter(table: Table, where: FormulaText) -> Table:
    """Keep the rows that meet a condition.

    The condition is a formula, as in `derive`. A row for which it is missing is left out, and counted. A filter says
    which rows a score covers, and new rows are all kept. One that uses an aggregate, or reads the label other than to
    drop gaps or whole classes, acts on training rows only. Weights travel with their rows.

    Args:
        table: The rows.
        where: A condition, such as `age >= 18 AND region IN ('north', 'east')`.

    Examples:
        >>> len(kt.filter(kt.read("sample:golf"), where="temperature > 75 AND outlook = 'sunny'"))
        2
    """
    condition = parse(where)
    learned = learn(condition, table)

    def step(part: Table) -> tuple[Table, int]:
        passes = spread(evaluator(part, learned).truth(condition), len(part))
        return part.where(passes), passes.null_count()

    kept, undecided = change_parts(table, step)
    findings = [f"Kept {len(kept):,} of {count(len(table), 'row')}."]
    if undecided:
        findings.append(f"The condition is missing in {count(undecided, 'row')}, left out too. IS NULL tests for gaps.")
    if learned:
        findings.append("The condition depends on other rows, so validation applies it to training rows only.")
        findings += unweighted_note(table)
    return kept.noting(*findings, kept=len(kept), dropped=len(table) - len(kept))


def unweighted_note(table: Table) -> list[str]:
    weight = table.with_role("weight")
    if weight is None:
        return []
    return [f'Aggregates do not use the weight {weight!r}. A weighted mean is sum(x * "{weight}") / sum("{weight}").']


def _with_formula(table: Table, name: str, formula: str, learned: Learned) -> Table:
    root = parse(formula)
    values = evaluator(table, learned).column(root)
    read = columns_read(root, table)
    is_text = values.dtype == pl.String and any(table.columns[each].type == "text" for each in read)
    return table.with_columns({name: values}, made_from=read, types={name: "text"} if is_text else None)


def _conjuncts(condition: Node) -> list[Node]:
    return [each for part in condition.parts for each in _conjuncts(part)] if condition.kind == "and" else [condition]


def _new_gaps(given: Table, made: Table, name: str, formula: str) -> int:
    if made.columns[name].type not in NUMERIC or not made[name].has_nulls():
        return 0
    read = [(given if n in given.columns else made)[n] for n in columns_read(parse(formula), made)]
    complete = pl.all_horizontal(made[name].is_null(), *(values.is_not_null() for values in read))
    return int(pl.select(complete.sum()).item())
