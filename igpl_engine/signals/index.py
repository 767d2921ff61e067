"""What every family of signals starts from: the graph's links, and the facts of its items."""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.liking import is_liked
from igpl_engine.graph.events import events_of
from igpl_engine.signals import facts
from igpl_engine.signals.forecast import Forecast, forecast
from igpl_engine.signals.links import Links, link, rows_in_time_order
from igpl_engine.signals.store import stored

_FIRST_DATE = 10**8  # seconds; smaller times are a count, not a clock


class Index(NamedTuple):
    links: Links
    degrees: np.ndarray  # each item's number of users
    ranks: np.ndarray  # int32 [items]: 0 for the item with the most users
    facts: np.ndarray
    calendar: np.ndarray  # see `facts.calendar_of`; empty where the data has no dates
    mean: float  # of the ratings
    deviation: float
    most_weight: float  # no pair counts for more
    typical_size: float  # of the item of a typical event
    forecast_gain: float
    forecast_hits: float
    has_ratings: bool
    has_order: bool
    has_repeats: bool

    @property
    def has_dates(self) -> bool:
        return len(self.calendar) > 0

    def best_known(self, most: int) -> np.ndarray:
        """The items with events, from the one with the most users down."""
        return np.argsort(self.ranks)[: min(max(np.count_nonzero(self.degrees), 1), most)]


@stored
def index_of(dataset: Dataset) -> Index:
    events = events_of(dataset)
    pairs, degrees, rows = events.pairs, events.item_counts, rows_in_time_order(events)
    ratings = pairs.values[~np.isnan(pairs.values)]
    mean, deviation = (float(ratings.mean()), float(ratings.std()) or 1.0) if len(ratings) else (0.0, 1.0)
    liking = facts.liking_of(pairs, mean, deviation)
    times, calendar, quantiles = pairs.timestamps, np.empty(0), np.zeros(len(pairs), np.float32)
    if times is not None and dataset.has_dates and times.max(initial=0) > _FIRST_DATE:
        calendar = facts.calendar_of(times)
        quantiles = facts.time_quantiles(calendar, times)
    elif times is not None:
        bounds, owners = events.by_user[0], pairs.users[rows]
        quantiles[rows] = (np.arange(len(rows)) - bounds[owners] + 0.5) / np.diff(bounds)[owners]
    known = facts.item_facts(dataset, pairs, liking, quantiles, len(calendar) > 0)
    coming = Forecast(known[:, facts.FORECAST])
    if len(calendar):
        coming = forecast(pairs, is_liked(pairs.values, dataset.scale), quantiles, len(degrees))
    known[:, facts.FORECAST] = coming.items
    return Index(
        link(pairs, events.by_user[0], rows, len(degrees), liking, quantiles),
        degrees,
        np.argsort(np.argsort(-degrees, kind="stable")).astype(np.int32),
        known,
        calendar,
        mean,
        deviation,
        1.0 if pairs.weights is None else facts.ceiling_of(pairs.weights),
        float(known[:, facts.SIZE] @ degrees / max(len(pairs), 1)),
        float(coming.gain),
        float(coming.hits),
        dataset.has_ratings,
        times is not None and len(pairs) > int(np.count_nonzero(np.diff(events.by_user[0]))),
        len(pairs) < len(dataset.arrays),
    )
