"""Reading a file that a test spells out."""

from pathlib import Path

from polars.testing import assert_frame_equal

import kutna as kt


def read(content, name="table.csv", saved_as="utf-8", **settings):
    """Read text or bytes. Every table must come out the same when its saved step runs again."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(saved_as))
    table = kt.read(name, **settings)
    again = kt.read(**table.step.settings)
    assert_frame_equal(again.frame, table.frame, check_exact=True)
    assert (again.types, again.roles) == (table.types, table.roles)
    return table


def columns(table):
    return table.frame.to_dict(as_series=False)


def column(*cells, name="x", **settings):
    """One column, read beside another so that no cell is taken for an empty row."""
    return read("\n".join([f"{name}\tn", *(f"{cell}\t{n}" for n, cell in enumerate(cells))]), **settings)


def said(table, *words):
    """Whether one finding holds all of these."""
    return any(all(word in finding for word in words) for finding in table.findings)
