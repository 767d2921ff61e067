"""Films that nobody has rated get their fair share of a list.

Their scores rest on far less than those of rated films. Left alone, a short history gets none of them, and a
long one, which has used up what the graph vouches for, gets little else.
"""

from collections.abc import Callable
from math import ceil

import numpy as np
import pandas as pd

from igpl_engine.core.columns import POPULARITY
from igpl_engine.core.items import numbers_of
from igpl_engine.graph.history import History
from igpl_engine.recommend.rankers.base import Picks

# Shares of a list. To each is added the share of the history that such films have.
_LEAST, _MOST = 0.1, 0.2


class Proportion:
    def __init__(self, items: pd.DataFrame, counts: np.ndarray) -> None:
        self.is_unmet, votes = counts == 0, np.nan_to_num(numbers_of(items, POPULARITY))
        # Where they are only obscure leftovers, they are owed little or nothing.
        self.least = min(float(votes[self.is_unmet].sum() / max(votes.sum(), 1)), _LEAST)

    def kept(self, picks: Picks, history: History, best: Callable[[np.ndarray, int], Picks]) -> Picks:
        """`picks`, with the last of one kind exchanged for the `best` of the kind that is short."""
        n, own, is_unmet = len(picks.items), self.is_unmet[history.items].mean(), self.is_unmet[picks.items]
        count, owed = int(is_unmet.sum()), self.least + own * (self.least / _LEAST)
        fair = int(np.clip(count, min(round(n * owed), n), ceil(n * (_MOST + own))))
        if fair == count:
            return picks
        is_short = fair > count
        lacking = best(self.is_unmet == is_short, fair if is_short else n - fair)
        others = np.flatnonzero(is_unmet != is_short)[: n - len(lacking.items)]
        picks = Picks.joined([lacking, picks.take(others)])
        return picks.take(np.lexsort((picks.items, -picks.scores)))
