"""A history as several weightings of its items. Each signal is spread from every one of them."""

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.runtime.compiler import helper, kernel
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals import facts
from igpl_engine.signals.facts import USUAL_DAMPING
from igpl_engine.signals.index import Index

# The last three need an order.
ALL, LIKED, DISLIKED, STRONG, RARE, LATELY, JUST_NOW, LAST = range(8)
VIEWS = 8
_NAMES = ("all", "liked", "disliked", "by_weight", "rare_first", "lately", "just_now", "last")
TIMELY_ENDINGS = tuple(f"_{name}" for name in _NAMES[LATELY:])
_FADING = (0.85, 0.4, 0.0)  # what each later event leaves of an event's weight, in those three
_HEART = 0.8  # the liking of an item that was liked and not rated
f32 = np.float32


def per_view(*signals: str) -> tuple[str, ...]:
    """The names of the columns of these signals, each spread from every view."""
    return tuple(f"{signal}_{view}" for signal in signals for view in _NAMES)


def views_of(index: Index, history: History) -> np.ndarray:
    """[history, VIEWS]. A view adds up to 1; or to the share of the history that it holds; or, if the
    history cannot tell it from ALL, to 0.
    """
    length = len(history.items)
    weights = (
        np.ones(length)
        if history.weights is None
        else np.minimum(history.weights, max(index.most_weight, 10))
    )
    times = np.zeros(length) if history.times is None else history.times
    return _views(
        history.ratings.astype(np.float32),
        weights.astype(np.float32),
        times.astype(np.int64),
        np.argsort(times)[::-1].astype(np.int64),
        index.facts[history.items, facts.SIZE],
        index.mean,
        index.deviation,
        index.has_ratings,
    )


@helper
def add_views(sums: np.ndarray, at: int, views: np.ndarray, source: int, weight: np.float32) -> None:
    """Add a row of `views`, times `weight`, to the VIEWS numbers from the flat position `at` on."""
    store(sums, at, load(sums, at, VIEWS) + repeat(weight, VIEWS) * load(views, source * VIEWS, VIEWS))


@kernel
def _views(
    ratings: np.ndarray,
    weights: np.ndarray,
    times: np.ndarray,
    newest_first: np.ndarray,
    sizes: np.ndarray,
    mean: float,
    deviation: float,
    is_rated: bool,
) -> np.ndarray:
    length = len(ratings)
    views = np.zeros((length, VIEWS), np.float32)
    blank = (ratings.view(np.int32) & 0x7FFFFFFF) > 0x7F800000  # fast arithmetic assumes that nothing is NaN
    total = count = 0.0
    for row in range(length):
        if not blank[row]:
            total, count = total + ratings[row] - mean, count + 1
    usual, is_uneven = mean + 0.5 * total / (count + USUAL_DAMPING), False
    for row in range(length):
        liking = _HEART * (weights[row] > 1) if blank[row] else (ratings[row] - usual) / deviation
        liking = min(max(liking, -3), 3) * is_rated
        views[row, LIKED], views[row, DISLIKED] = max(liking, 0) / length, max(-liking, 0) / length
        views[row, ALL], views[row, RARE] = 1, np.exp(f32(-0.5) * sizes[row])
        views[row, STRONG] = np.sqrt(weights[row])
        is_uneven |= weights[row] != weights[0] and not is_rated
    start = 0
    while start < length and (length == 1 or times[newest_first[0]] != times[newest_first[-1]]):
        stop = start + 1
        while stop < length and times[newest_first[stop]] == times[newest_first[start]]:
            stop += 1
        for view in range(len(_FADING)):  # events of one instant share what they would get in turn
            weight = (_FADING[view] ** float(start) - _FADING[view] ** float(stop)) / (stop - start)
            for row in newest_first[start:stop]:
                views[row, LATELY + view] = weight if weight > 1e-7 else 0
        start = stop
    for view in (ALL, STRONG, RARE, LATELY, JUST_NOW, LAST):
        total = 1e-12
        for row in range(length):
            total += views[row, view]
        for row in range(length):
            views[row, view] *= (view != STRONG or is_uneven) / total
    return views
