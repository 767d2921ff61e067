"""The papers' gallery: the subgraphs with the highest and the lowest predicted ratings, or else scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, PREDICTED_RATING, SCORE, USER
from igpl_engine.recommend.recommender import Recommender
from igpl_engine.recommend.subgraph import Subgraph

_MOST_TEST_PAIRS, _MOST_OWN_PAIRS = 20_000, 3000
_MOST_SCORED_PAIRS = 200  # a score takes a list's time, which is far more than a rating's


@dataclass(frozen=True, eq=False)
class Gallery:
    highest: list[Subgraph]  # the most extreme first
    lowest: list[Subgraph]
    scored: int  # pairs, out of `available`
    available: int
    from_test: bool
    figures: list[float]  # what the highest and then the lowest were ranked by


def extremes(recommender: Recommender, count: int = 5, seed: int = 0) -> Gallery:
    """The extremes of the test split, or of a random sample of a large one.

    A data set without one lends a sample of its ratings, since a pair's own never reaches its subgraph.
    """
    dataset = recommender.dataset
    pool = dataset.test_arrays or dataset.arrays
    if dataset.has_ratings:
        pool, most = pool.rated(), _MOST_TEST_PAIRS if dataset.test_arrays else _MOST_OWN_PAIRS
    else:
        most = _MOST_SCORED_PAIRS
    # Left in random order, so that ties at the ends of the scale do not all go to the first user.
    drawn = pool.take(np.random.default_rng(seed).choice(len(pool), min(most, len(pool)), replace=False))
    users, items = dataset.user_ids.take(drawn.users), dataset.item_ids.take(drawn.items)
    pairs = pd.DataFrame({USER: users, ITEM: items})
    if dataset.has_ratings:
        is_backed = recommender.ranker.graph.item_degrees[drawn.items] > 0
        pairs[SCORE] = recommender.predict(pairs)[PREDICTED_RATING].where(is_backed)
    else:
        pairs[SCORE] = [
            recommender.score(user, item)[SCORE][0] for user, item in zip(users, items, strict=True)
        ]
    ranked = pairs.dropna().drop_duplicates().sort_values(SCORE, ascending=False, kind="stable")
    top = min(count, (len(ranked) + 1) // 2)  # a tiny table shows no pair twice
    shown = pd.concat([ranked[:top], ranked[top:][::-1][:count]])
    subgraphs = [
        recommender.subgraph(user, item) for user, item in zip(shown[USER], shown[ITEM], strict=True)
    ]
    sizes = len(pairs), len(pool)
    return Gallery(subgraphs[:top], subgraphs[top:], *sizes, bool(dataset.test_arrays), shown[SCORE].tolist())
