"""Each user's items in time order, and each item's users."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import RatingArrays
from igpl_engine.graph.events import Events, group_rows
from igpl_engine.runtime.compiler import helper, kernel, read_only, scramble
from igpl_engine.runtime.workers import share_out

BYTE = 40.0  # an edge's liking and time quantile are stored as this many times their value
BUSIEST = 5000  # a user with more items says little about any two, and would take long
f32 = np.float32


class Links(NamedTuple):
    user_bounds: np.ndarray  # int64 [users + 1]
    user_items: np.ndarray  # int32 [pairs]: oldest first
    is_later: np.ndarray  # bool [pairs], beside user_items: whether it is of another instant than the last
    item_bounds: np.ndarray  # int64 [items + 1]
    item_users: np.ndarray  # int32 [pairs]
    liking: np.ndarray  # int8 [pairs], beside item_users: the rating against the user's usual one
    quantiles: np.ndarray  # int8 [pairs], beside item_users: from 0 for the oldest events to 1 for the newest


def rows_in_time_order(events: Events) -> np.ndarray:
    """The pairs user by user. Those of one instant are shuffled, so that a file's order says nothing."""
    bounds, rows = events.by_user
    if events.pairs.timestamps is None:
        return rows
    items, times = read_only(events.pairs.items, np.int32), read_only(events.pairs.timestamps, np.int64)
    owners = np.repeat(np.arange(events.n_users, dtype=np.int32), np.diff(bounds))
    ordered = np.empty_like(rows)

    def sort(part: np.ndarray) -> None:
        span = slice(bounds[part[0]], bounds[part[-1] + 1])
        ties = _tie_breakers(owners[span], items[rows[span]])
        ordered[span] = rows[span][np.lexsort((ties, times[rows[span]], owners[span]))]

    parts = np.array_split(np.arange(events.n_users), min(len(rows) // 50_000 + 1, events.n_users))
    share_out(sort, parts)
    return ordered


def link(
    events: RatingArrays,
    user_bounds: np.ndarray,
    rows: np.ndarray,
    n_items: int,
    liking: np.ndarray,
    quantiles: np.ndarray,
) -> Links:
    """`rows` puts the events in order, user by user. `liking` and `quantiles` have a value for each event."""
    items, times = events.items[rows].astype(np.int32), events.timestamps
    item_bounds, places = group_rows(read_only(items, np.int32), n_items)
    is_later = np.zeros(len(rows), bool) if times is None else np.diff(times[rows], prepend=0) != 0
    by_item = rows[places]
    edges = (np.rint(column.clip(-3, 3) * BYTE).astype(np.int8)[by_item] for column in (liking, quantiles))
    return Links(user_bounds, items, is_later, item_bounds, events.users[by_item].astype(np.int32), *edges)


def by_item(links: Links, items: np.ndarray) -> sparse.csr_array:
    """These items by all users, with a 1 for each pair."""
    shape = len(links.item_bounds) - 1, len(links.user_bounds) - 1
    ones = np.ones(len(links.item_users), np.float32)
    return sparse.csr_array((ones, links.item_users, links.item_bounds.astype(np.int32)), shape)[items]


@kernel
def _tie_breakers(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    keys = np.empty(len(users), np.int32)
    for row in range(len(users)):
        keys[row] = scramble(np.int64(users[row]), np.int64(items[row]))
    return keys


@helper
def item_damping(links: Links) -> np.ndarray:
    damping = np.empty(len(links.item_bounds) - 1, np.float32)
    for item in range(len(damping)):
        damping[item] = 1 / np.sqrt(f32(links.item_bounds[item + 1] - links.item_bounds[item] + 2))
    return damping
