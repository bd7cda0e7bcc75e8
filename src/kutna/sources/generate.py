"""`generate_data`: seeded tables whose truth is known."""

import inspect
from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le
from numpy.random import Generator

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Positive, Seed, Share
from kutna.core.table import Table
from kutna.core.words import count, listed, number, percent

DataKind = Literal["classification", "regression", "clusters", "uniform", "moons", "rings", "baskets", "time_series"]
Classes = int | list[float]
_ROLES: dict[str, Role] = {"class": "label", "y": "label", "time": "order"}
_MOST_CLASSES = 1000
_PLANTED_SETS = 4
_PLANTED_SHARE = 0.1


@table_operator(Kind.SOURCE)
def generate_data(
    kind: DataKind = "classification",
    rows: Annotated[int, Ge(1), Le(50_000_000)] = 1000,
    *,
    features: Annotated[int, Ge(1), Le(100_000)] | None = None,
    informative: Count | None = None,
    classes: Annotated[int, Ge(2), Le(_MOST_CLASSES)] | list[Positive] | None = None,
    noise: NonNegative | None = None,
    period: Annotated[int, Ge(2)] | None = None,
    missing: Share = 0,
    seed: Seed = 0,
) -> Table:
    """Generate a table whose truth is known, to learn or test a method on.

    Features are named `x1`, `x2`, ... The label is `class` (`A`, `B`, ...) or `y`. The findings say how the rows were
    made, and `.tables` holds the true centres, coefficients or item sets. A setting that the kind does not use is an
    error.

    Args:
        kind: `classification` gives overlapping normal classes and `regression` a linear label, both with columns of
            pure noise. `clusters` gives round groups well apart. `uniform` has no structure, and a random label.
            `moons` and `rings` are shapes in a plane that no straight line divides. `baskets` has item sets planted
            among random items. `time_series` is hourly, with a trend, a season and autocorrelated noise.
        rows: How many rows.
        features: How many feature columns: 10 by default, or 2 for `clusters` and `uniform`. For `baskets`, how many
            items: 50.
        informative: How many of the features, from `x1` on, the label depends on. By default 3.
        classes: How many classes, clusters or rings, or a list of their relative sizes, such as `[95, 5]`. By default
            2, or 3 clusters.
        noise: The standard deviation of the noise. By default 1, or 0.1 for `moons` and `rings`.
        period: The length of a time series' season, in rows. By default 24.
        missing: The chance that a feature's value is left out.
        seed: The same seed gives the same table.

    Examples:
        >>> kt.generate_data("moons", rows=200).frame.columns
        ['x1', 'x2', 'class']
        >>> kt.generate_data(classes=[95, 5])["class"].value_counts().sort("class").rows()
        [('A', 950), ('B', 50)]
    """
    make = _MAKERS[kind]
    given = {"features": features, "informative": informative, "classes": classes, "noise": noise, "period": period}
    chosen = {name: value for name, value in given.items() if value is not None}
    usable = inspect.signature(make).parameters
    if unused := [name for name in chosen if name not in usable]:
        takes = listed(name for name in given if name in usable)
        raise KutnaError(f"The kind {kind} does not use {listed(unused)}. Its settings are {takes}.")
    width = 10 if kind == "baskets" else features or 10
    require_memory(16 * rows * width, f"Generating {count(rows, 'row')}")

    random = np.random.default_rng(seed)
    made = make(random, rows, **chosen)
    table = Table(made.frame).with_roles({name: role for name, role in _ROLES.items() if name in made.frame.columns})
    findings = ["This table is generated. It describes nothing real.", *made.findings]
    if missing:
        gaps = [pl.when(pl.Series(random.random(rows) >= missing)).then(name) for name in table.pick()]
        table = table.with_rows(table.frame.with_columns(gaps))
        findings.append(f"About {percent(missing)} of the features' values are left out at random.")
    return table.described(Result(findings=findings, tables=made.tables))


