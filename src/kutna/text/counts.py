"""Tokens as numbers, and their counts in each document."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import blocks, parallel_map
from kutna.core.vectors import Sparse, as_lists, flatten, sparse_matrix

_TOKENS_A_BLOCK = 2**18
_ROWS_A_BLOCK = 8192


@dataclass(frozen=True)
class Coded:
    """Documents end to end, with each token as its place in `terms`. Document i begins at `starts[i]`."""

    terms: pl.Series
    codes: Ints
    starts: Ints

    @classmethod
    def of(cls, tokens: pl.Series) -> Coded:
        """With all the terms that occur, in order of their code points."""
        flat, starts = flatten(tokens)
        # Looking a token up is much quicker than collecting it, and a sample already holds the terms of most tokens.
        step = len(flat) // _TOKENS_A_BLOCK
        terms = (flat.gather_every(step) if step > 1 else flat).unique()
        codes = _places(flat, terms)
        if len(missed := np.flatnonzero(codes < 0)):
            rest = flat.gather(missed)
            rare = rest.unique()
            codes[missed], terms = len(terms) + _places(rest, rare), pl.concat([terms, rare])
        order = terms.arg_sort().to_numpy()
        return cls(terms.gather(order), np.argsort(order).astype(np.int32)[codes], starts)

    @classmethod
    def among(cls, tokens: pl.Series, terms: pl.Series) -> Coded:
        """With only the tokens that are among these terms."""
        flat, starts = flatten(tokens)
        return cls._without_gaps(terms, _places(flat, terms), starts)

    @classmethod
    def _without_gaps(cls, terms: pl.Series, codes: Ints, starts: Ints) -> Coded:
        gaps = np.flatnonzero(codes < 0)
        return cls(terms, np.delete(codes, gaps), starts - np.searchsorted(gaps, starts))

    def respelled(self, spellings: pl.Series) -> pl.Series:
        """Lists of tokens, with each term in its new spelling. A term that has none is left out."""
        places = np.where(spellings.is_null().to_numpy(), -1, np.arange(len(spellings), dtype=np.int32))
        kept = self._without_gaps(spellings, places[self.codes], self.starts)
        return as_lists(spellings.gather(kept.codes), kept.starts)

    def counts(self) -> Sparse:
        """Documents by terms."""
        from scipy.sparse import vstack

        def count(rows: slice) -> Sparse:
            starts = self.starts[rows.start : rows.stop + 1]
            codes, width = self.codes[starts[0] : starts[-1]], len(self.terms)
            # Turning the matrix over brings repeats together, and is quicker than sorting each row.
            by_term = sparse_matrix(np.ones(len(codes), np.int32), codes, starts - starts[0], width).tocsc()
            by_term.sum_duplicates()
            return by_term.tocsr()

        parts = parallel_map(count, blocks(len(self.starts) - 1, _ROWS_A_BLOCK) or [slice(0, 0)])
        return vstack(parts, format="csr") if len(parts) > 1 else parts[0]


def term_totals(counts: Sparse, weights: Floats | None) -> tuple[Floats, Floats]:
    """How often each term occurs, and in how many documents. Weights count as repeats of their rows."""
    repeats = np.ones(counts.shape[0], np.int64) if weights is None else weights
    present = sparse_matrix(np.ones(counts.nnz, np.int8), counts.indices, counts.indptr, counts.shape[1])
    return repeats @ counts, repeats @ present


def _places(tokens: pl.Series, terms: pl.Series) -> Ints:
    """Each token's place among the terms, or -1."""
    known, places = pl.Enum(terms), np.empty(len(tokens), np.int32)

    def look_up(part: slice) -> None:
        found = tokens[part].cast(known, strict=False).to_physical().cast(pl.Int32)
        places[part] = (found.fill_null(-1) if found.has_nulls() else found).to_numpy()

    parallel_map(look_up, blocks(len(tokens), _TOKENS_A_BLOCK))
    return places
