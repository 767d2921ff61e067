"""What people chose just after, just before or around a history's items."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.events import group_rows
from igpl_engine.runtime.compiler import kernel, largest, read_only
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import Links, item_damping
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import KEPT, Related, entries_among, in_blocks, no_related
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.store import stored
from igpl_engine.signals.views import JUST_NOW, VIEWS, add_views, per_view

NEXT, AFTER, BEFORE, AROUND = range(4)
KINDS = 4
_SOON, _AROUND = 8, 24  # events
f32 = np.float32


class Transitions(Signal):
    name, about, is_scaled = "transitions", "People went on to it from items of the history", True
    columns = timely = (*per_view("next", "after", "before", "around"), "after_plain_just_now")

    def prepare(self, dataset: Dataset) -> None:
        self.transitions = transitions_of(dataset)

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        if not query.recency:
            return []
        sums = sums_over(self.transitions, query.items, query.views, items)
        return [query.relative(sums, by_view=True), squeezed(20 * sums[:, AFTER * VIEWS + JUST_NOW])]


@stored
def transitions_of(dataset: Dataset) -> Related:
    index = index_of(dataset)
    return transitions_in(index.links) if index.has_order else no_related(len(dataset.items), KINDS)


def transitions_in(links: Links) -> Related:
    """The items that were chosen near each item in time, with a column for each of the KINDS."""
    n_items, instants = len(links.item_bounds) - 1, np.cumsum(links.is_later, dtype=np.int32)
    _, places = group_rows(read_only(links.user_items, np.int32), n_items)
    return in_blocks(n_items, lambda start, stop: _transitions(links, places, instants, start, stop))


@kernel
def _transitions(
    links: Links, places: np.ndarray, instants: np.ndarray, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    damping = item_damping(links)
    sums = np.zeros((len(damping), KINDS), np.float32)
    reached, keys = np.empty(len(damping), np.int32), np.empty(len(damping), np.float32)
    counts, size = np.zeros(stop - start, np.int64), 0
    items, values = np.empty(KEPT * len(counts), np.int32), np.empty((KEPT * len(counts), KINDS), np.float32)
    fading = np.zeros(_AROUND + 1, np.float32)
    for lag in range(1, _SOON + 1):
        fading[lag] = 0.7 ** (lag - 1.0)
    for item in range(start, stop):
        n_reached = 0
        for edge in range(links.item_bounds[item], links.item_bounds[item + 1]):
            user, here = links.item_users[edge], np.int64(places[edge])
            first, last = links.user_bounds[user], links.user_bounds[user + 1]
            for there in range(max(first, here - _AROUND), min(last, here + _AROUND + 1)):
                other, lag = links.user_items[there], int(abs(there - here))
                if not lag:
                    continue
                if sums[other, AROUND] == 0:
                    reached[n_reached] = other
                    n_reached += 1
                after = f32(0.5) if instants[there] == instants[here] else f32(there > here)
                sums[other, NEXT] += after * f32(lag == 1)
                sums[other, AFTER] += after * fading[lag]
                sums[other, BEFORE] += (1 - after) * fading[lag]
                sums[other, AROUND] += f32(4) / f32(3 + lag)
        for place in range(n_reached):
            row = sums[reached[place]]
            keys[place] = (2 * row[AFTER] + row[BEFORE] + row[AROUND]) * np.sqrt(damping[reached[place]])
        chosen = largest(keys[:n_reached].view(np.int32), KEPT)
        for place in range(n_reached):
            other = reached[place]
            for column in range(KINDS):
                if chosen[place]:
                    values[size, column] = sums[other, column] * damping[item] * np.sqrt(damping[other])
                sums[other, column] = 0
            if chosen[place]:
                items[size] = other
                counts[item - start] += 1
                size += 1
    return counts, items[:size], values[:size]


@kernel
def sums_over(related: Related, sources: np.ndarray, views: np.ndarray, items: np.ndarray) -> np.ndarray:
    """[items, KINDS × VIEWS]."""
    sums, found = np.zeros((len(items), KINDS * VIEWS), np.float32), entries_among(related, sources, items)
    for at in range(len(found)):
        entry, source, row = found[at, 0], found[at, 1], found[at, 2]
        for kind in range(KINDS):
            add_views(sums, (row * KINDS + kind) * VIEWS, views, source, related.values[entry, kind])
    return sums
