"""`read`: any table, from a file, a frame or a sample."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl

from kutna.core.columns import ColumnType, Role
from kutna.core.errors import KutnaError
from kutna.core.files import read_bytes
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.settings import PATH, ColumnName
from kutna.core.table import Table
from kutna.sources.samples import load_sample

_MOST_INTEGER_CLASSES = 10


@table_operator(Kind.SOURCE)
def read(
    source: Annotated[Any, PATH],
    label: ColumnName | None = None,
    *,
    types: dict[str, ColumnType] | None = None,
    roles: dict[str, Role] | None = None,
) -> Table:
    """Read a table.

    Args:
        source: A CSV or Parquet file, a Polars or pandas frame, a 2-D array, or `sample:NAME`.
        label: The column to predict.
        types: The type of some columns, by name.
        roles: The role of some columns, by name.

    Examples:
        >>> kt.read("sample:iris").frame.shape
        (150, 5)
    """
    in_memory = not isinstance(source, str)
    table = loaded = _load(source)
    frame = table.frame
    table = table.with_roles({**(roles or {}), **({label: "label"} if label else {})})
    storage = {"real": pl.Float64, "integer": pl.Int64, "nominal": pl.String, "text": pl.String}
    wanted = {table.find(name): kind for name, kind in (types or {}).items()}
    name = table.with_role("label")
    if name and table.types[name] == "integer" and table[name].drop_nulls().n_unique() <= _MOST_INTEGER_CLASSES:
        wanted.setdefault(name, "nominal")
    if wanted:
        cast = {name: table[name].cast(storage[kind]) for name, kind in wanted.items()}
        table = table.with_columns(cast, types=wanted, made_from=())
    table = table.described(loaded)
    table.guesses = {"source": frame} if in_memory else {}
    return table


def _load(source: Any) -> Table:
    if isinstance(source, str) and source.startswith("sample:"):
        return load_sample(source.removeprefix("sample:"))
    if isinstance(source, str):
        content = read_bytes(Path(source))
        return Table(pl.read_parquet(content) if content.startswith(b"PAR1") else pl.read_csv(content))
    if isinstance(source, np.ndarray):
        source = pl.from_numpy(source.copy(), [f"column_{n + 1}" for n in range(source.shape[1])], orient="row")
    if type(source).__module__.startswith("pandas"):
        source = pl.from_pandas(source)
    if not isinstance(source, pl.DataFrame):
        raise KutnaError(f"Cannot read a {type(source).__name__}. Give a path, a frame or a 2-D array.")
    return Table(source.fill_nan(None))
