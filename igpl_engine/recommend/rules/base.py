"""What a rule can do to a list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.recommend.people import Person


class Draft(NamedTuple):
    """A list in the making."""

    people: Sequence[Person]
    taken: np.ndarray  # the items that have a place already, on this page or an earlier one
    wanted: int  # how many more are asked for now


class Rule:
    """A rule masks items, changes scores or reranks. It overrides what it needs, and knows no other rule.

    Changes of a score are in logs of the odds.
    """

    name = ""  # its part in a breakdown, if it changes scores
    penalty: np.ndarray | None = None  # what each item's score loses; the shortlist is picked with it
    depth = 1  # how many items must be scored for each place, so that `change` or `keep` has a choice

    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        """Clear the items that may not take the next places."""

    def change(self, history: History, ratings: np.ndarray) -> np.ndarray | None:
        """What is added to the scores of items for which the person is predicted these ratings."""
        return None

    def keep(self, items: np.ndarray, draft: Draft) -> np.ndarray | None:
        """Given items with the best first, the positions of those that get a place."""
        return None
