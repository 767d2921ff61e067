"""Episodes on a catalogue whose later films have no ratings, as IMDb's have none in MovieLens.

People on MovieLens nearly all watch the hits, and a mixer would learn only that. So beside their whole
histories it gets narrow ones: one corner of a real history, or a made-up lover of one in the catalogue.
"""

from dataclasses import replace

import numpy as np

from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import numbers_of
from igpl_engine.core.liking import is_liked
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.signals.families.taste import Taste, shared_ties, vectors_of
from igpl_engine.signals.taste_space import AUDIENCE, AVERAGE, CIRCLE, FAME, KINDS, NEWNESS, PLACE
from igpl_engine.training.mixer.episodes import COLD, NEW, Episode, newcomer

_CORNER = 30  # films


def before(dataset: Dataset, year: int) -> Dataset:
    """Without the films from this year on, and their ratings."""
    kept = numbers_of(dataset.items, YEAR) < year
    rows = dataset.arrays.take(kept[dataset.arrays.items])
    rows = replace(rows, items=(np.cumsum(kept) - 1).astype(np.int32)[rows.items])
    return replace(dataset, items=dataset.items[kept].reset_index(drop=True), arrays=rows)


def taste_episodes(
    whole: Dataset, edge: int, users: float, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    """The graph has a share of the `users`, and only their ratings of films before the year `edge`."""
    years, rows = numbers_of(whole.items, YEAR), whole.arrays
    is_in_graph = rng.random(len(whole.user_ids)) < users
    graph = whole.with_split(rows.take(is_in_graph[rows.users] & (years[rows.items] < edge)))
    is_later, is_newest = years >= edge, years >= np.nanmax(years) - 1
    # In a table of today, the newest films have had the least time to be seen.
    assert rows.timestamps is not None
    end = np.datetime64(f"{np.nanmax(years) + 1:.0f}-07", "s").astype(np.int64)
    then = whole.with_split(rows.take(rows.timestamps < end))
    people, people_then = (
        np.flatnonzero(_went_on(whole, is_later) & ~is_in_graph),
        np.flatnonzero(_went_on(then, is_later)),
    )
    corners, episodes = _Corners(graph, rng), list[Episode]()
    while len(episodes) < count:
        history, style = _history(whole, rng.choice(people)), rng.random()
        if style < 0.33:
            episode = _only_earlier(whole, _history(then, rng.choice(people_then)), is_later, rng)
        elif style < 0.62:
            episode = newcomer(whole, history, rng)
        else:
            narrow = corners.of_history(history) if style < 0.77 else corners.made_up()
            episode = (
                corners.hated(narrow, history) if rng.random() < 0.15 else corners.loved(narrow, history)
            )
        if episode.among is None and rng.random() < 0.3:
            episode = episode._replace(task=COLD, among=is_newest if rng.random() < 0.6 else is_later)
        if len(episode.history.items) and (episode.among is None or episode.among[episode.wanted].any()):
            episodes.append(episode)
    return graph, episodes


def _went_on(dataset: Dataset, is_later: np.ndarray) -> np.ndarray:
    """A mask of the users who liked some films past the edge, as users today have."""
    rows = dataset.arrays
    is_counted = is_later[rows.items] & is_liked(rows.values, dataset.scale)
    return np.bincount(rows.users, is_counted, len(dataset.user_ids)) >= 3


def _history(dataset: Dataset, user: int) -> History:
    return events_of(dataset).history(user)._replace(user=NEW_USER, times=None)


def _only_earlier(
    whole: Dataset, history: History, is_later: np.ndarray, rng: np.random.Generator
) -> Episode:
    earlier = rng.permutation(np.flatnonzero(~is_later[history.items]))
    shown = history.take(np.sort(earlier[: rng.choice([int(rng.integers(4, 30)), 2000])]))
    wanted = history.items[is_later[history.items] & is_liked(history.ratings, whole.scale)]
    return Episode(shown, wanted, COLD, NEW_USER, is_later)


class _Corners:
    def __init__(self, graph: Dataset, rng: np.random.Generator) -> None:
        self.taste, self.scale, self.rng = Taste.of(graph), graph.scale, rng
        self.numbers = self.taste.space.numbers

    def of_history(self, history: History) -> np.ndarray:
        liked = history.items[is_liked(history.ratings, self.scale)]
        seed = self._drawn(liked, -0.5 * self.numbers[liked, FAME], 1)[0]
        return self._drawn(liked, self._likeness(liked, seed), min(_CORNER, len(liked) // 5 + 3))

    def made_up(self) -> np.ndarray:
        """Good and well-known films near one that is drawn, whether MovieLens knows them or not."""
        pool, numbers = self.taste.pool, self.numbers[self.taste.pool]
        appeal = 0.8 * numbers[:, FAME] + self.rng.uniform(0.3, 0.9) * numbers[:, AVERAGE]
        seed = self._drawn(pool, 0.4 * appeal + 0.5 * numbers[:, NEWNESS], 1)[0]
        appeal -= self.rng.uniform(0.05, 0.25) * (numbers[:, FAME] - self.numbers[seed, FAME]) ** 2
        appeal -= self.rng.uniform(1, 4) * (numbers[:, AUDIENCE] - self.numbers[seed, AUDIENCE]) ** 2
        appeal -= self.rng.uniform(0, 1.5) * abs(numbers[:, NEWNESS] - self.numbers[seed, NEWNESS])
        return self._drawn(pool, self._likeness(pool, seed) + appeal, _CORNER)

    def loved(self, corner: np.ndarray, history: History) -> Episode:
        """Part of the corner, sometimes with a few low ratings of films outside it."""
        rng, corner = self.rng, self.rng.permutation(corner)
        shown = corner[: rng.integers(1, min(15, len(corner) * 2 // 3) + 2)]
        others = rng.permutation(np.setdiff1d(history.items, corner))[: rng.choice([0, 0, len(shown) // 3])]
        ratings = np.r_[rng.choice([4, 4.5, 5, 5], len(shown)), rng.choice([1, 1.5, 2, 2.5], len(others))]
        return Episode(
            History(np.r_[shown, others], ratings.astype(np.float32)), corner[len(shown) :], NEW, NEW_USER
        )

    def hated(self, corner: np.ndarray, history: History) -> Episode:
        """Someone who hates a corner wants what a real person liked, far from it."""
        shown = self.rng.permutation(corner)[: self.rng.integers(2, 15)]
        liked = np.setdiff1d(history.items[is_liked(history.ratings, self.scale)], corner)
        nearness = (vectors_of(self.taste.space, liked) @ vectors_of(self.taste.space, shown).T).mean(1)
        ratings = self.rng.choice(self.rng.choice([0.5, 0.5, 1, 1.5], 2), len(shown))
        wanted = liked[np.argsort(nearness.numpy())[: len(liked) // 3 + 1]]
        return Episode(History(shown, ratings.astype(np.float32)), wanted, NEW, NEW_USER)

    def _likeness(self, items: np.ndarray, seed: int) -> np.ndarray:
        """Tastes differ in what they go by."""
        space, seeds = self.taste.space, np.array([seed])
        vector = vectors_of(space, seeds).numpy()[0]
        for part, most in ((PLACE, 8), (CIRCLE, 10), (KINDS, 8)):
            vector[part] *= self.rng.uniform(0.1, 1) * most
        vectors = self.taste.pool_vectors if items is self.taste.pool else vectors_of(space, items).numpy()
        return vectors @ vector + self.rng.uniform(0, 2) * shared_ties(space, items, seeds)[:, 0]

    def _drawn(self, items: np.ndarray, logits: np.ndarray, count: int) -> np.ndarray:
        return items[np.argsort(-logits - self.rng.gumbel(size=len(items)))[:count]]
