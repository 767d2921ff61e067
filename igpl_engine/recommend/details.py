"""What can be said of a listed item besides its score. Nothing here imports torch."""

from collections import Counter
from urllib.parse import quote, quote_plus

import numpy as np
import pandas as pd

from igpl_engine.core.columns import DIRECTORS, GENRES, IMDB_ID, ITEM, POPULARITY, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.recommend.requests import find_items
from igpl_engine.recommend.wording import feelings
from igpl_engine.titles.spelling import names

_GENRES_NAMED = 2
_USUAL_GENRE = 0.15  # of the items that the person liked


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


def grounds_of(dataset: Dataset, history: History, item: int) -> list[str]:
    """What the pick of an item with no events rests on, in phrases such as "the same director as Alien"."""
    items, felt = dataset.items, feelings(history.ratings, dataset.scale)
    best_first = np.argsort(-np.nan_to_num(history.ratings, nan=dataset.scale.low), kind="stable")
    is_liked = (felt > 0) | np.isnan(history.ratings)
    liked = history.items[best_first[is_liked[best_first] & (history.items[best_first] != item)]]
    phrases = []
    if POPULARITY in items and pd.notna(votes := items[POPULARITY].iat[item]) and votes:
        phrases.append(
            f"{votes:,.0f} votes on IMDb" if "imdb" in dataset.edition else f"popularity {votes:,g}"
        )
    if DIRECTORS in items and (directors := _values(items[DIRECTORS].iat[item])):
        others = zip(liked, items[DIRECTORS].array.take(liked).tolist(), strict=True)
        if (same := next((row for row, text in others if directors & _values(text)), None)) is not None:
            phrases.append(f"the same director as {names(items[TITLE].iat[same])[0]}")
    own, usual = _values(items[GENRES].iat[item]), Counter[str]()
    for text in items[GENRES].array.take(liked).tolist():
        usual.update(sorted(own & _values(text)))
    if genres := [
        name for name, count in usual.most_common(_GENRES_NAMED) if count >= _USUAL_GENRE * len(liked)
    ]:
        phrases.append(f"a liking for {' and '.join(genres)}")
    return phrases


def _values(text: object) -> set[str]:
    return set(text.split("|")) - {""} if isinstance(text, str) else set()
