"""How well we know a person: each fifth of their history is hidden in turn, and guessed from the rest."""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.liking import is_liked
from igpl_engine.errors import IgplError
from igpl_engine.graph.history import History
from igpl_engine.recommend.lists import ListMaker
from igpl_engine.recommend.people import Person
from igpl_engine.recommend.rankers.base import Ranker

FEWEST_EVENTS = 10
_PARTS, _TOP = 5, 10


class SelfCheck(NamedTuple):
    """The errors are mean absolute ones, and None where no rating could be compared."""

    ratings: int  # how many were guessed: those of items that others have rated too
    error: float | None
    average_error: float | None  # of guessing each item's average rating
    places: int  # on the five lists, one for each hidden fifth
    hits: int  # places that hold a hidden item which the person liked, or saw and did not rate
    average_hits: int  # the same for the list of the most liked items

    def lines(self) -> list[str]:
        lines = ["Each fifth of the history was hidden in turn, and guessed from the rest."]
        if self.error is not None:
            lines.append(
                f"Over {self.ratings:,} ratings, the predictions were off by {self.error:.2f} on average, "
                f"and the items' average ratings by {self.average_error:.2f}."
            )
        return [
            *lines,
            f"Of {self.places} picks, {self.hits} were hidden favourites, against {self.average_hits} for "
            "the most liked items.",
        ]


def how_well(maker: ListMaker, person: Person) -> SelfCheck:
    ranker, history = maker.ranker, person.history
    if len(history.items) < FEWEST_EVENTS:
        raise IgplError(f"This takes a history of {FEWEST_EVENTS} items, and there are {len(history.items)}.")
    parts = np.random.default_rng(0).permutation(len(history.items)) % _PARTS
    liked, averages = is_liked(history.ratings, ranker.dataset.scale), _averages(ranker, history)
    is_compared = ~np.isnan(history.ratings + averages)
    guesses, places, hits = np.zeros(len(parts)), 0, [0, 0]
    for part in range(_PARTS):
        shown, rows = history.take(parts != part), np.flatnonzero((parts == part) & is_compared)
        if len(rows):
            guesses[rows] = ranker.ratings(shown, history.items[rows])
        nobody = Person(
            History(shown.items[:0], shown.ratings[:0]), np.union1d(shown.items, person.dismissed)
        )
        lists = maker.top(person._replace(history=shown), _TOP), maker.top(nobody, _TOP)
        for side, listed in enumerate(lists):
            hits[side] += int(np.isin(listed.items, history.items[liked]).sum())
        places += len(lists[0].items)
    ours, theirs = (
        float(np.abs(guess - history.ratings)[is_compared].mean()) if is_compared.any() else None
        for guess in (guesses, averages)
    )
    return SelfCheck(int(is_compared.sum()), ours, theirs, places, *hits)


def _averages(ranker: Ranker, history: History) -> np.ndarray:
    """Of the ratings that other people gave the history's items. NaN where there are none."""
    arrays, places = ranker.dataset.arrays, np.full(len(ranker.dataset.items), -1, np.int32)
    places[history.items] = np.arange(len(history.items))
    theirs = arrays.take(np.flatnonzero((places >= 0)[arrays.items])).rated()
    theirs = theirs.take(theirs.users != history.user)
    counts = np.bincount(places[theirs.items], minlength=len(history.items))
    return np.bincount(places[theirs.items], theirs.values, len(counts)) / np.where(counts, counts, np.nan)
