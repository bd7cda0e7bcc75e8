"""Made-up documents, and vector columns as dense arrays."""

import numpy as np
import polars as pl

import kutna as kt

THEMES = {
    "food": ["bread", "cheese", "soup", "salt", "oven", "onion", "butter", "flour"],
    "sky": ["cloud", "rain", "wind", "storm", "snow", "frost", "thunder", "fog"],
    "sport": ["goal", "match", "team", "coach", "ball", "score", "league", "referee"],
}


def themed_frame(rows=90, seed=0, themes=3):
    """Each note has words of its `theme`, among words that all share. `price` rises with the count of `cheese`."""
    random, names = np.random.default_rng(seed), list(THEMES)[:themes]
    chosen = [names[row % themes] for row in range(rows)]
    common = [f"w{number}" for number in range(30)]
    notes = [[*random.choice(THEMES[theme], 6), *random.choice(common, random.integers(1, 5))] for theme in chosen]
    x = random.normal(5, 2, rows)
    price = np.array([note.count("cheese") for note in notes]) * 3 + x + random.normal(0, 0.1, rows)
    return pl.DataFrame({"note": [" ".join(note) for note in notes], "x": x, "theme": chosen, "price": price})


def themed(*columns, label="theme", roles=None, **options):
    return kt.read(themed_frame(**options).select("note", *columns, label), label=label, roles=roles)


def documents(*texts, **columns):
    return kt.read(pl.DataFrame({"note": pl.Series(texts, dtype=pl.String), **columns}), types={"note": "text"})


def dense(table, name="note"):
    matrix = np.zeros((len(table), len(table.columns[name].terms)))
    for row, vector in zip(matrix, table[name], strict=True):
        row[vector["index"]] = vector["value"]
    return matrix
