"""The baskets of a streamed table, where a pass counts all the candidates of one length."""

from dataclasses import replace
from functools import partial

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.streaming.parts import each_part
from kutna.core.streaming.passes import Passes, glimpse, total_weight
from kutna.core.table import Table
from kutna.rules.baskets import Baskets, ItemCounts, Tally, as_whole
from kutna.rules.bits import count_sets
from kutna.rules.items import Items
from kutna.rules.sets import ItemSets


class StreamedBaskets:
    """Each row is a basket. `size`, `tally` and `item_counts` are as in `Baskets`."""

    def __init__(self, table: Table, items: Items) -> None:
        self.size, scale = len(table), 1.0
        if table.with_role("weight"):
            total = total_weight(table)
            scale = max(each_part(table, lambda part: 1.0 if (w := part.weights()) is None else as_whole(w, total)[1]))

        def prepare(part: Table, _: int) -> Baskets:
            baskets, weights = items.baskets(part, weighted=False), part.weights()
            if weights is None:
                return baskets
            whole = np.rint(weights * scale).astype(np.int64)
            return replace(baskets, weights=whole, tally=Tally(int(whole.sum()), scale))

        some = items.baskets(glimpse(table), weighted=False)
        self._passes = Passes.of(table, prepare, 8 + 8 * max(len(items.sources), len(some.items) / max(1, some.size)))
        weight, *counts = self._passes.total(lambda baskets: (baskets.tally.total, *baskets.item_counts))
        self.tally, self.item_counts = Tally(int(weight), scale), ItemCounts(*map(np.asarray, counts))

    def count(self, sets: ItemSets) -> Ints:
        return self._passes.total(partial(count_sets, sets=sets)) if len(sets) else np.zeros(0, np.int64)
