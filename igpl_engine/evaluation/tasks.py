"""The questions that a table can be asked, and which of them it supports."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import DAY, Dataset, RatingArrays, pair_keys
from igpl_engine.core.hashing import mix
from igpl_engine.core.held_out import usually_held_out
from igpl_engine.core.prepared import derived
from igpl_engine.evaluation import cases
from igpl_engine.evaluation.cases import ListCases
from igpl_engine.evaluation.splits import Split
from igpl_engine.methods.matrices import basket_numbers
from igpl_engine.methods.registry import baselines_for

_FEWEST_REPEATS = 0.02  # of the events
_MOST_LOOKED_AT = 500_000  # events


class Task(NamedTuple):
    title: str
    question: str
    hidden: str  # what a list should find
    noun: str  # what its cases are
    splits: tuple[str, ...]  # those that can serve it, the most telling first
    obstacle: Callable[[Dataset], str]  # why the table cannot be asked it, as in "has no times"
    cases: Callable[[Split, int, int], ListCases]  # given the most that are wanted, and a seed


def _no_sequences(dataset: Dataset) -> str:
    if dataset.has_ratings:
        return "has ratings, and not purchases or clicks"
    return "has no times" if dataset.arrays.timestamps is None else ""


def _no_returns(dataset: Dataset) -> str:
    if obstacle := _no_sequences(dataset):
        return obstacle
    if not dataset.has_dates and not _comes_in_baskets(dataset):
        return "has neither dates nor baskets"
    events = _some_users(dataset)
    assert events.timestamps is not None
    pairs, visits = pair_keys(events), events.timestamps // (DAY if dataset.has_dates else 1)
    purchases = len(np.unique(mix(pairs.astype(np.uint64)) + visits.astype(np.uint64)))
    is_rare = purchases - len(np.unique(pairs)) <= _FEWEST_REPEATS * purchases
    return "has hardly anyone who comes back to an item on another day" if is_rare else ""


def _no_clicks(dataset: Dataset) -> str:
    in_baskets = "has most of its events in baskets, which have no order inside"
    return _no_sequences(dataset) or (in_baskets if _comes_in_baskets(dataset) else "")


def _no_baskets(dataset: Dataset) -> str:
    has_column = dataset.arrays.baskets is not None
    return (
        ""
        if has_column or not (_no_sequences(dataset) or not _comes_in_baskets(dataset))
        else "has no baskets"
    )


def _no_cold_items(dataset: Dataset) -> str:
    if not baselines_for(dataset, "cold"):
        return "has no genres, popularity or other attributes of its items"
    rule = usually_held_out(dataset)
    is_known = rule.after is not None or rule.from_year is not None or dataset.test_arrays
    return "" if is_known else "has neither dates nor years, so its newest items are not known"


@derived
def _comes_in_baskets(dataset: Dataset) -> bool:
    """Whether most events share their basket, or else their moment, with another."""
    numbers = basket_numbers(_some_users(dataset))
    return bool(len(numbers)) and bool(np.mean(np.bincount(numbers)[numbers] > 1) > 0.5)


def _some_users(dataset: Dataset) -> RatingArrays:
    events = dataset.arrays
    return events.take(events.users % (len(events) // _MOST_LOOKED_AT + 1) == 0)


TASKS = {
    "new": Task(
        "Something new",
        "What will someone want that they have not had yet?",
        "the hidden items that were new to them",
        "users",
        ("test", "time", "last", "random"),
        lambda dataset: "",
        partial(cases.list_cases, as_served=True),
    ),
    "again": Task(
        "Next basket",
        "What will a customer buy next time, their usual items included?",
        "their next day's or basket's items",
        "users",
        ("test", "time", "last"),
        _no_returns,
        cases.next_basket_cases,
    ),
    "next": Task(
        "Next click",
        "What will a visitor look at or buy next?",
        "their very next item",
        "users",
        ("test", "time", "last"),
        _no_clicks,
        cases.next_event_cases,
    ),
    "basket": Task(
        "Bought together",
        "What goes with the items in a basket?",
        "the rest of a basket, given up to three of its items",
        "baskets",
        ("test", "time", "last", "baskets"),
        _no_baskets,
        cases.basket_cases,
    ),
    "cold": Task(
        "Brand-new items",
        "Which of the newest items, that nobody has had yet, will someone want?",
        "what they chose among those items",
        "users",
        ("test", "time", "years"),
        _no_cold_items,
        cases.cold_cases,
    ),
}
