"""`mine` with no label, from a table in memory to the result, on tables with four planted groups."""

import numpy as np
import polars as pl
from harness import seconds

import kutna as kt


def planted(rows, numbers, categories):
    random = np.random.default_rng(0)
    group, centres = random.integers(0, 4, rows), 2 * random.normal(size=(4, numbers)) * (np.arange(numbers) < 10)
    columns = {f"x{n}": centres[group, n] + random.normal(size=rows) for n in range(numbers)}
    for n in range(categories):
        codes = np.where(random.random(rows) < 0.5, group, random.integers(0, 5, rows))
        columns[f"c{n}"] = pl.Series(list("abcde")).gather(codes)
    return kt.read(pl.DataFrame(columns))


print("\n## Mining with no label\n\n| Rows × columns | Time | Clusters found, of 4 | Rules |\n|---|---|---|---|")
for rows, numbers, categories in [(5000, 15, 5), (1_000_000, 15, 5), (2000, 1800, 200)]:
    table = planted(rows, numbers, categories)
    took, mined = seconds(lambda table=table: kt.mine(table))
    found = mined.metrics
    print(
        f"| {rows:,} × {numbers + categories:,} | {took:.2g} s | {found['clusters']} | {found['rules']} |", flush=True
    )
