"""How each experiment divides the events. What a method learns from never depends on a rating's value."""

from dataclasses import replace

import numpy as np

from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import DAY, STARS, Dataset, RatingArrays
from igpl_engine.core.held_out import is_last
from igpl_engine.core.items import numbers_of
from igpl_engine.core.liking import is_liked
from igpl_engine.core.repeats import joined
from igpl_engine.errors import IgplError
from igpl_engine.evaluation import splits
from igpl_engine.evaluation.cases import (
    SHOWN_OF_A_BASKET,
    ListCases,
    basket_cases,
    list_cases,
    next_basket_cases,
    next_event_cases,
)
from igpl_engine.evaluation.splits import Split, after, at_random, by_time, given_test, last_events
from igpl_engine.experiments.plans import EXPERIMENTS, FOLDS, GROCERY, RETAIL
from igpl_engine.experiments.runs import TEN_RATINGS, Run
from igpl_engine.methods.method import Query

_SEED = 0  # every method and every training seed meets the same split
_VALIDATION_USERS = 500
QUICK_LISTS, _SAMPLED_CASES = 200, 3000
_CUT_DAY = 334  # of a log that begins on 1 January, 1 December
_NEW_YEARS, _FEWEST_OLDER, _FEWEST_LIKED = 7, 5, 3
_TOP_OF_UNORDERED = 20  # as the papers on those benchmarks have it


def with_test(dataset: Dataset) -> Dataset:
    """A benchmark as it is, and any other data set with a random tenth held out."""
    split = dataset if dataset.test_arrays else dataset.hold_out(0.1, _SEED)
    if not split.test_arrays:
        raise IgplError(f"{dataset.name} has too few ratings to hold any out. Choose a larger data set.")
    return split


