"""A MovieLens catalogue with IMDb's details of its films, followed by the films that only IMDb has."""

import numpy as np
import pandas as pd

from igpl_engine.core.columns import DIRECTORS, GENRES, IMDB_ID, ITEM, POPULARITY, RUNTIME, TITLE, YEAR
from igpl_engine.films.imdb.files import KIND, ORIGINAL_TITLE
from igpl_engine.reading.movielens import ML_100K_GENRES
from igpl_engine.titles.index import TitleIndex
from igpl_engine.titles.spelling import fold

_FILM_KINDS = ("movie", "tvMovie", "tvMiniSeries")
# A fixed year, and not "the last few", so that a refresh never drops a film for having aged.
_VOTES, _RECENT_VOTES, _RECENT_FROM = 1000, 250, 2023
_VOTES_TO_JOIN = 100
_RATINGS_TO_DOUBT_AN_ID = 10  # with fewer, the film may simply have too few votes to be among the titles
_GENRES = {name: name for name in ML_100K_GENRES} | {"Family": "Children"}


def worth_listing(titles: pd.DataFrame) -> pd.Series:
    """Which of IMDb's titles are films or mini-series with enough votes to be in the catalogue."""
    years = titles[YEAR].fillna(0)
    enough = titles[POPULARITY] >= np.where(years >= _RECENT_FROM, _RECENT_VOTES, _VOTES)
    return (titles[KIND].isin(_FILM_KINDS) & (years > 0) & enough).astype(bool)


def with_imdb(films: pd.DataFrame, counts: np.ndarray, titles: pd.DataFrame) -> pd.DataFrame:
    """`films` keep their rows, ids and titles. `counts` are their numbers of ratings."""
    films = films if IMDB_ID in films else films.assign(**{IMDB_ID: pd.Series(None, films.index, "str")})
    rows = _rows_in(titles, films, counts)
    found = titles.reindex(rows).set_axis(films.index)
    known = films.assign(
        **{
            YEAR: films[YEAR].fillna(found[YEAR]),
            GENRES: films[GENRES].mask(films[GENRES] == "", _genres(found[GENRES].fillna(""))),
            IMDB_ID: found[IMDB_ID].fillna(films[IMDB_ID]),
            RUNTIME: found[RUNTIME],
            POPULARITY: found[POPULARITY],
            DIRECTORS: found[DIRECTORS].fillna(""),
        }
    )
    new = titles[worth_listing(titles) & ~titles.index.isin(rows)]
    new = new.assign(**{ITEM: new[IMDB_ID], TITLE: _full_titles(new), GENRES: _genres(new[GENRES])})
    return pd.concat([known, new[known.columns]], ignore_index=True)


def _rows_in(titles: pd.DataFrame, films: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Each film's row among the titles, or -1: by id, or by title where it has none or IMDb changed it."""
    rows = pd.Index(titles[IMDB_ID]).get_indexer(films[IMDB_ID])
    has_no_id = films[IMDB_ID].isna().to_numpy()
    sought = (rows < 0) & (has_no_id | (counts >= _RATINGS_TO_DOUBT_AN_ID)) & films[YEAR].notna().to_numpy()
    if not sought.any():
        return rows
    near = {year + gap for year in films[YEAR][sought].unique() for gap in (-1, 0, 1)}
    is_free = titles[YEAR].isin(near) & (titles[POPULARITY] >= _VOTES_TO_JOIN) & ~titles.index.isin(rows)
    free = titles[is_free & (titles[KIND].isin(_FILM_KINDS) | (titles[POPULARITY] >= _VOTES))]
    if free.empty:
        return rows
    sought_rows = np.flatnonzero(sought)
    sought_rows = sought_rows[np.argsort(-counts[sought_rows], kind="stable")]
    for title, film in _by_title(films.iloc[sought_rows], free).items():
        rows[film] = title
    return rows


def _by_title(films: pd.DataFrame, titles: pd.DataFrame) -> dict[int, int]:
    """The film that each title is, by their rows. Of two films that fit one title, the first gets it.

    A film that is not joined would be listed twice. So one with no id also takes a doubtful fit, if no film
    is surely that title and both have the same year and half of their genres in common.
    """
    years, genres = titles[YEAR].tolist(), _genres(titles[GENRES]).tolist()
    index = TitleIndex(_full_titles(titles).tolist(), years, titles[POPULARITY].astype(int).tolist())
    sure: dict[int, int] = {}
    likely: dict[int, int] = {}
    for film, name, year, own, imdb_id in films[[TITLE, YEAR, GENRES, IMDB_ID]].itertuples():
        fits, is_sure = index.find([name], int(year))
        if is_sure:
            sure.setdefault(titles.index[fits[0]], film)
        elif pd.isna(imdb_id):
            for fit in [fit for fit in fits if years[fit] == year and _are_alike(own, genres[fit])][:1]:
                likely.setdefault(titles.index[fit], film)
    return likely | sure


def _are_alike(genres: str, others: str) -> bool:
    ours, theirs = (set(text.split("|")) - {""} for text in (genres, others))
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs), 1)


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
