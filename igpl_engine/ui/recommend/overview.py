"""What can be said of a data set's items with no network, and so before torch has loaded."""

from functools import cached_property

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, RUNTIME, YEAR
from igpl_engine.core.dataset import Dataset, pair_keys
from igpl_engine.core.prepared import derived
from igpl_engine.films.series import series_of
from igpl_engine.profiles.importing import read_profile
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.columns import column_of, first_new_year
from igpl_engine.recommend.first_to_rate import first_to_rate

_EXAMPLE_SIZE = 10
_EXAMPLE_FILMS = b"""title,year,rating (0.5-5)
Alien,1979,5
Blade Runner,1982,5
2001: A Space Odyssey,1968,4.5
Fargo,1996,4.5
The Shining,1980,4
Brazil,1985,4.5
Spirited Away,2001,5
Memento,2000,4
Pretty Woman,1990,2
Batman Forever,1995,1
"""


class Overview:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, arrays = dataset, dataset.arrays
        self.counts = np.bincount(arrays.items, minlength=len(dataset.items))
        rated = arrays.rated()
        raters = np.bincount(rated.items, minlength=len(self.counts))
        self.averages = np.bincount(rated.items, rated.values, len(raters)) / np.where(raters, raters, np.nan)
        self.genres, self.first_new_year = sorted(column_of(dataset, GENRES).values), first_new_year(dataset)
        self.has_runtimes = RUNTIME in dataset.items and dataset.items[RUNTIME].notna().any()
        years = dataset.items[YEAR].dropna()
        self.years = (int(years.min()), int(years.max())) if len(years) else None

    def most_liked(self, profile: Profile, n: int) -> list[str]:
        """What a Recommender gives, with no filters, where it can read nothing in the profile's history."""
        ids, is_open = self.dataset.item_ids, np.ones(len(self.counts), bool)
        seen, dismissed, wanted = (
            ids.get_indexer(list(some)) for some in (profile.seen, profile.dismissed, profile.watchlist)
        )
        is_open[seen] = is_open[dismissed] = False
        if series := series_of(self.dataset, self.counts):
            is_open[np.setdiff1d(series.relatives(dismissed), wanted)] = False
            series.keep_firsts(is_open)
        return ids[self._by_liking[is_open[self._by_liking]][:n]].tolist()

    @cached_property
    def _by_liking(self) -> np.ndarray:
        if self.dataset.has_ratings:
            rated = self.dataset.arrays.rated()
            above = rated.items[rated.values > rated.values.mean()]
            votes = above if len(above) else rated.items
        else:  # each person counts once
            votes = pd.unique(pair_keys(self.dataset.arrays)) & 0xFFFFFFFF
        return np.argsort(-np.bincount(votes, minlength=len(self.counts)), kind="stable")

    @cached_property
    def starters(self) -> list[str]:
        return self.dataset.item_ids[first_to_rate(self.dataset)].tolist()

    @cached_property
    def example(self) -> dict[str, float]:
        """A taste for science fiction, or else an active user's best-known items. NaN is no rating."""
        dataset, arrays = self.dataset, self.dataset.arrays
        films = (
            read_profile(_EXAMPLE_FILMS, dataset).ratings if dataset.is_films and dataset.has_ratings else {}
        )
        if len(films) >= _EXAMPLE_SIZE / 2:
            return films
        user = np.argmax(np.bincount(arrays.users).clip(max=3 * _EXAMPLE_SIZE))
        own = arrays.take(np.flatnonzero(arrays.users == user))
        own = own.take(np.unique(own.items, return_index=True)[1])
        own = own.take(np.argsort(-self.counts[own.items], kind="stable")[:_EXAMPLE_SIZE])
        return dict(zip(dataset.item_ids[own.items], own.values.tolist(), strict=True))


overview_of = derived(Overview)
