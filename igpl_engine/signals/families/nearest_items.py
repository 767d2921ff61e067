"""The items that share most users with each item of a history."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.runtime.compiler import kernel, largest, unsigned
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import BUSIEST, Links, item_damping
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import KEPT, Related, entries_among, in_blocks
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.store import stored
from igpl_engine.signals.views import ALL, LAST, VIEWS, add_views, per_view

_WIDTH = 4 * VIEWS
f32 = np.float32


class NearestItems(Signal):
    name, about, is_scaled = "nearest_items", "It shares many people with items of the history", True
    columns = (
        *per_view("near", "nearer", "nearest", "back"),
        "best",
        "linked",
        "best_plain",
        "linked_plain",
        "plain_last",
    )

    def prepare(self, dataset: Dataset) -> None:
        self.nearest = nearest_of(dataset)

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        sums, others = _sums(self.nearest, query.items, query.views, items)
        plain = np.array([30 * others[:, 0], 4 * others[:, 1], 30 * sums[:, LAST]]).T
        return [query.relative(sums, by_view=True), query.relative(others), squeezed(plain)]


@stored
def nearest_of(dataset: Dataset) -> Related:
    """Each item's most alike items.

    Likeness is Σ over shared users of degree(user)^-½, over √((degree(i) + 2)(degree(j) + 2)). The second
    column is that as a share of the item's largest.
    """
    links = index_of(dataset).links
    return in_blocks(len(dataset.items), lambda start, stop: _nearest(links, start, stop))


@kernel
def _nearest(links: Links, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    damping = item_damping(links)
    sums = np.zeros(len(damping), np.float32)
    reached, keys = np.empty(len(damping) + 1, np.uint32), np.empty(len(damping), np.float32)
    counts, size = np.zeros(stop - start, np.int64), 0
    items, values = np.empty(KEPT * len(counts), np.int32), np.empty((KEPT * len(counts), 2), np.float32)
    for item in range(start, stop):
        n_reached = unsigned(0)
        for user in links.item_users[links.item_bounds[item] : links.item_bounds[item + 1]]:
            own = links.user_items[links.user_bounds[user] : links.user_bounds[user + 1]]
            weight = 1 / np.sqrt(f32(len(own)))
            for place in range(len(own) if len(own) <= BUSIEST else 0):
                other = np.uint32(own[place])
                reached[n_reached] = other
                n_reached += unsigned(sums[other] == 0)
                sums[other] += weight
        sums[item], best = 0, f32(0)
        for place in range(n_reached):
            other = reached[place]
            keys[place] = sums[other] * damping[other] * damping[item]
            best, sums[other] = max(best, keys[place]), 0
        chosen = largest(keys[:n_reached].view(np.int32), KEPT)
        for place in range(n_reached):
            if chosen[place] and keys[place] > 0:
                items[size], values[size, 0], values[size, 1] = (
                    reached[place],
                    keys[place],
                    keys[place] / best,
                )
                counts[item - start] += 1
                size += 1
    return counts, items[:size], values[:size]


@kernel
def _sums(
    near: Related, sources: np.ndarray, views: np.ndarray, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Four signals by view; then the best likeness, and the share of the history that lists the item."""
    sums, others = np.zeros((len(items), _WIDTH), np.float32), np.zeros((len(items), 2), np.float32)
    found = entries_among(near, sources, items)
    for at in range(len(found)):
        entry, source, row = found[at, 0], found[at, 1], found[at, 2]
        likeness = near.values[entry, 0]
        add_views(sums, row * _WIDTH, views, source, likeness)
        add_views(sums, row * _WIDTH + VIEWS, views, source, likeness * likeness)
        add_views(sums, row * _WIDTH + 2 * VIEWS, views, source, near.values[entry, 1] ** 3)
        others[row, 0] = max(others[row, 0], likeness)
        others[row, 1] += views[source, ALL]
    found = entries_among(near, items, sources)
    for at in range(len(found)):
        entry, row, source = found[at, 0], found[at, 1], found[at, 2]
        add_views(sums, row * _WIDTH + 3 * VIEWS, views, source, near.values[entry, 1] ** 2)
    return sums, others
