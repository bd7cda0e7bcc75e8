"""Small files that stream, because the memory budget is smaller still."""

from pathlib import Path

from support import assert_same

import kutna as kt
from kutna.core.streaming.parts import is_streamed

BUDGET = "64KB"


def saved(frame, name="rows.parquet"):
    (frame.write_parquet if name.endswith(".parquet") else frame.write_csv)(name)
    return str(Path(name).resolve())


def both_ways(path, steps=lambda table: table, budget=BUDGET, **settings):
    """What the steps give in memory, and what they give when the rows are never all there."""
    in_memory = steps(kt.read(path, **settings))
    with kt.use_memory(budget):
        table = kt.read(path, **settings)
        assert is_streamed(table)
        assert len(table.recipes) > 2
        return in_memory, steps(table)


def assert_agree(whole, streamed):
    assert_same(whole, streamed)
    assert whole.findings == streamed.findings, (whole.findings, streamed.findings)
    if isinstance(whole, kt.Table):
        assert (whole.types, whole.roles, len(whole)) == (streamed.types, streamed.roles, len(streamed))
