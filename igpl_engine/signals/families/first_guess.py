"""A cheap guess at every item of the catalogue. It picks the references and most of the candidates."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.selection import best_of
from igpl_engine.runtime.compiler import kernel, largest, unsigned
from igpl_engine.signals.facts import (
    FORECAST,
    QUALITY,
    SIZE,
    TREND,
)
from igpl_engine.signals.families.ease import ease_of
from igpl_engine.signals.families.nearest_items import nearest_of
from igpl_engine.signals.families.transitions import transitions_of
from igpl_engine.signals.families.walks import AGREEING, CLOSE_LATELY, Walks
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import Links
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import Related, spread
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    ALL,
    DISLIKED,
    JUST_NOW,
    LATELY,
    LIKED,
)

REFERENCES = 192
_GUIDING_USERS, _MOST_GUIDING_EVENTS = 60, 400_000
_GUIDES = 5
f32 = np.float32


class FirstGuess(Signal):
    name, about, is_scaled = "first_guess", "A quick look at similar people and items points to it", True
    columns = ("guess", "of_neighbours")

    def prepare(self, dataset: Dataset) -> None:
        self.index = index = index_of(dataset)
        self.lists = nearest_of(dataset), ease_of(dataset).strongest, transitions_of(dataset)
        self.walks = Walks.of(dataset)
        known = index.facts
        liked = np.exp(known[:, SIZE] + known[:, QUALITY])
        lately = np.exp(known[:, SIZE] + (known[:, FORECAST] + known[:, TREND]) / 2) * index.has_dates
        self.prior, self.trend = 0.4 * liked / liked.max(), 0.8 * lately / max(lately.max(), 1e-9)

    def guess(self, query: Query) -> np.ndarray:
        alike, index, recency = query.once(self.walks.alike_users), self.index, query.recency
        keys = alike.likenesses[:, AGREEING] + f32(recency) * alike.likenesses[:, CLOSE_LATELY]
        guess = self.prior + f32(recency) * self.trend if recency else self.prior.copy()
        history = query.items, index.ranks[query.items], query.views
        _add_guides(guess, index.links, *self.lists, *history, alike.users, keys, recency)
        return guess

    def references(self, query: Query) -> np.ndarray:
        others = query.once(self.guess).copy()
        others[query.items] = -1
        return best_of(others, min(REFERENCES, len(others) - len(query.items)))

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        if penalty is None and count == REFERENCES and allowed[query.references].all():
            return query.references
        items = np.flatnonzero(allowed)
        guesses = query.once(self.guess)[items]
        return items[best_of(guesses if penalty is None else np.log(guesses) - penalty[items], count)]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        return [query.relative(_with_neighbours(query.once(self.guess), self.lists[0], items))]


@kernel
def _add_guides(
    guess: np.ndarray,
    links: Links,
    nearest: Related,
    strongest: Related,
    transitions: Related,
    items: np.ndarray,
    ranks: np.ndarray,
    views: np.ndarray,
    users: np.ndarray,
    likenesses: np.ndarray,
    recency: float,
) -> None:
    """Add five cheap signals, each against its largest outside the history."""
    guides, first, second = np.zeros((_GUIDES, len(guess)), np.float32), np.int64(0), np.int64(1)
    for row in range(len(items)):
        item, view = np.int64(items[row]), views[row]
        liking = max(1 + 0.5 * (view[LIKED] - view[DISLIKED]) / view[ALL], 0.05)
        weight, recent = f32(liking * view[ALL]), f32(liking * (view[LATELY] + view[JUST_NOW]))
        spread(guides[0], nearest, item, first, weight)
        if ranks[row] < len(strongest.bounds) - 1:
            spread(guides[1], strongest, np.int64(ranks[row]), first, f32(weight + recency * recent))
        if recent > 1e-3 and recency:
            spread(guides[2], nearest, item, first, recent)
            spread(guides[3], transitions, item, second, recent)
    chosen = largest(likenesses.view(np.int32), _GUIDING_USERS)
    for row in range(len(users)):
        if chosen[row] and likenesses[row] > 0:
            own = links.user_items[links.user_bounds[users[row]] : links.user_bounds[users[row] + 1]]
            for other in own[-_MOST_GUIDING_EVENTS // _GUIDING_USERS :]:
                guides[4, np.uint32(other)] += likenesses[row]
    for signal in range(_GUIDES):
        guide, top = guides[signal], np.int32(0)
        for item in items:
            guide[item] = 0
        bits = guide.view(np.int32)  # their order is that of the values, and this loop can be vectorised
        for place in range(len(guide)):
            top = max(top, bits[place])
        best = np.full(1, top, np.int32).view(np.float32)[0]
        scale = f32((recency if signal in (2, 3) else 1.0) / (best + 1e-12))
        for place in range(len(guide)):
            guess[place] += scale * guide[place]


@kernel
def _with_neighbours(guess: np.ndarray, near: Related, items: np.ndarray) -> np.ndarray:
    """Each item's guess, and the mean guess of its nearest items."""
    found = np.empty((len(items), 2), np.float32)
    for row in range(len(items)):
        total, reach = f32(0), f32(1e-3)
        for entry in range(unsigned(near.bounds[items[row]]), unsigned(near.bounds[items[row] + 1])):
            weight = near.values[entry, 1] ** 2
            total, reach = total + weight * guess[np.uint32(near.items[entry])], reach + weight
        found[row, 0], found[row, 1] = guess[items[row]], total / reach
    return found
