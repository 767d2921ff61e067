"""What can be said of a listed item besides its score. Nothing here imports torch."""

from urllib.parse import quote, quote_plus

import pandas as pd

from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.recommend.requests import find_items
from igpl_engine.titles.spelling import names


def film_links(title: str, year: int | None, imdb_id: str | None) -> dict[str, str]:
    """A film's address on each site: by its IMDb id, which Letterboxd takes too, or else a search."""
    if imdb_id:
        key = quote(imdb_id, "")
        return {
            "Letterboxd": f"https://letterboxd.com/imdb/{key}/",
            "IMDb": f"https://www.imdb.com/title/{key}/",
        }
    words = quote_plus(f"{names(title)[0].replace('/', ' ')} {year or ''}".strip())
    return {
        "Letterboxd": f"https://letterboxd.com/search/films/{words}/",
        "IMDb": f"https://www.imdb.com/find/?q={words}&s=tt",
    }


def with_details(frame: pd.DataFrame, dataset: Dataset, links: bool = False) -> pd.DataFrame:
    """A list with the further columns year (where the data has any), imdb_id and, if asked, both links."""
    items = dataset.items.iloc[find_items(dataset, frame[ITEM])].set_axis(frame.index)
    if dataset.is_films or dataset.items[YEAR].notna().any():
        frame = frame.assign(**{YEAR: items[YEAR]})
    if not dataset.is_films:
        return frame
    imdb_ids = items.get(IMDB_ID, pd.Series(None, frame.index, "str"))
    frame = frame.assign(**{IMDB_ID: imdb_ids})
    if not links:
        return frame
    found = list(map(film_links, items[TITLE], items[YEAR].fillna(0), imdb_ids.fillna("")))
    return frame.assign(**{site.lower(): [one[site] for one in found] for site in ("Letterboxd", "IMDb")})
