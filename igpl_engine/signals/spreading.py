"""From a history to the users who are like it, and to a first guess at every item."""

import numpy as np

from igpl_engine.runtime.compiler import helper, kernel, largest, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals.facts import FAME, FORECAST, QUALITY, SIZE, TREND
from igpl_engine.signals.index import Index
from igpl_engine.signals.links import BYTE, Related
from igpl_engine.signals.views import ALL, DISLIKED, JUST_NOW, LATELY, LIKED, VIEWS

# After a column for each view, a user has these: powers of their likeness, as a share of the largest.
CLOSE, CLOSEST, AGREEING, CLOSE_LATELY, CLOSE_JUST_NOW, CLOSE_LIKING, AGREEING_LIKING, CLOSE_LATE = range(
    8, 16
)
LIKENESSES = 16
_GUIDING_USERS, _MOST_GUIDING_EVENTS = 60, 400_000
_GUIDES = 5
f32 = np.float32


@kernel
def alike_users(index: Index, items: np.ndarray, views: np.ndarray, user: int) -> tuple[np.ndarray, float]:
    """[users, LIKENESSES], and the likeness of the most alike. The history's own user counts for nothing."""
    links = index.links
    n_users = len(links.user_bounds) - 1
    alike = np.zeros((n_users, LIKENESSES), np.float32)
    for row in range(len(items)):
        start, stop = links.item_bounds[items[row]], links.item_bounds[items[row] + 1]
        damping = 1 / np.sqrt(f32(stop - start + 2))
        offer = load(views, row * VIEWS, VIEWS) * repeat(damping, VIEWS)
        feeling = (views[row, LIKED] - views[row, DISLIKED]) * damping / f32(BYTE)
        for edge in range(unsigned(start), unsigned(stop)):
            other = np.uint32(links.item_users[edge])
            store(alike, other * LIKENESSES, load(alike, other * LIKENESSES, VIEWS) + offer)
            if feeling:
                alike[other, AGREEING] += feeling * f32(links.liking[edge])
    if user >= 0:
        store(alike, user * LIKENESSES, repeat(f32(0), LIKENESSES))
    met, count = np.empty(n_users + 1, np.uint32), 0
    for anyone in range(n_users):
        met[count] = anyone
        count += alike[anyone, ALL] > 0
    best = agreeing = lately = just_now = f32(1e-12)
    for other in met[:count]:
        damping = 1 / np.sqrt(f32(links.user_bounds[other + 1] - links.user_bounds[other] + 2))
        row = alike[other]
        row[AGREEING] = max(row[ALL] + f32(1.5) * row[AGREEING], f32(0)) * damping
        row[CLOSE], row[CLOSE_LATE] = row[ALL] * damping, damping
        row[CLOSE_LATELY], row[CLOSE_JUST_NOW] = row[LATELY] * damping, row[JUST_NOW] * damping
        best, agreeing = max(best, row[CLOSE]), max(agreeing, row[AGREEING])
        lately, just_now = max(lately, row[CLOSE_LATELY]), max(just_now, row[CLOSE_JUST_NOW])
    for other in met[:count]:
        row = alike[other]
        damping, close = row[CLOSE_LATE], row[CLOSE] / best
        store(alike, other * LIKENESSES, load(alike, other * LIKENESSES, VIEWS) * repeat(damping**2, VIEWS))
        row[CLOSE] = row[CLOSE_LIKING] = row[CLOSE_LATE] = close**3 * damping
        row[CLOSEST] = (close + f32(0.01)) ** 8 * damping
        row[AGREEING] = row[AGREEING_LIKING] = (row[AGREEING] / agreeing) ** 3 * damping
        row[CLOSE_LATELY] = (row[CLOSE_LATELY] / lately) ** 3 * damping
        row[CLOSE_JUST_NOW] = (row[CLOSE_JUST_NOW] / just_now) ** 3 * damping
    return alike, float(best)


@helper
def _add(guide: np.ndarray, related: Related, source: int, column: int, weight: np.float32) -> None:
    for entry in range(unsigned(related.bounds[source]), unsigned(related.bounds[source + 1])):
        guide[np.uint32(related.items[entry])] += weight * related.values[entry, column]


@kernel
def first_guess(
    index: Index, items: np.ndarray, views: np.ndarray, alike: np.ndarray, prior: np.ndarray, recency: float
) -> np.ndarray:
    """For each item, the `prior` plus five cheap signals, each against its largest outside the history."""
    links, first, second = index.links, np.int64(0), np.int64(1)
    guides = np.zeros((_GUIDES, len(prior)), np.float32)
    for row in range(len(items)):
        item, view = np.int64(items[row]), views[row]
        liking = max(1 + 0.5 * (view[LIKED] - view[DISLIKED]) / view[ALL], 0.05)
        weight, recent = f32(liking * view[ALL]), f32(liking * (view[LATELY] + view[JUST_NOW]))
        _add(guides[0], index.nearest, item, first, weight)
        if index.ranks[item] < len(index.ridge_units):
            rank = np.int64(index.ranks[item])
            _add(guides[1], index.ridge_strongest, rank, first, f32(weight + recency * recent))
        if recent > 1e-3 and recency:
            _add(guides[2], index.nearest, item, first, recent)
            _add(guides[3], index.moves, item, second, recent)
    keys = np.empty(len(alike), np.float32)
    for user in range(len(alike)):
        keys[user] = alike[user, AGREEING] + f32(recency) * alike[user, CLOSE_LATELY]
    chosen = largest(keys.view(np.int32), _GUIDING_USERS)
    for user in range(len(alike)):
        if chosen[user] and keys[user] > 0:
            own = links.user_items[links.user_bounds[user] : links.user_bounds[user + 1]]
            for other in own[-_MOST_GUIDING_EVENTS // _GUIDING_USERS :]:
                guides[4, np.uint32(other)] += keys[user]
    guess = prior.copy()
    for signal in range(_GUIDES):
        guide, top = guides[signal], np.int32(0)
        for item in items:
            guide[item] = 0
        bits = guide.view(np.int32)  # their order is that of the values, and this loop can be vectorised
        for place in range(len(guide)):
            top = max(top, bits[place])
        best = np.full(1, top, np.int32).view(np.float32)[0]
        scale = f32((recency if signal in (2, 3) else 1.0) / (best + 1e-12))
        for place in range(len(guide)):
            guess[place] += scale * guide[place]
    return guess


def priors(index: Index) -> tuple[np.ndarray, np.ndarray]:
    """The parts of the first guess that favour well-liked items, and those that are popular lately."""
    known = index.facts
    liked = np.exp(known[:, SIZE] + known[:, QUALITY])
    lately = np.exp(known[:, SIZE] + (known[:, FORECAST] + known[:, TREND]) / 2) * bool(len(index.calendar))
    return 0.4 * liked / liked.max(), 0.8 * lately / max(lately.max(), 1e-9)


def unheard_items(index: Index) -> np.ndarray:
    """Items with no events, or with far fewer than their popularity suggests."""
    known = index.facts
    return np.flatnonzero((known[:, SIZE] == 0) | (known[:, FAME] > known[:, SIZE] + 1.5)).astype(np.int32)
