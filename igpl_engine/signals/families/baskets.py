"""How often an item is in one basket with the items of an open basket.

Such a history is read in the graph of baskets, so all other families speak of baskets then too.
"""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.selection import best_of
from igpl_engine.runtime.compiler import kernel
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import Links
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import NO_ITEMS, Block, Signal

_MOST_ITEMS, _MOST_BASKETS = 12, 20_000  # the rarest of the open basket, and a sample of the baskets of each
DAMPING = 20.0  # baskets


class Baskets(Signal):
    name, about, is_scaled = "baskets", "It is often in one basket with these items", True
    columns = (
        "count",
        "share",
        "count_plain",
        "share_plain",
        "mean_lift",
        "best_lift",
        "least_lift",
        "is_basket",
    )

    def prepare(self, dataset: Dataset) -> None:
        self.index = index_of(dataset)

    def counts(self, query: Query) -> np.ndarray:
        """[the open basket's items, all items]."""
        return _counts(self.index.links, query.items[:_MOST_ITEMS])

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        if not query.history.is_basket:
            return NO_ITEMS
        totals = query.once(self.counts).sum(0)
        items = np.flatnonzero(allowed & (totals > 0))
        return items[best_of(np.log(totals[items]) - (0 if penalty is None else penalty[items]), count // 4)]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        if not query.history.is_basket or not len(query.items):
            return []
        counts, degrees = query.once(self.counts)[:, items], self.index.degrees
        sizes = np.minimum(degrees[query.items[:_MOST_ITEMS], None], _MOST_BASKETS) + DAMPING
        usual = (degrees[items] + 1) / len(self.index.links.user_bounds)
        shares = (counts + DAMPING * usual) / sizes
        lifts, both = np.log(shares / usual) / 2, np.column_stack([counts.sum(0), shares.mean(0)])
        plain = np.log1p(both * [1, 300]) / [3, 2]
        return [query.relative(both), plain, lifts.mean(0), lifts.max(0), lifts.min(0), 1.0]


@kernel
def _counts(links: Links, items: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(items), len(links.item_bounds) - 1), np.float32)
    for row in range(len(items)):
        baskets = links.item_users[links.item_bounds[items[row]] : links.item_bounds[items[row] + 1]]
        for basket in baskets[-_MOST_BASKETS:]:
            for other in links.user_items[links.user_bounds[basket] : links.user_bounds[basket + 1]]:
                counts[row, np.uint32(other)] += np.float32(1)
    return counts