def _classification(
    random: Generator,
    rows: int,
    features: int = 10,
    informative: int | None = None,
    classes: Classes = 2,
    noise: float = 1,
) -> Result:
    members, kinds = _members(random, rows, classes)
    informative, account = _informative(informative, features, "class")
    centres = np.zeros((kinds, features))
    # Evenly spaced levels in a random order, so that every informative column tells every two classes apart.
    levels = 1.5 * (np.arange(kinds) - (kinds - 1) / 2)
    centres[:, :informative] = random.permuted(np.tile(levels, (informative, 1)), axis=1).T
    return _around(random, centres, members, noise, account)


def _clusters(random: Generator, rows: int, features: int = 2, classes: Classes = 3, noise: float = 1) -> Result:
    from scipy.spatial.distance import cdist, pdist

    members, kinds = _members(random, rows, classes)
    centres = random.random((kinds, features))
    for index in range(1, kinds):
        candidates = random.random((10, features))
        centres[index] = candidates[cdist(candidates, centres[:index]).min(axis=1).argmax()]
    centres = (centres - centres.mean(axis=0)) * 8 / pdist(centres).min()
    return _around(random, centres, members, noise, f"There are {kinds} round clusters, with centres at least 8 apart.")


def _uniform(random: Generator, rows: int, features: int = 2, classes: Classes = 2) -> Result:
    frame = _classified(random.random((features, rows)).T, _members(random, rows, classes)[0])
    account = "Every value is uniform between 0 and 1, and the class is random. Any pattern found here is chance."
    return Result(frame, findings=[account])


def _moons(random: Generator, rows: int, noise: float = 0.1) -> Result:
    members, _ = _members(random, rows, 2)
    angles = random.uniform(0, np.pi, rows)
    arcs = np.column_stack([np.cos(angles), np.sin(angles)])
    points = np.where(members[:, None] == 0, arcs, [1, 0.5] - arcs) + random.normal(0, noise, (rows, 2))
    return Result(
        _classified(points, members), findings=["The classes are two interlocking half circles.", _spread(noise)]
    )


def _rings(random: Generator, rows: int, classes: Classes = 2, noise: float = 0.1) -> Result:
    members, kinds = _members(random, rows, classes)
    angles, radii = random.uniform(0, 2 * np.pi, rows), members + 1 + random.normal(0, noise, rows)
    points = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    account = f"The classes are rings about the origin, with radii 1 to {kinds}."
    return Result(_classified(points, members), findings=[account, _spread(noise)])


def _regression(
    random: Generator, rows: int, features: int = 10, informative: int | None = None, noise: float = 1
) -> Result:
    informative, account = _informative(informative, features, "y")
    values = random.standard_normal((features, rows)).T
    slopes = np.zeros(features)
    slopes[:informative] = random.choice([-1, 1], informative) * random.uniform(1, 5, informative).round(1)
    # Summed by NumPy rather than BLAS, whose rounding depends on the thread count.
    y = 10 + (values[:, :informative] * slopes[:informative]).sum(axis=1) + random.normal(0, noise, rows)
    frame = _features(values)
    truth = pl.DataFrame({"term": ["intercept", *frame.columns], "coefficient": [10.0, *slopes]})
    findings = [account, "The dependence is linear.", _spread(noise)]
    return Result(frame.with_columns(y=y), findings=findings, tables={"True coefficients": truth})


