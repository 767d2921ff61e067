"""The figures that a run reports about itself, on the ratings that it held out."""

import numpy as np

from igpl_engine.core.dataset import RatingArrays
from igpl_engine.core.metrics import TOP, ndcg, relevant_from, rmse
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.ranker import Ranker

_USERS = 100


def validation_figures(scorer: Scorer, held_out: RatingArrays | None) -> dict[str, float]:
    """The card's rmse and, for a network that ranks, its ndcg."""
    if not held_out:
        return {}
    figures = {"rmse": held_out_rmse(scorer, held_out)}
    gains = _list_gains(Ranker(scorer), held_out) if scorer.ranks else []
    return figures | ({"ndcg": float(np.mean(gains))} if gains else {})


def held_out_rmse(scorer: Scorer, held_out: RatingArrays) -> float:
    return rmse(scorer(scorer.graph.known_pairs(held_out.users, held_out.items)).ratings, held_out.values)


def _list_gains(ranker: Ranker, held_out: RatingArrays) -> list[float]:
    graph, gains = ranker.graph, []
    good = held_out.take(
        (held_out.values >= relevant_from(graph.scale)) & (graph.user_degrees[held_out.users] > 0)
    )
    for user in np.random.default_rng(0).permutation(np.unique(good.users))[:_USERS]:
        history, allowed = graph.history(user), graph.item_degrees >= ranker.enough_ratings()
        allowed[history.items] = False
        gains.append(ndcg(ranker.top(history, allowed, TOP)[0], good.items[good.users == user]))
    return gains
