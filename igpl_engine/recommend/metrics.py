"""How good ratings and lists are."""

import numpy as np

from igpl_engine.core.dataset import Scale

TOP = 10


def rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def ndcg(listed: np.ndarray, relevant: np.ndarray) -> float:
    """NDCG@10 of a list of items, with a gain of 1 for each relevant one."""
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    hits = np.isin(listed[:TOP], relevant)
    return float(hits @ discounts[: len(hits)] / discounts[: len(relevant)].sum())


def relevant_from(scale: Scale) -> float:
    """The lowest rating that makes an item a good recommendation: 4 of 5 stars, and the like elsewhere."""
    return scale.low + 0.75 * (scale.high - scale.low)
