"""Preparation steps as derived fields."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, reduce
from typing import Any

import numpy as np
import polars as pl

from kutna.core.applying import Applied
from kutna.core.columns import NUMERIC, find_column
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.intake import Expected, Intake
from kutna.core.pipeline import Transform
from kutna.core.settings import as_level
from kutna.core.table import Table
from kutna.export.pmml.dates import date_part
from kutna.export.pmml.fields import EPOCH, Sheet, codes_of, indicator
from kutna.export.pmml.markup import Expression, Field, call, expression, filled, if_known, interval, lookup, total
from kutna.prepare.discretize import Intervals
from kutna.prepare.encode import Indicators, Numbering
from kutna.prepare.fills import Fills
from kutna.prepare.formula.values import as_moment
from kutna.prepare.normalize import Scaling
from kutna.prepare.pca import PrincipalComponents
from kutna.prepare.recode import Recoding
from kutna.prepare.set_type import Retyping
from kutna.prepare.target_means import TargetMeans

# How a step computes each column that it writes, by name. `None` if PMML has no way to.
Formula = Callable[[str], Expression | None]

_NUMERAL = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


def raw_sheet(intake: Intake) -> Sheet:
    sheet = _after(Sheet.raw(intake), Transform("read", {}, intake))
    return replace(sheet, start=sheet)


def prepared(sheet: Sheet, steps: Iterable[Transform], from_raw: bool = False) -> Sheet:
    if from_raw and sheet.start:
        sheet = replace(sheet.start, start=sheet.start)
    return reduce(_after, steps, sheet)


def inexpressible(step: Transform, doing: str) -> KutnaError:
    method = f" with the method {step.settings['method']}" if "method" in step.settings else ""
    return KutnaError(
        f"The step {step.op!r}{method} cannot be written as PMML, and the model needs it {doing}. "
        "Train the model without that step, or write it as .kutna."
    )


def _after(sheet: Sheet, step: Transform) -> Sheet:
    table = step.run(sheet.table)
    formula = cache(lambda: _formula(step, sheet, table))

    def write(name: str) -> Field:
        value = formula()(name)
        if value is None:
            raise inexpressible(step, f"for {name!r}")
        return sheet.fields.derive(f"{step.op}({name})", value, after.holds_words(name))

    after = sheet.then(table, write)
    return after


def _formula(step: Transform, sheet: Sheet, made: Table) -> Formula:
    match state := step.state:
        case Intake():
            expected = {column.name: column for column in state.columns}
            return lambda name: _conformed(sheet, expected[name])
        case Fills():
            return lambda name: _filled(sheet[name], state.values[name])
        case Scaling():
            return lambda name: _scaled(sheet[name], state, state.columns.index(name))
        case Intervals():
            return lambda name: interval(sheet[name], state.cuts[name], state.names[name])
        case Numbering():
            levels = {feature.name: feature.levels for feature in state.features}
            return lambda name: lookup(sheet[name], codes_of(levels[name]))
        case Indicators():
            sources = {name: source for source, own in state.categories.items() for name in own}
            return lambda name: indicator(sheet[sources[name]], state.categories[sources[name]][name])
        case TargetMeans():
            return lambda name: _target_mean(sheet, state, name)
        case Recoding():
            return lambda name: _recoded(sheet, state, name)
        case Retyping():
            return lambda name: _as_code(sheet, made, name)
        case PrincipalComponents():
            return _components(sheet, state)
        case Applied(pipeline) if isinstance(pipeline.state, PrincipalComponents):
            return prepared(sheet, [*pipeline.steps, pipeline.final], state.from_raw).__getitem__
        # The rest keep no state, so what they do is read off their outcome.
        case None if step.op == "discretize":
            return lambda name: interval(sheet[name], made.metrics["cuts"][name], Feature.of(made, name).levels)
        case None if step.op == "replace_missing":
            gaps = {name: sheet.table[name].clear(1) for name in sheet.table.columns}
            fills = step.run(sheet.table.with_columns(gaps, types=sheet.table.types))
            return lambda name: _filled(sheet[name], fills[name][0])
        case None if step.op == "declare_missing":
            return lambda name: _blanked(sheet, step, name)
        case None if step.op == "date_parts":
            return lambda name: date_part(sheet, made, name)
        case None if step.op == "expand":
            return _products(sheet, step)
    return lambda name: None


def _conformed(sheet: Sheet, column: Expected) -> Expression | None:
    """`YES ` is read as training wrote it, and an ordinal or Boolean column has no room for other levels."""
    name = find_column(column.name, sheet.table.columns)
    types = {column.type, sheet.table.columns[name].type}
    if len(types) > 1 and types != set(NUMERIC):
        return None
    field, derive = sheet[name], sheet.fields.derive
    levels = ("false", "true") if column.boolean else column.levels or ()
    keys = [level.strip().lower() for level in levels]
    uses = Counter(keys)
    spellings = {key: level for key, level in zip(keys, levels, strict=True) if uses[key] == 1}
    if spellings:
        folded = derive(f"folded({name})", call("lowercase", call("trimBlanks", field)), words=True)
        respelled = filled(derive(f"matched({name})", lookup(folded, spellings), words=True), field)
        field = derive(f"spelled({name})", respelled, words=True)
    return lookup(field, {level: level for level in levels}) if column.boolean or column.type == "ordinal" else field


def _filled(field: Field, value: Any) -> Expression:
    if isinstance(value, dt.date):
        value = (value - EPOCH).days
    return field if value is None else filled(field, as_level(value) if isinstance(value, bool) else value)


def _blanked(sheet: Sheet, step: Transform, name: str) -> Expression | None:
    given, type = step.settings.get("values", []), sheet.table.columns[name].type
    if type not in (*NUMERIC, "date"):
        return None
    spelled = pl.Series([as_level(value) for value in (given if isinstance(given, list) else [given])], dtype=pl.String)
    codes = as_moment(spelled, pl.Date(), strict=False) if type == "date" else spelled.cast(pl.Float64, strict=False)
    kept: list[tuple[str, float]] = [("notEqual", code) for code in codes.drop_nulls().to_physical()]
    for bound, test in (("below", "greaterOrEqual"), ("above", "lessOrEqual")):
        if step.settings.get(bound) is not None and type != "date":
            kept.append((test, step.settings[bound]))
    value: Expression = (field := sheet[name])
    for test, number in kept:
        value = call("if", call(test, field, number), value)
    return if_known(field, value)


def _as_code(sheet: Sheet, made: Table, name: str) -> Expression | None:
    """Whole numbers as the categories that they spell."""
    if (sheet.table.columns[name].type, made.columns[name].type) != ("integer", "nominal"):
        return None
    field = sheet[name]
    floor = sheet.fields.derive(f"whole({name})", call("floor", field))
    sheet.fields.derived[-1].set("dataType", "integer")
    # PMML4S fails on `formatNumber`, so a change of type does the spelling.
    text = sheet.fields.derive(f"text({name})", expression(floor), words=True)
    return if_known(field, call("if", call("equal", call("floor", field), field), text, "not a whole number"))


def _scaled(field: Field, state: Scaling, index: int) -> Expression:
    scaled = call("/", call("-", field, state.centres[index]), state.spreads[index] or 1.0)
    return call("+", scaled, state.offset) if state.offset else scaled


def _target_mean(sheet: Sheet, state: TargetMeans, name: str) -> Expression:
    own = next(own for own in state.each if name in own.names)
    *means, gap, unseen = own.means[own.names.index(name)].tolist()
    return lookup(sheet[own.feature.name], dict(zip(own.feature.levels, means, strict=True)), gap, unseen)


def _recoded(sheet: Sheet, state: Recoding, name: str) -> Expression | None:
    if not sheet.holds_words(name):
        return None
    field, spell = sheet[name], float if state.gives_numbers else as_level
    old = [level.lower() if sheet.table[name].dtype == pl.Boolean else level for level in state.old]
    new = {level: spell(value) for level, value in zip(old, state.new, strict=True) if value is not None}
    rest: Expression = field
    if state.other is not None:
        rest = spell(state.other)
    elif state.gives_numbers:
        numeral = call("if", call("matches", field, _NUMERAL), call("trimBlanks", field), "0")
        rest = call("if", call("matches", field, _NUMERAL), sheet.fields.derive(f"number({name})", numeral))
    unlisted = call("isNotIn", field, *old)
    recoded = call("if", unlisted, rest, lookup(field, new)) if new else call("if", unlisted, rest)
    return if_known(field, recoded)


def _components(sheet: Sheet, state: PrincipalComponents) -> Formula:
    centred = [
        sheet.fields.derive(f"centred({feature.name})", call("-", filled(sheet.number(feature), mean), mean))
        for feature, mean in zip(state.features, state.means.tolist(), strict=True)
    ]
    directions = dict(zip(state.names, (state.loadings / state.scales).tolist(), strict=True))
    return lambda name: total(call("*", *pair) for pair in zip(directions[name], centred, strict=True))


def _products(sheet: Sheet, step: Transform) -> Formula:
    """Where one column is 2 and the others are 1, a term is 2 to the power that it has of that column."""
    names = sheet.table.pick(step.settings.get("columns"), NUMERIC)
    doubled = {name: pl.Series(1.0 + (np.arange(len(names)) == place)) for place, name in enumerate(names)}
    terms = step.run(sheet.table.take(np.zeros(len(names), np.int64)).with_columns(doubled))

    def product(term: str) -> Expression:
        places = np.repeat(np.arange(len(names)), np.log2(terms[term].to_numpy()).astype(int))
        factors: list[Expression] = [sheet[names[place]] for place in places]
        # PMML's own `product` would pass over a gap.
        return reduce(lambda left, right: call("*", left, right), factors)

    return product
