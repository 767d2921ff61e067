"""One list for several people."""

import numpy as np

from igpl_engine.errors import IgplError
from igpl_engine.recommend.lists.choosing import Offer
from igpl_engine.recommend.people import Person
from igpl_engine.recommend.rankers.base import Picks

_CANDIDATES = 10  # from each person's own list, for each place on the group's


def group_picks(offer: Offer, group: list[Person], n: int) -> tuple[Picks, np.ndarray]:
    """The picks, with their lowest standing and lowest predicted rating, and the ratings [people, picks]."""
    ranker, penalty = offer.ranker, offer.penalty
    histories = [person.history for person in group if len(person.history.items)]
    if not histories:
        raise IgplError("Nobody in this group has a history yet. Add some of what they like first.")
    allowed = offer.allowed(group, n)
    items = np.unique(
        np.hstack([ranker.top(one, allowed, _CANDIDATES * n, penalty).items for one in histories])
    )
    judged = [ranker.penalised(ranker.judge(person.history, items), penalty) for person in group]
    ratings = np.array([picks.ratings for picks in judged])
    own = np.array([picks.scores for picks, one in zip(judged, group, strict=True) if len(one.history.items)])
    standing = (own - own.max(1, keepdims=True, initial=-np.inf)).min(0)
    disliked = ranker.dataset.has_ratings & (ratings.min(0) < ranker.graph.adjacency.mean)
    scores = standing + disliked * (standing.min(initial=0) - 1)
    order = np.argsort(-scores, kind="stable")[:n]
    return Picks(items, scores, ratings.min(0)).take(order), ratings[:, order]
