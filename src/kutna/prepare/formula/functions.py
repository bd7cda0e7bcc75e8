"""The functions of a formula that work on one row. Polars' SQL provides all but a few."""

from collections.abc import Sequence

import polars as pl

from kutna.core.errors import KutnaError, unknown
from kutna.prepare.formula import values as v

_OF_NUMBERS = (
    *("abs", "acos", "asin", "atan", "atan2", "cbrt", "ceil", "ceiling", "cos", "cot", "degrees", "exp", "floor"),
    *("ln", "log", "log10", "log1p", "log2", "mod", "radians", "sign", "sin", "sqrt", "tan", "trunc"),
)
_OF_ALTERNATIVES = ("coalesce", "ifnull", "nullif", "greatest", "least")
_OTHERS = (
    *("avg", "concat", "count", "date_part", "date_trunc", "day", "dayofweek", "ends_with", "hour", "if", "initcap"),
    *("left", "length", "lower", "lpad", "ltrim", "make_date", "max", "median", "min", "minute", "month", "power"),
    *("regexp_extract", "regexp_like", "regexp_replace", "replace", "right", "round", "rtrim", "split_part"),
    *("starts_with", "stddev", "strftime", "strpos", "strptime", "substr", "sum", "trim", "upper", "variance"),
    *("year",),
)
_TYPES = {
    "integer": ("int", "integer", "bigint", "smallint", "tinyint"),
    "real": ("real", "double", "float", "numeric", "decimal"),
    "text": ("text", "varchar", "char", "string", "nominal"),
    "boolean": ("boolean", "bool"),
    "date": ("date",),
    "time": ("time",),
    "timestamp": ("timestamp", "datetime", "date_time"),
}
_MOMENTS: dict[str, pl.DataType] = {"date": pl.Date(), "time": pl.Time(), "timestamp": pl.Datetime("us")}


def call(name: str, values: Sequence[pl.Series], literals: Sequence[str | None]) -> pl.Series:
    """`literals` holds the SQL of each argument that is a plain constant, which many functions insist on."""
    match name, values:
        case "pow" | "power", [base, exponent]:
            return v.calculate("^", base, exponent)
        case "if", [test, then, otherwise]:
            return choose([v.as_truth(test)], [then, otherwise])
        case "round", [number, *decimals] if len(decimals) <= 1 and None not in literals[1:]:
            return _round(v.as_number(number), int(v.as_number(decimals[0])[0]) if decimals else 0)
        case "log", [_]:
            raise KutnaError("Say which logarithm: ln(x), log10(x), log2(x) or log(x, base).")
        case "date", [text]:
            return cast(text, "date")
    if name in _OF_ALTERNATIVES:
        values, literals = v.unify(values), [None] * len(values)
    elif name in _OF_NUMBERS:
        values = [v.as_number(each) for each in values]
    else:
        values = [v.as_text(each) if v.is_text(each) else each for each in values]
    expression = f"{name}({', '.join(literal or f'_{index}' for index, literal in enumerate(literals))})"
    try:
        return v.finite(v.widened(v.sql(expression, *values)))
    except pl.exceptions.SQLInterfaceError as error:
        if str(error).startswith("unsupported function"):
            raise unknown("function", name, [*_OTHERS, *_OF_NUMBERS, *_OF_ALTERNATIVES]) from None
        raise


def choose(tests: Sequence[pl.Series], outcomes: Sequence[pl.Series]) -> pl.Series:
    """The outcome beside the first true test, or else the last outcome."""
    *branches, chosen = v.unify(outcomes)
    for test, outcome in zip(reversed(tests), reversed(branches), strict=True):
        chosen = pl.select(pl.when(test).then(outcome).otherwise(chosen)).to_series()
    return chosen


def cast(values: pl.Series, type_name: str, strict: bool = True) -> pl.Series:
    kind = next((kind for kind, names in _TYPES.items() if type_name.lower() in names), None)
    if kind is None:
        raise unknown("type", type_name, _TYPES)
    if kind == "text":
        return v.as_text(values)
    if kind in _MOMENTS:
        if values.dtype.is_numeric():
            raise KutnaError(f"A number cannot be cast to a {kind}. Use make_date(year, month, day), or set_type.")
        return v.as_moment(values, _MOMENTS[kind], strict).cast(_MOMENTS[kind])
    if kind == "boolean":
        return v.as_number(values, strict) != 0
    numbers = v.as_number(values, strict).cast(pl.Int64 if kind == "integer" else pl.Float64, strict=strict)
    if kind == "integer" and v.is_text(values):
        return v.as_text(values).cast(pl.Int64, strict=False).fill_null(numbers)  # Every digit of a long code.
    return numbers


def _round(numbers: pl.Series, decimals: int) -> pl.Series:
    """Halves go away from zero, as in a spreadsheet."""
    if decimals >= 0:
        return numbers.round(min(decimals, 300), mode="half_away_from_zero")
    unit = 10.0 ** min(-decimals, 300)
    return (_round(v.calculate("/", numbers, pl.Series([unit])), 0) * unit).cast(numbers.dtype)
