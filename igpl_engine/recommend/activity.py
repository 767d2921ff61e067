"""What someone has just done, which the data set does not hold yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.merging import in_sequence, joined
from igpl_engine.core.prepared import derived
from igpl_engine.core.repeats import one_row_a_pair
from igpl_engine.data.saved_tables.events import Happening
from igpl_engine.errors import IgplError
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import NEW_USER, History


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


def with_fresh(dataset: Dataset, user: int, events: list[Happening], rows: np.ndarray) -> History:
    """The history that the data set would give once it held these events. Rows of -1 are left out."""
    past = dataset.arrays.take(slice(0)) if user == NEW_USER else events_of(dataset).of_user(user)
    weights = [one.weight for one in events]
    times, is_dated = _times(dataset, past, events)
    fresh = RatingArrays(
        np.full(len(events), max(user, 0), np.int32),
        rows,
        np.array([np.nan if one.rating is None else one.rating for one in events]),
        times,
        np.array([weight or 1 for weight in weights], np.float32) if any(weights) else None,
    ).take(rows >= 0)
    both = joined(past, fresh) if is_dated else in_sequence(past, fresh)
    return History.of(one_row_a_pair(both) if dataset.has_ratings else both, user, is_dated=is_dated)


def _times(dataset: Dataset, past: RatingArrays, events: list[Happening]) -> tuple[np.ndarray, bool]:
    """The events' times, and whether they are dates. Those with none follow all else, a second apart."""
    times = np.array([one.seconds or 0 for one in events], np.int64)
    is_undated = np.array([one.timestamp is None for one in events], bool)
    if is_undated.any():
        end = max(_last_moment(dataset), times.max())
        times[is_undated] = end + 1 + np.arange(is_undated.sum())
    return times, dataset.has_dates and (len(past) > 0 or not is_undated.all())


@derived
def _last_moment(dataset: Dataset) -> int:
    return 0 if dataset.arrays.timestamps is None else int(dataset.arrays.timestamps.max(initial=0))
