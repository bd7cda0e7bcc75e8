"""Random graphs of steps, for the tests of replay. A graph depends on its seed alone, never on the data."""

import random
from functools import partial

import numpy as np
import polars as pl

import kutna as kt

ROWS = 60
# The columns that say which fold a row is in. Scrambling leaves them alone.
PLACES = ("key", "family", "time")
CITIES = ["Brno", "Cheb", "Most", "Zlin"]


def frame_for(seed, numeric):
    draw = np.random.default_rng(seed)
    x, y = draw.normal(size=(2, ROWS))
    return pl.DataFrame(
        {
            "key": np.arange(ROWS),
            "family": draw.permutation(ROWS) // 3,
            "time": draw.permutation(ROWS),
            "city": draw.permutation(CITIES * (ROWS // 4)),
            "x": x,
            "z": pl.Series(draw.normal(size=ROWS)).scatter(draw.choice(ROWS, 6), None),
            "y": x + y if numeric else np.where(x + y > 0.5, "yes", "no"),
        }
    )


def scrambled(frame, keys, columns=("city", "x", "z", "y")):
    """Other values in the rows with these keys: far-off numbers, a new city, the opposite class."""
    noise = pl.Series(np.random.default_rng(0).normal(3, 5, len(frame)))
    other = {"city": pl.lit("Aš"), "x": noise, "z": noise.reverse(), "y": -noise}
    if frame["y"].dtype == pl.String:
        other["y"] = pl.col("y").replace({"yes": "no", "no": "yes"})
    chosen = pl.col("key").is_in(list(keys))
    return frame.with_columns(pl.when(chosen).then(other[name]).otherwise(name).alias(name) for name in columns)


class Graph:
    """Builds one random graph on a frame. `trail` names its steps, and `test` holds the rows that a split set aside.

    Every step leaves the columns `key`, `city`, `x`, `z` and `y` in place, so that any other can follow.
    """

    def __init__(self, seed, frame=None, frozen=False):
        self.draw, self.trail, self.test = random.Random(seed), [], None
        self.numeric = self.draw.random() < 0.5
        self.places = self.draw.choice([{}, {}, {"family": "group"}, {"time": "order"}])
        self.frame = frame_for(seed, self.numeric) if frame is None else frame
        self.number = "y" if self.numeric else "y = 'yes'"

        # Taking some by turn makes sure that the first few seeds use every step.
        reshape = [*RESHAPES, *[None] * 5][seed % (len(RESHAPES) + 5)]
        steps = [STEPS[seed % len(STEPS)], *self.draw.choices(STEPS, k=self.draw.randint(1, 4))]
        self.draw.shuffle(steps)
        table = self.start = self.run(reshape, self.read()) if reshape else self.read()
        splits = self.draw.random() < 0.3
        for step in steps:
            # A filter above a split would change which rows the split is drawn from.
            if splits and (step in FILTERS or self.draw.random() < 0.4):
                table, splits = self.run(split, table), False
            table = self.run(step, table)
        if frozen:
            table = kt.derive(table, formulas={"frozen": "x - avg(x)"}).frozen()
        self.table = table
        self.model = (kt.linear_regression if self.numeric else partial(kt.decision_tree, max_depth=3))(table)

    def read(self):
        roles = {"key": "id", "family": "meta", "time": "meta"} | self.places
        return kt.read(self.frame, label="y", roles=roles)

    def run(self, step, table):
        self.trail.append(step.__name__)
        return step(self, table)

    def name(self):
        return f"made_{len(self.trail)}"

    def relative(self, table):
        """A table from the same rows: this one, the start of the graph, or the source read again."""
        return self.draw.choice([table, table, self.start, self.source()])

    def source(self):
        """The source read again. Below a reshape that made new rows, a lookup in that would be refused."""
        return self.start if "aggregated" in self.trail else self.read()


def split(graph, table):
    train, graph.test = kt.split(table, sampling="shuffled", seed=1)
    return train


# Reshapes. They come first, since a learned step above one is refused.


def halves_appended(graph, table):
    return kt.append(kt.filter(table, where="key % 2 = 0"), kt.filter(graph.read(), where="key % 2 = 1"))


def appended_twice(graph, table):
    return kt.append(table, graph.read())


def unpivoted(graph, table):
    return kt.unpivot(kt.derive(table, formulas={"a": "x + 1", "b": "x * x"}), ["a", "b"])


def joined_to_many(graph, table):
    visits = pl.DataFrame({"key": np.arange(2 * ROWS) % ROWS, "visit": np.arange(2 * ROWS) % 7})
    return kt.join(table, visits, on="key", many=True)


def lagged(graph, table):
    return kt.lag(table, ["x", "y"], steps=[1, 2])


def aggregated(graph, table):
    values = {name: f"max({name})" for name in table.columns if name != "key"}
    return kt.aggregate(kt.append(table, table), by="key", values=values)


# Maps, and steps that learn.


def derived(graph, table):
    return kt.derive(table, formulas={graph.name(): "x * coalesce(z, 1)"})


def sorted_by_value(graph, table):
    return kt.sort(table, by="x")


def numbered(graph, table):
    return kt.add_id(table, graph.name())


def normalized(graph, table):
    return kt.normalize(table, ["x", "z"], method=graph.draw.choice(["z_score", "min_max", "robust"]))


def filled(graph, table):
    return kt.replace_missing(table, "z")


def summarised(graph, table):
    formulas = ["x - avg(x)", "percent_rank() OVER (ORDER BY x)", f"avg({graph.number}) OVER (PARTITION BY city)"]
    return kt.derive(table, formulas={graph.name(): graph.draw.choice(formulas)})


def target_encoded(graph, table):
    return kt.encode(kt.derive(table, formulas={graph.name(): "city"}), graph.name(), method="target")


def label_rescaled(graph, table):
    return kt.normalize(table, "y") if graph.numeric else kt.replace_missing(table, "y")


# Filters, and steps for training rows only.


def filtered(graph, table):
    return kt.filter(table, where=graph.draw.choice(["x > -1.5", "key % 9 > 0 AND y IS NOT NULL"]))


def filtered_by_label(graph, table):
    return kt.filter(table, where="y < 1.5" if graph.numeric else "y = 'yes' OR x < 1")


def filtered_by_spread(graph, table):
    return kt.filter(table, where="abs(x - avg(x)) < 2 * stddev(x)")


def sampled(graph, table):
    return kt.sample(kt.shuffle(filled(graph, table)), share=0.9)


def resampled(graph, table):
    method = graph.draw.choice(["oversample", "undersample", "smote"])
    return kt.sample(table, method="bootstrap") if graph.numeric else kt.balance(table, method=method, ratio=0.9)


# Side inputs.


def looked_up(graph, table):
    cities = pl.DataFrame({"city": [*CITIES[1:], "Aš"], graph.name(): [3.0, 1.0, 2.0, 9.0]})
    return kt.join(table, cities, on="city")


def label_mean_joined(graph, table):
    side = graph.draw.choice([derived, normalized, filtered_by_label])
    relative = graph.relative(table)
    relative = kt.derive(relative, formulas={"z": "x"}) if side is derived else side(graph, relative)
    return kt.join(table, kt.aggregate(relative, by="city", values={graph.name(): f"avg({graph.number})"}), on="city")


def mean_joined_by_way_of_a_lookup(graph, table):
    means = kt.aggregate(graph.relative(table), by="city", values={graph.name(): f"avg({graph.number})"})
    return kt.join(table, kt.join(pl.DataFrame({"city": CITIES}), means, on="city"), on="city")


def lagged_mean_joined(graph, table):
    past = kt.derive(graph.source(), formulas={"past": graph.number})
    means = kt.aggregate(kt.lag(past, "past"), by="city", values={graph.name(): "avg(past_lag_1)"})
    return kt.join(table, means, on="city")


def branch_joined(graph, table):
    branch = kt.select(graph.relative(table), ["city", "x", "z"])
    branch = kt.drop_duplicates(branch, "key")
    match graph.draw.choice(["selected", "components", "encoded"]):
        case "selected":
            branch = kt.select_features(kt.normalize(branch), k=1)
        case "components":
            branch = kt.apply(kt.pca(branch, ["x", "z"], components=1), branch)
        case "encoded":
            branch = kt.encode(branch, "city", method="target")
    return kt.join(
        table, branch, on="key", columns="numeric", suffix=graph.name(), how=graph.draw.choice(["left", "inner"])
    )


def clustered(graph, table):
    clusters = kt.kmeans(kt.select(table, "x"), k=2)
    return kt.derive(kt.apply(clusters, table), formulas={graph.name(): "cluster = 0"})


RESHAPES = [halves_appended, appended_twice, unpivoted, joined_to_many, lagged, aggregated]
FILTERS = [filtered]
STEPS = [
    *(derived, sorted_by_value, numbered, normalized, filled, summarised, target_encoded, label_rescaled),
    *(filtered, filtered_by_label, filtered_by_spread, sampled, resampled),
    *(looked_up, label_mean_joined, mean_joined_by_way_of_a_lookup, lagged_mean_joined, branch_joined, clustered),
]
