"""Each user's items in time order, each item's users, and the lists of related items made from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from igpl_engine.graph.events import Events, group_rows
from igpl_engine.runtime.compiler import helper, kernel, largest, read_only, scramble, unsigned
from igpl_engine.runtime.workers import share_out

KEPT = 100  # related items of each item
MOVES = 4  # what comes next, what comes soon after, what comes soon before, and what comes around it
BYTE = 40.0  # an edge's liking and lateness are stored as this many times their value
_SOON, _AROUND = 8, 24  # events
_BUSIEST = 5000  # a user with more items says little about any two, and would take long
_BLOCK = 512  # items
f32 = np.float32


class Links(NamedTuple):
    user_bounds: np.ndarray  # int64 [users + 1]
    user_items: np.ndarray  # int32 [pairs]: oldest first
    item_bounds: np.ndarray  # int64 [items + 1]
    item_users: np.ndarray  # int32 [pairs]
    liking: np.ndarray  # int8 [pairs], beside item_users: the rating against the user's usual one
    lateness: np.ndarray  # int8 [pairs], beside item_users: from 0 for the oldest events to 1 for the newest


class Related(NamedTuple):
    """Lists of other items: those of item i are `items[bounds[i] : bounds[i + 1]]`."""

    bounds: np.ndarray  # int64
    items: np.ndarray  # int32
    values: np.ndarray  # float32 [len(items), columns]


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
    events: Events, rows: np.ndarray, liking: np.ndarray, lateness: np.ndarray
) -> tuple[Links, np.ndarray]:
    """The links, and for each of `item_users` its place in `user_items`. The columns are in `rows`' order."""
    items = events.pairs.items[rows].astype(np.int32)
    item_bounds, places = group_rows(read_only(items, np.int32), events.n_items)
    users = events.pairs.users[rows[places]].astype(np.int32)
    edges = (np.rint(column.clip(-3, 3) * BYTE).astype(np.int8)[places] for column in (liking, lateness))
    return Links(events.by_user[0], items, item_bounds, users, *edges), places


def nearest(links: Links, ranks: np.ndarray, head: int) -> tuple[Related, np.ndarray]:
    """Each item's most alike items, and the users shared by each two of the `head` best-known ones.

    Likeness is Σ over shared users of degree(user)^-½, over √((degree(i) + 2)(degree(j) + 2)). The second
    column is that as a share of the item's largest.
    """
    shared = np.zeros((head, head), np.float32)
    return _in_blocks(len(ranks), lambda start, stop: _nearest(links, ranks, shared, start, stop)), shared


def moves(links: Links, places: np.ndarray, times: np.ndarray) -> Related:
    """The items met near each item in time, with a column for each of the MOVES."""
    n_items = len(links.item_bounds) - 1
    return _in_blocks(n_items, lambda start, stop: _moves(links, places, times, start, stop))


def no_related(n_items: int, columns: int) -> Related:
    return Related(np.zeros(n_items + 1, np.int64), np.empty(0, np.int32), np.empty((0, columns), np.float32))


