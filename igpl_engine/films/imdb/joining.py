"""A MovieLens catalogue with IMDb's details of its films, followed by the films that only IMDb has."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from rapidfuzz.fuzz import ratio, token_set_ratio

from igpl_engine.core.columns import AVERAGE_RATING, GENRES, IMDB_ID, ITEM, POPULARITY, RUNTIME, TITLE, YEAR
from igpl_engine.films.imdb.files import KIND, ORIGINAL_TITLE
from igpl_engine.films.imdb.people import ROLES
from igpl_engine.reading.movielens import ML_100K_GENRES
from igpl_engine.titles.index import TitleIndex
from igpl_engine.titles.names import NameTable, part_keys
from igpl_engine.titles.spelling import fold, names, words

_FILM_KINDS = ("movie", "tvMovie", "tvMiniSeries")
# A fixed year, and not "the last few", so that a refresh never drops a film for having aged.
_VOTES, _RECENT_VOTES, _RECENT_FROM = 1000, 250, 2023
_VOTES_TO_JOIN = 100
_RATINGS_TO_DOUBT_AN_ID = 10  # with fewer, the film may simply have too few votes to be among the titles
_YEARS_APART = 6
_SIMILAR, _SIMILAR_WITH_A_RARE_WORD = 88, 65  # of 100
_RARE = 10  # names that have the word
_GENRES = {name: name for name in ML_100K_GENRES} | {"Family": "Children"}

_Fitting = Callable[[pd.DataFrame, pd.DataFrame], Iterator[tuple[int, int]]]  # rows of a film and its title


def worth_listing(titles: pd.DataFrame) -> pd.Series:
    """Which of IMDb's titles are films or mini-series with enough votes to be in the catalogue."""
    years = titles[YEAR].fillna(0)
    enough = titles[POPULARITY] >= np.where(years >= _RECENT_FROM, _RECENT_VOTES, _VOTES)
    return (titles[KIND].isin(_FILM_KINDS) & (years > 0) & enough).astype(bool)


def with_imdb(films: pd.DataFrame, counts: np.ndarray, titles: pd.DataFrame) -> pd.DataFrame:
    """`films` keep their rows, ids and titles, except placeholders. `counts` are their numbers of ratings."""
    films = films if IMDB_ID in films else films.assign(**{IMDB_ID: pd.Series(None, films.index, "str")})
    rows = _rows_in(titles, films, counts)
    found = titles.reindex(rows).set_axis(films.index)
    known = films.assign(
        **{
            TITLE: films[TITLE].mask(_are_placeholders(films, found[TITLE]), found[TITLE]),
            YEAR: films[YEAR].fillna(found[YEAR]),
            GENRES: films[GENRES].mask(films[GENRES] == "", _genres(found[GENRES].fillna(""))),
            IMDB_ID: found[IMDB_ID].fillna(films[IMDB_ID]),
        },
        **{name: found[name] for name in (RUNTIME, POPULARITY, AVERAGE_RATING) if name in found},
        **{role: found[role].fillna("") for role in ROLES if role in found},
    )
    new = titles[worth_listing(titles) & ~titles.index.isin(rows)]
    new = new.assign(**{ITEM: new[IMDB_ID], TITLE: _full_titles(new), GENRES: _genres(new[GENRES])})
    return pd.concat([known, new.reindex(columns=known.columns)], ignore_index=True)


def _are_placeholders(films: pd.DataFrame, released_as: pd.Series) -> pd.Series:
    """An id, or a film's name before it came out: "Untitled Spider-Man Reboot", or a number that it lost."""
    titles = films[TITLE]
    is_guess = (titles == films[ITEM]) | titles.str.startswith("Untitled ")
    for row, title in titles[
        titles.str.contains(r"^[^(]+ (?:[2-9]|Part II?)$") & released_as.notna()
    ].items():
        is_guess[row] = words(title)[-1] not in "".join(words(released_as[row]))
    return is_guess & released_as.notna()


