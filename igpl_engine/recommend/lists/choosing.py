"""From a person and their filters to the picks of a list, in dense ids."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from igpl_engine.recommend.filters import Catalogue, Filters
from igpl_engine.recommend.lists.fame import fame_handicap, fewest_events
from igpl_engine.recommend.people import Person
from igpl_engine.recommend.ranker import Picks, Ranker
from igpl_engine.recommend.requests import look_up


class Chooser:
    """What is worked out once for a ranker's catalogue."""

    def __init__(self, ranker: Ranker) -> None:
        self.ranker, self.dataset = ranker, ranker.dataset

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.dataset.items)


class Offer:
    """The items that pass some filters, whoever asks. Many people's lists can share one."""

    def __init__(self, chooser: Chooser, filters: Filters) -> None:
        self.chooser, self.ranker, self.filters = chooser, chooser.ranker, filters
        self.passing = chooser.catalogue.passing(filters)
        self.unknown: tuple[str, ...] = ()
        if filters.only is not None:
            only = look_up(chooser.dataset, filters.only)
            self.passing &= self._mask_of(only.known)
            self.unknown += only.unknown
        if filters.without:
            without = look_up(chooser.dataset, filters.without)
            self.passing[without.known] = False
            self.unknown += without.unknown
        if filters.min_ratings:
            self.passing &= self.ranker.events.item_counts >= filters.min_ratings
        self.handicap = fame_handicap(self.ranker, filters.discovery)

    def allowed(self, people: Sequence[Person], n: int) -> np.ndarray:
        """A mask of the items that a list of `n` may offer to all of these people."""
        filters, mask = self.filters, self.passing.copy()
        listed = np.concatenate([one.watchlist for one in people])
        if filters.watchlist == "only":
            mask &= self._mask_of(listed)
        elif filters.watchlist == "exclude":
            mask[listed] = False
        for person in people:
            mask[person.history.items] &= filters.again
            mask[person.dismissed] = False
        if filters.watchlist == "only" or filters.only is not None:  # items that were asked for by name
            return mask
        return mask if filters.min_ratings else self._with_a_crowd(mask, n)

    def top(self, person: Person, n: int, exact: bool = False) -> Picks:
        return self.ranker.top(person.history, self.allowed([person], n), n, self.handicap, exact)

    def _with_a_crowd(self, mask: np.ndarray, n: int) -> np.ndarray:
        """The items with enough events to be judged by. If too few have, the bar drops to fill the list."""
        counts, fewest = self.ranker.events.item_counts, fewest_events(self.ranker, self.filters.discovery)
        if not fewest:
            return mask
        enough = mask & (counts >= fewest)
        if np.count_nonzero(enough) >= n or not mask.any():
            return enough
        return mask & (counts >= np.sort(counts[mask])[-n:][0])

    def _mask_of(self, items: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self.passing), bool)
        mask[items] = True
        return mask
