"""What a split asks of a method: a list for each of some histories, and a rating for each of some pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from igpl_engine.core.dataset import DAY, RatingArrays, pair_keys
from igpl_engine.core.hashing import id_hashes, lowest, mix, pair_hashes
from igpl_engine.core.liking import is_liked
from igpl_engine.core.metrics import list_gains
from igpl_engine.core.repeats import joined
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.evaluation.intervals import Sample
from igpl_engine.evaluation.splits import Split
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.methods.matrices import basket_numbers
from igpl_engine.methods.method import Method, Query

SHOWN_OF_A_BASKET = 3
_NOTHING = np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Judged:
    """A method's lists, and a figure for each case that had something to be found."""

    lists: list[np.ndarray]
    ndcg: Sample
    recall: Sample  # where one item is hidden, this is the hit rate
    mrr: Sample


@dataclass(frozen=True, eq=False)
class ListCases:
    split: Split
    queries: list[Query]
    relevant: list[np.ndarray]
    users: np.ndarray | None = None  # whose each case is, where one user can have several

    def __len__(self) -> int:
        return len(self.queries)

    def first(self, count: int) -> "ListCases":
        users = None if self.users is None else self.users[:count]
        return ListCases(self.split, self.queries[:count], self.relevant[:count], users)

    @cached_property
    def allowed(self) -> np.ndarray:
        known, candidates = self.split.known, self.split.candidates
        return (
            np.bincount(known.arrays.items, None, len(known.items)) > 0 if candidates is None else candidates
        )

    def judge(self, fitted: Method, on_step: OnStep = unwatched) -> Judged:
        return self.gains(
            [one.items for one in fitted.top(self.queries, self.allowed, self.split.top, on_step)]
        )

    def gains(self, lists: list[np.ndarray]) -> Judged:
        rows = [row for row, items in enumerate(self.relevant) if len(items)]
        judged, relevant = [lists[row] for row in rows], [self.relevant[row] for row in rows]
        ranks = np.array([*map(_reciprocal_rank, judged, relevant)])
        users = None if self.users is None else self.users[rows]
        figures = (*list_gains(judged, relevant, self.split.top), ranks)
        return Judged(lists, *(Sample(values, users) for values in figures))


def list_cases(split: Split, most: int | None = None, seed: int = 0, as_served: bool = False) -> ListCases:
    """New items, for everyone with a history and a hidden event, or at most `most` with a relevant one.

    People come in a random order. A list offers nothing from its history, so no such event is relevant.
    Unless `as_served`, a history loses its times where the hidden events are from all over it.
    """
    dataset, hidden, past = split.known, split.hidden, _past(split)
    n_users = len(dataset.user_ids)
    hidden = hidden.take((np.bincount(past.users, None, n_users) > 0)[hidden.users])
    wanted = hidden.take(is_liked(hidden.values, dataset.scale))
    users = _shuffled(split, (hidden if most is None else wanted).users, seed)
    # Twice as many are looked at, since all that some of them want may be a repeat.
    users = users if most is None else users[: 2 * most]
    past, wanted = _of(past, users, n_users), _of(wanted, users, n_users)
    wanted = wanted.take(~np.isin(pair_keys(wanted), pair_keys(past)))
    if most is not None:
        users = users[np.isin(users, wanted.users)][:most]
    if not (as_served or _is_later(wanted, past, n_users)):
        past = replace(past, timestamps=None)
    histories = [*map(_history, [split] * len(users), users.tolist(), _each(past, users))]
    barred = [history.items for history in histories]
    if split.ignored:
        ignored = _each(_of(split.ignored, users, n_users), users)
        barred = [np.concatenate([own, other.items]) for own, other in zip(barred, ignored, strict=True)]
    return ListCases(split, [*map(Query, histories, barred)], [one.items for one in _each(wanted, users)])


