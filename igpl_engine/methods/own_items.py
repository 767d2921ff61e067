"""The next click: people often go back to what they have just looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.methods.registry import register
from igpl_engine.methods.transitions import Transitions


@register
@dataclass(eq=False)
class OwnItems(Transitions):
    """The history's own items, the latest first. Transition counts fill the rest of the list."""

    name, label, about = "own-items", "Own items, then transitions", "The latest of the history first"

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        scores = super().scores(histories)
        for row, history in zip(scores, histories, strict=True):
            items, top = history.log.items, row.max()
            np.maximum.at(row, items, top + 1 + np.arange(len(items)))
        return scores
