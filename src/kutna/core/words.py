"""Numbers and lists as a person would write them."""

import datetime as dt
import math
from collections.abc import Iterable


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant digits, never rounding the whole part: 3,930 and 0.0123."""
    if not math.isfinite(value):
        return str(value)
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    if not -6 <= magnitude < 15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - magnitude)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float, decimals: int = 0) -> str:
    """A share as a percentage that is never rounded to a false 0% or 100%."""
    share = round(share, 9)  # What is left of 1 after a sum's rounding is no real share.
    while 0 < share < 1 and round(100 * share, decimals) in (0, 100) and decimals < 6:
        decimals += 1
    return f"{100 * share:.{0 if share in (0, 1) else decimals}f}%"


def p_value(p: float) -> str:
    """`p = 0.0004`, or `p < 0.0001` below that."""
    return "p < 0.0001" if p < 1e-4 else f"p = {number(p, 1 if p < 1e-3 else 2)}"


def count(n: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `3,750 rows`."""
    return f"{number(n)} {noun if n == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], limit: int = 6, last: str = "and") -> str:
    """`a, b and c`; a long list ends with how many more there are."""
    words = list(items)
    if len(words) > limit + 1:
        words = [*words[:limit], f"{len(words) - limit:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(names: Iterable[object], limit: int = 6, last: str = "and") -> str:
    """`'a', 'b' and 'c'`."""
    return listed((repr(name) for name in names), limit, last)


def cell(value: object, digits: int = 4) -> str:
    """One value of a table, for display."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int():
            # Years and postal codes read badly with a separator.
            return f"{value:,}" if abs(value) >= 10_000 else str(value)
        case float():
            return cell(int(value)) if value.is_integer() and abs(value) < 1e15 else number(value, digits)
        case list() | tuple():
            return ", ".join(cell(item) for item in value)
        case dt.datetime():
            return value.isoformat(" ", "seconds")
        case _:
            return str(value)