def _in_blocks(n_items: int, work: Callable[[int, int], tuple[np.ndarray, ...]]) -> Related:
    size = max(_BLOCK, n_items // 200)
    blocks = share_out(lambda start: work(start, min(start + size, n_items)), range(0, n_items, size))
    counts, items, values = (np.concatenate(column) for column in zip(*blocks, strict=True))
    return Related(np.concatenate([[0], np.cumsum(counts)]), items, values)


@kernel
def _tie_breakers(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    keys = np.empty(len(users), np.int32)
    for row in range(len(users)):
        keys[row] = scramble(np.int64(users[row]), np.int64(items[row]))
    return keys


@helper
def _damping(links: Links) -> np.ndarray:
    damping = np.empty(len(links.item_bounds) - 1, np.float32)
    for item in range(len(damping)):
        damping[item] = 1 / np.sqrt(f32(links.item_bounds[item + 1] - links.item_bounds[item] + 2))
    return damping


@kernel
def _nearest(
    links: Links, ranks: np.ndarray, shared: np.ndarray, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    damping, sums = _damping(links), np.zeros((len(ranks), 2), np.float32)
    met, keys = np.empty(len(ranks) + 1, np.uint32), np.empty(len(ranks), np.float32)
    counts, size = np.zeros(stop - start, np.int64), 0
    items, values = np.empty(KEPT * len(counts), np.int32), np.empty((KEPT * len(counts), 2), np.float32)
    for item in range(start, stop):
        n_met = unsigned(0)
        for user in links.item_users[links.item_bounds[item] : links.item_bounds[item + 1]]:
            own = links.user_items[links.user_bounds[user] : links.user_bounds[user + 1]]
            weight = 1 / np.sqrt(f32(len(own)))
            for place in range(len(own) if len(own) <= _BUSIEST else 0):
                other = np.uint32(own[place])
                met[n_met] = other
                n_met += unsigned(sums[other, 0] == 0)
                sums[other, 0] += f32(1)
                sums[other, 1] += weight
        sums[item, 1], best = 0, f32(0)
        for place in range(n_met):
            other = met[place]
            if ranks[item] < len(shared) and ranks[other] < len(shared):
                shared[ranks[item], ranks[other]] = sums[other, 0]
            keys[place] = sums[other, 1] * damping[other] * damping[item]
            best = max(best, keys[place])
            sums[other, 0] = sums[other, 1] = 0
        chosen = largest(keys[:n_met].view(np.int32), KEPT)
        for place in range(n_met):
            if chosen[place] and keys[place] > 0:
                items[size], values[size, 0], values[size, 1] = met[place], keys[place], keys[place] / best
                counts[item - start] += 1
                size += 1
    return counts, items[:size], values[:size]


@kernel
def _moves(
    links: Links, places: np.ndarray, times: np.ndarray, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    damping = _damping(links)
    sums = np.zeros((len(damping), MOVES), np.float32)
    met, keys = np.empty(len(damping), np.int32), np.empty(len(damping), np.float32)
    counts, size = np.zeros(stop - start, np.int64), 0
    items, values = np.empty(KEPT * len(counts), np.int32), np.empty((KEPT * len(counts), MOVES), np.float32)
    fading = np.zeros(_AROUND + 1, np.float32)
    for lag in range(1, _SOON + 1):
        fading[lag] = 0.7 ** (lag - 1.0)
    for item in range(start, stop):
        n_met = 0
        for edge in range(links.item_bounds[item], links.item_bounds[item + 1]):
            user, here = links.item_users[edge], np.int64(places[edge])
            first, last = links.user_bounds[user], links.user_bounds[user + 1]
            for there in range(max(first, here - _AROUND), min(last, here + _AROUND + 1)):
                other, lag = links.user_items[there], int(abs(there - here))
                if not lag:
                    continue
                if sums[other, 3] == 0:
                    met[n_met] = other
                    n_met += 1
                after = f32(0.5) if times[there] == times[here] else f32(there > here)
                sums[other, 0] += after * f32(lag == 1)
                sums[other, 1] += after * fading[lag]
                sums[other, 2] += (1 - after) * fading[lag]
                sums[other, 3] += f32(4) / f32(3 + lag)
        for place in range(n_met):
            row = sums[met[place]]
            keys[place] = (2 * row[1] + row[2] + row[3]) * np.sqrt(damping[met[place]])
        chosen = largest(keys[:n_met].view(np.int32), KEPT)
        for place in range(n_met):
            other = met[place]
            for column in range(MOVES):
                if chosen[place]:
                    values[size, column] = sums[other, column] * damping[item] * np.sqrt(damping[other])
                sums[other, column] = 0
            if chosen[place]:
                items[size] = other
                counts[item - start] += 1
                size += 1
    return counts, items[:size], values[:size]
