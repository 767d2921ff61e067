"""The rules that some filters ask for, in the order in which they apply. Nothing here imports torch."""

from collections.abc import Iterable

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.films.kinds import SERIES
from igpl_engine.films.series import series_of
from igpl_engine.graph.events import events_of
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.rules.base import Draft, Rule
from igpl_engine.recommend.rules.gems import EnoughRatings, Gems
from igpl_engine.recommend.rules.general import AtMost, Boost
from igpl_engine.recommend.rules.personal import Again, InOrder, NoDislikes, Watchlist


class Untaken(Rule):
    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        allowed[draft.taken] = False


def rules_for(dataset: Dataset, filters: Filters, candidates: np.ndarray, fewest: int = 0) -> list[Rule]:
    """`candidates` is a mask, and `fewest` the number of users that the model needs an item to have."""
    counts, is_open = events_of(dataset).item_counts, not filters.names_items
    # A shop's page of named items keeps what was bought before. Nobody wants a film that they have rated.
    usual_again = filters.only is not None and not dataset.has_ratings
    rules: list[Rule] = [Again(usual_again if filters.again is None else filters.again)]
    if filters.watchlist != "include":
        rules.append(Watchlist(filters.watchlist == "only"))
    if is_open and not filters.whole_series and (series := series_of(dataset, counts)):
        rules.append(InOrder(series, dataset.scale, filters.at_most.get(SERIES, 1)))
    rules.append(Untaken())
    if filters.at_most:
        rules.append(AtMost(dataset, filters.at_most))
    if filters.boost:
        rules.append(Boost(dataset, filters.boost))
    if filters.discovery:
        rules.append(Gems(dataset, filters.discovery, candidates))
        if dataset.has_ratings:
            rules.append(NoDislikes(dataset.scale))
    if fewest and is_open and not filters.min_ratings:
        rules.append(EnoughRatings(counts, fewest))
    return rules


def allowed_by(rules: Iterable[Rule], draft: Draft, among: np.ndarray) -> np.ndarray:
    """A mask of the items, of those in the mask `among`, that may take a list's next places."""
    allowed = among.copy()
    for rule in rules:
        rule.mask(allowed, draft)
    return allowed