def _baskets(random: Generator, rows: int, features: int = 50) -> Result:
    if features < 2 * _PLANTED_SETS:
        raise KutnaError(f"Baskets need at least {2 * _PLANTED_SETS} items. Raise features.")
    names = pl.Series([f"item_{index + 1:0{len(str(features))}}" for index in range(features)])
    popularity = 1 / np.arange(3, features + 3)
    baskets = [np.repeat(np.arange(rows), 1 + random.poisson(3, rows))]
    items = [random.choice(features, len(baskets[0]), p=popularity / popularity.sum())]
    # Planted among the rarer items where there are enough, so that they stand out by lift.
    rarer = random.permutation(np.arange(max(features // 2, 2 * _PLANTED_SETS)))[: 2 * _PLANTED_SETS + 2]
    planted = [np.sort(features - 1 - part) for part in np.array_split(rarer, _PLANTED_SETS)]
    for item_set in planted:
        holders = np.flatnonzero(random.random(rows) < _PLANTED_SHARE)
        baskets.append(np.repeat(holders, len(item_set)))
        items.append(np.tile(item_set, len(holders)))
    pairs = pl.Series(np.concatenate(baskets) * features + np.concatenate(items)).sort().unique(maintain_order=True)
    long = pl.DataFrame({"basket": (pairs // features).set_sorted(), "items": names.gather(pairs % features)})
    account = (
        f"Each basket holds random items out of {features:,}, the low numbers more often. {_PLANTED_SETS} item sets "
        f"are planted, each in about {percent(_PLANTED_SHARE)} of the baskets."
    )
    truth = pl.DataFrame({"items": [names.gather(item_set).to_list() for item_set in planted]})
    frame = long.group_by("basket", maintain_order=True).agg("items").drop("basket")
    return Result(frame, findings=[account], tables={"Planted item sets": truth})


def _time_series(random: Generator, rows: int, period: int = 24, noise: float = 1) -> Result:
    from scipy.signal import lfilter

    steps = np.arange(rows)
    carried = 0.5
    disturbance = lfilter([np.sqrt(1 - carried**2)], [1, -carried], random.normal(0, noise, rows))
    values = 20 + 5 * steps / rows + 5 * np.sin(2 * np.pi * steps / period) + disturbance
    times = np.datetime64("2024-01-01", "us") + steps * np.timedelta64(1, "h")
    account = (
        f"The level rises from 20 to 25, with a season of {count(period, 'row')} and amplitude 5. "
        f"Each row keeps {percent(carried)} of the noise before it."
    )
    return Result(pl.DataFrame({"time": times, "value": values}), findings=[account, _spread(noise)])


def _members(random: Generator, rows: int, classes: Classes) -> tuple[Ints, int]:
    """Each row's class, in a random order but with exact counts, and the number of classes."""
    sizes = np.ones(classes) if isinstance(classes, int) else np.array(classes)
    if not 2 <= len(sizes) <= _MOST_CLASSES:
        raise KutnaError(f"The setting classes lists {count(len(sizes), 'size')}. Give 2 to {_MOST_CLASSES:,}.")
    counts = np.diff(np.round(rows * sizes.cumsum() / sizes.sum()).astype(int), prepend=0)
    if not counts.all():
        raise KutnaError(f"With {count(rows, 'row')}, a class would be empty. Ask for more rows or fewer classes.")
    return random.permutation(np.repeat(np.arange(len(sizes)), counts)), len(sizes)


def _informative(informative: int | None, features: int, label: str) -> tuple[int, str]:
    """How many columns matter, and a sentence that names them."""
    informative = informative or min(3, features)
    if informative > features:
        raise KutnaError(f"There cannot be {informative} informative columns among {features}. Raise features.")
    names = "x1" if informative == 1 else f"x1 {'and' if informative == 2 else 'to'} x{informative}"
    return informative, f"The label {label!r} depends on {names}{', and the rest is noise' * (informative < features)}."


def _around(random: Generator, centres: Floats, members: Ints, noise: float, account: str) -> Result:
    points = random.normal(0, noise, (centres.shape[1], len(members)))
    for column, levels in zip(points, centres.T, strict=True):
        column += levels[members]
    truth = _classified(centres, np.arange(len(centres)))
    return Result(_classified(points.T, members), findings=[account, _spread(noise)], tables={"True centres": truth})


def _spread(noise: float) -> str:
    return f"The noise is normal, with standard deviation {number(noise)}."


def _features(values: Floats) -> pl.DataFrame:
    return pl.DataFrame({f"x{index + 1}": column for index, column in enumerate(values.T)})


def _classified(values: Floats, members: Ints) -> pl.DataFrame:
    kinds = int(members.max()) + 1
    names = [chr(ord("A") + index) if kinds <= 26 else f"C{index + 1:04}" for index in range(kinds)]
    return _features(values).with_columns(pl.Series("class", names).gather(members))


_MAKERS: dict[DataKind, Callable[..., Result]] = {
    "classification": _classification,
    "regression": _regression,
    "clusters": _clusters,
    "uniform": _uniform,
    "moons": _moons,
    "rings": _rings,
    "baskets": _baskets,
    "time_series": _time_series,
}
