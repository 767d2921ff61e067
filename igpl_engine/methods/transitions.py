"""The next click: what other people went on to from the same item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.methods.matrices import tie_breaks
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class Transitions(Method):
    """How often each item directly followed the history's last one, which may follow itself."""

    name, label, about = "transitions", "Transition counts", "By what followed the last item"
    tasks = frozenset({"next"})

    def obstacle(self, dataset: Dataset) -> str:
        return "needs times" if dataset.arrays.timestamps is None else ""

    def fit(self, dataset: Dataset) -> None:
        events, size = dataset.arrays, len(dataset.items)
        assert events.timestamps is not None
        events = events.take(np.lexsort((events.items, events.timestamps, events.users)))
        follows = events.users[1:] == events.users[:-1]
        places = events.items[:-1][follows], events.items[1:][follows]
        self.counts = sparse.csr_array((np.ones(len(places[0])), places), (size, size))
        self.others = tie_breaks(dataset)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        scores = np.tile(self.others, (len(histories), 1))
        for row, history in zip(scores, histories, strict=True):
            for last in history.log.items[-1:]:
                span = slice(*self.counts.indptr[last : last + 2])
                row[self.counts.indices[span]] += self.counts.data[span]
        return scores
