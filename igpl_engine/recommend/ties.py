"""What an item has in common with those that a person liked: a director, an actor, a brand. No torch here.

A value ties two items the more, the rarer it is and the fewer others share its cell: a film's one director
says more than the sixth of its actors. Genres are too broad to tie anything, and are spoken of as a liking.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from math import log, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from igpl_engine.core.columns import AVERAGE_RATING, GENRES, IMDB_ID, POPULARITY, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import attribute_columns, numbers_of, renown
from igpl_engine.core.liking import is_disliked, is_liked
from igpl_engine.core.prepared import derived
from igpl_engine.films.imdb.copies import has_imdb
from igpl_engine.films.imdb.people import name_of
from igpl_engine.films.words import CREDITS, NAMELESS_CREDITS
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.recommend.columns import column_of
from igpl_engine.titles.spelling import names, words

_SAMPLE = 2000  # items, which is enough to tell a common value from a rare one
_COMMON, _NARROW_GENRE = 0.3, 0.12  # shares of the catalogue
_FEWEST_RATERS = 3  # with fewer, an item's score comes from its facts and not from its audience
_NAMED = 2  # ties of an item, values and items of a tie, and genres
_USUAL_GENRE = 0.15  # of the items that the person liked
_GENERATION = 15  # years, after which a genre is no longer the same
_MOST_PATHS = 8
_MEASURE_OR_CODE = re.compile(r"[\d.,/]+(?:\s|$|[a-z]{2}\b)", re.IGNORECASE)  # "15 OZ", "500ml", "1046"


class Tie(NamedTuple):
    column: str
    value: str
    items: list[int]  # those with this value that the person liked, the favourite first
    strength: float


class Path(NamedTuple):
    """From a liked item to another: by one value, or by way of a third item and a second value."""

    item: int
    column: str
    value: str
    via_item: int = -1
    via_column: str = ""
    via_value: str = ""


class Ties:
    """One person's ties to any item."""

    def __init__(self, dataset: Dataset, history: History) -> None:
        self._dataset, self._columns = dataset, attribute_columns(dataset.items)
        best_first = np.argsort(-np.nan_to_num(history.ratings, nan=dataset.scale.low), kind="stable")
        items, ratings = history.items[best_first], history.ratings[best_first]
        self._liked = items[is_liked(ratings, dataset.scale)]
        self._disliked = items[is_disliked(ratings, dataset.scale)]
        self._named_ties: dict[int, list[list[Tie]]] = {}

    def of(self, item: int) -> list[Tie]:
        """The strongest first. A director who also wrote the film is there once."""
        found: dict[str, Tie] = {}
        for column, value, weight in self._telling(item):
            if liked := [other for other in self._favoured.get((column, value), ()) if other != item]:
                found.setdefault(value, Tie(column, value, liked, weight * sqrt(min(len(liked), 3))))
        return sorted(found.values(), key=lambda tie: -tie.strength)

    def paths(self, item: int) -> list[Path]:
        """Direct ties, and then longer ones, each by way of the best-known item that makes it."""
        ties = self.of(item)
        paths = [Path(other, *tie[:2]) for tie in ties for other in tie.items[:_NAMED]]
        tied = {tie.value for tie in ties}
        fame = renown(self._dataset.items, events_of(self._dataset).item_counts)
        for column, value, _ in sorted(self._telling(item), key=lambda one: -one[2]):
            if value not in tied and len(paths) < _MOST_PATHS:
                tied.add(value)
                (others,) = column_of(self._dataset, column).having([value])
                others = others[np.argsort(-fame[others], kind="stable")[:_SAMPLE]].tolist()
                longer = (
                    Path(tie.items[0], tie.column, tie.value, other, column, value)
                    for other in others
                    if other != item and other not in self._liked
                    for tie in self.of(other)
                    if tie.value not in tied and tie.items[0] != item
                )
                paths += islice(longer, 1)
        return paths[:_MOST_PATHS]

    def phrases(self, item: int) -> list[str]:
        """As in "directed by Ridley Scott, like Alien". Failing that, a cold item's other grounds."""
        phrases = [
            self._phrase(ties[0].column, [tie.value for tie in ties], ties[0].items[: 1 if place else _NAMED])
            for place, ties in enumerate(self._named(item))
        ]
        if phrases or self._has_audience(item):
            return phrases
        return self._liking(item) + standing_of(self._dataset, item)

    def are_related(self, item: int, other: int) -> bool:
        """Whether a person would see why the one speaks for the other.

        They share an audience, a tie that `phrases` names, a director or a lead, or most of a title. Genres
        count only where nothing else ties the item, and only with a narrow one that most liked items have.
        """
        if self._has_audience(item) and self._has_audience(other):
            return True
        named = self._named(item)
        if any(other in tie.items for ties in named for tie in ties):
            return True
        if self._foremost(item) & self._foremost(other):
            return True
        ours, theirs = (set(words(self._title(row))) for row in (item, other))
        if 2 * len(ours & theirs) > max(min(len(ours), len(theirs)), 2):
            return True
        ours, theirs = map(set, _cells(self._dataset, GENRES, [item, other]))
        is_alike = 2 * len(ours & theirs) > len(ours | theirs)
        if named or not is_alike or not any(map(self._is_speciality, ours & theirs)):
            return False
        return not np.ptp(numbers_of(self._dataset.items.iloc[[item, other]], YEAR)) > _GENERATION

    def _has_audience(self, item: int) -> bool:
        return events_of(self._dataset).item_counts[item] >= (
            _FEWEST_RATERS if self._dataset.has_ratings else 1
        )

    def _is_speciality(self, genre: str) -> bool:
        is_usual = 2 * len(self._favoured.get((GENRES, genre), ())) > len(self._liked)
        return is_usual and _share(self._dataset, GENRES, genre) <= _NARROW_GENRE

    def _named(self, item: int) -> list[list[Tie]]:
        """The strongest ties, those of one column and the same items together."""
        if item not in self._named_ties:
            alike = defaultdict(list)
            for tie in self.of(item):
                alike[tie.column, *tie.items[:_NAMED]].append(tie)
            self._named_ties[item] = list(alike.values())[:_NAMED]
        return self._named_ties[item]

    def _foremost(self, item: int) -> set[str]:
        """The first of its telling values in each column."""
        return set({column: value for column, value, _ in reversed([*self._telling(item)])}.values())

    @cached_property
    def _favoured(self) -> dict[tuple[str, str], list[int]]:
        """The liked items with each value, unless the person disliked more items that have it."""
        liked, disliked = defaultdict(list), Counter[tuple[str, str]]()
        for column in (*self._columns, GENRES):
            cells = _cells(self._dataset, column, self._liked)
            for item, values in zip(self._liked.tolist(), cells, strict=True):
                for value in values:
                    liked[column, value].append(item)
            cells = _cells(self._dataset, column, self._disliked)
            disliked.update((column, value) for values in cells for value in values)
        return {key: items for key, items in liked.items() if len(items) >= disliked[key]}

    def _telling(self, item: int) -> Iterator[tuple[str, str, float]]:
        """The item's values that are names and not common, each with its column and its weight."""
        for column in self._columns:
            (values,) = _cells(self._dataset, column, [item])
            for place, value in enumerate(values):
                share = _share(self._dataset, column, value)
                if share <= _COMMON and not _MEASURE_OR_CODE.match(value):
                    yield column, value, -log(share) / sqrt(len(values) + place)

    def _phrase(self, column: str, values: list[str], items: list[int]) -> str:
        titles = " and ".join(dict.fromkeys(map(self._title, items)))
        if column not in CREDITS:
            return f"the same {column.replace('_', ' ')} ({' and '.join(values[:_NAMED])}) as {titles}"
        if people := " and ".join(filter(None, map(name_of, values[:_NAMED]))):
            return f"{CREDITS[column]} {people}, like {titles}"
        return f"{NAMELESS_CREDITS[column]} {titles}"

    def _liking(self, item: int) -> list[str]:
        lifts = {}
        for genre in _cells(self._dataset, GENRES, [item])[0]:
            count, share = len(self._favoured.get((GENRES, genre), ())), _share(self._dataset, GENRES, genre)
            if share <= _COMMON and count > max(_USUAL_GENRE, share) * len(self._liked):
                lifts[genre] = count / sqrt(share)
        usual = sorted(lifts, key=lambda genre: -lifts[genre])[:_NAMED]
        return [f"a liking for {' and '.join(usual)}"] if usual else []

    def _title(self, item: int) -> str:
        title = self._dataset.items[TITLE].iat[item]
        return names(title)[0] if IMDB_ID in self._dataset.items else title


