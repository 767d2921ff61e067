"""Which of an item's reasons can be put into words that a person would agree with.

Every effect is exact, but not each reads rightly. Having rated a film at all can lift its sequel, however low
the rating, and a favourite can lower a score by drawing the list towards another taste. "Because of" a film
that one hated and "despite" one that one loved are left out here, as is a film that has nothing in common
with the pick. `Recommender.explain` has them all.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from igpl_engine.core.columns import EFFECT, RATING, TITLE
from igpl_engine.core.dataset import Scale
from igpl_engine.core.liking import is_disliked, is_liked

_SLIGHT = 0.05  # of an item's strongest effect; less is not worth naming
_MOST = 3


class Told(NamedTuple):
    """Rows of `Recommender.explain`, the strongest first."""

    because: pd.DataFrame
    despite: pd.DataFrame


def feelings(ratings: ArrayLike, scale: Scale) -> np.ndarray:
    """1 for a rating that says "liked", -1 for "disliked", and 0 for a middling one or none."""
    ratings = np.asarray(ratings, float)
    return (is_liked(ratings, scale) & ~np.isnan(ratings)).astype(int) - is_disliked(ratings, scale)


def told(explained: pd.DataFrame, scale: Scale, is_related: Callable[[int], bool] = lambda _: True) -> Told:
    """For the item, what lifts it and was liked or not rated. Against it, what lowers it and was disliked.

    A middling rating is named only where nothing better lifts the item. `is_related` is asked about rows.
    """
    effects, ratings = explained[EFFECT].to_numpy(), explained[RATING].to_numpy()
    felt, least = feelings(ratings, scale), _SLIGHT * np.abs(effects).max(initial=0)
    lifts = (effects > least) & (felt >= 0)

    def named(rows: np.ndarray) -> list[int]:
        return list(islice(filter(is_related, rows.tolist()), _MOST))

    because = named(np.flatnonzero(lifts & is_liked(ratings, scale))) or named(np.flatnonzero(lifts))
    despite = named(np.flatnonzero((effects < -least) & (felt < 0))[::-1])
    return Told(explained.iloc[because], explained.iloc[despite])


def in_words(reasons: pd.DataFrame) -> str:
    """As in "Alien (5); Brazil"."""
    return "; ".join(
        title if np.isnan(rating) else f"{title} ({rating:g})"
        for title, rating in zip(reasons[TITLE], reasons[RATING], strict=True)
    )
