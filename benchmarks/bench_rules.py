"""Frequent itemsets and association rules, beside PyFIM and rusket.

Each tool starts from the form that suits it: Kutna from a table of baskets, PyFIM from lists, and rusket from a ready
one-hot frame. Kutna's time runs up to a usable `.frame`. In brackets is the number of itemsets or rules.
"""

import math
import warnings
from pathlib import Path

import fim
import numpy as np
import polars as pl
import rusket
from harness import heading, race

import kutna as kt

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# Name, support and confidence.
FILES = [
    ("groceries.csv", 0.001, 0.5),
    ("fimi-retail.dat", 0.001, 0.5),
    ("fimi-mushroom.dat", 0.15, 0.95),
    ("fimi-chess.dat", 0.6, 0.98),
]


def dense_rows(rows, columns=20, values=4, groups=6):
    """Rows of categories, which lean towards those of their group."""
    random = np.random.default_rng(0)
    typical = random.integers(0, values, (groups, columns))[random.integers(0, groups, rows)]
    chosen = np.where(random.random((rows, columns)) < 0.55, typical, random.integers(0, values, (rows, columns)))
    return [[f"c{column}={value}" for column, value in enumerate(row)] for row in chosen.tolist()]


def cases():
    yield "200,000 sparse baskets", kt.generate_data("baskets", 200_000, features=1000)["items"].to_list(), 0.001, 0.5
    yield "100,000 dense rows", dense_rows(100_000), 0.03, 0.5
    for name, support, confidence in FILES if DATA.is_dir() else ():
        yield name, kt.read_baskets(DATA / name)["items"].to_list(), support, confidence


def size(name, result):
    return f"{len(result):,}"


class Case:
    def __init__(self, name, baskets, support, confidence):
        self.name, self.baskets, self.support, self.confidence = name, baskets, support, confidence
        self.table, self.one_hot = kt.read(pl.DataFrame({"items": baskets})), rusket.from_transactions(baskets)
        self.least = math.ceil(round(support * len(baskets), 6))

    def itemsets(self):
        peers = {
            "PyFIM eclat": lambda: fim.eclat(self.baskets, supp=-self.least),
            "PyFIM fpgrowth": lambda: fim.fpgrowth(self.baskets, supp=-self.least),
            "rusket fpgrowth": lambda: rusket.fpgrowth(self.one_hot, self.support),
            "rusket eclat": lambda: rusket.eclat(self.one_hot, self.support),
        }
        race(f"{self.name}, {self.support:.1%}", lambda: self._mine().frame, peers, size)

    def closed(self):
        peers = {
            f"PyFIM {method.__name__}": lambda method=method: method(self.baskets, "c", -self.least)
            for method in (fim.eclat, fim.fpgrowth)
        }
        race(f"{self.name}, {self.support:.1%}", lambda: self._mine("closed").frame, peers, size, repeats=3)

    def rules_from_baskets(self):
        """PyFIM has only this form, and only consequents of one item."""
        peer = {
            "PyFIM": lambda: fim.arules(self.baskets, -self.least, 100 * self.confidence, 2, report="abhscl", mode="o")
        }
        job = f"{self.name}, confidence {self.confidence:.0%}"
        race(job, lambda: kt.association_rules(self._mine(), self.confidence).frame, peer, size, repeats=3)

    def rules_from_itemsets(self):
        """rusket always tries consequents of any length, so the densest files get a higher support."""
        support = self.support + 0.2 * (self.support > 0.1)
        ours, theirs = kt.frequent_itemsets(self.table, support), rusket.fpgrowth(self.one_hot, support)
        peer = {"rusket": lambda: rusket.association_rules(theirs, len(self.baskets), min_threshold=self.confidence)}
        job = f"{self.name}, {support:.1%}, confidence {self.confidence:.0%}"
        race(job, lambda: kt.association_rules(ours, self.confidence, max_consequent=None).frame, peer, size, repeats=3)

    def _mine(self, kind="all"):
        return kt.frequent_itemsets(self.table, self.support, kind=kind)


JOBS = {
    "Frequent itemsets": Case.itemsets,
    "Closed itemsets": Case.closed,
    "Association rules, from baskets": Case.rules_from_baskets,
    "Association rules, from itemsets": Case.rules_from_itemsets,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    prepared = [Case(*case) for case in cases()]
    for title, job in JOBS.items():
        heading(title)
        for case in prepared:
            job(case)
