"""A few numbers that change when a method's behaviour does, and stay when its code is only rearranged.

The method takes a few steps on a tiny table that never changes, and gives some ratings or scores.
"""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, ITEM, TITLE, YEAR
from igpl_engine.core.dataset import Dataset, RatingArrays, Scale
from igpl_engine.core.hashing import mix
from igpl_engine.experiments import hooks
from igpl_engine.graph.history import History
from igpl_engine.methods.method import NEW, RATINGS, Method, Query

_USERS, _ITEMS = 24, 20
_TOLERANCE = 5e-4  # far above what another processor's rounding gives, and far below one step of training
_probes: dict[tuple[type, str, str], list[float]] = {}


def probe(method: Method, output: str) -> list[float]:
    small = hooks.miniature(method, output)
    # A recipe leaves out the switches that all experiments set alike, such as `ruled`.
    switches = {name: value for name, value in vars(small).items() if isinstance(value, bool)}
    key = type(small), json.dumps([hooks.recipe(small, output), switches], sort_keys=True), output
    if key not in _probes:
        _probes[key] = [round(float(value), 6) for value in _outputs(small.fitted(_table()), output)]
    return _probes[key]


def agree(one: Sequence[float], other: Sequence[float]) -> bool:
    return len(one) == len(other) and np.allclose(one, other, rtol=_TOLERANCE, atol=_TOLERANCE)


def _outputs(fitted: Method, output: str) -> np.ndarray:
    if output == RATINGS:
        return fitted.predict(np.arange(8) * 3, np.arange(8) * 2)
    # Scores and not items, as rounding may swap two items that are level.
    histories = [History(np.arange(start, 12, 3), np.array([2, -1, 1, 0], np.float32)) for start in (0, 1)]
    queries = [Query(one, one.items) for one in histories]
    if NEW not in fitted.tasks:  # a rival at another task may read repeats, and offer them
        clicks = [History.in_order(np.array([start, 5, start, 7, 5, start, 3])) for start in (0, 1)]
        queries = [Query(one, one.items[:0], again=True) for one in clicks]
    lists = fitted.top(queries, np.ones(_ITEMS, bool), 4 if NEW in fitted.tasks else 12)
    # A shift of all of a list's scores changes nothing, so training lets it drift with the rounding.
    return np.concatenate([listed.scores - listed.scores.mean() for listed in lists])


@cache
def _table() -> Dataset:
    """Its scale lies around 0, so that the output of a barely trained network is not clipped."""
    draws = mix(np.arange(_USERS * _ITEMS, dtype=np.uint64)).reshape(_USERS, _ITEMS).astype(np.uint32)
    users, items = np.nonzero(draws % 100 < 65 - 2 * np.arange(_ITEMS))
    rest = draws[users, items].astype(np.int64) >> 8
    ratings = np.where(users % 2 == items % 2, 0.0, -2.0) + rest % 3
    events = RatingArrays(users.astype(np.int32), items.astype(np.int32), ratings, 10**9 + rest)
    ids = [f"i{item}" for item in range(_ITEMS)]
    columns = {
        ITEM: ids,
        TITLE: ids,
        YEAR: pd.array(range(2000, 2000 + _ITEMS), "Int64"),
        GENRES: ["Comedy", "Drama", "Comedy|Drama", ""] * (_ITEMS // 4),
        "popularity": pd.array(np.bincount(items) ** 2, "Int64"),
    }
    user_ids = pd.Index([f"u{user}" for user in range(_USERS)])
    return Dataset("probe", user_ids, pd.DataFrame(columns), events, Scale(-2, 2, 1))
