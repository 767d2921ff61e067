"""The items whose ratings tell most about someone new. Nothing here imports torch.

Each pick is the well-known item whose being liked best predicts, by least squares, all else that a user
likes, given the picks before it. So two films with one audience are not both asked about.
"""

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, RANK, TITLE
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.liking import is_liked
from igpl_engine.core.prepared import derived
from igpl_engine.films.series import series_of

_ASKED, _PREDICTED, _USERS = 300, 1000, 3000  # the best-known items, and the first users
_ROUND = 20  # picks; after these little is left to predict, so the next ones start afresh
_RIDGE, _FEW_LIKES = 0.05, 5


@derived
def first_to_rate(dataset: Dataset) -> np.ndarray:
    """Rows of items, in the order in which to ask about them."""
    counts = np.bincount(dataset.arrays.items, minlength=len(dataset.items))
    known, is_askable = np.argsort(-counts, kind="stable")[:_PREDICTED], np.ones(len(counts), bool)
    if series := series_of(dataset, counts):
        series.keep_firsts(is_askable)
    asked = np.flatnonzero(is_askable[known])[:_ASKED]
    return known[asked[_greedy_order(_tastes(dataset, known), asked)]]


def first_to_rate_frame(dataset: Dataset, n: int) -> pd.DataFrame:
    frame = dataset.items[[ITEM, TITLE]].iloc[first_to_rate(dataset)[:n]].reset_index(drop=True)
    frame.insert(0, RANK, frame.index + 1)
    return frame


def _tastes(dataset: Dataset, items: np.ndarray) -> np.ndarray:
    """[users, items]: who liked what, centred, with those who like much counting no more than others."""
    arrays = dataset.arrays.take(np.flatnonzero(dataset.arrays.users < _USERS))
    arrays = arrays.take(is_liked(arrays.values, dataset.scale))
    columns = np.full(len(dataset.items), len(items))
    columns[items] = np.arange(len(items))
    liked = np.zeros((min(len(dataset.user_ids), _USERS), len(items) + 1), np.float32)
    liked[arrays.users, columns[arrays.items]] = 1
    liked = liked[:, :-1] / np.sqrt(liked[:, :-1].sum(1, keepdims=True) + _FEW_LIKES)
    return liked - liked.mean(0)


def _greedy_order(tastes: np.ndarray, asked: np.ndarray) -> list[int]:
    covariance = tastes[:, asked].T @ tastes  # of the items that may be asked about, with all
    among, told = covariance[:, asked], covariance @ covariance.T
    ridge = _RIDGE * np.diag(among).mean() + 1e-9
    order: list[int] = []
    while len(order) < len(asked):
        if len(order) % _ROUND == 0:
            left, left_told = among.copy(), told.copy()
        gains = np.diag(left_told) / (np.diag(left) + ridge)
        gains[order] = -np.inf
        order.append(pick := int(gains.argmax()))
        # Take from every item what this pick predicts of it.
        slopes = left[pick] / (left[pick, pick] + ridge)
        shared = np.outer(slopes, left_told[pick] - slopes * left_told[pick, pick] / 2)
        left_told -= shared + shared.T
        left -= np.outer(slopes, left[pick])
    return order
