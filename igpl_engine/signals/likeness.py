"""Likeness between single items: which are most like one, and which of a history may matter to one."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.signals.directions import directions_of
from igpl_engine.signals.facts import AGE, FAME, QUALITY
from igpl_engine.signals.families.nearest_items import nearest_of
from igpl_engine.signals.families.taste import shared_ties, vectors_of
from igpl_engine.signals.index import index_of
from igpl_engine.signals.related import Related, matrix_of
from igpl_engine.signals.taste_space import AVERAGE, CIRCLE, KINDS, PLACE, taste_space_of, unit
from igpl_engine.signals.tokens import tokens_of
from igpl_engine.signals.views import ALL, DISLIKED, JUST_NOW, LIKED, views_of

_DOUBT = 8.0  # users: with this many, an item's place in the graph counts half
_BROAD = 32  # directions of the spectrum; the finer ones place an item with few users by chance


class Likeness:
    def __init__(self, dataset: Dataset) -> None:
        self.index, self.tokens = index_of(dataset), tokens_of(dataset)
        self.directions, self.nearest = directions_of(dataset), nearest_of(dataset)
        self.space = taste_space_of(dataset)

    def between(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        """[items, others], from 0 to about 1: by their users, and by their attributes and titles.

        The fewer users two items have, the more their attributes and titles count.
        """
        degrees, places = self.index.degrees, [self.directions.of(some) for some in (items, others)]
        sure = np.outer(*(np.sqrt(degrees[some] / (degrees[some] + _DOUBT)) for some in (items, others)))
        fine, broad = (_angles(*(place[:, :width] for place in places)) for width in (None, _BROAD))
        near = matrix_of(self.nearest, items, len(degrees), -1)[:, others].toarray()
        by_users = 0.6 * (broad + sure**4 * (fine - broad)) + 0.4 * near
        tags, words = (_cosines(tokens, items, others) for tokens in (self.tokens.tags, self.tokens.words))
        if len(self.tokens.tag_shares):  # a namesake of another kind and age has nothing in common
            words = words * (0.2 + 0.8 * np.sqrt(tags))
        by_facts = 0.7 * tags + 0.3 * words
        if len(self.space.vectors):
            by_facts = 0.3 * by_facts + self._by_taste(items, others)
        return 0.7 * sure * by_users + (0.5 - 0.2 * sure) * by_facts

    def _by_taste(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        space, mine = self.space, vectors_of(self.space, items)
        mine[:, PLACE] *= 0.35
        mine[:, CIRCLE] *= 0.35
        mine[:, KINDS] *= 0.25
        parts = [
            mine @ vectors_of(space, some).T for some in np.array_split(others, len(others) // 20_000 + 1)
        ]
        return np.hstack(parts).clip(0) + 0.2 * shared_ties(space, others, items).T

    def similar(self, item: int) -> np.ndarray:
        """Every item's likeness to this one, raised for being well liked, not obscure and of its age."""
        facts = self.index.facts
        standing = 1 + 0.15 * np.tanh(facts[:, QUALITY]) - 0.5 * np.exp(-facts[:, FAME] / 2)
        if len(self.space.numbers):  # of an item with few ratings, only its outside average tells
            standing *= np.exp(
                0.15 * (self.space.numbers[:, AVERAGE] - self.space.numbers[item, AVERAGE]).clip(None, 0)
            )
        standing *= np.exp(-np.abs(facts[:, AGE] - facts[item, AGE]) / 3)
        return self.between(np.array([item]), np.arange(len(facts)))[0] * standing

    def places(self, items: np.ndarray) -> np.ndarray:
        """A vector of length 1 for each item, or of zeros where nothing places it. Alike items lie near."""
        if len(self.space.vectors):
            return unit(
                np.hstack(
                    [self.space.shown[items], 0.7 * self.space.vectors[items, CIRCLE]], dtype=np.float32
                )
            )
        return unit(self.directions.of(items, _BROAD)[:, 1:] * self.directions.squares[1:_BROAD])

    def estimated_influence(self, history: History, items: np.ndarray) -> np.ndarray:
        """[items, history]: a guess at which events move each item's score most."""
        views = views_of(self.index, history)
        feeling = 1 + 0.5 * (views[:, LIKED] + views[:, DISLIKED]) / views[:, ALL]
        return self.between(items, history.items) ** 2 * feeling + history.recency * views[:, JUST_NOW]


def _angles(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    lengths = (np.sqrt(np.einsum("ij,ij->i", places, places)) + 1e-9 for places in (mine, theirs))
    # BLAS would wake its threads, which then spin on the cores that the reasons need.
    return np.maximum(np.einsum("ik,jk->ij", mine, theirs), 0) / np.outer(*lengths)


def _cosines(tokens: Related, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    width = int(tokens.items.max(initial=0)) + 1
    return (matrix_of(tokens, others, width) @ matrix_of(tokens, items, width).T).toarray().T
