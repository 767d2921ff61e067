"""What someone has just done, which the data set does not hold yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

import numpy as np
from pydantic import ValidationError

from igpl_engine.core.dataset import NO_TIME, Dataset
from igpl_engine.data.saved_tables.events import Happening
from igpl_engine.errors import IgplError
from igpl_engine.graph.history import NEW_USER, History

AFTER_ALL_EVENTS = 2**40  # seconds


@dataclass(frozen=True)
class Activity:
    """A user's fresh events, which count on top of those in the data set. An unknown `user` is a stranger.

    An event is an item id, or a dict of item and, if known, rating, timestamp and weight. Events with no
    timestamp happened last, in the given order.
    """

    user: str | None = None
    events: Sequence[str | Mapping[str, Any] | Happening] = ()


def checked_events(events: object) -> list[Happening]:
    if not isinstance(events, list | tuple):
        raise IgplError("Give the events as a list.", "events")
    checked = []
    for place, event in enumerate(events):
        try:
            fields = event if isinstance(event, Mapping | Happening) else {"item": event}
            checked.append(Happening.model_validate(fields))
        except ValidationError as error:
            problem = error.errors()[0]
            field = "".join(f".{part}" for part in problem["loc"][:1])
            raise IgplError(f"events[{place}]{field}: {problem['msg']}.", "events") from None
    return checked


def with_fresh(dataset: Dataset, past: History | None, events: list[Happening], rows: np.ndarray) -> History:
    """The history that the data set would give once it held these events. Rows of -1 are left out.

    Repeats add up where there are no ratings. Otherwise a rating wins over none, and then the later event.
    """
    fresh = History(
        rows,
        np.array([np.nan if one.rating is None else one.rating for one in events], np.float32),
        times=_times(dataset, events),
        weights=np.array([one.weight or 1 for one in events], np.float32),
    ).take(rows >= 0)
    parts = [fresh] if past is None else [past, fresh]
    items, ratings = np.hstack([one.items for one in parts]), np.hstack([one.ratings for one in parts])
    times = np.hstack([np.full(len(one.items), NO_TIME) if one.times is None else one.times for one in parts])
    weights = np.hstack([np.ones_like(one.ratings) if one.weights is None else one.weights for one in parts])
    order = np.lexsort((times, ~np.isnan(ratings), items))
    kept = order[np.flatnonzero(np.diff(items[order], append=-1))]
    if not dataset.has_ratings:
        weights[kept] = np.bincount(np.searchsorted(items[kept], items), weights)
    return History(items, ratings, NEW_USER if past is None else past.user, times, weights).take(kept)


def _times(dataset: Dataset, events: list[Happening]) -> np.ndarray:
    seconds = [
        one.timestamp.replace(tzinfo=one.timestamp.tzinfo or UTC).timestamp()
        if one.timestamp
        else AFTER_ALL_EVENTS + place
        for place, one in enumerate(events)
    ]
    return np.array(seconds, np.int64) + (0 if dataset.has_dates else AFTER_ALL_EVENTS)
