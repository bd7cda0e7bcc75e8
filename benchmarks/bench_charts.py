"""Each chart of 1,000,000 rows: the time from the table to its JSON specification, and the size of that."""

import json

import numpy as np
import polars as pl
from harness import seconds

import kutna as kt

ROWS = 1_000_000
CHARTS = {
    "Scatter, by category": lambda t: kt.plot_scatter(t, "a", "b", color="kind"),
    "Bubbles": lambda t: kt.plot_scatter(t, "a", "b", color="walk", size="amount", shape="kind"),
    "3-D scatter": lambda t: kt.plot_scatter_3d(t, "a", "b", "walk", color="kind"),
    "Scatter matrix of 5 columns": lambda t: kt.plot_scatter_matrix(t, color="kind"),
    "Parallel coordinates": lambda t: kt.plot_parallel(t, color="kind"),
    "Line": lambda t: kt.plot_line(t, "when", "walk"),
    "Lines by category, unsorted": lambda t: kt.plot_line(t, "a", "b", color="kind"),
    "Bars of 50,000 categories": lambda t: kt.plot_bar(t, "customer", "amount"),
    "Stacked bars": lambda t: kt.plot_bar(t, "when", color="kind", mode="stacked"),
    "3-D bars of medians": lambda t: kt.plot_bar(t, "shop", "amount", color="kind", aggregate="median", mode="3d"),
    "Pie": lambda t: kt.plot_pie(t, "kind"),
    "Polar rose": lambda t: kt.plot_polar(t, "direction", color="kind"),
    "Radar": lambda t: kt.plot_polar(t, color="kind"),
    "Histogram": lambda t: kt.plot_histogram(t, "a", color="kind"),
    "Boxes": lambda t: kt.plot_box(t, "amount", by="kind"),
    "Heatmap": lambda t: kt.plot_heatmap(t, "a", "b"),
    "Network": lambda t: kt.plot_network(t, "customer", "shop", "amount"),
}


def rows():
    random = np.random.default_rng(1)
    frame = {
        "a": random.normal(size=ROWS),
        "b": random.standard_t(3, ROWS),
        "walk": random.normal(size=ROWS).cumsum(),
        "amount": random.lognormal(3, 1, ROWS),
        "direction": random.uniform(0, 360, ROWS),
        "when": np.datetime64("2020-01-01", "ms") + 60_000 * np.arange(ROWS),
        "kind": "kind " + pl.Series(np.minimum(random.geometric(0.7, ROWS), 7)).cast(pl.String),
        "shop": "shop " + pl.Series(random.integers(0, 20, ROWS)).cast(pl.String),
        "customer": "customer " + pl.Series(random.integers(0, 50_000, ROWS)).cast(pl.String),
    }
    return kt.read(pl.DataFrame(frame))


if __name__ == "__main__":
    table = rows()
    print(f"\n## Charts of {ROWS:,} rows\n\n| Chart | Time | Specification |\n|---|---|---|")
    for name, plot in CHARTS.items():
        took, text = seconds(lambda plot=plot: json.dumps(plot(table).chart_specs()), repeats=3)
        print(f"| {name} | {took:.2f} s | {len(text) / 1000:,.0f} kB |", flush=True)
