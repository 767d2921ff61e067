"""Which of an item's reasons can be put into words that a person would agree with.

Every effect is exact, but not each reads rightly. Having rated a film at all can lift its sequel, however low
the rating, and a favourite can lower a score by drawing the list towards another taste. "Because of" a film
that one hated and "despite" one that one loved are left out here; `Recommender.explain` has them all.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from igpl_engine.core.columns import EFFECT, RATING, TITLE
from igpl_engine.core.dataset import Scale

_DISLIKED_BELOW, _LIKED_FROM = 0.5, 0.65  # of the scale: 2.5 stars or fewer, and 3.5 or more
_SLIGHT = 0.05  # of an item's strongest effect; less is not worth naming
_MOST = 3


class Told(NamedTuple):
    """Rows of `Recommender.explain`, the strongest first."""

    because: pd.DataFrame
    despite: pd.DataFrame


def feelings(ratings: ArrayLike, scale: Scale) -> np.ndarray:
    """1 for a rating that says "liked", -1 for "disliked", and 0 for a middling one or none."""
    share = (np.asarray(ratings, float) - scale.low) / (scale.high - scale.low)
    return (share >= _LIKED_FROM).astype(int) - (share < _DISLIKED_BELOW)


def told(explained: pd.DataFrame, scale: Scale) -> Told:
    """For the item, what lifts it and was liked or not rated. Against it, what lowers it and was disliked.

    A middling rating is named only where nothing better lifts the item.
    """
    effects, ratings = explained[EFFECT].to_numpy(), explained[RATING].to_numpy()
    felt, least = feelings(ratings, scale), _SLIGHT * np.abs(effects).max(initial=0)
    lifts = (effects > least) & (felt >= 0)
    clearly = lifts & ((felt > 0) | np.isnan(ratings))
    because, despite = (
        np.flatnonzero(clearly if clearly.any() else lifts),
        np.flatnonzero((effects < -least) & (felt < 0)),
    )
    return Told(explained.iloc[because[:_MOST]], explained.iloc[despite[::-1][:_MOST]])


def in_words(reasons: pd.DataFrame) -> str:
    """As in "Alien (5); Brazil"."""
    return "; ".join(
        title if np.isnan(rating) else f"{title} ({rating:g})"
        for title, rating in zip(reasons[TITLE], reasons[RATING], strict=True)
    )
