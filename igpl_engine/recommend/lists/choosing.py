"""From a person and their filters to the picks of a list, in dense ids."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from igpl_engine.core.columns import POPULARITY
from igpl_engine.core.items import numbers_of
from igpl_engine.films.series import Series, series_of
from igpl_engine.graph.history import History
from igpl_engine.recommend.filters import Catalogue, Filters
from igpl_engine.recommend.lists.fame import Fame
from igpl_engine.recommend.lists.proportion import Proportion
from igpl_engine.recommend.people import Person
from igpl_engine.recommend.rankers.base import Picks, Ranker
from igpl_engine.recommend.requests import look_up
from igpl_engine.recommend.wording import feelings

_ENOUGH_FOR_A_GEM = 5  # events; with fame held against items, one enthusiast could put an unknown one on top
_GEMS_TRIED = (3, 20)  # for each place: at first, and if too few of those are predicted high enough
_VERY_GOOD = 0.75  # of the scale: about four stars of five


class Chooser:
    """What is worked out once for a ranker's catalogue."""

    def __init__(self, ranker: Ranker) -> None:
        self.ranker, self.dataset = ranker, ranker.dataset

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.dataset.items)

    @cached_property
    def fame(self) -> Fame:
        return Fame(self.dataset.items, self.ranker.events.item_counts)

    @cached_property
    def unmet_standing(self) -> np.ndarray:
        """By popularity, for items with no events. It stays under the score that one liking gives."""
        sizes = np.log1p(np.nan_to_num(numbers_of(self.dataset.items, POPULARITY)))
        return np.log(2) * (self.ranker.events.item_counts == 0) * sizes / (sizes.max() + 1)

    @cached_property
    def proportion(self) -> Proportion:
        return Proportion(self.dataset.items, self.ranker.events.item_counts)

    @cached_property
    def series(self) -> Series | None:
        return series_of(self.dataset, self.ranker.events.item_counts)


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
        self.penalty = chooser.fame.penalty(filters.discovery) if filters.discovery else None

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
        if filters.watchlist == "only" or filters.only is not None:  # the items were asked for by name
            return mask
        if filters.whole_series or not (series := self.chooser.series):
            return self._with_a_crowd(mask, n)
        for person in people:
            mask[np.setdiff1d(self._unwanted_sequels(series, person), listed, assume_unique=True)] = False
        mask = self._with_a_crowd(mask, n)
        met = np.concatenate([one.history.items for one in people])
        again, mask[met] = met[mask[met]], False  # a film that was seen holds up no other
        series.keep_firsts(mask)
        mask[again] = True
        return mask

    def top(self, person: Person, n: int, exact: bool = False) -> Picks:
        history, allowed = person.history, self.allowed([person], n)
        if not len(history.items):
            return self.ranker.top(history, allowed, n, self._strangers_penalty(), exact)
        if self.penalty is not None and not np.isnan(history.ratings).all():
            return self._gems(history, allowed, n, exact)
        picks = self.ranker.top(history, allowed, n, self.penalty, exact)
        if self.filters.narrows or not self.chooser.dataset.is_films:
            return picks
        return self.chooser.proportion.kept(
            picks, history, lambda kind, count: self.ranker.top(history, allowed & kind, count, exact=exact)
        )

    def _strangers_penalty(self) -> np.ndarray | None:
        """The most liked items come first, and then those that nobody has met, by their popularity."""
        if POPULARITY not in self.chooser.dataset.items:
            return self.penalty
        return (0 if self.penalty is None else self.penalty) - self.chooser.unmet_standing

    def _gems(self, history: History, allowed: np.ndarray, n: int, exact: bool) -> Picks:
        bar, scale = np.nanmean(history.ratings), self.chooser.dataset.scale
        very_good = scale.low + _VERY_GOOD * (scale.high - scale.low)
        for tried in _GEMS_TRIED:
            picks = self.ranker.top(history, allowed, tried * n, self.penalty, exact)
            if np.count_nonzero(picks.ratings >= bar) >= n:
                break
        else:  # someone who has named only favourites has a mean that few predictions reach
            bar = min(bar, very_good)
        return picks.take(np.flatnonzero(picks.ratings >= bar)[:n])

    def _unwanted_sequels(self, series: Series, person: Person) -> np.ndarray:
        """The families of dismissed films, and the rest of each series that the person has only disliked."""
        history, unwanted = person.history, np.empty(0, np.int64)
        if (is_disliked := feelings(history.ratings, self.chooser.dataset.scale) < 0).any():
            unwanted = series.after_dislikes(history.items[is_disliked], history.items[~is_disliked])
        return np.union1d(unwanted, series.relatives(person.dismissed)) if len(person.dismissed) else unwanted

    def _with_a_crowd(self, mask: np.ndarray, n: int) -> np.ndarray:
        """The items with enough events to be judged by. If too few have, the bar drops to fill the list."""
        counts, fewest = self.ranker.events.item_counts, self.ranker.enough_ratings()
        if self.filters.discovery:
            fewest = max(fewest, min(_ENOUGH_FOR_A_GEM, self.ranker.many_events))
        if self.filters.min_ratings or not fewest:
            return mask
        enough = mask & (counts >= fewest)
        if np.count_nonzero(enough) >= n or not mask.any():
            return enough
        return mask & (counts >= np.sort(counts[mask])[-n:][0])

    def _mask_of(self, items: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self.passing), bool)
        mask[items] = True
        return mask
