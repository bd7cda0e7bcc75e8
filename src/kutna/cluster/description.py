"""Clusters described for people: size, centre, spread, most typical row and what sets each apart."""

import numpy as np
import polars as pl

from kutna.charts import clusters as drawn
from kutna.charts.terms import term_panels
from kutna.charts.theme import with_note
from kutna.cluster.coordinates import principal_axes, scaled
from kutna.cluster.leading_terms import leading_terms
from kutna.cluster.membership import CLUSTER, Membership, whole
from kutna.cluster.traits import TELLING, Trait, original_columns, traits_of
from kutna.core.arrays import Floats
from kutna.core.result import Chart, Result
from kutna.core.sampling import sample
from kutna.core.table import free_name
from kutna.core.words import cell, count, listed, percent, quoted
from kutna.stats.dominance import dominance
from kutna.stats.proximity import pairwise
from kutna.stats.space import VectorSpace

_MOST_SENTENCES = 10
_MOST_TRAITS, _MOST_WEIGHED_TRAITS = 3, 10
_MOST_TERMS = 5
_MOST_SCALED_ROWS = 600


def describe_clusters(members: Membership, centres: Floats | None = None, sampled: str = "") -> Result:
    """The frame has a row for each cluster. `centres` are the method's own points, if it has any.

    `sampled` says that the members are a sample, if they are.
    """
    original = original_columns(members)
    traits, terms = traits_of(members, original), leading_terms(members)
    typical, spreads = _typical_rows_and_spreads(members, centres)
    numbers = pl.Series(CLUSTER, range(members.clusters), pl.Int64)
    frame = pl.DataFrame(
        {
            CLUSTER: numbers,
            "rows": whole(members.sizes),
            "share": members.sizes / (members.sizes if sampled else members.weights).sum(),
            "spread": spreads,
            "typical_row": members.names(typical),
            "name": pl.Series([_name(traits, terms, cluster) for cluster in numbers], dtype=pl.String),
            "set_apart_by": pl.Series([_set_apart(traits, terms, cluster) for cluster in numbers], dtype=pl.String),
        }
    )
    key = numbers.alias(free_name(CLUSTER, original.columns))
    tables = {
        "Centres in original units": pl.DataFrame([key, *(trait.centres.alias(trait.name) for trait in traits)]),
        "Most typical rows": pl.DataFrame([key, *(original[name].gather(typical) for name in original.columns)]),
    }
    if len(terms):
        tables["Leading terms"] = terms
    if not traits and len(terms):
        del tables["Centres in original units"]
    return Result(
        frame,
        metrics={"k": members.clusters},
        findings=[
            *dominance(members.space, members.points, members.weights, "clusters"),
            *_sentences(frame),
            *[f"The sizes are of all rows, but the rest of the description is from {sampled.lower()}"] * bool(sampled),
            *members.space.notes,
        ],
        tables=tables,
        charts=lambda: [
            *(with_note(plane, sampled) for plane in _plane(members)),
            *_profile(members, traits),
            *_term_bars(terms),
        ],
    )


def _typical_rows_and_spreads(members: Membership, centres: Floats | None) -> tuple[pl.Series, pl.Series]:
    """Each cluster's row nearest to its centre, and the mean distance from that centre."""
    typical: list[int | None] = [None] * members.clusters
    spreads: list[float | None] = [None] * members.clusters
    for cluster, rows in enumerate(members.rows):
        if len(rows):
            found = members.distances(cluster, members.centre(cluster) if centres is None else centres[cluster])
            typical[cluster] = int(rows[found.argmin()])
            spreads[cluster] = float(np.average(found, weights=members.weights[rows]))
    return pl.Series(typical, dtype=pl.Int64), pl.Series(spreads, dtype=pl.Float64)


def _telling(traits: list[Trait], cluster: int) -> list[Trait]:
    strongest = sorted(traits, key=lambda trait: -round(trait.strengths[cluster], 9))
    return [trait for trait in strongest if trait.strengths[cluster] >= TELLING]


