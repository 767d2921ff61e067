"""How each experiment divides the events. No division depends on a rating's value."""

from dataclasses import replace
from functools import partial

import numpy as np

from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import STARS, Dataset, RatingArrays
from igpl_engine.core.held_out import is_last
from igpl_engine.core.merging import joined
from igpl_engine.errors import IgplError
from igpl_engine.evaluation.splits import Split, at_random, given_test, last_events
from igpl_engine.experiments.plans import FOLDS, NEW_YEARS

_SEED = 0  # every method and every training seed meets the same split
_VALIDATION_USERS = 500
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


def new_items(dataset: Dataset, years: int = NEW_YEARS) -> Split:
    """Hide every event of the items from the last `years` years with any event, and rank only those items."""
    made = dataset.items[YEAR].to_numpy(float, na_value=np.nan)
    met = made[dataset.arrays.items]
    if np.isnan(met).all():
        raise IgplError(f"The items of {dataset.name} have no years, so none can count as new.", "item_names")
    first = int(np.nanmax(met)) - years + 1
    known, hidden = (dataset.arrays.take(rows) for rows in (~(met >= first), met >= first))
    if not known:
        raise IgplError(f"All the items of {dataset.name} are from {first} on, so no older ones are left.")
    again = partial(new_items, years=years)
    return Split(f"items from {first} on", dataset.with_split(known), hidden, again, candidates=made >= first)


def sample(ratings: RatingArrays, most: int) -> RatingArrays:
    return ratings.take(np.sort(np.random.default_rng(_SEED).permutation(len(ratings))[:most]))
