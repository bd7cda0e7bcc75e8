"""Formulas: SQL expressions over a row, for `derive`, `filter` and `aggregate`."""
