"""The parts of a date, worked out from its days since 1970."""

from kutna.core.features import Feature
from kutna.core.table import Table
from kutna.export.pmml.fields import DAYS_BEFORE_1970, Fields, Sheet, quotient
from kutna.export.pmml.markup import Expression, Field, call, filled, if_known, interval, total

_DAYS_IN_400_YEARS = 146_097


def date_part(sheet: Sheet, made: Table, name: str) -> Expression | None:
    """The column `name` that `date_parts` made."""
    roots = made.columns[name].roots
    dates = [each for each, column in sheet.table.columns.items() if column.type == "date" and column.origin in roots]
    source = max((each for each in dates if name.startswith(f"{each}_")), key=len, default=None)
    if source is None:
        return None
    part, derive = name.removeprefix(f"{source}_"), sheet.fields.derive
    days = derive(f"known({source})", filled(sheet[source], 0))
    value = _number(sheet.fields, days, part.removesuffix("_name").replace("weekend", "weekday"))
    if value is not None and part == "weekend":
        value = interval(derive(name, value), [5], ["false", "true"])
    elif value is not None and part.endswith("_name"):
        levels = Feature.of(made, name).levels
        value = interval(derive(name, value), range(1, len(levels)), levels)
    return None if value is None else if_known(sheet[source], value)


def _number(fields: Fields, days: Field, part: str) -> Expression | None:
    """It counts in years that start in March, so that a leap day comes last."""
    if part == "weekday":
        return call("+", _remainder(total([days, 3]), 7, fields), 1)
    since = fields.derive("days since year 0", total([days, DAYS_BEFORE_1970 - 1]))
    in_era = fields.derive("day of 400 years", _remainder(since, _DAYS_IN_400_YEARS, fields))
    leaps = call("+", call("-", quotient(in_era, 1460), quotient(in_era, 36_524)), quotient(in_era, 146_096))
    years = fields.derive("year of 400", quotient(call("-", in_era, leaps), 365))
    start = call("-", total([call("*", years, 365), quotient(years, 4)]), quotient(years, 100))
    in_year = fields.derive("days since March", call("-", in_era, start))
    months = fields.derive("months since March", quotient(total([call("*", in_year, 5), 2]), 153))
    match part:
        case "year":
            return total([call("*", quotient(since, _DAYS_IN_400_YEARS), 400), years, quotient(months, 10)])
        case "quarter":
            return call("+", quotient(_remainder(total([months, 2]), 12, fields), 3), 1)
        case "month":
            return call("+", _remainder(total([months, 2]), 12, fields), 1)
        case "day":
            return call("-", total([in_year, 1]), quotient(total([call("*", months, 153), 2]), 5))
    return None


def _remainder(value: Expression, divisor: int, fields: Fields) -> Expression:
    whole = fields.derive("dividend", value)
    return call("-", whole, call("*", quotient(whole, divisor), divisor))
