"""What can be said of a data set's items with no network, and so before torch has loaded."""

from functools import cached_property

import numpy as np

from igpl_engine.core.columns import GENRES, RUNTIME, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.core.selection import best_of
from igpl_engine.films.kinds import kind_of
from igpl_engine.graph.popularity import popularity_scores
from igpl_engine.profiles.importing import read_profile
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.columns import column_of, first_new_year
from igpl_engine.recommend.filters import NO_FILTERS
from igpl_engine.recommend.first_to_rate import first_to_rate
from igpl_engine.recommend.people import find_person
from igpl_engine.recommend.rules import allowed_by, rules_for
from igpl_engine.recommend.rules.base import Draft
from igpl_engine.recommend.rules.general import Where

_EXAMPLE_SIZE = 10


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
        dataset, scores = self.dataset, popularity_scores(self.dataset)
        marks = Profile(seen=profile.seen, dismissed=profile.dismissed, watchlist=profile.watchlist)
        draft = Draft([find_person(dataset, marks)], np.empty(0, np.int64), n)
        passing = Where(dataset, NO_FILTERS).passing
        items = np.flatnonzero(allowed_by(rules_for(dataset, NO_FILTERS, passing), draft, passing))
        items = items[best_of(scores[items], n)]
        return dataset.item_ids[items[np.argsort(-scores[items], kind="stable")]].tolist()

    @cached_property
    def starters(self) -> list[str]:
        return self.dataset.item_ids[first_to_rate(self.dataset)].tolist()

    @cached_property
    def example(self) -> dict[str, float]:
        """A taste for science fiction, or else an active user's best-known items. NaN is no rating."""
        dataset, arrays = self.dataset, self.dataset.arrays
        written = kind_of(dataset).example_ratings
        films = read_profile(written, dataset).ratings if written and dataset.has_ratings else {}
        if len(films) >= _EXAMPLE_SIZE / 2:
            return films
        user = np.argmax(np.bincount(arrays.users).clip(max=3 * _EXAMPLE_SIZE))
        own = arrays.take(np.flatnonzero(arrays.users == user))
        own = own.take(np.unique(own.items, return_index=True)[1])
        own = own.take(np.argsort(-self.counts[own.items], kind="stable")[:_EXAMPLE_SIZE])
        return dict(zip(dataset.item_ids[own.items], own.values.tolist(), strict=True))


overview_of = derived(Overview)
