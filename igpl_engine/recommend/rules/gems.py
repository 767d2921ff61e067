"""How well known items are, and what hidden gems hold that against them. Nothing here imports torch."""

from dataclasses import dataclass

import numpy as np

from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import numbers_of, renown
from igpl_engine.core.prepared import derived
from igpl_engine.graph.events import events_of
from igpl_engine.recommend.rules.base import Draft, Rule

_HITS = 12  # the best-known items of an age, which the others are measured against
_FEWEST_OF_AN_AGE = 150
_SHARE_HIDDEN = 0.85
_PRICE_OF_FAME = 5.0  # for each factor of e above the ceiling; far steeper than scores rise with fame


class Gems(Rule):
    """Discovery lowers a ceiling on fame, from that of the best-known candidate to what few of them pass.

    So each step does something among new releases or westerns too.
    """

    name = "hidden gems"

    def __init__(self, dataset: Dataset, discovery: float, candidates: np.ndarray) -> None:
        fame = _fame(dataset)
        known = fame[:, candidates & (fame[0] > 0)]
        self.penalty = np.zeros(len(candidates))
        if known.size:
            ceilings = (1 - discovery) * known.max(1) + discovery * np.quantile(known, _SHARE_HIDDEN, 1)
            self.penalty += _PRICE_OF_FAME * (fame - ceilings[:, None]).max(0, initial=0)


@dataclass
class EnoughRatings(Rule):
    """Keeps the items with enough users to be judged by. If too few have, the bar drops to fill the list."""

    counts: np.ndarray
    fewest: int

    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        enough = allowed & (self.counts >= self.fewest)
        if np.count_nonzero(enough) < draft.wanted and allowed.any():
            enough = self.counts >= np.sort(self.counts[allowed])[-draft.wanted :][0]
        allowed &= enough


@derived
def _fame(dataset: Dataset) -> np.ndarray:
    """[2, items]: log(renown), and that less the mean log(renown) of the hits of the item's age.

    A new film has had little time to collect ratings, and so have the hits of its year. A gem is little known
    by both measures.
    """
    sizes = np.log1p(renown(dataset.items, events_of(dataset).item_counts))
    return np.array([sizes, sizes - _hits_by_age(sizes, numbers_of(dataset.items, YEAR))], np.float32)


def _hits_by_age(sizes: np.ndarray, years: np.ndarray) -> np.ndarray:
    """An age is a year, with as many of the years around it as it takes to have enough items."""
    hits = np.full(len(sizes), np.sort(sizes)[-_HITS:].mean())
    order = np.argsort(years)[: np.count_nonzero(~np.isnan(years))]
    _, starts, lengths = np.unique(years[order], return_index=True, return_counts=True)
    for start, length in zip(starts, lengths, strict=True):
        around = max(_FEWEST_OF_AN_AGE - length, 0) // 2
        peers = sizes[order[max(start - around, 0) : start + length + around]]
        hits[order[start : start + length]] = np.sort(peers)[-_HITS:].mean()
    return hits
