"""From an item to the users who are likeliest to want it."""

import numpy as np

from igpl_engine.core.selection import best_of
from igpl_engine.recommend.rankers.base import Ranker

_SHORTLIST, _PER_PLACE = 100, 3


def likely_users(
    ranker: Ranker, likeness: np.ndarray, item: int, n: int, again: bool, offset: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """`n` users after the best `offset`, with their scores. `likeness` is every item's to this one.

    The users whose items are most like it make a shortlist, and the model scores the item for those.
    """
    events, pairs = ranker.events, ranker.events.pairs
    counts = np.diff(events.by_user[0])
    guesses = np.bincount(pairs.users, (likeness**3)[pairs.items], events.n_users) / (counts + 3) ** 0.75
    is_open = counts > 0
    is_open[pairs.users[pairs.items == item]] = again
    users, scores = np.empty(0, np.int64), np.empty(0)
    while len(users) < offset + n and len(rest := np.flatnonzero(is_open)):
        wanted = max(n, len(users))  # in blocks of n, n, 2n..., as lists are, so that no pages overlap
        rest = rest[best_of(guesses[rest], _SHORTLIST + _PER_PLACE * wanted)]
        found = np.concatenate(ranker.scores([(events.history(user), np.array([item])) for user in rest]))
        best = np.argsort(-found, kind="stable")[:wanted]
        users, scores = np.append(users, rest[best]), np.append(scores, found[best])
        is_open[rest[best]] = False
    return users[offset : offset + n], scores[offset : offset + n]
