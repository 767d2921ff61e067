"""The papers' gallery: the subgraphs with the highest and the lowest predicted ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, PREDICTED_RATING, USER
from igpl_engine.recommend.recommender import Recommender
from igpl_engine.recommend.subgraph import Subgraph

_MOST_TEST_PAIRS, _MOST_OWN_PAIRS = 20_000, 3000


@dataclass(frozen=True, eq=False)
class Gallery:
    highest: list[Subgraph]  # the most extreme first
    lowest: list[Subgraph]
    scored: int  # pairs, out of `available`
    available: int
    from_test: bool


def extremes(recommender: Recommender, count: int = 5, seed: int = 0) -> Gallery:
    """The extremes of the test split, or of a random sample of a large one.

    A data set without one lends a sample of its ratings, since a pair's own never reaches its subgraph.
    """
    dataset = recommender.dataset
    pool = dataset.test_arrays or dataset.arrays
    most = _MOST_TEST_PAIRS if dataset.test_arrays else _MOST_OWN_PAIRS
    # Left in random order, so that ties at the ends of the scale do not all go to the first user.
    drawn = pool.take(np.random.default_rng(seed).choice(len(pool), min(most, len(pool)), replace=False))
    users, items = dataset.user_ids.take(drawn.users), dataset.item_ids.take(drawn.items)
    pairs = pd.DataFrame({USER: users, ITEM: items})
    ranked = recommender.predict(pairs).sort_values(PREDICTED_RATING, ascending=False, kind="stable")
    top = min(count, (len(ranked) + 1) // 2)  # a tiny table shows no pair twice
    highest, lowest = (
        [recommender.subgraph(user, item) for user, item in zip(rows[USER], rows[ITEM], strict=True)]
        for rows in (ranked[:top], ranked[top:][::-1][:count])
    )
    return Gallery(highest, lowest, len(pairs), len(pool), pool is dataset.test_arrays)