def _share(dataset: Dataset, column: str, value: str) -> float:
    """About what share of the catalogue has this value."""
    return max(_sampled_counts(dataset)[column, value], 1) / min(len(dataset.items), _SAMPLE)


@derived
def _sampled_counts(dataset: Dataset) -> Counter[tuple[str, str]]:
    rows = np.random.default_rng(0).permutation(len(dataset.items))[:_SAMPLE]
    return Counter(
        (column, value)
        for column in (*attribute_columns(dataset.items), GENRES)
        for values in _cells(dataset, column, rows)
        for value in values
    )


def _cells(dataset: Dataset, column: str, items: np.ndarray | list[int]) -> list[list[str]]:
    texts = dataset.prepared.get((_cells, column), lambda: dataset.items[column].fillna("").array)
    cells = [texts[items[0]]] if len(items) == 1 else texts.take(items).tolist()
    return [list(dict.fromkeys(filter(None, cell.split("|")))) for cell in cells]


def standing_of(dataset: Dataset, item: int) -> list[str]:
    """What the world outside the data set thinks of it."""
    average, votes = (
        dataset.items[column].iat[item] if column in dataset.items else None
        for column in (AVERAGE_RATING, POPULARITY)
    )
    if has_imdb(dataset) and pd.notna(votes) and votes:
        return [f"{votes:,.0f} votes on IMDb" + (f", averaging {average:.1f}" if pd.notna(average) else "")]
    if pd.notna(average):
        return [f"rated {average:.3g} elsewhere"]
    return [f"popularity {votes:,g}"] if pd.notna(votes) and votes else []
