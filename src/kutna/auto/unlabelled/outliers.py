"""Rows that stand out, each with its reason. All rows are looked at, since a sample would miss them."""

from statistics import NormalDist

import polars as pl

import kutna as kt
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core.result import Result
from kutna.core.table import col
from kutna.core.words import cell, count, percent
from kutna.report.sections import Section

# The threshold is where chance would put this many of all the values, and never lower than `_LEAST_THRESHOLD`.
_BY_CHANCE, _LEAST_THRESHOLD = 0.002, 5.0
_FEWEST_ROWS = 20
_MOST_LISTED, _MOST_OF_A_COLUMN = 10, 3
_MOST_CELLS = 40_000_000


def find(survey: Survey) -> list[Part]:
    table, names = survey.table, survey.measurements
    if not names or len(table) < _FEWEST_ROWS:
        return []
    rows = survey.sampled(table, _MOST_CELLS // len(names), "checked_rows")
    threshold = round(max(_LEAST_THRESHOLD, -NormalDist().inv_cdf(_BY_CHANCE / 2 / (len(rows) * len(names)))), 1)
    marked = kt.detect_outliers(rows, names, method="tails", threshold=threshold, seed=survey.seed).named("outliers")
    flag, score, reason = list(marked.columns)[-3:]
    odd = marked.where(col(flag))
    if not len(odd):
        why = "No value lies far beyond the tail of its column, or far from what its row's other values suggest."
        return [Part(nothing="outliers", why=why, ends=[marked], metrics={"outliers": 0})]
    survey.marked = marked

    key = marked.with_role("id") or marked.with_role("order")
    columns = {"row": odd.numbers + 1, "why it stands out": odd[reason], "score": odd[score]}
    listing = pl.DataFrame(columns | ({"at": odd[key]} if key else {})).sort(
        "score", descending=True, maintain_order=True
    )
    # One wild column should not fill the list.
    place_in_column = pl.int_range(pl.len()).over(pl.col("why it stands out").str.split(" = ").list.first())
    listing = listing.filter((place_in_column < _MOST_OF_A_COLUMN) | (len(odd) <= _MOST_LISTED)).head(_MOST_LISTED)
    oddest = f"row {listing['row'][0]:,}" + (f" ({cell(listing['at'][0])})" if key else "")
    why = listing["why it stands out"][0]
    headline = f"One row stands out, {oddest}: {why}."
    if len(odd) > 1:
        headline = (
            f"{count(len(odd), 'row')} stand out ({percent(len(odd) / len(rows))}). The oddest is {oddest}: {why}."
        )
    findings = [
        f"In {count(len(odd), 'row')}, a value lies far beyond the rest of its column, even allowing for skew, or far "
        "from what the row's other values suggest. Each may be a mistake, or a rare case that is real.",
        *[f"Here are the oddest, up to {_MOST_OF_A_COLUMN} for any one column."] * (len(listing) < len(odd)),
        *survey.sample_note(rows),
    ]
    shown = listing.select("row", *([pl.col("at").alias(f"its {key}")] if key else []), "why it stands out")
    section = Section("Rows that stand out", Result(shown, findings=findings))
    figures = {"outliers" if len(odd) > 1 else "outlier": f"{len(odd):,}"}
    return [Part([headline], section=section, ends=[marked], metrics={"outliers": len(odd)}, figures=figures)]
