"""What a rating says: the one meaning of "liked" and "disliked"."""

import numpy as np

from igpl_engine.core.dataset import Scale


def liked_from(scale: Scale) -> float:
    """The lowest rating that says "liked": 4 of 5 stars, and the like on other scales."""
    return scale.low + 0.75 * (scale.high - scale.low)


def is_liked(ratings: np.ndarray, scale: Scale) -> np.ndarray:
    """The high ratings, and every event that has no rating. These are what a list should foresee."""
    return ~(ratings < liked_from(scale))


def is_disliked(ratings: np.ndarray, scale: Scale) -> np.ndarray:
    """The ratings in the lower half of the scale."""
    return ratings < (scale.low + scale.high) / 2
