"""What someone has just done, which the data set does not hold yet."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from igpl_engine.core.columns import ITEM
from igpl_engine.core.dataset import NO_TIME, Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.core.repeats import in_sequence, joined, settled, with_returns
from igpl_engine.data.saved_tables.events import Interaction, arrays_of, event_rows, one_after_another
from igpl_engine.errors import IgplError
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.recommend.requests import look_up


@dataclass(frozen=True)
class Activity:
    """A user's fresh events, which count on top of those in the data set. An unknown `user` is a stranger.

    An event is an item id, or a dict of item and, if known, rating, timestamp, weight, event (its kind) and
    basket. Events with no timestamp happened last, in the given order.
    """

    user: str | None = None
    events: Sequence[str | Mapping[str, Any] | Interaction] = ()


def checked_events(events: object) -> list[Interaction]:
    if not isinstance(events, list | tuple):
        raise IgplError("Give the events as a list.", "events")
    checked = []
    for place, event in enumerate(events):
        try:
            fields = event if isinstance(event, Mapping | Interaction) else {"item": event}
            checked.append(Interaction.model_validate(fields))
        except ValidationError as error:
            problem = error.errors()[0]
            field = "".join(f".{part}" for part in problem["loc"][:1])
            raise IgplError(f"events[{place}]{field}: {problem['msg']}.", "events") from None
    return checked


def with_fresh(dataset: Dataset, user: int, events: list[Interaction]) -> History:
    """The history that the data set would give once it held these events. Unknown items are left out."""
    rows = event_rows(events, dataset.reading, dataset.has_ratings)
    items = look_up(dataset, [row[ITEM] for row in rows]).rows
    fresh = arrays_of(rows, np.full(len(rows), max(user, 0), np.int32), items).take(items >= 0)
    past = dataset.arrays.take(slice(0)) if user == NEW_USER else events_of(dataset).of_user(user)
    if dataset.returns and user != NEW_USER:
        past = with_returns(past, dataset.returns.take(dataset.returns.users == user))
    times = fresh.timestamps
    assert times is not None
    is_undated = times == NO_TIME
    is_dated = dataset.has_dates and (len(past) > 0 or not is_undated.all())
    if is_undated.any():  # they follow all else, a second apart
        times[is_undated] = max(_last_moment(dataset), times.max()) + 1 + np.arange(is_undated.sum())
    both = joined(past, fresh) if is_dated else in_sequence(past, fresh)
    arrived = one_after_another(np.full(len(fresh), int(time.time()))) if is_dated else None
    among = np.isin(both.items, fresh.items) | bool(dataset.returns)
    net = settled(both, dataset.has_ratings, among, arrived)
    return History.of(net.arrays, user, is_dated=is_dated)


@derived
def _last_moment(dataset: Dataset) -> int:
    return 0 if dataset.arrays.timestamps is None else int(dataset.arrays.timestamps.max(initial=0))