def _name(traits: list[Trait], terms: pl.DataFrame, cluster: int) -> str:
    """Its two most telling traits, less the figures in brackets that each ends with."""
    # Traits with the very same figures are likely one fact written twice.
    parts = [trait.words(cluster).rpartition(" (") for trait in _telling(traits, cluster)[:_MOST_WEIGHED_TRAITS]]
    words = [name for at, (name, _, figures) in enumerate(parts) if not at or figures != parts[0][2]]
    words += [repr(term) for term in terms.filter(pl.col(CLUSTER) == cluster)["term"][:2]] if len(terms) else []
    return listed(words[:2]) or "no trait of its own"


def _set_apart(traits: list[Trait], terms: pl.DataFrame, cluster: int) -> str:
    words = [trait.words(cluster) for trait in _telling(traits, cluster)[:_MOST_TRAITS]]
    if len(terms) and len(own := terms.filter(pl.col(CLUSTER) == cluster)["term"][:_MOST_TERMS]):
        words.append(f"the {'terms' if len(own) > 1 else 'term'} {quoted(own)}")
    return listed(words)


def _sentences(clusters: pl.DataFrame) -> list[str]:
    clusters = clusters.filter(pl.col("rows") > 0)
    shown = clusters.sort("rows", descending=True, maintain_order=True).head(_MOST_SENTENCES).sort(CLUSTER)
    sentences = []
    for row in shown.iter_rows(named=True):
        sentence = f"Cluster {row[CLUSTER]} has {count(row['rows'], 'row')} ({percent(row['share'])})"
        if row["set_apart_by"]:
            sentence += f", set apart from the rest by {row['set_apart_by']}"
        elif len(clusters) > 1:
            sentence += ", and no single column sets it apart"
        typical = "" if row["typical_row"] is None else f" Row {cell(row['typical_row'])} is the most typical."
        sentences.append(f"{sentence}.{typical}")
    if len(clusters) > len(shown):
        sentences.append(f"Those are the {len(shown)} largest of {len(clusters):,}. The tables describe them all.")
    return sentences


def _plane(members: Membership) -> list[Chart]:
    """The rows on the plane that shows most of their spread."""
    space, points, labels = members.space, members.points, members.labels
    if not isinstance(space, VectorSpace):
        rows = sample(len(points), _MOST_SCALED_ROWS)
        note = f"A sample of {len(rows):,} of {len(points):,} rows." if len(rows) < len(points) else ""
        places = scaled(pairwise(points[rows], points[rows], space.metric), 2)
        title = f"The clusters, on a map of the {space.metric} distances"
        return [drawn.plane(title, places, ["Map axis 1", "Map axis 2"], labels[rows], members.clusters, note, rows)]
    if points.shape[1] <= 2:
        points = points * space.units
    if points.shape[1] == 1:
        places = np.column_stack([points[:, 0], labels])
        return [drawn.plane("The clusters", places, [*space.design.names, "Cluster"], labels, members.clusters)]
    if points.shape[1] == 2:
        return [drawn.plane("The clusters", points, space.design.names, labels, members.clusters)]
    centred = points - points.mean(axis=0)
    if len(points) < 2 or not centred.any():
        return []
    places = centred @ principal_axes(points, 2)
    shares = (places**2).sum(axis=0) / np.einsum("ij,ij->", centred, centred)
    titles = [f"Component {n} ({percent(round(share, 6))} of the variance)" for n, share in enumerate(shares, 1)]
    return [
        drawn.plane("The clusters, on the first two principal components", places, titles, labels, members.clusters)
    ]


def _term_bars(terms: pl.DataFrame) -> list[Chart]:
    parts = terms.partition_by(CLUSTER, maintain_order=True)
    names, words = [f"Cluster {part[CLUSTER][0]}" for part in parts], [part["term"].to_list() for part in parts]
    leads = [(part["weight"] - part["weight_elsewhere"]).to_numpy() for part in parts]
    return [term_panels("The terms that set each cluster apart", names, words, leads)] if parts else []


def _profile(members: Membership, traits: list[Trait]) -> list[Chart]:
    ordered = [trait for trait in traits if trait.is_ordered]
    if len(ordered) < 2 or np.count_nonzero(members.sizes) < 2:
        return []
    differences = np.array([trait.differences for trait in ordered])
    return [drawn.profile([trait.name for trait in ordered], differences, [t.centres for t in ordered], members.sizes)]
