"""The real catalogues that the stand-ins are built on, from IGPL_DATA_DIR/films."""

from pathlib import Path

import pandas as pd

from igpl_engine.errors import IgplError

MOVIES, LINKS = "ml-32m-movies.csv.gz", "ml-32m-links.csv.gz"
_COUNTS, WIKIPEDIA = "ml-2023-counts.csv.gz", "wikipedia-films.csv.gz"
_USUAL_MEAN = 3.2


def read_catalogue(folder: Path) -> pd.DataFrame:
    """movieId, title, genres, imdbId, year, and the count and avg_rating of each film's real ratings."""
    if missing := [name for name in (MOVIES, LINKS, _COUNTS, WIKIPEDIA) if not (folder / name).is_file()]:
        raise IgplError(f"The stand-ins need {', '.join(missing)} in {folder}. See docs/films.md.")
    films = pd.read_csv(folder / MOVIES).merge(pd.read_csv(folder / LINKS))
    films = films.merge(pd.read_csv(folder / _COUNTS), how="left")
    films["year"] = pd.to_numeric(films["title"].str.extract(r"\((\d{4})\)\s*$")[0])
    return films.fillna({"count": 1, "avg_rating": _USUAL_MEAN})
