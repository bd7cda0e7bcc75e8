"""Names that Polars would take for patterns."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import polars as pl
import pytest
from reading import columns, read, said

import kutna as kt


def from_sql(name):
    with closing(sqlite3.connect("t.db")) as database:
        database.executescript(f"""create table t ("{name}" text, b int); insert into t values ('x', 1), ('y', 2)""")
    return kt.read_sql("sqlite:///t.db")


def from_parquet(name):
    pl.DataFrame({name: ["x", "y"], "b": [1, 2]}).write_parquet("t.parquet")
    return kt.read("t.parquet")


@pytest.mark.parametrize("name", ["^a$", "*"])
@pytest.mark.parametrize(
    "source",
    [
        lambda name: read(f"{name},b\nx,1\ny,2"),
        lambda name: read("a,b\nx,1\ny,2", names=[name, "b"]),
        lambda name: read(json.dumps([{name: "x", "b": 1}, {name: "y", "b": 2}])),
        lambda name: read(f"@relation r\n@attribute '{name}' string\n@attribute b integer\n@data\nx,1\ny,2"),
        lambda name: kt.read({name: ["x", "y"], "b": [1, 2]}),
        lambda name: kt.read(pl.DataFrame({name: ["x", "y"], "b": [1, 2]})),
        lambda name: kt.read(pd.DataFrame({name: ["x", "y"], "b": [1, 2]}).set_index(name)),
        from_parquet,
        from_sql,
    ],
)
def test_a_pattern_gets_a_harmless_name(source, name):
    table = source(name)
    assert columns(table) == {f"{name}_": ["x", "y"], "b": [1, 2]}
    assert said(table, f"'{name}_'", "pattern")
    assert not said(table, "repeats")
    assert kt.sort(table, f"{name}_").frame.equals(table.frame)
