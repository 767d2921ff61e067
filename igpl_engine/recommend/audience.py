"""From an item to the users who are likeliest to want it."""

import numpy as np

from igpl_engine.core.selection import best_of
from igpl_engine.recommend.rankers.base import Ranker

_SHORTLIST, _PER_PLACE = 100, 3


def likely_users(
    ranker: Ranker, likeness: np.ndarray, item: int, n: int, again: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The best `n` users and the item's score for each. `likeness` is every item's to this one.

    The users whose items are most like it make a shortlist, and the model scores the item for those.
    """
    events, pairs = ranker.events, ranker.events.pairs
    counts = np.diff(events.by_user[0])
    guesses = np.bincount(pairs.users, (likeness**3)[pairs.items], events.n_users) / (counts + 3) ** 0.75
    is_open = counts > 0
    is_open[pairs.users[pairs.items == item]] = again
    users = np.flatnonzero(is_open)
    users = users[best_of(guesses[users], _SHORTLIST + _PER_PLACE * n)]
    if not len(users):
        return users, np.empty(0)
    scores = np.concatenate(ranker.scores([(events.history(user), np.array([item])) for user in users]))
    order = np.argsort(-scores, kind="stable")[:n]
    return users[order], scores[order]
