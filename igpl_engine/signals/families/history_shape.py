"""What kind of history it is. These are the same for every item, and tell the mixer what to trust."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.signals.facts import SIZE
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    ALL,
    DISLIKED,
    LAST,
    LIKED,
    STRONG,
)


class HistoryShape(Signal):
    name, about, is_scaled = "history_shape", "The length and kind of the history", True
    columns = (
        "length",
        "size",
        "references_size",
        "cold_share",
        "likes",
        "dislikes",
        "has_weights",
        "has_order",
        "newest_share",
    )
    timely = ("has_order", "newest_share")

    def prepare(self, dataset: Dataset) -> None:
        self.index = index_of(dataset)

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        index, totals = self.index, query.view_totals
        references_size = index.facts[query.references, SIZE].sum() / max(len(query.references), 1)
        shape = [
            np.log(len(query.items) + 0.5) / 2 - 1,
            query.facts[ALL, SIZE] - index.typical_size,
            (references_size - index.typical_size) / 2,
            query.views[:, ALL] @ (index.degrees[query.items] == 0),
            *(totals[view] for view in (LIKED, DISLIKED, STRONG, LAST)),
            query.views[:, LAST].max(initial=0),
        ]
        return [np.array([shape])]
