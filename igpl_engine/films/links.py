"""What only a film has in a list: IMDb's id, and its address on the sites about films."""

from urllib.parse import quote, quote_plus

import pandas as pd

from igpl_engine.core.columns import IMDB_ID, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.films.kinds import kind_of
from igpl_engine.titles.spelling import names

_SITES = ("Letterboxd", "IMDb")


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


def film_columns(dataset: Dataset, items: pd.DataFrame, links: bool) -> dict[str, pd.Series | list[str]]:
    """For these rows of the catalogue: year, imdb_id and, if asked, both links. Other items have none."""
    if not kind_of(dataset).is_on_film_sites:
        return {}
    imdb_ids = items.get(IMDB_ID, pd.Series(None, items.index, "str"))
    found = list(map(film_links, items[TITLE], items[YEAR].fillna(0), imdb_ids.fillna(""))) if links else []
    addresses = {site.lower(): [one[site] for one in found] for site in _SITES if links}
    return {YEAR: items[YEAR], IMDB_ID: imdb_ids, **addresses}


def check_has_links(dataset: Dataset) -> None:
    if not kind_of(dataset).is_on_film_sites:
        raise IgplError(f"Letterboxd and IMDb are for films, and {dataset.name} is not known to hold films.")
