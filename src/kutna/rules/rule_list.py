"""A list of rules with their counts: as a frame, in words and as charts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.charts.network import network
from kutna.charts.points import Values, scatter
from kutna.core.arrays import Ints
from kutna.core.result import Chart
from kutna.core.sampling import sample_rows
from kutna.core.state import Stored
from kutna.core.words import number, p_value, percent
from kutna.rules.items import Items
from kutna.rules.measures import RuleCounts
from kutna.rules.sets import ItemSets

_MOST_LINKS = 24
# The rules to show are picked from this many.
_SHORTLIST = 1000


@dataclass(frozen=True)
class RuleList(Stored):
    items: Items
    antecedents: ItemSets
    consequents: ItemSets
    counts: RuleCounts

    def __len__(self) -> int:
        return len(self.antecedents)

    def take(self, which: Ints) -> RuleList:
        return RuleList(self.items, self.antecedents.take(which), self.consequents.take(which), self.counts.take(which))

    def trimmed(self) -> RuleList:
        """The same rules, knowing only the items that they use."""
        used = np.zeros(len(self.items), np.bool_)
        used[self.antecedents.items] = used[self.consequents.items] = True
        if used.all():
            return self
        sides = self.antecedents.renumbered(used), self.consequents.renumbered(used)
        return RuleList(self.items.only(used), *sides, self.counts)

    def frame(self, in_words: bool) -> pl.DataFrame:
        names = self.items.names
        sides = {"antecedent": self.antecedents.as_lists(names), "consequent": self.consequents.as_lists(names)}
        return pl.DataFrame(({"rule": self.sentences()} if in_words else {}) | sides | self.counts.columns())

    def sentences(self) -> pl.Series:
        ifs, thens = (side.as_lists(self.items.phrases) for side in (self.antecedents, self.consequents))
        sentence = pl.format("IF {} THEN {}", pl.col("if").list.join(" AND "), pl.col("then").list.join(" AND "))
        return pl.DataFrame({"if": ifs, "then": thens}).select(sentence).to_series()

    def clearest(self, most: int, among: Ints | None = None) -> list[int]:
        """The rules whose sides go together most clearly, less any that only turns round or extends an earlier one."""
        among = np.arange(len(self)) if among is None else among
        strengths = self.counts.correlation[among]
        cutoff = np.partition(strengths, -_SHORTLIST)[-_SHORTLIST] if len(among) > _SHORTLIST else 0
        best = np.flatnonzero(strengths >= max(cutoff, 1e-9))
        picked: dict[int, set[int]] = {}
        for rule in among[best[np.argsort(-strengths[best].round(12), kind="stable")[:_SHORTLIST]]].tolist():
            own = {*self.antecedents[rule], *self.consequents[rule]}
            if not any(earlier <= own for earlier in picked.values()):
                picked[rule] = own
            if len(picked) == most:
                break
        return list(picked)

    def records(self, rules: list[int], frame: pl.DataFrame) -> list[str]:
        """A sentence for each of these rules, with its figures from `frame`."""
        rows = (frame.row(rule, named=True) for rule in rules)
        return [
            f"{sentence}: true in {number(row['a'], 4)} of {number(row['a'] + row['b'], 4)} cases "
            f"({percent(row['confidence'])}), against {percent(row['base_rate'])} of all baskets "
            f"(lift {number(row['lift'], 2)}, {p_value(row['p'])})."
            for sentence, row in zip(self.take(np.array(rules, np.int64)).sentences(), rows, strict=True)
        ]

    def charts(self) -> list[Chart]:
        if not len(self):
            return []
        return [self._network(), self._support_and_confidence()]

    def _network(self) -> Chart:
        """Items as nodes. A rule with several conditions passes through a node of its own."""
        rules = self.clearest(_MOST_LINKS) or [0]
        # Such a node takes up room too.
        arrows = np.cumsum([2 * len(self.antecedents[rule]) - 1 for rule in rules])
        rules = rules[: max(1, int(np.sum(arrows <= _MOST_LINKS)))]
        node_of: dict[int, int] = {}
        links = []
        for rule, lift in zip(rules, self.counts.take(np.array(rules)).lift.tolist(), strict=True):
            ifs, thens = self.antecedents[rule], self.consequents[rule]
            hub = ifs[0] if len(ifs) == 1 else -1 - rule
            for ends in [*((item, hub) for item in ifs if item != hub), *((hub, item) for item in thens)]:
                links.append((*(node_of.setdefault(end, len(node_of)) for end in ends), lift))
        names = ["AND" if item < 0 else self.items.phrases[item] for item in node_of]
        sources, targets, lifts = map(np.array, zip(*links, strict=True))
        title = "The rules as a network" if len(rules) == len(self) else "The clearest rules as a network"
        note = "Arrows lead from IF to THEN." + (f" {len(rules)} of {len(self):,} rules." * (len(rules) < len(self)))
        return network(title, names, sources, targets, lifts, "lift", directed=True, note=note)

    def _support_and_confidence(self) -> Chart:
        counts = self.counts
        kept = sample_rows(len(self), axes=[counts.both, counts.lift])
        # The highest lifts are drawn last, so that they show.
        shown = self.take(kept[np.argsort(counts.lift[kept], kind="stable")])
        return scatter(
            "Support against confidence",
            100 * shown.counts.both / counts.tally.total,
            100 * shown.counts.confidence,
            "Support (% of baskets)",
            "Confidence (%)",
            colour=Values("Lift", shown.counts.lift),
            hover=shown.sentences().to_list(),
            note=f"A sample of {len(shown):,} of {len(self):,} rules, which keeps the extremes."
            * (len(shown) < len(self)),
        )
