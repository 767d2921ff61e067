"""Walks from a history to the users who share its items, and on to what else they chose."""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals.facts import (
    SIZE,
)
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import BYTE, Links
from igpl_engine.signals.query import Query
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    ALL,
    DISLIKED,
    JUST_NOW,
    LATELY,
    LIKED,
    VIEWS,
    per_view,
)

# After a column for each view, a user has these: powers of their likeness, as a share of the largest.
_SHARPENED = (
    "close",
    "closest",
    "agreeing",
    "close_lately",
    "close_just_now",
    "close_liking",
    "agreeing_liking",
    "close_late",
)
CLOSE, CLOSEST, AGREEING, CLOSE_LATELY, CLOSE_JUST_NOW, CLOSE_LIKING, AGREEING_LIKING, CLOSE_LATE = range(
    8, 16
)
LIKENESSES = 16
MOST_STEPS = 3_000_000  # from a history's items to their users; past this, its best-known items are skipped
_STEPS_TO_EVERYONE = 4  # for each user
_TILE = 4096  # users, whose likenesses stay in the processor's cache while all items read them
f32 = np.float32


class AlikeUsers(NamedTuple):
    """Row 0 holds zeros, and stands for everyone who shares no item with the history."""

    row_of: np.ndarray  # uint32 [users]
    users: np.ndarray  # the user of each row
    likenesses: np.ndarray  # [rows, LIKENESSES]
    closest: float  # the likeness of the most alike


class Walks(Signal):
    name, about, is_scaled = "walks", "People with a history like this one chose it", True
    columns = (*per_view("walk"), *_SHARPENED, "shared_users", "shared_users_plain", "closest_user")
    timely = ("close_late",)

    def prepare(self, dataset: Dataset) -> None:
        self.index, self.most_steps = index_of(dataset), MOST_STEPS

    def alike_users(self, query: Query) -> AlikeUsers:
        walked = self.index.degrees[query.items].cumsum().searchsorted(self.most_steps) + 1
        history = query.items[:walked], query.views[:walked], int(query.history.user)
        return AlikeUsers(*_alike_users(self.index.links, *history))

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        alike = query.once(self.alike_users)
        walks, sharpened, shared = _walks(self.index.links, alike.row_of, alike.likenesses, items)
        closest = alike.closest * len(query.items) ** 0.5 * np.exp(query.facts[ALL, SIZE] / 2)
        scaled = query.relative(walks, by_view=True), query.relative(sharpened), query.relative(shared)
        return [*scaled, squeezed(2 * shared), np.log(closest + 0.02) + 1]