def oldest(split: Dataset, percentage: int) -> Dataset:
    """Keep that much of the training ratings: the oldest, or a random part where there are no times."""
    train = split.arrays
    order = np.random.default_rng(_SEED).permutation(len(train))
    if train.timestamps is not None:
        order = np.argsort(train.timestamps, kind="stable")
    kept = np.sort(order[: -(-len(train) * percentage // 100)])
    return split.with_split(train.take(kept), split.test_arrays)


def rounded_up(split: Dataset) -> Dataset:
    """Half stars as whole ones, which is how the IGPL paper takes Flixster to Douban."""
    return replace(split, arrays=replace(split.arrays, values=np.ceil(split.arrays.values)), scale=STARS)


def all_ratings(dataset: Dataset) -> Dataset:
    """A benchmark's two splits as one."""
    test = dataset.test_arrays
    return dataset if test is None else dataset.with_split(joined(dataset.arrays, test))


def without_fold(dataset: Dataset, fold: int, most_users: int | None = None) -> Dataset:
    """Take a fifth of the users out. The events of at most `most_users` of them become the test split."""
    events = dataset.arrays
    users = np.random.default_rng(_SEED).permutation(np.unique(events.users))[fold::FOLDS]
    return dataset.with_split(
        events.take(~np.isin(events.users, users)), events.take(np.isin(events.users, users[:most_users]))
    )


def newcomers(fold: Dataset, revealed: str) -> Split:
    """Each user of the test split reveals a number or a percentage of their events, drawn at random.

    Users with nothing left to hide are left out.
    """
    events = fold.test_arrays
    assert events is not None
    order = np.lexsort((events.items, events.users))
    users, starts = np.unique(events.users[order], return_index=True)
    shown, hidden = np.zeros((2, len(events)), bool)
    for user, rows in zip(users, np.split(order, starts[1:]), strict=False):
        count = len(rows) * int(revealed[:-1]) // 100 if revealed.endswith("%") else int(revealed)
        if 0 < count < len(rows):
            rows = np.random.default_rng([_SEED, user]).permutation(rows)
            shown[rows[:count]] = hidden[rows[count:]] = True
    return Split(
        "new users",
        fold.with_split(fold.arrays),
        events.take(hidden),
        lambda known: newcomers(without_fold(known, 0, _VALIDATION_USERS), revealed),
        events.take(shown),
    )


def clicks(dataset: Dataset) -> Split:
    """The click benchmarks' protocols: a top 20 for data with no order, and a top 10 for the last event."""
    if dataset.arrays.timestamps is None:
        split = given_test(dataset) if dataset.test_arrays else at_random(dataset, _SEED)
        return replace(split, top=_TOP_OF_UNORDERED)
    split = given_test(dataset) if dataset.test_arrays else last_events(dataset)
    # The papers keep the last event but one for validation, so it is in the history and not in the graph.
    before = is_last(split.known)
    known, revealed = (split.known.arrays.take(rows) for rows in (~before, before))
    return replace(split, known=split.known.with_split(known), revealed=revealed, again=last_events)


def after_day_334(dataset: Dataset, name: str) -> Split:
    """The two shops' logs are cut at the start of that day, and any other table as `evaluate` cuts it."""
    times = dataset.arrays.timestamps
    if name not in (GROCERY, RETAIL) or times is None:
        return by_time(dataset) if dataset.has_dates else last_events(dataset)
    split = after(dataset, (int(times.min()) // DAY + _CUT_DAY) * DAY - 1)
    if name == RETAIL:
        return split
    is_odd = dataset.user_ids.astype(int) % 2 == 1  # the shipped model may have learned from the others
    return replace(split, hidden=split.hidden.take(is_odd[split.hidden.users]))


def sessions(dataset: Dataset) -> Split:
    """Each test session reveals all but its last click. A table with no test split hides its last clicks."""
    if not dataset.test_arrays:
        return replace(last_events(dataset), top=_TOP_OF_UNORDERED)
    split = given_test(dataset)
    is_target = is_last(dataset.with_split(split.hidden)) | np.isin(split.hidden.users, dataset.arrays.users)
    hidden, revealed = (split.hidden.take(rows) for rows in (is_target, ~is_target))
    return replace(split, hidden=hidden, revealed=revealed, top=_TOP_OF_UNORDERED)


def new_items(dataset: Dataset) -> Split:
    """The items of the last eight years with any event lose their events, and those of seven are ranked.

    The last year has hardly begun. Only users who had five older items and liked three of these are judged.
    """
    made = numbers_of(dataset.items, YEAR)
    if np.isnan(made[dataset.arrays.items]).all():
        raise IgplError(f"The items of {dataset.name} have no years, so none can count as new.", "item_names")
    last = int(np.nanmax(made[dataset.arrays.items]))
    split = splits.new_items(dataset, last - _NEW_YEARS)
    if not split.known.arrays:
        raise IgplError(f"All the items of {dataset.name} are from {last - _NEW_YEARS} on, so none is older.")
    ranked, n_users = (made >= last - _NEW_YEARS) & (made < last), len(dataset.user_ids)
    hidden = split.hidden.take(ranked[split.hidden.items])
    liked = np.bincount(hidden.users[is_liked(hidden.values, dataset.scale)], None, n_users)
    is_judged = (liked >= _FEWEST_LIKED) & (
        np.bincount(split.known.arrays.users, None, n_users) >= _FEWEST_OLDER
    )
    return replace(split, hidden=hidden.take(is_judged[hidden.users]), candidates=ranked, again=new_items)


def cases_of(run: Run, split: Split) -> ListCases:
    task, most = EXPERIMENTS[run.experiment].task, QUICK_LISTS if run.quick else None
    if task == "again":
        return next_basket_cases(split, most)
    if task == "next":
        return next_event_cases(split, most or _SAMPLED_CASES)
    if task == "basket":
        return basket_cases(split, most or _SAMPLED_CASES, smallest=SHOWN_OF_A_BASKET + 1)
    cases = list_cases(split, most)
    return replace(cases, queries=[*map(_with_ten, cases.queries)]) if run.variant == TEN_RATINGS else cases


def _with_ten(query: Query) -> Query:
    history = query.history
    kept = np.random.default_rng([_SEED, history.user + 1]).permutation(len(history.items))[:10]
    return query._replace(history=history.take(np.sort(kept)))


def sample(ratings: RatingArrays, most: int) -> RatingArrays:
    return ratings.take(np.sort(np.random.default_rng(_SEED).permutation(len(ratings))[:most]))
