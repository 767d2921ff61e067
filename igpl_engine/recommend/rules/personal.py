"""The rules that follow from what people have seen, want to see, or do not want."""

from dataclasses import dataclass

import numpy as np

from igpl_engine.core.dataset import Scale
from igpl_engine.core.liking import is_disliked, liked_from
from igpl_engine.core.selection import mask_of
from igpl_engine.films.series import Series
from igpl_engine.graph.history import History
from igpl_engine.recommend.rules.base import Draft, Rule

_PRICE_OF_DISLIKE = 40.0  # for a whole scale below the bar; half a star costs more than four logs


def _own(draft: Draft) -> np.ndarray:
    return np.concatenate([one.history.items for one in draft.people])


def _watchlist(draft: Draft) -> np.ndarray:
    return np.concatenate([one.watchlist for one in draft.people])


@dataclass
class Again(Rule):
    """Leaves out what anyone has dismissed, and the items of their histories unless those are wanted."""

    again: bool | str

    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        if self.again == "only":
            allowed &= mask_of(_own(draft), len(allowed))
        for person in draft.people:
            allowed[person.dismissed] = False
            if not self.again:
                allowed[person.history.items] = False


@dataclass
class Watchlist(Rule):
    is_wanted: bool

    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        allowed &= mask_of(_watchlist(draft), len(allowed)) == self.is_wanted


@dataclass
class InOrder(Rule):
    """At most so many films of a series: the earliest that are unseen, and none after a dislike."""

    series: Series
    scale: Scale
    most: int

    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        series, own, wanted = self.series, _own(draft), _watchlist(draft)
        kept = np.concatenate([own, wanted])
        was_allowed = allowed[kept]
        for person in draft.people:
            items, disliked = person.history.items, is_disliked(person.history.ratings, self.scale)
            if disliked.any():
                allowed[series.after_dislikes(items[disliked], items[~disliked])] = False
            if len(person.dismissed):
                allowed[series.relatives(person.dismissed)] = False
        allowed[kept] = was_allowed
        allowed[own] = False  # a film that was seen holds up no other
        places = np.flatnonzero(allowed[series.members])
        labels = series.labels[places]
        allowed[series.members[places[self.most :][labels[self.most :] == labels[: -self.most]]]] = False
        allowed[own] = was_allowed[: len(own)]


@dataclass
class NoDislikes(Rule):
    """An item loses score for as far as its predicted rating is under a bar.

    With no bar given, it is the person's own mean. Someone who has named only favourites has a mean that
    few predictions reach, so that stops at the lowest rating that says "liked".
    """

    name = "predicted dislike"
    depth = 3

    scale: Scale
    bar: float | None = None

    def change(self, history: History, ratings: np.ndarray) -> np.ndarray | None:
        given = history.ratings[~np.isnan(history.ratings)]
        if self.bar is None and not len(given):
            return None
        bar = min(float(given.mean()), liked_from(self.scale)) if self.bar is None else self.bar
        return -_PRICE_OF_DISLIKE * np.fmax(bar - ratings, 0) / (self.scale.high - self.scale.low)
