"""What a split asks of a method: a list for each of some people, and a rating for each of some pairs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from igpl_engine.core.dataset import RatingArrays, pair_keys
from igpl_engine.core.hashing import id_hashes, lowest, mix, pair_hashes
from igpl_engine.core.merging import joined
from igpl_engine.core.metrics import is_relevant, list_gains
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.evaluation.intervals import Sample
from igpl_engine.evaluation.splits import Split
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.methods.method import Method, Query


@dataclass(frozen=True, eq=False)
class Judged:
    """A method's lists, and a figure for each person who had something to be found."""

    lists: list[np.ndarray]
    ndcg: Sample
    recall: Sample


@dataclass(frozen=True, eq=False)
class ListCases:
    split: Split
    queries: list[Query]
    relevant: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.queries)

    def first(self, count: int) -> "ListCases":
        return ListCases(self.split, self.queries[:count], self.relevant[:count])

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
        gains = list_gains([lists[row] for row in rows], [self.relevant[row] for row in rows], self.split.top)
        return Judged(lists, *map(Sample, gains))


def list_cases(split: Split, most: int | None = None, seed: int = 0) -> ListCases:
    """Everyone with a history and a hidden event, or at most `most` of those who have a relevant one.

    People come in a random order. A list offers nothing from its history, so no such event is relevant.
    """
    dataset, hidden = split.known, split.hidden
    past = dataset.arrays if split.revealed is None else joined(dataset.arrays, split.revealed)
    n_users = len(dataset.user_ids)
    hidden = hidden.take((np.bincount(past.users, None, n_users) > 0)[hidden.users])
    wanted = hidden.take(is_relevant(hidden.values, dataset.scale))
    users = np.unique(hidden.users if most is None else wanted.users)
    users = users[np.argsort(mix(id_hashes(dataset)[0][users], seed))]
    # Twice as many are looked at, since all that some of them want may be a repeat.
    users = users if most is None else users[: 2 * most]
    past = _of(past, users, n_users)
    wanted = _of(wanted, users, n_users)
    wanted = wanted.take(~np.isin(pair_keys(wanted), pair_keys(past)))
    if most is not None:
        users = users[np.isin(users, wanted.users)][:most]
    in_graph = np.bincount(dataset.arrays.users, None, n_users) > 0
    past = past if _is_later(wanted, past, n_users) else replace(past, timestamps=None)
    histories = _histories(past, users, np.where(in_graph[users], users, NEW_USER), dataset.has_dates)
    relevant = _items_of(wanted, users)
    barred = [history.items for history in histories]
    if split.ignored:
        ignored = _items_of(_of(split.ignored, users, n_users), users)
        barred = [np.concatenate(parts) for parts in zip(barred, ignored, strict=True)]
    return ListCases(split, [*map(Query, histories, barred)], relevant)


def rating_cases(split: Split, most: int | None = None) -> RatingArrays:
    """The hidden ratings, or a random part of them."""
    rated = split.hidden.rated()
    if most is None or len(rated) <= most:
        return rated
    return rated.take(lowest(mix(pair_hashes(split.known, rated), 2**20), 1, most))


def rating_errors(fitted: Method, cases: RatingArrays) -> Sample:
    return Sample((fitted.predict(cases.users, cases.items) - cases.values) ** 2, cases.users, root=True)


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
    return events.take(np.argsort(pair_keys(events)))


def _slices(sorted_users: np.ndarray, users: np.ndarray) -> list[slice]:
    starts, stops = np.searchsorted(sorted_users, [users, users + 1]).tolist()
    return [*map(slice, starts, stops)]


def _items_of(events: RatingArrays, users: np.ndarray) -> list[np.ndarray]:
    return [events.items[rows] for rows in _slices(events.users, users)]


def _histories(events: RatingArrays, users: np.ndarray, nodes: np.ndarray, is_dated: bool) -> list[History]:
    parts = zip(_slices(events.users, users), nodes.tolist(), strict=True)
    return [History.of(events.take(rows), node, is_dated=is_dated) for rows, node in parts]
