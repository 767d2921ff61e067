"""From well known to hidden gems: what an item's score loses for its fame."""

import numpy as np

from igpl_engine.recommend.ranker import Ranker

_ENOUGH_FOR_A_GEM = 5
_PRICE_OF_FAME = 5.0  # for each factor of e above the ceiling; far steeper than scores rise with fame


def fame_handicap(ranker: Ranker, discovery: float) -> np.ndarray | None:
    """Discovery lowers a ceiling on an item's events, from the most that any has to what few reach."""
    if not discovery:
        return None
    sizes = np.log1p(ranker.events.item_counts)
    ceiling = (1 - discovery) * sizes.max() + discovery * np.log1p(ranker.many_events)
    return _PRICE_OF_FAME * np.maximum(sizes - ceiling, 0)


def fewest_events(ranker: Ranker, discovery: float) -> int:
    """With fame held against items, one enthusiast could put an unknown one on top."""
    return max(ranker.enough_ratings(), min(_ENOUGH_FOR_A_GEM, ranker.many_events) if discovery else 0)
