"""Keeping text in a CSV file from running as a spreadsheet formula, and getting the text back."""

import polars as pl

_RISKY = r"^'*[=+\-@\t\r]"
# A lone sign, a signed number or a phone number calls no function, so it is written as it is.
_HARMLESS = r"^'*(?:[=@]|[+-][0-9 ().,/-]*(?:[0-9][eE][+-]?[0-9]+)?%?)$"


def guard(text: pl.Expr) -> pl.Expr:
    """An apostrophe before each cell that would run. One that only looks guarded gets another, so none is lost."""
    return pl.when(_needs_guard(text)).then("'" + text).otherwise(text).name.keep()


def unguard(text: pl.Expr) -> pl.Expr:
    """Undo `guard` exactly."""
    return pl.when(_needs_guard(text)).then(text.str.strip_prefix("'")).otherwise(text)


def _needs_guard(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_RISKY) & ~text.str.contains(_HARMLESS)
