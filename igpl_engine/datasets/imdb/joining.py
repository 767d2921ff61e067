"""A MovieLens catalogue with IMDb's details of its films, followed by the films that only IMDb has."""

import numpy as np
import pandas as pd

from igpl_engine.core.columns import DIRECTORS, GENRES, IMDB_ID, ITEM, POPULARITY, RUNTIME, TITLE, YEAR
from igpl_engine.datasets.films import ML_100K_GENRES
from igpl_engine.datasets.imdb.files import KIND, ORIGINAL_TITLE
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
    index = TitleIndex(
        _full_titles(free).tolist(), free[YEAR].tolist(), free[POPULARITY].astype(int).tolist()
    )
    names, years, taken = films[TITLE].tolist(), films[YEAR].tolist(), set()
    # MovieLens lists a few films twice, and the entry with more ratings gets the id.
    for film in sorted(np.flatnonzero(sought), key=lambda film: -counts[film]):
        likeliest, sure = index.find([names[film]], years[film])
        if sure and likeliest[0] not in taken:
            taken.add(likeliest[0])
            rows[film] = free.index[likeliest[0]]
    return rows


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
