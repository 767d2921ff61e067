"""What can be said of a data set's items with no network, and so before torch has loaded."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, YEAR
from igpl_engine.core.dataset import Dataset, pair_keys
from igpl_engine.profiles.importing import read_profile
from igpl_engine.recommend.filters import Catalogue

_STARTERS = 400
_FORGETTING = 0.75  # how much of a genre's recent showing still counts against it one pick later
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
        self.genres = Catalogue(dataset.items).genres
        years = dataset.items[YEAR].dropna()
        self.years = (int(years.min()), int(years.max())) if len(years) else None

    def most_liked(self, passed: set[str], n: int) -> list[str]:
        """What a Recommender gives someone with no history and no filters, less what they `passed`."""
        best = self.dataset.item_ids[self._by_liking[: n + len(passed)]]
        return [item for item in best if item not in passed][:n]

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
        """Well-known items, each unlike the last few in genre and decade."""
        rows = np.argsort(-self.counts, kind="stable")[:_STARTERS]
        items = self.dataset.items.iloc[rows]
        traits = items[GENRES] + "|" + (items[YEAR].fillna(0) // 10).astype(str)
        has = traits.str.get_dummies("|").to_numpy(float, copy=True)
        has /= np.linalg.norm(has, axis=1, keepdims=True)
        fame, recent, order = np.log1p(self.counts[rows]), np.zeros(has.shape[1]), []
        for _ in rows:
            order.append(pick := int(np.argmax(fame - 1.5 * has @ recent)))
            fame[pick], recent = -np.inf, _FORGETTING * recent + has[pick]
        return self.dataset.item_ids[rows[order]].tolist()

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


overview_of = lru_cache(4)(Overview)
