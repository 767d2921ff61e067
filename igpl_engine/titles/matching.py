"""Find the item of a catalogue that a row means: by id where both have one, else by title and year."""

from collections.abc import Callable
from enum import IntEnum, StrEnum
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from rapidfuzz import fuzz

from igpl_engine.core.columns import IMDB_ID, ITEM, POPULARITY, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.titles.index import TitleIndex
from igpl_engine.titles.spelling import fold

EITHER = "film or tv"  # the medium of a row from a site that lists both alike
_REMEMBERED_MATCHES = 50_000
_COUNTED_AT_ONCE = 1 << 20
_MOST_ROUNDS = 50  # of five candidates each


class Status(StrEnum):
    """What became of a row."""

    MATCHED = "matched"
    CHECK = "check this"
    TOO_NEW = "too new"
    TV = "TV"
    SEEN = "seen but unrated"
    WATCHLIST = "watchlist"
    DISMISSED = "not interested"
    NOT_FOUND = "not found"


class Reference(NamedTuple):
    """All that a row says about which item it means."""

    title: str = ""
    year: int | None = None
    original_title: str = ""
    imdb_id: str = ""
    item: str = ""
    catalogue: str = ""  # the only catalogue in which `item` means anything
    medium: str = ""  # "tv", "mini-series", "game", EITHER, or empty for a film
    namesake: str = ""  # its address on a site that has another film of the same title and year
    turned_down: str = ""  # the items that the person says it is not, as "catalogue:item catalogue:item"


class Closeness(IntEnum):
    """How a row names the item that it matches."""

    EXACT = 0  # by its id, or by its title and no other year
    ALIAS = 1
    INEXACT = 2  # by a part or a variant of its title, or under the next year


class Match(NamedTuple):
    status: Status
    item: str | None = None
    candidates: tuple[str, ...] = ()
    closeness: Closeness = Closeness.EXACT


