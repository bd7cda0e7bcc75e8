"""Numbers as people write them: decimal commas, grouped thousands, signs, currencies and units."""

import re
from dataclasses import replace

import polars as pl

from kutna.sources.cells import LONG_COLUMN, DecimalMark, Parsed, without_nan

_CURRENCIES = r"[$€£¥₹₽₩₺₴]|(?:US|R|A|C)\$|Kč|zł|Ft|kr\.?|CZK|EUR|USD|GBP|CHF|PLN|HUF|JPY|SEK|NOK|DKK|CAD|AUD|INR"
_MEASURES = r"%|‰|° ?[CF]?|[kmµ]?g|[kcmµ]?m[²³23]?|[mdh]?l|[kM]?Wh?|[kMG]B|[kh]Pa|km/h|m/s|mph|lbs?|ms|min|ks|pcs"
_UNIT = f"{_CURRENCIES}|{_MEASURES}"
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"


def _written_with(mark: str, group: str) -> str:
    # Thousands are grouped by threes, or by twos and a three as in India.
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return rf"(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+){_EXPONENT}"


_FORMS = {".": _written_with(r"\.", "[, '’]"), ",": _written_with(",", "[. '’]")}
_SIGN = "[-+−–]"
_DRESSED = (
    rf"(?P<open>\()?(?P<sign>{_SIGN})? ?(?P<before>{_CURRENCIES})? ?(?P<inner>{_SIGN})?"
    rf"(?P<digits>{_FORMS['.']}|{_FORMS[',']})(?:[,.][-–]|(?P<late>-))? ?(?P<after>{_UNIT})?(?P<close>\))?"
)
# One cell that is a number, for Python's `re`.
NUMBER = re.compile(_DRESSED)
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_SHOWS_MARK = re.compile(r"[.,](?![0-9]{3}$)|^[+-]?(?:0?|[0-9]{4,})[.,]")
_CODE = r"^(?:0[0-9]+|\+[0-9 ]{9,})$"


def parse_numbers(
    text: pl.Series, decimal: DecimalMark | None = None, point_first: bool = False, firm: bool = False
) -> Parsed:
    """Integers if every number is written whole. `decimal` settles a column that could be read both ways.

    With `point_first`, a cell such as 1.234 has a decimal point whatever the other cells show. With `firm`, `decimal`
    holds even if most cells fit only the other mark.
    """
    if not firm and (plain := plain_numbers(text, decimal, point_first)) is not None:
        return plain
    digits, units = _undressed(text)
    fits = {mark: digits.str.contains(f"^-?{form}$").fill_null(False) for mark, form in _FORMS.items()}
    only_point, only_comma = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    open_cells = digits.filter(digits.str.contains(_EITHER_WAY))
    ambiguous = only_point == only_comma and len(open_cells) > 0
    mark = (decimal or ".") if firm or only_point == only_comma else "." if only_point > only_comma else ","
    takes_comma = fits[","] & (~fits["."] | (mark == ","))
    if point_first:
        takes_comma &= digits.cast(pl.Float64, strict=False).is_null()
    with_comma = digits.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True)
    standard = with_comma.zip_with(takes_comma, digits.str.replace_all("[, '’]", ""))
    percents = text.str.contains("%", literal=True).fill_null(False)
    if percents.any():
        # Moving the point is exact, where dividing by 100 is not.
        standard = (standard + "e-2").zip_with(percents, standard)
    values = _cast(standard.zip_with(digits.is_not_null(), text))
    return Parsed(values, mark if ambiguous or only_point or only_comma else None, ambiguous, units)


def plain_numbers(text: pl.Series, decimal: DecimalMark | None = None, point_first: bool = False) -> Parsed | None:
    """The quick way, for a column of bare numbers with one decimal mark. `None` for any other."""
    first = text.head(50).drop_nulls().to_list()
    mark = "," if any("," in cell for cell in first) else "."
    if not all(NUMBER.fullmatch(cell) for cell in first[:3]):
        return None
    if mark == "," and text.str.contains(".", literal=True).any():
        return None
    standard = text.str.replace_all(",", ".", literal=True) if mark == "," else text
    whole = not any(mark in cell for cell in first)
    values = standard.cast(pl.Int64 if whole else pl.Float64, strict=False)
    if whole and values.null_count() > text.null_count():
        values = standard.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        return None
    if values.dtype == pl.Int64:
        return Parsed(values)
    parsed = Parsed(without_nan(values), mark)
    if (point_first and mark == ".") or any(map(_SHOWS_MARK.search, first)):
        return parsed
    marked = text.filter(text.str.contains(mark, literal=True))
    if marked.is_empty():
        return replace(parsed, values=_cast(standard), habit=None)
    if not marked.str.contains(_EITHER_WAY).all():
        return parsed
    if (decimal or ".") == mark:
        return replace(parsed, ambiguous=True)
    return Parsed(_cast(text.str.replace(mark, "", literal=True)), decimal or ".", ambiguous=True)


def are_codes(text: pl.Series, numbers: pl.Series) -> bool:
    """Whether whole numbers would lose something of these cells: leading zeros, a phone's plus, or some digits."""
    if numbers.dtype.is_float():
        if (numbers[0] or 0) % 1 or text.str.contains("[.,]").any():
            return False
        if (numbers.abs().max() or 0) >= 2**63 and text.str.contains("^-?[0-9]{19}").any():  # type: ignore[operator]
            return True
    if len(text) > LONG_COLUMN:
        text = text.filter(text.str.starts_with("0") | text.str.starts_with("+"))
    return text.str.contains(_CODE).any()


def _cast(standard: pl.Series) -> pl.Series:
    reals = standard.cast(pl.Float64, strict=False).fill_nan(None)
    integers = standard.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == reals.null_count() else reals


def _undressed(text: pl.Series) -> tuple[pl.Series, tuple[str, ...]]:
    """Each number's digits and marks with a plain minus sign, and the units that stood beside them."""
    if not text.str.contains(r"[^0-9.,eE-]|-$").any():
        return text.zip_with(text.str.contains(f"^-?(?:{_FORMS['.']}|{_FORMS[',']})$"), text.clear(len(text))), ()
    parts = text.str.normalize("NFKC").str.extract_groups(f"^{_DRESSED}$").struct.unnest()
    bracketed = pl.col("open").is_not_null()
    negative = bracketed | (pl.coalesce("sign", "inner", "late").fill_null("+") != "+")
    digits = pl.when(negative).then("-" + pl.col("digits")).otherwise("digits")
    found = parts.select(
        digits=pl.when(bracketed == pl.col("close").is_not_null()).then(digits), unit=pl.coalesce("before", "after")
    )
    return found["digits"].alias(text.name), tuple(found["unit"].drop_nulls().unique(maintain_order=True))
