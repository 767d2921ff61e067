"""How often and how lately a person came back to each of their own items, and whether it is due again.

Shops differ: milk comes back weekly, and a visitor returns to a page within a minute. So a logistic
regression on the table's own past turns these numbers into the odds that an item is in the next visit.
A visit is all of a person's events of one instant.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from igpl_engine.core.dataset import DAY, Dataset, pair_keys
from igpl_engine.core.selection import best_of
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.runtime.compiler import kernel
from igpl_engine.signals.facts import FORECAST, SIZE, TREND
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import NO_ITEMS, Block, Signal
from igpl_engine.signals.store import stored

OF_ITEM = (
    *("visits", "is_once", "visits_since", "in_last_visit", "in_visit_before", "visits_since_first"),
    *("fading1", "fading2", "fading3", "fortnight", "two_months", "days_since", "gap", "off_rhythm"),
)
OF_PERSON = ("all_visits", "visit_size", "repeat_share", "idle_days", "returned_last")
OF_EVERYONE = ("return_rate", "return_visits", "size", "trend", "forecast")
FADING, HALF_LIVES = (0.7, 0.9, 0.97), (14.0, 60.0)  # by the visit, and in days
_OWN = len(OF_ITEM) + len(OF_PERSON)
_MOST_MOMENTS, _MOST_ROWS, _MOST_OF_A_MOMENT, _NEWTON_STEPS = 3000, 120_000, 100, 7
_RIDGE, _DAMPING = 2.0, 5.0
f32 = np.float32


class Habits(NamedTuple):
    returns: np.ndarray  # [items, 3]: its users, those who came back to it, and the logs of their visits
    slopes: np.ndarray  # of the regression; the last is its constant
    new_in_a_visit: float  # the mean number of items that are new to the person
    latest: int  # the time of the table's last event


class Own(NamedTuple):
    """A row for each of the query's items."""

    numbers: np.ndarray
    log_odds: np.ndarray


