"""The terms that set each cluster of documents apart."""

import numpy as np
import polars as pl

from kutna.cluster.membership import CLUSTER, Membership
from kutna.core.vectors import vectors_in

_TERMS_A_CLUSTER = 10


def leading_terms(members: Membership) -> pl.DataFrame:
    """For each cluster, the terms whose mean weight is furthest above that in the other rows. Empty with no vectors."""
    lines = []
    for vector in vectors_in(members.table, members.space.columns):
        matrix, names, size = vector.matrix(members.table), vector.names, members.weights.sum()
        totals = members.weights @ matrix
        for cluster, rows in enumerate(members.rows):
            if len(rows):
                own = members.weights[rows] @ matrix[rows]
                inside, outside = own / members.sizes[cluster], (totals - own) / (size - members.sizes[cluster] or 1)
                above = np.flatnonzero(inside > outside + 1e-12)
                leading = above[np.argsort((outside - inside)[above].round(12), kind="stable")[:_TERMS_A_CLUSTER]]
                lines += [(cluster, names[term], inside[term], max(outside[term], 0)) for term in leading]
    schema = {CLUSTER: pl.Int64, "term": pl.String, "weight": pl.Float64, "weight_elsewhere": pl.Float64}
    frame = pl.DataFrame(lines, schema, orient="row")
    return frame.sort(CLUSTER, (pl.col("weight_elsewhere") - pl.col("weight")).round(12), maintain_order=True)
