"""The genres, period, other attributes and words of its title that an item shares with a history."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.selection import best_of
from igpl_engine.runtime.compiler import kernel
from igpl_engine.signals.facts import (
    FAME,
    is_little_known,
)
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import Related
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import NO_ITEMS, Block, Signal
from igpl_engine.signals.tokens import tokens_of
from igpl_engine.signals.views import (
    ALL,
    DISLIKED,
    LIKED,
    VIEWS,
    add_views,
    per_view,
)

_LITTLE_KNOWN = 32  # candidates among the items that the graph says little of
_DAMPING = 10.0
f32 = np.float32


class Attributes(Signal):
    name, about, is_scaled = "attributes", "It shares attributes or words with the history", True
    columns = (*per_view("tags", "words"), "lift", "lift_plain", "tags_plain", "words_plain", "has_tags")

    def prepare(self, dataset: Dataset) -> None:
        self.index, self.tokens = index_of(dataset), tokens_of(dataset)
        self.little_known = np.flatnonzero(is_little_known(self.index.facts)).astype(np.int32)

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        items = self.little_known[allowed[self.little_known]]
        if not len(items):
            return NO_ITEMS
        guesses = self.index.facts[items, FAME] + self._lifts(query, items)
        guesses = guesses if penalty is None else guesses - penalty[items]
        known = int(np.count_nonzero(allowed)) - len(items)
        return items[best_of(guesses, max(_LITTLE_KNOWN, count - known))]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        tags, words = (
            _cosines(some, query.items, query.views, items) for some in (self.tokens.tags, self.tokens.words)
        )
        lifts = self._lifts(query, items)[:, None]
        plain = np.array([lifts[:, 0], 4 * tags[:, ALL], 4 * len(query.items) * words[:, ALL]]).T
        scaled = (
            query.relative(tags, by_view=True),
            query.relative(words, by_view=True),
            query.relative(lifts),
        )
        return [*scaled, squeezed(plain), float(tags[: len(query.references), ALL].any())]

    def _lifts(self, query: Query, items: np.ndarray) -> np.ndarray:
        return _lifts(self.tokens.tags, self.tokens.tag_shares, query.items, query.views, items)


@kernel
def _cosines(tokens: Related, items: np.ndarray, views: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The cosine of each candidate's tokens with those of each view."""
    size = 0
    for item in items:
        for token in tokens.items[tokens.bounds[item] : tokens.bounds[item + 1]]:
            size = max(size, token + 1)
    slots, count = np.zeros(size, np.int32), 0
    for item in items:
        for token in tokens.items[tokens.bounds[item] : tokens.bounds[item + 1]]:
            count += slots[token] == 0
            slots[token] = slots[token] or count
    sums = np.zeros((count + 1, VIEWS), np.float32)
    for source in range(len(items)):
        for entry in range(tokens.bounds[items[source]], tokens.bounds[items[source] + 1]):
            add_views(
                sums, np.int64(slots[tokens.items[entry]]) * VIEWS, views, source, tokens.values[entry, 0]
            )
    cosines = np.zeros((len(candidates), VIEWS), np.float32)
    for row in range(len(candidates)):
        for entry in range(tokens.bounds[candidates[row]], tokens.bounds[candidates[row] + 1]):
            if tokens.items[entry] < size:
                add_views(
                    cosines, row * VIEWS, sums, np.int64(slots[tokens.items[entry]]), tokens.values[entry, 0]
                )
    return cosines


@kernel
def _lifts(
    tags: Related, shares: np.ndarray, items: np.ndarray, views: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """For each candidate, how much more of the history has its tags than of everyone's events, as a log."""
    counts, total = np.zeros(len(shares), np.float32), _DAMPING
    for source in range(len(items)):
        weight = max(1 + 0.7 * (views[source, LIKED] - views[source, DISLIKED]) / views[source, ALL], 0)
        total += weight
        for tag in tags.items[tags.bounds[items[source]] : tags.bounds[items[source] + 1]]:
            counts[tag] += weight
    for tag in range(len(shares)):
        if counts[tag]:
            counts[tag] = np.log1p(counts[tag] / (_DAMPING * (shares[tag] + 0.003)))
    found, absent = np.zeros(len(candidates), np.float32), np.log(_DAMPING / total)
    for row in range(len(candidates)):
        own = tags.items[tags.bounds[candidates[row]] : tags.bounds[candidates[row] + 1]]
        for tag in own:
            found[row] += (counts[tag] + absent * min(shares[tag] * total, 1)) / np.sqrt(f32(len(own)))
    return found
