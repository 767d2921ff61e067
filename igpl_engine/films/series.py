"""A series of films takes one place on a list. Nothing here imports torch."""

import numpy as np
import pandas as pd

from igpl_engine.core.columns import CAST, GENRES, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import numbers_of, renown
from igpl_engine.films.imdb.people import ROLES
from igpl_engine.films.kinds import SERIES, kind_of
from igpl_engine.films.sequels import Film, Link, find_links

_MOST_FILMS = 30_000  # the best known; the others hardly ever meet on a list
_USERS_ASKED, _FEWEST_VIEWERS = 3000, 4
_SHARED = 0.6  # of the way from the share of all users who saw a film to all of them
_REVIVAL_YEARS = 8
_SIDE_STORY = 0.125  # of the renown of a later film


class Series:
    """A family is all the films that are linked. It is cut into series where it is revived after years with
    no number in the title, so that Batman & Robin does not stand in the way of Batman Begins.
    """

    def __init__(self, dataset: Dataset, counts: np.ndarray) -> None:
        items = dataset.items
        known, years = renown(items, counts), numbers_of(items, YEAR)
        rows = np.flatnonzero(~np.isnan(years))
        rows = np.sort(rows[np.argsort(-known[rows], kind="stable")[:_MOST_FILMS]])
        rows = rows[np.argsort(years[rows], kind="stable")]
        codes, combinations = pd.factorize(items[GENRES].array.take(rows))
        genres = [frozenset(text.split("|")) - {"", "IMAX"} for text in combinations]
        columns = years[rows].astype(int).tolist(), [genres[code] for code in codes], known[rows].tolist()
        films = list(map(Film, items[TITLE].array.take(rows).tolist(), *columns, _people(items, rows)))
        family, series = _labels(films, find_links(films, _Audiences(dataset, rows).are_shared))
        self.family = np.arange(len(items))  # for each item, the row of the family's first film
        self.family[rows] = rows[family]
        self._relatives = rows[np.bincount(family)[family] > 1]
        places = np.flatnonzero(np.bincount(series)[series] > 1)
        places = places[np.argsort(series[places], kind="stable")]
        self.members, self.labels = rows[places], series[places]  # each series in order of release

    def keep_firsts(self, mask: np.ndarray) -> None:
        """Of each series, leave in the mask only the first film that is in it."""
        places = np.flatnonzero(mask[self.members])
        labels = self.labels[places]
        mask[self.members[places[1:][labels[1:] == labels[:-1]]]] = False

    def relatives(self, items: np.ndarray) -> np.ndarray:
        """The films in the families of these."""
        return self._relatives[np.isin(self.family[self._relatives], self.family[items])]

    def after_dislikes(self, disliked: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The films that follow a disliked one, in series of which the person met none of the `others`."""
        met = np.zeros(len(self.family), np.int8)
        met[disliked], met[others] = -1, 1
        met = met[self.members]
        is_spared = np.zeros(len(self.family), bool)
        is_spared[self.labels[met > 0]] = True
        latest = np.maximum.accumulate(np.where(met < 0, self.labels, -1))
        return self.members[(latest == self.labels) & ~is_spared[self.labels]]


class _Audiences:
    """Who saw each of some films, among the data set's first users."""

    def __init__(self, dataset: Dataset, rows: np.ndarray) -> None:
        arrays, self._n_users = dataset.arrays, min(len(dataset.user_ids), _USERS_ASKED)
        asked = np.flatnonzero(arrays.users < self._n_users)
        self._seen = np.zeros((len(rows) + 1, (self._n_users + 7) // 8), np.uint8)  # a bit for each user
        places = np.full(len(dataset.items), len(rows))
        places[rows] = np.arange(len(rows))
        byte, bit = np.divmod(arrays.users[asked], 8)
        np.bitwise_or.at(self._seen, (places[arrays.items[asked]], byte), (1 << bit).astype(np.uint8))

    def are_shared(self, earlier: int, later: int) -> bool:
        first, second = (int.from_bytes(self._seen[place].tobytes()) for place in (earlier, later))
        by_chance, viewers = first.bit_count() / self._n_users, second.bit_count()
        wanted = by_chance + _SHARED * (1 - by_chance)
        return viewers >= _FEWEST_VIEWERS and (first & second).bit_count() >= wanted * viewers


def series_of(dataset: Dataset, counts: np.ndarray) -> Series | None:
    """They are found once, and only among films. `counts` are the items' numbers of users."""
    if SERIES not in kind_of(dataset).columns:
        return None
    return dataset.prepared.get(Series, lambda: Series(dataset, counts))


def _people(items: pd.DataFrame, rows: np.ndarray) -> list[frozenset[str]]:
    """Directors alone tell too little, as most sequels have a new one."""
    if CAST not in items:
        return [frozenset()] * len(rows)
    roles = [
        items[role].fillna("").astype("str").array.take(rows).tolist() for role in ROLES if role in items
    ]
    return [frozenset("|".join(own).split("|") if own[-1] else ()) - {""} for own in zip(*roles, strict=True)]


def _labels(films: list[Film], links: dict[int, Link]) -> tuple[np.ndarray, np.ndarray]:
    """For each film, the place of the first film of its family, and that of its series."""
    family, series = list(range(len(films))), list(range(len(films)))
    running: dict[int, list[int]] = {}  # each series so far
    for place, (earlier, is_numbered) in links.items():
        family[place], own = family[earlier], running.setdefault(series[earlier], [series[earlier]])
        if is_numbered or films[place].year - films[own[-1]].year < _REVIVAL_YEARS:
            series[place] = series[earlier]
            own.append(place)
    for own in running.values():  # a film that few have seen must not hold up one that many have
        best_later, kept = 0.0, []
        for place in reversed(own):
            series[place] = place
            if films[place].renown >= _SIDE_STORY * best_later:
                best_later = max(best_later, films[place].renown)
                kept.append(place)
        for place in kept:
            series[place] = kept[-1]
    return np.array(family, np.int64), np.array(series, np.int64)
