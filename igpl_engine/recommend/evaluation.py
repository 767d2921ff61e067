"""Should this model be trusted on this data? Held-out figures beside two simple baselines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.metrics import TOP, ndcg, relevant_from, rmse
from igpl_engine.errors import IgplError
from igpl_engine.graph.rating_graph import History, RatingGraph
from igpl_engine.networks.calibration import scorer_for
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.model import Model
from igpl_engine.networks.scorer import OnProgress, Scorer
from igpl_engine.networks.workers import choose_device
from igpl_engine.recommend.ranker import Ranker

_HELD_OUT, _MOST_HELD_OUT = 0.1, 20_000
_ENOUGH_RATINGS, _ENOUGH_USERS = 200, 30  # with fewer, chance outweighs any difference between methods
_NO_HISTORY = History(np.empty(0, np.int32), np.empty(0, np.float32))


@dataclass(frozen=True, eq=False)
class Evaluation:
    table: pd.DataFrame  # method, rmse, ndcg: the model, damped biases and most liked; NaN where undefined
    split: str
    ratings: int  # held out
    users: int  # whose lists were judged
    too_sparse: bool
    verdict: str


def evaluate(
    dataset: Dataset,
    model: Model | None = None,
    *,
    users: int = 200,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Evaluation:
    """RMSE and NDCG@10 on a benchmark's test split, or else on a random tenth that is taken out of the graph.

    Lists are judged for at most `users` people, each against their held-out high ratings.
    """
    if users < 0 or seed < 0:
        raise IgplError("The number of users and the seed must be 0 or more.")
    model = model or load_model()
    split = dataset if dataset.test_arrays else dataset.hold_out(_HELD_OUT, seed, _MOST_HELD_OUT)
    scorer = scorer_for(split, model, choose_device(device))
    graph, ranker, test = scorer.graph, Ranker(scorer), _test(split)

    errors = [np.nan] * 3
    if test:
        errors[:2] = held_out_rmse(split, scorer), rmse(damped_biases(graph, test), test.values)
    by_bias = np.argsort(-graph.adjacency.bias[graph.n_users : -1], kind="stable")
    listers: list[Callable[[History, np.ndarray], np.ndarray]] = [
        lambda history, unrated: _own_list(ranker, history, unrated),
        lambda _, unrated: by_bias[unrated[by_bias]][:TOP],
        lambda _, unrated: ranker.top(_NO_HISTORY, unrated, TOP)[0],
    ]
    gains = []
    for history, unrated, relevant, total in _list_cases(split, graph, users, seed):
        gains.append([ndcg(lister(history, unrated), relevant) for lister in listers])
        if on_progress:
            on_progress(len(gains), total)

    methods = [model.label, "Damped biases", "Most liked"]
    table = pd.DataFrame({"method": methods, "rmse": errors, "ndcg": np.mean(gains, 0) if gains else np.nan})
    informed = np.count_nonzero((graph.user_degrees[test.users] > 0) & (graph.item_degrees[test.items] > 0))
    too_sparse = informed < _ENOUGH_RATINGS or len(gains) < min(_ENOUGH_USERS, users)
    verdict = _verdict(table) if not too_sparse else _too_sparse(int(informed), len(gains))
    if split is not dataset and model.card.data.fingerprint == dataset.fingerprint:
        verdict += (
            " The model was trained on this data, held-out ratings included, so its figures may flatter it."
        )
    name = "the test split" if split is dataset else "ratings held out at random"
    return Evaluation(table, name, len(test), len(gains), bool(too_sparse), verdict)


def damped_biases(graph: RatingGraph, pairs: RatingArrays) -> np.ndarray:
    """The baseline that adds a user's and an item's damped bias to the mean."""
    adjacency = graph.adjacency
    biases = adjacency.bias[pairs.users] + adjacency.bias[graph.n_users + pairs.items]
    return np.clip(adjacency.mean + adjacency.deviation * biases, graph.scale.low, graph.scale.high)


def held_out_rmse(split: Dataset, scorer: Scorer) -> float:
    test = _test(split)
    return rmse(scorer(scorer.graph.known_pairs(test.users, test.items)).ratings, test.values)


def _test(split: Dataset) -> RatingArrays:
    assert split.test_arrays is not None
    return split.test_arrays


def _own_list(ranker: Ranker, history: History, unrated: np.ndarray) -> np.ndarray:
    return ranker.top(history, unrated & (ranker.graph.item_degrees >= ranker.enough_ratings()), TOP)[0]


def _list_cases(
    split: Dataset, graph: RatingGraph, most: int, seed: int
) -> Iterator[tuple[History, np.ndarray, np.ndarray, int]]:
    """For each sampled user: the history, a mask of items left, the relevant ones, and the sample's size."""
    test = _test(split)
    good = test.take((test.values >= relevant_from(split.scale)) & (graph.user_degrees[test.users] > 0))
    users = np.random.default_rng(seed).permutation(np.unique(good.users))[:most]
    for user in users:
        history, unrated = graph.history(user), graph.item_degrees > 0
        unrated[history.items] = False
        yield history, unrated, good.items[good.users == user], len(users)


def _verdict(table: pd.DataFrame) -> str:
    weaker = []
    if table.rmse[0] > table.rmse[1]:
        weaker.append("its ratings are less accurate than damped biases")
    if table.ndcg[0] < table.ndcg[2]:
        weaker.append("its lists are worse than the most liked items")
    if weaker:
        return f"On this data {' and '.join(weaker)}. Training IGPL+ on it may help."
    return "The model does at least as well as the simple baselines on this data, so it can be used as it is."


def _too_sparse(ratings: int, users: int) -> str:
    return (
        f"The data is too sparse to tell: {ratings:,} held-out ratings have a known user and item, and "
        f"{users:,} users' lists could be judged. It takes about {_ENOUGH_RATINGS} and {_ENOUGH_USERS}."
    )