class Matcher:
    """The look-ups of one data set. `matcher_for` builds each once."""

    def __init__(self, dataset: Dataset) -> None:
        items = dataset.items
        self.name, self.catalogue = dataset.name, dataset.catalogue
        self.items: list[str] = items[ITEM].tolist()
        self.titles: list[str] = items[TITLE].tolist()
        self.years: list[int | None] = [year or None for year in items[YEAR].fillna(0).astype(int).tolist()]
        self.imdb_ids: list[str] = (
            items[IMDB_ID].fillna("").tolist() if IMDB_ID in items else [""] * len(items)
        )
        self.rows = {item: row for row, item in enumerate(self.items)}
        self.last_year = max(filter(None, self.years), default=None)
        self.match: Callable[[Reference], Match] = lru_cache(_REMEMBERED_MATCHES)(self._match)
        self._prefix = quote(self.catalogue, "") + ":"
        self._rated_items = dataset.arrays.items
        self._votes = items[POPULARITY].to_numpy(float, na_value=0) if POPULARITY in items else None
        self._by_imdb_id = {imdb_id: row for row, imdb_id in enumerate(self.imdb_ids) if imdb_id}

    def reference(self, item: str) -> Reference:
        """A reference to one of this catalogue's items that another catalogue can match too."""
        item = str(item)
        if item not in self.rows:
            raise IgplError(f"{self.name} has no item {item!r}. Search for it by its title.", "item")
        row = self.rows[item]
        # An id that stands in for a missing title must not be looked up as a title elsewhere.
        title = "" if self.is_unnamed(item) else self.titles[row]
        return Reference(title, self.years[row], "", self.imdb_ids[row], item, self.catalogue)

    def turn_down(self, wanted: Reference, *also: str) -> Reference:
        """The reference, matching nothing that this catalogue has now. Items added later can still match."""
        items = list(also)
        for _ in range(_MOST_ROUNDS):
            refused = [*wanted.turned_down.split(), *(self._prefix + quote(item, "") for item in items)]
            wanted = wanted._replace(turned_down=" ".join(dict.fromkeys(refused)))
            match = self._match(wanted)
            if not (items := [match.item] if match.item else list(match.candidates)):
                break
        return wanted

    def is_unnamed(self, item: str) -> bool:
        return item in self.rows and self.titles[self.rows[item]] == item

    def may_be_called(self, item: str, title: str) -> bool:
        known = self.titles[self.rows[item]]
        return known in (item, title) or fuzz.token_set_ratio(known, title, processor=fold) >= 60

    @cached_property
    def fame(self) -> np.ndarray:
        """Each item's votes or ratings, whichever say more. A new film has many votes and few ratings."""
        counts = np.zeros(len(self.items))
        for start in range(0, len(self._rated_items), _COUNTED_AT_ONCE):  # bincount copies what it counts
            counts += np.bincount(self._rated_items[start : start + _COUNTED_AT_ONCE], minlength=len(counts))
        if self._votes is None:
            return counts
        both = (counts > 0) & (self._votes > 0)
        return np.maximum(
            self._votes, counts * (self._votes[both].sum() / counts[both].sum() if both.any() else 1)
        )

    @cached_property
    def index(self) -> TitleIndex:
        titles = [
            "" if t == item and t.isdigit() else t for t, item in zip(self.titles, self.items, strict=True)
        ]
        return TitleIndex(titles, self.years, self.fame.tolist())

    def _row(self, item: str) -> int | None:
        """A film known only to IMDb has its IMDb id as its item id, until MovieLens gives it another."""
        return self.rows.get(item, self._by_imdb_id.get(item))

    def _match(self, wanted: Reference) -> Match:
        refused = {
            self._row(unquote(token.removeprefix(self._prefix)))
            for token in wanted.turned_down.split()
            if token.startswith(self._prefix)
        }
        own = self._row(wanted.item) if wanted.catalogue == self.catalogue else None
        for row in own, self._by_imdb_id.get(wanted.imdb_id):
            if row is not None and row not in refused:
                return Match(Status.MATCHED, self.items[row])
        if wanted.medium == "game":
            return Match(Status.NOT_FOUND)
        too_new = bool(wanted.year and self.last_year and wanted.year > self.last_year)
        is_tv = wanted.medium not in ("", EITHER)
        if wanted.medium != "tv" and (wanted.title or wanted.original_title):
            rows, sure = self.index.find([wanted.original_title, wanted.title], wanted.year, refused)
            if is_tv and not (sure and self.years[rows[0]] == wanted.year):
                return Match(Status.TV)
            closeness = self._closeness(rows[0], wanted) if sure else Closeness.INEXACT
            if sure and wanted.medium == EITHER:  # a series is called like some obscure film, as a rule
                is_known = self.index.is_well_known(rows[0]) or len(wanted.title.split()) > 2
                sure = is_known and not self.index.is_misspelling(rows[0], wanted.title)
            other_id = bool(rows) and self._has_another_id(rows[0], wanted)
            if sure and not (too_new or other_id or wanted.namesake):
                return Match(Status.MATCHED, self.items[rows[0]], (), closeness)
            # Sites do merge and renumber their entries, so a sure title under another id is worth a look.
            if sure or (rows and not too_new and not other_id):
                return Match(Status.CHECK, None, tuple(self.items[row] for row in rows))
        return Match(Status.TV if is_tv else Status.TOO_NEW if too_new else Status.NOT_FOUND)

    def _closeness(self, row: int, wanted: Reference) -> Closeness:
        if wanted.year and self.years[row] not in (None, wanted.year):
            return Closeness.INEXACT
        if wanted.title == self.titles[row]:
            return Closeness.EXACT
        found = self.index.names_of(row, [wanted.title, wanted.original_title])
        return min((Closeness(name.is_alias) for name in found), default=Closeness.INEXACT)

    def _has_another_id(self, row: int, wanted: Reference) -> bool:
        same_catalogue = wanted.item not in ("", wanted.imdb_id) and wanted.catalogue == self.catalogue
        return bool(same_catalogue or (wanted.imdb_id and self.imdb_ids[row]))


def matcher_for(dataset: Dataset) -> Matcher:
    if not isinstance(dataset, Dataset):
        raise IgplError(f"Give a data set from `load_dataset`, not {type(dataset).__name__}.", "dataset")
    return dataset.prepared.get(Matcher, lambda: Matcher(dataset))