@kernel
def _alike_users(
    links: Links, items: np.ndarray, views: np.ndarray, user: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The history's own user counts for nothing."""
    n_users, steps = len(links.user_bounds) - 1, 0
    for item in items:
        steps += links.item_bounds[item + 1] - links.item_bounds[item]
    row_of, users = np.zeros(n_users, np.uint32), np.zeros(min(steps, n_users) + 1, np.uint32)
    alike, count = np.zeros((len(users), LIKENESSES), np.float32), np.uint32(1)
    # Where nearly everyone will be reached, rows in the users' own order are quicker to go through.
    for reached in range(n_users if steps > _STEPS_TO_EVERYONE * n_users else 0):
        row_of[reached], users[count], count = count, reached, np.uint32(count + 1)
    for source in range(len(items)):
        start, stop = links.item_bounds[items[source]], links.item_bounds[items[source] + 1]
        damping = 1 / np.sqrt(f32(stop - start + 2))
        offer = load(views, source * VIEWS, VIEWS) * repeat(damping, VIEWS)
        feeling = (views[source, LIKED] - views[source, DISLIKED]) * damping / f32(BYTE)
        for edge in range(unsigned(start), unsigned(stop)):
            other = np.uint32(links.item_users[edge])
            at = row_of[other]
            if not at:
                at = row_of[other] = count
                users[at], count = other, np.uint32(count + 1)
            store(alike, at * LIKENESSES, load(alike, at * LIKENESSES, VIEWS) + offer)
            if feeling:
                alike[at, AGREEING] += feeling * f32(links.liking[edge])
    if user >= 0:
        store(alike, row_of[user] * LIKENESSES, repeat(f32(0), LIKENESSES))
    best = agreeing = lately = just_now = f32(1e-12)
    for place in range(1, count):
        other, row = users[place], alike[place]
        row_of[other] *= row[ALL] > 0
        damping = 1 / np.sqrt(f32(links.user_bounds[other + 1] - links.user_bounds[other] + 2))
        row[AGREEING] = max(row[ALL] + f32(1.5) * row[AGREEING], f32(0)) * damping
        row[CLOSE], row[CLOSE_LATE] = row[ALL] * damping, damping
        row[CLOSE_LATELY], row[CLOSE_JUST_NOW] = row[LATELY] * damping, row[JUST_NOW] * damping
        best, agreeing = max(best, row[CLOSE]), max(agreeing, row[AGREEING])
        lately, just_now = max(lately, row[CLOSE_LATELY]), max(just_now, row[CLOSE_JUST_NOW])
    for place in range(1, count):
        row = alike[place]
        damping, close = row[CLOSE_LATE], row[CLOSE] / best
        store(alike, place * LIKENESSES, load(alike, place * LIKENESSES, VIEWS) * repeat(damping**2, VIEWS))
        row[CLOSE] = row[CLOSE_LIKING] = row[CLOSE_LATE] = close**3 * damping
        row[CLOSEST] = (close + f32(0.01)) ** 8 * damping
        row[AGREEING] = row[AGREEING_LIKING] = (row[AGREEING] / agreeing) ** 3 * damping
        row[CLOSE_LATELY] = (row[CLOSE_LATELY] / lately) ** 3 * damping
        row[CLOSE_JUST_NOW] = (row[CLOSE_JUST_NOW] / just_now) ** 3 * damping
    return row_of, users[:count], alike[:count], float(best)


@kernel
def _walks(
    links: Links, row_of: np.ndarray, alike: np.ndarray, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's sums of its users' likenesses, by view and sharpened, and the share who are alike."""
    weights = np.ones((2, 256, VIEWS), np.float32)  # of the sharpened ones, by each byte of an edge
    for byte in range(256):
        value = f32(np.int8(byte)) * f32(1 / BYTE)
        weights[0, byte, CLOSE_LIKING - VIEWS] = weights[0, byte, AGREEING_LIKING - VIEWS] = value
        weights[1, byte, CLOSE_LATE - VIEWS] = value**4
    walks, sharpened = np.zeros((len(items), VIEWS), np.float32), np.zeros((len(items), VIEWS), np.float32)
    shared, edges = np.zeros((len(items), 1), np.float32), np.empty(len(items), np.int64)
    for row in range(len(items)):
        edges[row] = links.item_bounds[items[row]]
    tiles = len(alike) // _TILE + 1
    for tile in range(tiles):  # an item's users are in rising order
        end = (tile + 1) * len(row_of) // tiles
        for row in range(len(items)):
            start, stop, count = edges[row], links.item_bounds[items[row] + 1], 0
            if tile < tiles - 1:
                stop = _first_from(links.item_users, end, start, min(stop, start + len(row_of) // tiles + 1))
            plain, sharp = load(walks, row * VIEWS, VIEWS), load(sharpened, row * VIEWS, VIEWS)
            for edge in range(unsigned(start), unsigned(stop)):
                at = row_of[np.uint32(links.item_users[edge])]
                weight = load(weights, np.uint8(links.liking[edge]) * VIEWS, VIEWS)
                weight = weight * load(weights, (256 + np.uint8(links.quantiles[edge])) * VIEWS, VIEWS)
                plain = plain + load(alike, at * LIKENESSES, VIEWS)
                sharp = sharp + weight * load(alike, at * LIKENESSES + VIEWS, VIEWS)
                count += at > 0
            store(walks, row * VIEWS, plain)
            store(sharpened, row * VIEWS, sharp)
            edges[row], shared[row, 0] = stop, shared[row, 0] + count
    for row in range(len(items)):
        size = f32(links.item_bounds[items[row] + 1] - links.item_bounds[items[row]] + 2)
        damping = repeat(1 / np.sqrt(np.sqrt(size)), VIEWS)
        store(walks, row * VIEWS, load(walks, row * VIEWS, VIEWS) * damping)
        store(sharpened, row * VIEWS, load(sharpened, row * VIEWS, VIEWS) * damping)
        shared[row, 0] /= size
    return walks, sharpened, shared


@helper
def _first_from(rising: np.ndarray, value: int, start: int, stop: int) -> int:
    """`np.searchsorted` within a range, which takes far less time to compile."""
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if rising[middle] < value else (start, middle)
    return start
