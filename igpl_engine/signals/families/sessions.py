"""What follows the very last clicks of a session, counted on the log as it happened, repeats included."""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.selection import best_of
from igpl_engine.graph.events import group_rows
from igpl_engine.runtime.compiler import kernel, read_only, unsigned
from igpl_engine.signals.families.transitions import (
    AFTER,
    AROUND,
    BEFORE,
    KINDS,
    transitions_in,
    transitions_of,
)
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import link
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import Related, places_of
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import NO_ITEMS, Block, Signal
from igpl_engine.signals.store import stored

PLACES, STEPS_FROM, FADING = 3, 6, 0.6  # the latest items that have columns, and those that walks start from
_FEWEST_IN_ORDER = (
    0.5  # of the events: where most share an instant with another, there are no clicks to follow
)
f32 = np.float32


class Clicks(NamedTuple):
    transitions: Related
    counts: np.ndarray  # float32: each item's events


class Walked(NamedTuple):
    latest: np.ndarray  # distinct items, the newest first
    reach: (
        np.ndarray
    )  # [3, all items]: one step from the latest, two from the last alone, two from the latest


class Sessions(Signal):
    name, about, is_scaled = "sessions", "It follows the last few clicks", True
    columns = timely = (
        *(
            f"{kind}{place}"
            for place in range(1, PLACES + 1)
            for kind in ("next", "after", "before", "around")
        ),
        *("next_share", "one_step", "two_steps_of_last_click", "two_steps"),
        *("one_step_plain", "two_steps_of_last_click_plain", "two_steps_plain", "clicks", "last_item_clicks"),
    )

    def prepare(self, dataset: Dataset) -> None:
        index = index_of(dataset)
        self.is_on = (
            index.has_order and not index.has_ratings and index.links.is_later.mean() > _FEWEST_IN_ORDER
        )
        if self.is_on:
            plain = not index.has_repeats
            self.clicks = (
                Clicks(transitions_of(dataset), index.degrees.astype(f32)) if plain else clicks_of(dataset)
            )

    def walked(self, query: Query) -> Walked:
        items, times = query.history.items, query.history.times
        assert times is not None
        latest = items[np.argsort(-times, kind="stable")[:STEPS_FROM]].astype(np.int32)
        return Walked(latest, _reach(self.clicks.transitions, latest))

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        if not self._reads(query):
            return NO_ITEMS
        reach = query.once(self.walked).reach
        items = np.flatnonzero((reach[2] > 0) & allowed)
        guesses = np.log(reach[0, items] + 2 * reach[2, items]) - (0 if penalty is None else penalty[items])
        return items[best_of(guesses, count // 3)]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        if not self._reads(query):
            return []
        (latest, reach), clicks = query.once(self.walked), self.clicks.counts
        counts, reached = _counts(self.clicks.transitions, clicks, latest[:PLACES], items), reach[:, items].T
        share = squeezed(20 * counts[:, 0] / (clicks[latest[0]] + 2))
        plain = np.log1p(3000 * reached) / 3
        sizes = np.log1p(clicks[items]) / 2 - 1.5, np.log1p(clicks[latest[0]]) / 2 - 1.5
        return [np.log1p(2 * counts) / 2, share, query.relative(reached), plain, *sizes]

    def _reads(self, query: Query) -> bool:
        return bool(self.is_on and query.recency and query.history.times is not None and len(query.items))


@stored
def clicks_of(dataset: Dataset) -> Clicks:
    events, n_items = dataset.arrays, len(dataset.items)
    assert events.timestamps is not None
    bounds, _ = group_rows(read_only(events.users, np.int32), len(dataset.user_ids))
    rows, blank = (
        np.lexsort((events.items, events.timestamps, events.users)),
        np.zeros(len(events), np.float32),
    )
    # Someone who reloads one page all day has clicked it twice.
    items, users = events.items[rows], events.users[rows]
    is_third = np.zeros(len(rows), bool)
    is_third[2:] = (items[2:] == items[1:-1]) & (items[2:] == items[:-2]) & (users[2:] == users[:-2])
    bounds = bounds - np.concatenate([[0], np.cumsum(is_third)])[bounds]
    links = link(events, bounds, rows[~is_third], n_items, blank, blank)
    return Clicks(transitions_in(links), np.diff(links.item_bounds).astype(np.float32))


@kernel
def _counts(transitions: Related, clicks: np.ndarray, latest: np.ndarray, items: np.ndarray) -> np.ndarray:
    """[items, PLACES × KINDS]: the transitions from each of the latest items, as counts again."""
    counts, row_of = np.zeros((len(items), PLACES * KINDS), np.float32), places_of(items, len(clicks))
    for place in range(len(latest)):
        for entry in range(transitions.bounds[latest[place]], transitions.bounds[latest[place] + 1]):
            other = transitions.items[entry]
            if row_of[other] >= 0:
                size = np.sqrt((clicks[latest[place]] + f32(2)) * np.sqrt(clicks[other] + f32(2)))
                for kind in range(KINDS):
                    counts[row_of[other], place * KINDS + kind] = transitions.values[entry, kind] * size
    return counts


@kernel
def _reach(transitions: Related, latest: np.ndarray) -> np.ndarray:
    """Random walks along the transitions, from items that weigh less the longer ago they were clicked."""
    bounds, items, values = transitions
    reach = np.zeros((3, len(bounds) - 1), np.float32)
    for place in range(len(latest)):
        start, stop, total = bounds[latest[place]], bounds[latest[place] + 1], f32(1e-9)
        for entry in range(start, stop):
            total += values[entry, AFTER] + f32(0.5) * (values[entry, BEFORE] + values[entry, AROUND])
        for entry in range(start, stop):
            step = values[entry, AFTER] + f32(0.5) * (values[entry, BEFORE] + values[entry, AROUND])
            chance, middle = f32(FADING**place) * step / total, items[entry]
            reach[0, middle] += chance
            onward = f32(1e-9)
            for second in range(unsigned(bounds[middle]), unsigned(bounds[middle + 1])):
                onward += values[second, AROUND]
            for second in range(unsigned(bounds[middle]), unsigned(bounds[middle + 1])):
                share = chance * values[second, AROUND] / onward
                reach[2, np.uint32(items[second])] += share
                if not place:
                    reach[1, np.uint32(items[second])] += share
    return reach
