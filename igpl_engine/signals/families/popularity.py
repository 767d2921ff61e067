"""How well known and well liked an item is, alone and beside a history's items."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.signals.facts import AGE, CROWD, FAME, QUALITY, SIZE
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    ALL,
)

f32 = np.float32


class Popularity(Signal):
    name, about, is_scaled = "popularity", "How well known and well liked it is", True
    columns = (
        *(
            "size",
            "fame",
            "quality",
            "liked_share",
            "crowd",
            "depth",
            "returns",
            "age",
            "over_typical",
            "is_cold",
        ),
        *("over_history", "over_references", "crowd_gap", "age_gap"),
    )

    def prepare(self, dataset: Dataset) -> None:
        index = index_of(dataset)
        self.facts, size, fame = index.facts, index.facts[:, SIZE], index.facts[:, FAME]
        own = np.minimum(size, 6) / 2 - 1.5, (fame - size) / 2, self.facts[:, QUALITY : AGE + 1]
        self.own = np.column_stack([*own, 0.7 * (fame - index.typical_size), f32(0.7) * (size == 0)])

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        known, references = self.facts.take(items, 0), len(query.references)
        gaps = 0.7 * (known - query.facts[ALL])
        over_references = 0.7 * (known[:, SIZE] - known[:references, SIZE].sum() / max(references, 1))
        return [
            self.own.take(items, 0),
            gaps[:, FAME],
            over_references,
            abs(gaps[:, CROWD]),
            abs(gaps[:, AGE]),
        ]