def _rows_in(titles: pd.DataFrame, films: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Each film's row among the titles, or -1: by id, or by title where it has none or IMDb changed it.

    Of two films that fit one title, the one with more ratings gets it.
    """
    rows = pd.Index(titles[IMDB_ID]).get_indexer(films[IMDB_ID])
    most_rated = np.argsort(-counts, kind="stable")

    def join(fit: _Fitting, is_sought: pd.Series, is_offered: pd.Series) -> None:
        sought = most_rated[((rows < 0) & is_sought & films[YEAR].notna()).to_numpy()[most_rated]]
        free = titles[is_offered & ~titles.index.isin(rows)]
        if len(sought) and len(free):
            for film, title in fit(films.iloc[sought], free):
                if title not in rows:
                    rows[film] = title

    may_be_wrong = films[IMDB_ID].isna() | (counts >= _RATINGS_TO_DOUBT_AN_ID)
    years = films[YEAR][may_be_wrong & (rows < 0)].dropna().unique()
    is_near = titles[YEAR].isin({year + gap for year in years for gap in (-1, 0, 1)})
    least_votes = np.where(titles[KIND].isin(_FILM_KINDS), _VOTES_TO_JOIN, _VOTES)
    join(_sure_fits, may_be_wrong, is_near & (titles[POPULARITY] >= least_votes))
    join(_twins, films[TITLE] != films[ITEM], worth_listing(titles))
    return rows


def _sure_fits(films: pd.DataFrame, titles: pd.DataFrame) -> Iterator[tuple[int, int]]:
    votes = titles[POPULARITY].astype(int).tolist()
    index = TitleIndex(_full_titles(titles).tolist(), titles[YEAR].tolist(), votes)
    for film, title, year in films[[TITLE, YEAR]].itertuples():
        fits, is_sure = index.find([title], int(year))
        if is_sure:
            yield film, titles.index[fits[0]]


def _twins(films: pd.DataFrame, titles: pd.DataFrame) -> Iterator[tuple[int, int]]:
    """A film that is not joined would be listed twice, so what is left on both sides needs less evidence.

    The less alike two names are, the closer the years must be. The sites date a film years apart if it
    waited for its release. One that has an id of its own is a twin only under the same name and year.
    """
    years, votes = titles[YEAR].to_numpy(int), titles[POPULARITY].to_numpy(float)
    genres = [set(text.split("|")) for text in _genres(titles[GENRES])]
    table = NameTable(_full_titles(titles).tolist(), years.tolist())
    name_years, uses = years[table.rows], Counter(" ".join(table.spelt).split())

    def namesakes(name: str, year: int, has_id: bool) -> Iterator[tuple[int, int]]:
        """Rows, each with the most years that it may be off."""
        key = "".join(words(name))
        yield from ((one.row, 0 if has_id else _YEARS_APART) for one in table.called(key))
        if has_id:
            return
        yield from ((one.row, int(len(words(name)) > 1)) for one in table.with_part(key))
        for part in part_keys([name])[0]:
            yield from ((one.row, int(len(one.words) > 1)) for one in table.called(part))
        own = " ".join(words(name))
        rare = {word for word in words(name) if uses[word] <= _RARE}
        for place in np.flatnonzero(name_years == year) if " " in own else ():
            if _are_alike(own, table.spelt[place], rare):
                yield table.rows[place], 0

    for film, title, year, own, imdb_id in films[[TITLE, YEAR, GENRES, IMDB_ID]].itertuples():
        fits = {
            row: (most_apart, -abs(years[row] - year), votes[row])
            for name in names(title)
            for row, most_apart in namesakes(name, year, pd.notna(imdb_id))
            if abs(years[row] - year) <= most_apart and genres[row].intersection(own.split("|"))
        }
        if fits:
            yield film, titles.index[max(fits, key=fits.__getitem__)]


def _are_alike(own: str, other: str, rare: set[str]) -> bool:
    """Names that share a rare word may differ more, unless they are numbered as two films of a series."""
    if " " in other and token_set_ratio(own, other) >= _SIMILAR:
        return True
    if rare.isdisjoint(other.split()) or re.findall(r"\d+", own) != re.findall(r"\d+", other):
        return False
    return ratio(own, other) >= _SIMILAR_WITH_A_RARE_WORD


def _full_titles(titles: pd.DataFrame) -> pd.Series:
    """As MovieLens writes them: "Parasite (Gisaengchung)"."""
    full = [
        title if title == original or fold(title) == fold(original) else f"{title} ({original})"
        for title, original in zip(titles[TITLE].tolist(), titles[ORIGINAL_TITLE].tolist(), strict=True)
    ]
    return pd.Series(full, titles.index, "str")


def _genres(written: pd.Series) -> pd.Series:
    """In MovieLens's names and order. Those that it lacks, such as Biography, are left out."""
    renamed = {
        text: "|".join(sorted(_GENRES[name] for name in text.split("|") if name in _GENRES))
        for text in written.unique()
    }
    return written.map(renamed).astype("str")