class Repeats(Signal):
    name, about, is_scaled = "repeats", "The person keeps coming back to it, and it is due", True
    columns = (
        *("is_own", "log_odds", "chance", "behind_best", "against_new", *OF_ITEM),
        *(
            "item_return_rate",
            "item_return_visits",
            *OF_PERSON,
            "expected_repeats",
            "expected_new",
            "is_read",
        ),
    )
    timely = (
        "visits_since",
        "in_last_visit",
        "in_visit_before",
        "fading1",
        "fading2",
        "fortnight",
        "days_since",
    )

    def prepare(self, dataset: Dataset) -> None:
        self.index = index_of(dataset)
        if self.index.has_repeats:
            self.habits = habits_of(dataset)
            self.totals = self.habits.returns.sum(0)
            self.everyone = _of_everyone(self.habits.returns, self.index.facts, self.totals)

    def own(self, query: Query) -> Own:
        history, habits, items = query.history, self.habits, query.items
        numbers = _own_numbers(
            history if query.recency else history._replace(times=None), items, habits.latest
        )
        everyone = self.everyone[items]
        if history.user >= 0:
            others = (habits.returns[items] - _returns(numbers[:, 0])).clip(0)
            everyone = _of_everyone(others, self.index.facts[items], self.totals)
        return Own(numbers, np.hstack([numbers, everyone]) @ habits.slopes[:-1] + habits.slopes[-1])

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        own = np.flatnonzero(allowed[query.items])
        if not self.index.has_repeats or len(own) <= count // 2:
            return query.items[own] if len(own) else NO_ITEMS
        guesses = query.once(self.own).log_odds[own] - (0 if penalty is None else penalty[query.items[own]])
        return query.items[own[best_of(guesses, count // 2)]]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        if not self.index.has_repeats or not len(query.items):
            return []
        (numbers, log_odds), (rows, sources) = query.once(self.own), query.positions(items)
        chances, new = expit(log_odds), np.log(self.habits.new_in_a_visit + 0.05)
        own, odds = np.zeros((len(items), 5 + len(OF_ITEM)), np.float32), log_odds[sources]
        against_new = (np.log(chances[sources] + 1e-9) - new) / 2 + 2
        found = np.ones(len(odds)), odds + 5, 3 * chances[sources], (odds - log_odds.max()) / 2, against_new
        own[rows] = np.column_stack([*found, numbers[sources, : len(OF_ITEM)]])
        person = numbers[:1, len(OF_ITEM) :]
        return [own, self.everyone[items, :2], person, np.log(chances.sum() + 0.05) / 2, new / 2, 1.0]


@stored
def habits_of(dataset: Dataset) -> Habits:
    """The regression learns from moments of the past: the history up to one, and the visit after it."""
    events, facts, rng = events_of(dataset), index_of(dataset).facts, np.random.default_rng(0)
    rows, n_items = dataset.arrays, len(dataset.items)
    times = np.arange(len(rows)) if rows.timestamps is None else rows.timestamps
    order = np.lexsort((times, keys := pair_keys(rows)))
    is_new_pair = np.diff(keys[order], prepend=-1) != 0
    visits = np.bincount(np.cumsum(is_new_pair) - 1, is_new_pair | (np.diff(times[order], prepend=0) != 0))
    of_pairs = _returns(np.log(visits) / 2)
    returns = np.column_stack(
        [np.bincount(rows.items[order[is_new_pair]], one, n_items) for one in of_pairs.T]
    )
    returns, totals, sizes = returns.astype(np.float32), returns.sum(0), np.bincount(rows.users)
    chances = np.sqrt(sizes - 1.0 * (sizes > 0)) * (rows.timestamps is not None)
    inputs, outcomes, new, size = [], [], [1], 0
    for user in rng.choice(len(sizes), _MOST_MOMENTS, p=chances / chances.sum()) if chances.any() else ():
        own = events.of_user(user)
        assert own.timestamps is not None
        if len(instants := np.unique(own.timestamps)) < 2:
            continue
        cut = 1 + int((len(instants) - 1) * rng.random() ** 0.5)  # later ones are more like today
        history = History.of(own.take(own.timestamps < instants[cut]), is_dated=dataset.has_dates)
        numbers = _own_numbers(history, history.items, int(rng.integers(instants[cut - 1], instants[cut])))
        coming, whole = own.items[own.timestamps == instants[cut]], History.of(own)
        # The person's own later visits must not speak for an item.
        in_all = _own_numbers(whole, whole.items, 0)[np.searchsorted(whole.items, history.items), 0]
        others = (returns[history.items] - _returns(in_all)).clip(0)
        everyone = _of_everyone(others, facts[history.items], totals)
        kept = rng.permutation(len(numbers))[:_MOST_OF_A_MOMENT]
        inputs.append(np.hstack([numbers, everyone])[kept])
        outcomes.append(np.isin(history.items[kept], coming))
        new.append(len(np.setdiff1d(coming, history.items)))
        if (size := size + len(kept)) > _MOST_ROWS:
            break
    return Habits(returns, _logistic(inputs, outcomes), float(np.mean(new)), int(times.max()))


def _logistic(inputs: list[np.ndarray], outcomes: list[np.ndarray]) -> np.ndarray:
    """Newton's method. With little to learn from, the slopes stay near those of a plain count."""
    prior = np.zeros(_OWN + len(OF_EVERYONE) + 1)
    prior[[OF_ITEM.index("visits"), OF_ITEM.index("visits_since"), len(OF_ITEM), -1]] = 2, -0.5, -2, -1
    slopes = prior.copy()
    if inputs:
        x, y = np.pad(np.vstack(inputs), ((0, 0), (0, 1)), constant_values=1), np.concatenate(outcomes)
        slopes[:-1], slopes[-1] = 0, np.log((y.sum() + 1) / (len(y) - y.sum() + 1))
        for _ in range(_NEWTON_STEPS):
            chances = expit(x @ slopes.astype(np.float32))
            curvature = (x.T * (chances * (1 - chances))) @ x + _RIDGE * np.eye(len(prior))
            step = np.linalg.solve(curvature, x.T @ (y - chances) - _RIDGE * (slopes - prior))
            slopes += step / max(1, abs(x @ step.astype(np.float32)).max() / 4)
    return slopes.astype(np.float32)


def _returns(visits: np.ndarray) -> np.ndarray:
    """What each pair adds to `Habits.returns`, from its column "visits"."""
    return np.column_stack([np.ones(len(visits), np.float32), visits > 0.1, visits])


def _of_everyone(returns: np.ndarray, facts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    usual = totals[1:] / totals[0] + 1e-6
    rates = np.log((returns[:, 1:] / usual + _DAMPING) / (returns[:, :1] + _DAMPING))
    return np.column_stack([rates, facts[:, SIZE] / 2, facts[:, TREND], facts[:, FORECAST]]).astype(
        np.float32
    )


def _own_numbers(history: History, items: np.ndarray, now: int) -> np.ndarray:
    """[items, OF_ITEM + OF_PERSON]. `now` counts only if it is after the history's last date."""
    log, order = history.log, np.argsort(items)
    rows = order[np.searchsorted(items, log.items, sorter=order)]
    times = np.zeros(len(rows), np.int64) if log.times is None else log.times.astype(np.int64)
    is_dated = history.is_dated and log.times is not None
    days = (max(now, times[-1]) - times) / DAY if is_dated else np.zeros(len(rows))
    return _numbers(rows, times, days.clip(0, 3650), len(items), log.times is not None)


@kernel
def _numbers(
    rows: np.ndarray, times: np.ndarray, days_ago: np.ndarray, n_rows: int, is_ordered: bool
) -> np.ndarray:
    """From the newest event back. With no order, every event counts as a visit to its item."""
    counts, fading = np.zeros(n_rows), np.zeros((n_rows, 5))
    newest, oldest = np.full(n_rows, -1), np.full(n_rows, -1)  # in visits ago
    newest_day, oldest_day, in_second = np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows)
    ago, weights, totals = -1, np.ones(5), np.zeros(5)
    for event in range(len(rows) - 1, -1, -1):
        if ago < 0 or times[event] != times[event + 1]:
            ago += 1
            for kind in range(3):
                weights[kind] = max(FADING[kind] ** min(ago, 600.0), 1e-9)
            for kind in range(2):
                weights[3 + kind] = max(0.5 ** ((days_ago[event] - days_ago[-1]) / HALF_LIVES[kind]), 1e-9)
            for kind in range(5):
                totals[kind] += weights[kind]
        row = rows[event]
        if oldest[row] == ago and is_ordered:
            continue
        if newest[row] < 0:
            newest[row], newest_day[row] = ago, days_ago[event]
        counts[row], oldest[row], oldest_day[row] = counts[row] + 1, ago, days_ago[event]
        in_second[row] += ago == 1
        for kind in range(5):
            fading[row, kind] += weights[kind]
    numbers, total, in_last, returned = np.empty((n_rows, _OWN), np.float32), 0.0, 0.0, 0.0
    for row in range(n_rows):
        total, in_last = total + counts[row], in_last + (newest[row] == 0)
        returned += newest[row] == 0 and counts[row] > 1
    for row in range(n_rows):
        is_once, out = counts[row] == 1, numbers[row]
        gap = (oldest_day[row] - newest_day[row]) / max(counts[row] - 1, 1)
        out[0], out[1], out[2] = np.log(counts[row]) / 2, is_once, np.log1p(newest[row]) / 2
        out[3], out[4], out[5] = newest[row] == 0, in_second[row], np.log1p(oldest[row]) / 2
        for kind in range(5):
            out[6 + kind] = np.log(fading[row, kind] / totals[kind] + 0.005) / 2 + 1.5
        out[11], out[12] = np.log1p(newest_day[row]) / 3, np.log1p(gap) / 3
        out[13] = 0 if is_once else abs(np.log((newest_day[row] + 3) / (gap + 1))) * (gap > 0) / 2
        out[14], out[15], out[16] = (
            np.log(ago + 1) / 2,
            np.log(total / (ago + 1)) / 2,
            2 * (1 - n_rows / total),
        )
        out[17], out[18] = np.log1p(days_ago[-1]) / 3, returned / in_last
    return numbers
