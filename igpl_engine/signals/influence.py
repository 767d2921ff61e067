"""Likeness between single items: which are most like one, and which of a history may matter to one."""

import numpy as np
from scipy import sparse

from igpl_engine.graph.history import History
from igpl_engine.signals.facts import AGE, FAME, QUALITY
from igpl_engine.signals.links import Related
from igpl_engine.signals.reading import Signals
from igpl_engine.signals.views import ALL, DISLIKED, JUST_NOW, LIKED, views_of

_DOUBT = 8.0  # users: with this many, an item's place in the graph counts half
_BROAD = 32  # directions of the spectrum; the finer ones place an item with few users by chance


def likeness(signals: Signals, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[items, others], from 0 to about 1: by who met them, and by their tags and titles.

    The fewer users two items have, the more their tags and titles count.
    """
    index = signals.index
    places = [
        index.spectrum[np.minimum(index.ranks[some], len(index.spectrum) - 1)] for some in (items, others)
    ]
    sure = np.outer(
        *(np.sqrt(signals.degrees[some] / (signals.degrees[some] + _DOUBT)) for some in (items, others))
    )
    fine, broad = (_angles(*(place[:, :width] for place in places)) for width in (None, _BROAD))
    near = _matrix(index.nearest, items, len(index.ranks), -1)[:, others].toarray()
    by_users = 0.6 * (broad + sure**4 * (fine - broad)) + 0.4 * near
    tags, words = (_cosines(tokens, items, others) for tokens in (index.tags, index.words))
    if len(index.tag_shares):  # a namesake of another kind and age has nothing in common
        words = words * (0.2 + 0.8 * np.sqrt(tags))
    return 0.7 * sure * by_users + (0.5 - 0.2 * sure) * (0.7 * tags + 0.3 * words)


def similar_to(signals: Signals, item: int) -> np.ndarray:
    """For every item, its likeness to this one, raised for being well liked, not obscure and of its age."""
    facts = signals.index.facts
    standing = 1 + 0.15 * np.tanh(facts[:, QUALITY]) - 0.5 * np.exp(-facts[:, FAME] / 2)
    standing *= np.exp(-np.abs(facts[:, AGE] - facts[item, AGE]) / 3)
    return likeness(signals, np.array([item]), np.arange(len(facts)))[0] * standing


def likely_influence(signals: Signals, history: History, items: np.ndarray) -> np.ndarray:
    """[items, history]: a guess at which events move each item's score most."""
    views = views_of(signals.index, history, signals.is_rated)
    feeling = 1 + 0.5 * (views[:, LIKED] + views[:, DISLIKED]) / views[:, ALL]
    return likeness(signals, items, history.items) ** 2 * feeling + history.recency * views[:, JUST_NOW]


def _angles(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    lengths = (np.sqrt(np.einsum("ij,ij->i", places, places)) + 1e-9 for places in (mine, theirs))
    return np.maximum(mine @ theirs.T, 0) / np.outer(*lengths)


def _matrix(related: Related, rows: np.ndarray, width: int, column: int = 0) -> sparse.csr_array:
    counts = related.bounds[rows + 1] - related.bounds[rows]
    bounds = np.concatenate([[0], np.cumsum(counts)])
    entries = np.arange(bounds[-1]) + np.repeat(related.bounds[rows] - bounds[:-1], counts)
    return sparse.csr_array(
        (related.values[entries, column], related.items[entries], bounds), (len(rows), width)
    )


def _cosines(tokens: Related, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    width = int(tokens.items.max(initial=0)) + 1
    return (_matrix(tokens, others, width) @ _matrix(tokens, items, width).T).toarray().T
