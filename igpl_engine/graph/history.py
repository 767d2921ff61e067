"""What one person has rated or interacted with, in dense ids."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import RatingArrays
from igpl_engine.core.repeats import by_pair, in_sequence, joined

NEW_USER = -1


class Clock(Enum):
    """What a history's times are."""

    NONE = "none"
    ORDER = "order"  # larger is later, and no more can be said
    DATES = "dates"  # seconds since 1970; NO_TIME for an event whose date is not known


class Log(NamedTuple):
    """Every event of a history, repeats included, from the oldest on."""

    items: np.ndarray
    times: np.ndarray | None
    baskets: np.ndarray | None  # 0 for an event that is in no basket
    weights: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Log":
        return Log(self.items[rows], *(column if column is None else column[rows] for column in self[1:]))


class History(NamedTuple):
    """A person's events, laid over the graph without changing it. `History.of` makes one.

    `user` is their node if they have one. That node is then left out of every subgraph, and the
    history takes its place. Each item is in it once, and `log` has the single events.
    """

    items: np.ndarray
    ratings: np.ndarray  # NaN for an item that was not rated
    user: int = NEW_USER
    times: np.ndarray | None = None  # int64, larger is later; equal times have no order
    weights: np.ndarray | None = None  # the summed weights, or the number, of the events with each item
    recency: float = 1.0  # from 0 to 1: how far the times count
    is_basket: bool = False  # the items are in one open basket, and the rest of it is asked for
    is_dated: bool = False  # read `clock`
    source: Log | None = None  # read `log`: this is unsorted, and keeps the items that `take` has left out

    @classmethod
    def of(cls, events: RatingArrays, user: int = NEW_USER, *, is_dated: bool = False) -> "History":
        """One person's events, in any order and with repeats. The items come out sorted.

        `is_dated` says that the timestamps, if there are any, are dates and not only an order.
        """
        rows, weights = by_pair(events, count=True)
        times = None if events.timestamps is None else events.timestamps[rows]
        source = None
        if len(rows) < len(events) or events.baskets is not None:
            source = Log(events.items, events.timestamps, events.baskets, events.weights)
        ratings = events.values[rows].astype(np.float32)
        return cls(events.items[rows], ratings, user, times, weights, is_dated=is_dated, source=source)

    @classmethod
    def in_order(cls, items: np.ndarray) -> "History":
        """Unrated items from the oldest on. One that is named twice counts twice."""
        length = len(items)
        return cls.of(
            RatingArrays(np.zeros(length, np.int32), items, np.full(length, np.nan), np.arange(1, length + 1))
        )

    @property
    def clock(self) -> Clock:
        return Clock.NONE if self.times is None else Clock.DATES if self.is_dated else Clock.ORDER

    @property
    def log(self) -> Log:
        """Made anew at each call, so that a history whose log nobody reads costs nothing more."""
        if self.source is None:
            log = Log(self.items, self.times, None, self.weights)
        else:
            log = self.source.take(np.isin(self.source.items, self.items))
        if self.times is None or log.times is None:
            return log._replace(times=None)
        return log.take(np.argsort(log.times, kind="stable"))

    def without(self, position: int) -> "History":
        return self.take(np.arange(len(self.items)) != position)

    def take(self, rows: np.ndarray) -> "History":
        """These of its items, each with all of its events."""
        times, weights = (column if column is None else column[rows] for column in (self.times, self.weights))
        return self._replace(items=self.items[rows], ratings=self.ratings[rows], times=times, weights=weights)

    def then(self, later: "History") -> "History":
        """This history followed by another. Unless both have dates, the result has only an order."""
        first, second = self._events(), later._events()
        is_dated = self.clock is later.clock is Clock.DATES
        both = joined(first, second) if is_dated else in_sequence(first, second)
        history = History.of(both, self.user, is_dated=is_dated)
        return history._replace(recency=self.recency, is_basket=self.is_basket)

    def _events(self) -> RatingArrays:
        log, order = self.log, np.argsort(self.items)
        ratings = self.ratings[order[np.searchsorted(self.items, log.items, sorter=order)]]
        users = np.zeros(len(log.items), np.int32)
        return RatingArrays(users, log.items, ratings, log.times, log.weights, log.baskets)