def next_basket_cases(split: Split, most: int | None = None, seed: int = 0) -> ListCases:
    """Each user's first hidden day, or first hidden moment where there are no dates, old items included."""
    queries, relevant, unit = [], [], DAY if split.known.has_dates else 1
    people = ((user, past, hidden) for user, past, hidden in _people(split, seed) if len(past))
    for user, past, hidden in islice(people, most):
        assert hidden.timestamps is not None
        queries.append(Query(_history(split, user, past), _NOTHING, again=True))
        relevant.append(hidden.items[hidden.timestamps // unit == hidden.timestamps.min() // unit])
    return ListCases(split, queries, relevant)


def next_event_cases(split: Split, most: int | None = None, seed: int = 0) -> ListCases:
    """One hidden event of each user, given all that they did before it. It may be a repeat, if any is."""
    again = len(events_of(split.known).pairs) < len(split.known.arrays)
    queries, relevant = list[Query](), []
    for user, past, hidden in _people(split, seed):
        if len(queries) == most:
            break
        events = joined(past, hidden)
        assert events.timestamps is not None and hidden.timestamps is not None
        moments = np.unique(hidden.timestamps[hidden.timestamps > events.timestamps.min()])
        if len(moments):
            moment = moments[(int(id_hashes(split.known)[0][user]) + seed) % len(moments)]
            history = _history(split, user, events.take(events.timestamps < moment))
            queries.append(Query(history, _NOTHING if again else history.items, again))
            relevant.append(hidden.items[hidden.timestamps == moment])
    return ListCases(split, queries, relevant)


def basket_cases(split: Split, most: int | None = None, seed: int = 0, smallest: int = 2) -> ListCases:
    """Up to three items of a hidden basket, and nothing of who filled it. The rest of it is to be found."""
    hidden = split.hidden
    baskets, hashes = basket_numbers(hidden), mix(pair_hashes(split.known, hidden), seed)
    rows = np.unique(baskets.astype(np.int64) << 32 | hidden.items, return_index=True)[1]
    for column in (hidden.baskets, hidden.timestamps):  # or a regular would always show the same items
        hashes = hashes if column is None else mix(hashes + column.astype(np.uint64))
    rows = rows[np.lexsort((hashes[rows], baskets[rows]))]
    _, starts, sizes = np.unique(baskets[rows], return_index=True, return_counts=True)
    starts, sizes = starts[sizes >= smallest], sizes[sizes >= smallest]
    chosen = np.argsort(mix(hashes[rows[starts]]))[:most]
    queries, relevant = [], []
    for start, size in zip(starts[chosen], sizes[chosen], strict=True):
        shown, rest = np.split(hidden.items[rows[start : start + size]], [min(SHOWN_OF_A_BASKET, size - 1)])
        basket = History(np.sort(shown), np.full(len(shown), np.nan, np.float32), is_basket=True)
        queries.append(Query(basket, basket.items))
        relevant.append(rest)
    return ListCases(split, queries, relevant, hidden.users[rows[starts[chosen]]])


def cold_cases(split: Split, most: int | None = None, seed: int = 0) -> ListCases:
    """Lists of only the items that have no event left."""
    is_cold = events_of(split.known).item_counts == 0
    cold = replace(split, hidden=split.hidden.take(is_cold[split.hidden.items]), candidates=is_cold)
    return list_cases(cold, most, seed, as_served=True)


def rating_cases(split: Split, most: int | None = None) -> RatingArrays:
    """The hidden ratings, or a random part of them."""
    rated = split.hidden.rated()
    if most is None or len(rated) <= most:
        return rated
    return rated.take(lowest(mix(pair_hashes(split.known, rated), 2**20), 1, most))


def rating_errors(fitted: Method, cases: RatingArrays) -> Sample:
    return Sample((fitted.predict(cases.users, cases.items) - cases.values) ** 2, cases.users, root=True)


def _reciprocal_rank(listed: np.ndarray, relevant: np.ndarray) -> float:
    good = set(relevant.tolist())
    return next((1 / rank for rank, item in enumerate(listed.tolist(), 1) if item in good), 0.0)


def _past(split: Split) -> RatingArrays:
    return split.known.arrays if split.revealed is None else joined(split.known.arrays, split.revealed)


def _people(split: Split, seed: int) -> Iterator[tuple[int, RatingArrays, RatingArrays]]:
    """Everyone with a hidden event, in a random order, with their past and those events."""
    users, n_users = _shuffled(split, split.hidden.users, seed), len(split.known.user_ids)
    past, hidden = (_each(_of(events, users, n_users), users) for events in (_past(split), split.hidden))
    return zip(users.tolist(), past, hidden, strict=True)


def _shuffled(split: Split, users: np.ndarray, seed: int) -> np.ndarray:
    users = np.unique(users)
    return users[np.argsort(mix(id_hashes(split.known)[0][users], seed))]


def _history(split: Split, user: int, events: RatingArrays) -> History:
    bounds = events_of(split.known).by_user[0]
    node = user if bounds[user] < bounds[user + 1] else NEW_USER
    return History.of(events, node, is_dated=split.known.has_dates)


def _is_later(wanted: RatingArrays, past: RatingArrays, n_users: int) -> bool:
    """Whether the question is what people did next. Events from all over a history ask no order."""
    if past.timestamps is None or wanted.timestamps is None or not len(wanted):
        return True
    last = np.full(n_users, np.iinfo(np.int64).min)
    np.maximum.at(last, past.users, past.timestamps)
    return bool(np.mean(wanted.timestamps >= last[wanted.users]) > 0.9)


def _of(events: RatingArrays, users: np.ndarray, n_users: int) -> RatingArrays:
    """These users' events, sorted by user and item."""
    events = events.take((np.bincount(users, None, n_users) > 0)[events.users])
    return events.take(np.argsort(pair_keys(events), kind="stable"))


def _each(sorted_events: RatingArrays, users: np.ndarray) -> Iterator[RatingArrays]:
    starts, stops = np.searchsorted(sorted_events.users, [users, users + 1]).tolist()
    return map(sorted_events.take, map(slice, starts, stops))
