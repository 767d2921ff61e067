"""Everything that is worked out once for a data set, so that a history's signals take a millisecond."""

from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.metrics import is_relevant
from igpl_engine.core.watching import OnProgress
from igpl_engine.graph.events import events_of
from igpl_engine.signals import algebra, attributes, facts
from igpl_engine.signals.forecast import Forecast, forecast
from igpl_engine.signals.links import (
    MOVES,
    Links,
    Related,
    link,
    moves,
    nearest,
    no_related,
    rows_in_time_order,
)
from igpl_engine.signals.standing import standings

HEAD = 4096  # the best-known items, among which EASE is fitted
_MOST_IN_SPECTRUM = 100_000
_FIRST_DATE = 10**8  # seconds; smaller times are a count, not a clock
_STEPS = 4


class Index(NamedTuple):
    links: Links
    nearest: Related
    moves: Related
    ranks: np.ndarray  # int32 [items]: 0 for the item with the most users
    spectrum: np.ndarray  # float32, by rank; the last row serves every later rank
    factor_gram: np.ndarray
    standings: np.ndarray
    ridge_weights: np.ndarray  # by rank, as `algebra.ridges` gives them
    ridge_units: np.ndarray
    ridge_strongest: Related
    tags: Related
    tag_shares: np.ndarray
    words: Related
    facts: np.ndarray
    calendar: np.ndarray  # see `facts.calendar_of`; empty where the data has no dates
    # float64: the ratings' mean and deviation, the typical event's item size, the forecast's gain and grip
    figures: np.ndarray


def build_index(
    dataset: Dataset, device: torch.device, on_progress: OnProgress | None = None, head: int = HEAD
) -> Index:
    def on_step(done: int) -> None:
        if on_progress:
            on_progress(done, _STEPS)

    on_step(0)
    events = events_of(dataset)
    pairs, degrees, rows = events.pairs, events.item_counts, rows_in_time_order(events)
    ratings = pairs.values[~np.isnan(pairs.values)]
    mean, deviation = (ratings.mean(), ratings.std() or 1.0) if len(ratings) else (0.0, 1.0)
    liking, lateness = facts.liking_of(pairs, mean, deviation), np.zeros(len(pairs), np.float32)
    times, calendar = pairs.timestamps, np.empty(0)
    if times is not None and dataset.has_dates and times.max(initial=0) > _FIRST_DATE:
        calendar = facts.calendar_of(times)
        lateness = facts.share_before(calendar, times)
    elif times is not None:
        bounds, owners = events.by_user[0], pairs.users[rows]
        lateness[rows] = (np.arange(len(rows)) - bounds[owners] + 0.5) / np.diff(bounds)[owners]
    known = facts.item_facts(dataset, pairs, liking, lateness, len(calendar) > 0)
    coming = Forecast(known[:, facts.FORECAST])
    if len(calendar):
        coming = forecast(pairs, is_relevant(pairs.values, dataset.scale), lateness, len(degrees))
    known[:, facts.FORECAST] = coming.items
    links, places = link(events, rows, liking[rows], lateness[rows])
    following = no_related(len(degrees), MOVES) if times is None else moves(links, places, times[rows])
    del ratings, liking, lateness, places
    on_step(1)

    order = np.argsort(-degrees, kind="stable")
    ranks, met = np.argsort(order).astype(np.int32), order[: max(np.count_nonzero(degrees), 1)]
    alike, shared = nearest(links, ranks, len(met[:head]))
    on_step(2)
    ridge = algebra.ridges(links, met[:head], shared, device)
    on_step(3)
    spectrum = algebra.spectrum(links, met[:_MOST_IN_SPECTRUM], device)
    gram = algebra.factor_gram(spectrum[:-1], degrees[met[:_MOST_IN_SPECTRUM]])
    geometry = spectrum, gram, standings(alike, spectrum, ranks, degrees)
    on_step(4)
    typical = known[:, facts.SIZE] @ degrees / max(len(pairs), 1)
    tags, words = attributes.tags(dataset.items, degrees), attributes.words(dataset.items, dataset.is_films)
    figures = np.array([mean, deviation, typical, coming.gain, coming.grip])
    return Index(links, alike, following, ranks, *geometry, *ridge, *tags, words, known, calendar, figures)
