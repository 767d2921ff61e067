"""The ways to hide some events from a method. None depends on a rating's value or the rows' order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.hashing import lowest, mix, pair_hashes
from igpl_engine.core.held_out import MOST_HIDDEN, SHARE, is_last, late_moment, usually_held_out
from igpl_engine.core.items import numbers_of
from igpl_engine.core.merging import with_items
from igpl_engine.core.metrics import TOP
from igpl_engine.core.repeats import shares_a_pair
from igpl_engine.errors import IgplError


@dataclass(frozen=True, eq=False)
class Split:
    name: str  # what is hidden, in words
    known: Dataset  # all that a method may learn from, and its graph
    hidden: RatingArrays
    again: Callable[[Dataset], "Split"]  # the same kind of split, for other data
    revealed: RatingArrays | None = None  # in their users' histories, and not in the graph
    ignored: RatingArrays | None = None  # hidden, and then neither offered nor judged
    candidates: np.ndarray | None = None  # a mask of the items to rank; by default all that have events
    top: int = TOP  # the length of a list
    rows: np.ndarray | None = None  # a mask of the hidden events in the data set that it was cut from

    def validation(self) -> "Split":
        """A split of the known part, on which settings may be chosen."""
        return replace(self.again(self.known), top=self.top)

    def ignoring(self, rows: np.ndarray) -> "Split":
        """Without the hidden events of this mask."""
        return replace(self, hidden=self.hidden.take(~rows), ignored=self.hidden.take(rows))


def at_random(dataset: Dataset, seed: int = 0, among: np.ndarray | None = None) -> Split:
    """Some pairs, each with its repeats. Those of seed 0 are the ones that training leaves out.

    `among` is a mask of the rows that may be hidden.
    """
    hashes = pair_hashes(dataset, dataset.arrays)
    if among is not None:
        hidden = among & ~np.isin(hashes, hashes[~among])
        hidden[hidden] = lowest(mix(hashes[hidden], seed), SHARE / (hidden.mean() or 1), MOST_HIDDEN)
    elif seed:
        hidden = lowest(mix(hashes, seed - 1), SHARE, MOST_HIDDEN)
    else:
        hidden = lowest(hashes, usually_held_out(dataset).pairs)
    return _cut("pairs hidden at random", dataset, hidden, partial(at_random, seed=seed + 1))


def by_time(dataset: Dataset) -> Split:
    """Everything after one moment, which leaves about a tenth of the events."""
    if dataset.arrays.timestamps is None or not dataset.has_dates:
        raise IgplError(f"{dataset.name} has no dates, so it cannot be split at a moment.", "split")
    if (moment := late_moment(dataset)) is None:
        raise IgplError(
            f"The events of {dataset.name} all have the same date. Split it another way.", "split"
        )
    return after(dataset, moment)


def after(dataset: Dataset, moment: int) -> Split:
    assert dataset.arrays.timestamps is not None
    when = np.datetime64(moment, "s").astype(str).replace("T", " ")
    return _cut(f"everything after {when} UTC", dataset, dataset.arrays.timestamps > moment, by_time)


def last_events(dataset: Dataset, of_everyone: bool = True) -> Split:
    """What users did at their last moment, if they have an earlier one: all, or a few thousand of them."""
    if dataset.arrays.timestamps is None:
        raise IgplError(f"{dataset.name} has no times, so no user's last events are known.", "split")
    hidden = is_last(dataset) if of_everyone else usually_held_out(dataset).only("users").rows(dataset)
    return _cut("each user's last events", dataset, hidden, last_events)


def some_baskets(dataset: Dataset) -> Split:
    """For a table with no times."""
    hidden = usually_held_out(dataset).only("baskets").rows(dataset)
    return _cut("baskets hidden at random", dataset, hidden, some_baskets)


def new_items(dataset: Dataset, from_year: int) -> Split:
    """Every event of the items from this year on. Only those items are ranked."""
    is_new = numbers_of(dataset.items, YEAR) >= from_year
    split = _cut(f"the items from {from_year} on", dataset, is_new[dataset.arrays.items], at_random)
    return replace(split, candidates=is_new)


def given_test(dataset: Dataset) -> Split:
    """The data set's own test split. Its validation part is made the way that the test split seems to be."""
    known, test = dataset.arrays, dataset.test_arrays
    if not test:
        raise IgplError(f"{dataset.name} has no test split. Give a table of test events.", "test")
    again: Callable[[Dataset], Split] = partial(at_random, seed=1)
    if known.timestamps is not None and test.timestamps is not None and len(known):
        latest = np.full(len(dataset.user_ids), known.timestamps.min())
        np.maximum.at(latest, known.users, known.timestamps)
        if (test.timestamps >= latest[test.users]).all():
            again = by_time if dataset.has_dates and test.timestamps.min() >= latest.max() else last_events
    return Split("the test split", dataset.with_split(known), test, again)


def with_test_table(dataset: Dataset, table: Dataset) -> Dataset:
    """The data set with another table as its test split, whose new users and items are added.

    A rated pair that is in both counts only as a test pair, or its answer would be in the graph.
    """
    if table.has_ratings and not dataset.has_ratings:
        raise IgplError(
            f"{table.name} has ratings, and {dataset.name} has none. Give a table like it.", "test"
        )
    values, scale = table.arrays.rated().values, dataset.scale
    slack = (scale.high - scale.low) / 2 if dataset.report and dataset.report.scale_guessed else 0
    if len(outside := values[(values < scale.low - slack) | (values > scale.high + slack)]):
        raise IgplError(
            f"The test rating {outside[0]:g} is outside the scale of {scale.low:g} to {scale.high:g}.", "test"
        )
    user_ids = dataset.user_ids.append(table.user_ids[dataset.user_ids.get_indexer(table.user_ids) < 0])
    wider = replace(with_items(dataset, table.items, overwrite=False), user_ids=user_ids)
    test = replace(
        table.arrays,
        users=user_ids.get_indexer(table.user_ids).astype(np.int32)[table.arrays.users],
        items=wider.item_ids.get_indexer(table.item_ids).astype(np.int32)[table.arrays.items],
    )
    known = dataset.arrays
    if dataset.has_ratings:
        known = known.take(~shares_a_pair(known, test))
    return wider.with_split(known, test)


def _cut(name: str, dataset: Dataset, hidden: np.ndarray, again: Callable[[Dataset], Split]) -> Split:
    known = dataset.with_split(dataset.arrays.take(~hidden))
    return Split(name, known, dataset.arrays.take(hidden), again, rows=hidden)
