"""The events that an evaluation hides, as a few numbers. Training leaves the same ones out.

So a model is judged on the same events before and after it is tuned.
"""

from typing import Self

import numpy as np

from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import NO_TIME, Dataset
from igpl_engine.core.hashing import id_hashes, lowest, mix, pair_hashes
from igpl_engine.core.items import numbers_of
from igpl_engine.core.prepared import derived
from igpl_engine.settings import Settings

SHARE, MOST_HIDDEN, MOST_USERS = 0.1, 20_000, 5000
_OF_SEQUENCES = 0.05, 5000  # a gap in someone's clicks makes a transition that never happened
_NEWEST_SHARE = 0.05


class HeldOut(Settings):
    """An event is held out if any field says so. No field depends on the order of the rows."""

    pairs: float = 0  # this share of the pairs, by the hash of their ids, each with its repeats
    after: int | None = None  # all that is dated later
    users: float = 0  # what this share of the users did at their last moment
    baskets: float = 0  # this share of the baskets
    from_year: int | None = None  # all events of the items from this year on

    def only(self, *fields: str) -> Self:
        return type(self)(**self.model_dump(include=set(fields)))

    def shared_with(self, other: Self) -> Self:
        """What both hold out, field by field."""
        shares = {
            name: min(getattr(self, name), getattr(other, name)) for name in ("pairs", "users", "baskets")
        }
        bounds = {name: (getattr(self, name), getattr(other, name)) for name in ("after", "from_year")}
        return type(self)(**shares, **{name: max(both) for name, both in bounds.items() if None not in both})

    def rows(self, dataset: Dataset) -> np.ndarray:
        """A mask of the data set's events."""
        events = dataset.arrays
        held = lowest(pair_hashes(dataset, events), self.pairs) if self.pairs else np.zeros(len(events), bool)
        if events.timestamps is not None:
            if self.after is not None and dataset.has_dates:
                held |= events.timestamps > self.after
            if self.users:
                held |= is_last(dataset) & lowest(_user_hashes(dataset), self.users)[events.users]
        if self.baskets and events.baskets is not None:
            held |= (events.baskets != 0) & lowest(_basket_hashes(events.baskets), self.baskets)
        if self.from_year is not None:
            held |= (numbers_of(dataset.items, YEAR) >= self.from_year)[events.items]
        return held


@derived
def usually_held_out(dataset: Dataset) -> HeldOut:
    """All that an evaluation of this data set hides with its default seed, whichever its split and tasks."""
    events, after = dataset.arrays, late_moment(dataset)
    is_timed = events.timestamps is not None
    sizes = _OF_SEQUENCES if is_timed and not dataset.has_ratings else (SHARE, MOST_HIDDEN)
    shares = {"pairs": share_of(pair_hashes(dataset, events), *sizes)}
    if is_timed:
        users = np.unique(events.users[is_last(dataset)])
        shares["users"] = share_of(_user_hashes(dataset)[users], 1, MOST_USERS)
    elif events.baskets is not None:
        shares["baskets"] = share_of(_basket_hashes(events.baskets), SHARE, MOST_HIDDEN)
    return HeldOut(**shares, after=after, from_year=None if after else _first_new_year(dataset))


def share_of(hashes: np.ndarray, share: float, most: int) -> float:
    """`share`, or the smaller share of their range in which `most` of these hashes lie."""
    return min(share, float(np.partition(hashes, most)[most]) / 2**64) if len(hashes) > most else share


def late_moment(dataset: Dataset) -> int | None:
    """The date that about a tenth of the events come after. None unless there are two dates."""
    times = dataset.arrays.timestamps
    if times is None or not dataset.has_dates:
        return None
    dated = times[times != NO_TIME]
    if not len(dated) or dated.min() == dated.max():
        return None
    return int(min(np.quantile(dated, 1 - SHARE, method="lower"), dated[dated < dated.max()].max()))


def is_last(dataset: Dataset) -> np.ndarray:
    """A mask of what each user did at their last moment, if they have an earlier one."""
    users, times = dataset.arrays.users, dataset.arrays.timestamps
    assert times is not None
    first, last = (
        np.full(len(dataset.user_ids), end) for end in (times.max(initial=0), times.min(initial=0))
    )
    np.minimum.at(first, users, times)
    np.maximum.at(last, users, times)
    return (times == last[users]) & (times > first[users])


def _first_new_year(dataset: Dataset) -> int | None:
    """The items from this year on have few of the events."""
    years = numbers_of(dataset.items, YEAR)[dataset.arrays.items]
    years = years[~np.isnan(years)]
    if not len(years) or (older := np.quantile(years, 1 - _NEWEST_SHARE, method="lower")) == years.max():
        return None
    return int(older) + 1


def _user_hashes(dataset: Dataset) -> np.ndarray:
    return mix(id_hashes(dataset)[0])


def _basket_hashes(baskets: np.ndarray) -> np.ndarray:
    return mix(baskets.astype(np.uint64))
