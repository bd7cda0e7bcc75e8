"""Table operations beside the bare Polars expression. The target is at most 1.3 times its time, plus 5 ms.

Unlike that expression, Kutna carries row ids and counts what it changed.

    python benchmarks/bench_tables.py [JOB]...
"""

import sys

import numpy as np
import polars as pl
from harness import seconds

import kutna as kt

ROWS = 1_000_000


def data():
    random = np.random.default_rng(0)
    towns = pl.Series([f"town {n}" for n in range(1000)])
    days = pl.Series(np.datetime64("2020-01-01") + random.integers(0, 2000, ROWS))
    frame = pl.DataFrame({f"x{n}": random.normal(size=ROWS) for n in range(12)}).with_columns(
        key=random.permutation(ROWS),
        whole=random.integers(0, 100, ROWS),
        town=towns.gather(random.integers(0, 1000, ROWS)),
        kind=pl.Series(list("abcde")).gather(random.integers(0, 5, ROWS)),
        code=pl.Series(random.integers(0, 10**6, ROWS)).cast(pl.String),
        day=days,
        written=days.dt.strftime("%Y-%m-%d"),
        y=pl.Series(["no", "yes"]).gather((random.random(ROWS) < 0.3).astype(int)),
    )
    return frame, pl.DataFrame({"town": towns, "people": random.integers(100, 10**5, 1000)})


