"""How each protocol divides the ratings. No division depends on a rating's value."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import STARS, Dataset, RatingArrays
from igpl_engine.errors import IgplError
from igpl_engine.experiments.plans import FOLDS

_SEED = 0  # every method and every training seed meets the same split


class Newcomer(NamedTuple):
    revealed: RatingArrays
    hidden: RatingArrays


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
    train, test = dataset.arrays, dataset.test_arrays
    if test is None:
        return dataset
    columns = zip(
        (train.users, train.items, train.values), (test.users, test.items, test.values), strict=True
    )
    return dataset.with_split(RatingArrays(*map(np.concatenate, columns)))


def without_fold(dataset: Dataset, fold: int, most_users: int | None = None) -> Dataset:
    """Take a fifth of the users out. The ratings of at most `most_users` of them become the test split."""
    ratings = dataset.arrays
    users = np.random.default_rng(_SEED).permutation(np.unique(ratings.users))[fold::FOLDS]
    return dataset.with_split(
        ratings.take(~np.isin(ratings.users, users)), ratings.take(np.isin(ratings.users, users[:most_users]))
    )


def newcomers(ratings: RatingArrays, revealed: str) -> list[Newcomer]:
    """Each user's ratings in two random parts. Users with nothing left to hide are left out."""
    order = np.lexsort((ratings.items, ratings.users))
    users, starts = np.unique(ratings.users[order], return_index=True)
    people = []
    for user, rows in zip(users, np.split(order, starts[1:]), strict=False):
        count = len(rows) * int(revealed[:-1]) // 100 if revealed.endswith("%") else int(revealed)
        if 0 < count < len(rows):
            rows = np.random.default_rng([_SEED, user]).permutation(rows)
            people.append(Newcomer(ratings.take(rows[:count]), ratings.take(rows[count:])))
    return people


def sample(ratings: RatingArrays, most: int) -> RatingArrays:
    return ratings.take(np.sort(np.random.default_rng(_SEED).permutation(len(ratings))[:most]))