def jobs(frame, towns):
    """Each job's name, Kutna's call, and the Polars call that gives the same table."""
    c = pl.col
    rows = kt.read(frame, label="y", types={"code": "nominal", "written": "nominal"})
    other = frame.select(c("key").shuffle(0), z=c("x0"), w=c("x1"))
    twice, narrow = pl.concat([towns, towns], rechunk=True), frame["key", "x0", "x1", "x2", "x3", "x4"]
    towns_, other_, twice_, narrow_ = map(kt.read, (towns, other, twice, narrow))
    minority = frame.filter(y="yes")

    def join(right, on, **options):
        return frame.join(right, on, how="left", maintain_order="left", **options)

    return {
        "rename": (lambda: kt.rename(rows, names={"x0": "a"}), lambda: frame.rename({"x0": "a"})),
        "reorder": (lambda: kt.reorder(rows), lambda: frame.select(sorted(frame.columns))),
        "add_id": (lambda: kt.add_id(rows), lambda: frame.with_row_index("id", 1)),
        "set_type, text to integer": (
            lambda: kt.set_type(rows, types={"code": "integer"}),
            lambda: frame.with_columns(c("code").cast(pl.Int64)),
        ),
        "set_type, text to date": (
            lambda: kt.set_type(rows, types={"written": "date"}),
            lambda: frame.with_columns(c("written").str.to_date("%Y-%m-%d")),
        ),
        "sort": (lambda: kt.sort(rows, by="x0"), lambda: frame.sort("x0", nulls_last=True, maintain_order=True)),
        "sort by two": (
            lambda: kt.sort(rows, by=["town", "whole"]),
            lambda: frame.sort("town", "whole", nulls_last=True, maintain_order=True),
        ),
        "shuffle": (lambda: kt.shuffle(rows), lambda: frame.sample(fraction=1, shuffle=True, seed=0)),
        "filter": (
            lambda: kt.filter(rows, where="x0 > 0 AND kind IN ('a', 'b')"),
            lambda: frame.filter(c("x0") > 0, c("kind").is_in(["a", "b"])),
        ),
        "derive": (
            lambda: kt.derive(
                rows, formulas={"a": "x0 * x1 + x2 / x3", "b": "CASE WHEN whole > 50 THEN x4 ELSE 0 END"}
            ),
            lambda: frame.with_columns(
                a=c("x0") * c("x1") + c("x2") / c("x3"), b=pl.when(c("whole") > 50).then("x4").otherwise(0)
            ),
        ),
        "derive with a group's mean": (
            lambda: kt.derive(rows, formulas={"a": "x0 - avg(x0) OVER (PARTITION BY town)"}),
            lambda: frame.with_columns(a=c("x0") - c("x0").mean().over("town")),
        ),
        "derive with a rank": (
            lambda: kt.derive(rows, formulas={"a": "rank() OVER (ORDER BY x0)"}),
            lambda: frame.with_columns(a=c("x0").rank("min")),
        ),
        "map_values": (
            lambda: kt.map_values(rows, "kind", mapping={"a": "b", "c": "d"}),
            lambda: frame.with_columns(c("kind").replace({"a": "b", "c": "d"})),
        ),
        "replace_text": (
            lambda: kt.replace_text(rows, "town", find="town", replace="city"),
            lambda: frame.with_columns(c("town").str.replace_all("town", "city", literal=True)),
        ),
        "split_column": (
            lambda: kt.split_column(rows, "town", by=" ", into=2),
            lambda: (
                frame.with_columns(c("town").str.splitn(" ", 2))
                .unnest("town")
                .with_columns(c("^field_.*$").str.strip_chars().replace("", None))
            ),
        ),
        "date_parts": (
            lambda: kt.date_parts(rows),
            lambda: frame.with_columns(
                a=c("day").dt.year(), b=c("day").dt.month(), c=c("day").dt.day(), d=c("day").dt.weekday()
            ),
        ),
        "declare_missing": (
            lambda: kt.declare_missing(rows, "real", above=3),
            lambda: frame.with_columns(pl.when(c(pl.Float64) <= 3).then(c(pl.Float64))),
        ),
        "drop_duplicates": (lambda: kt.drop_duplicates(rows), lambda: frame.unique(keep="first", maintain_order=True)),
        "drop_duplicates by a key": (
            lambda: kt.drop_duplicates(rows, "code"),
            lambda: frame.unique("code", keep="first", maintain_order=True),
        ),
        "aggregate": (
            lambda: kt.aggregate(rows, by=["town", "kind"], values={"a": "avg(x0)", "b": "max(x1)", "n": "count(*)"}),
            lambda: frame.group_by("town", "kind").agg(c("x0").mean(), c("x1").max(), pl.len()).sort("town", "kind"),
        ),
        "pivot": (
            lambda: kt.pivot(rows, by="town", column="whole", values="avg(x0)"),
            lambda: frame.pivot("whole", index="town", values="x0", aggregate_function="mean").sort("town"),
        ),
        "unpivot": (lambda: kt.unpivot(narrow_, "real"), lambda: narrow.unpivot(index="key")),
        "join to 1,000 rows": (lambda: kt.join(rows, towns_, on="town"), lambda: join(towns, "town", validate="m:1")),
        "join to 1,000,000 rows": (lambda: kt.join(rows, other_, on="key"), lambda: join(other, "key", validate="m:1")),
        "join to many": (lambda: kt.join(rows, twice_, on="town", many=True), lambda: join(twice, "town")),
        "append": (lambda: kt.append(rows, rows), lambda: pl.concat([frame, frame])),
        "lag": (
            lambda: kt.lag(rows, "x0", steps=[1, 2], by="town", order="key"),
            lambda: frame.with_columns(c("x0").shift(n).over("town", order_by="key").alias(str(n)) for n in (1, 2)),
        ),
        "sample": (lambda: kt.sample(rows, share=0.1), lambda: frame.sample(fraction=0.1, seed=0)),
        "sample, stratified": (
            lambda: kt.sample(rows, share=0.1, method="stratified"),
            lambda: frame.filter(pl.int_range(pl.len()).shuffle(0).over("y") < 0.1 * pl.len().over("y")),
        ),
        "sample, bootstrap": (
            lambda: kt.sample(rows, method="bootstrap"),
            lambda: frame.sample(fraction=1, with_replacement=True, seed=0),
        ),
        "balance": (
            lambda: kt.balance(rows),
            lambda: pl.concat([frame, frame.filter(y="yes").sample(ROWS - 2 * len(minority), with_replacement=True)]),
        ),
    }


def main():
    print(f"\n## Table operations, {ROWS:,} × 20\n\n| Job | Kutna | Bare Polars | Ratio | Within the target |")
    print("|---|---|---|---|---|")
    for job, calls in jobs(*data()).items():
        if job.startswith(tuple(sys.argv[1:]) or ""):
            (ours, made), (bare, expected) = (seconds(call, 9) for call in calls)
            assert abs(len(made) - len(expected)) <= 2, job
            verdict = "yes" if ours <= 1.3 * bare + 0.005 else "no"
            print(
                f"| {job} | {1000 * ours:.1f} ms | {1000 * bare:.1f} ms | {ours / bare:.2f}× | {verdict} |", flush=True
            )


if __name__ == "__main__":
    main()
