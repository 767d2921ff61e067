"""MovieLens's way of writing films, turned into the columns of `Dataset.items`."""

import re
from pathlib import Path

import pandas as pd

from igpl_engine.core.columns import GENRES, ITEM, TITLE, YEAR

BUNDLED_FOLDER = Path(__file__).parents[1] / "datasets" / "bundled"
MOVIELENS = "movielens"  # the catalogue that the modern editions share
_FLAGS = """unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir
Horror Musical Mystery Romance Sci-Fi Thriller War Western"""
ML_100K_GENRES = _FLAGS.split()  # in the order of the flags in u.item
_ARTICLES = (
    "The|A|An|Le|La|Les|L'|Un|Une|El|Los|Las|Una|Il|Lo|I|Gli|Der|Die|Das|Ein|Eine|Den|Det|De|Het|En|O|Os"
)
_MOVED_ARTICLE = re.compile(rf"((?:a\.k\.a\.? )?)(.+?), ({_ARTICLES})((?:: .*)?)")
_ALIASES = re.compile(r"(?<=\s)\(((?:[^()]|\([^()]*\))*)\)(?=\s*(?:\(|$))")
_YEAR = re.compile(r"\s*\((\d{4})(?:[-–]\d{0,4})?\)+(?: \(V\))?\s*$")
_NO_GENRES = ["(no genres listed)", "unknown"]


def bundled_films() -> pd.DataFrame:
    return pd.read_parquet(BUNDLED_FOLDER / "items.parquet")


def has_movielens_titles(titles: pd.Series) -> bool:
    return 2 * titles.str.contains(r"\(\d{4}\)$").sum() > len(titles)


def natural_title(title: str) -> str:
    """Turn "Postman, The (Postino, Il)" into "The Postman (Il Postino)"."""
    if ", " not in title:
        return title
    names = _ALIASES.split(title)
    aliases = "".join(f" ({_article_first(alias)})" for alias in names[1::2])
    return _article_first(names[0]) + aliases if not "".join(names[2::2]).strip() else title


def film_items(ids: pd.Series, titles: pd.Series, genres: pd.Series) -> pd.DataFrame:
    """The catalogue of films whose titles are written "Matrix, The (1999)"."""
    parts = [_YEAR.split(title.strip()) for title in titles.tolist()]
    return pd.DataFrame(
        {
            ITEM: ids.to_numpy(),
            TITLE: [natural_title(part[0]) for part in parts],
            YEAR: pd.array([int(part[1]) if len(part) > 1 else None for part in parts], "Int64"),
            GENRES: genres.mask(genres.isin(_NO_GENRES), "").to_numpy(),
        }
    ).astype({ITEM: "str", TITLE: "str", GENRES: "str"})


def _article_first(name: str) -> str:
    match = _MOVED_ARTICLE.fullmatch(name.strip())
    if match is None:
        return name.strip()
    prefix, rest, article, subtitle = match.groups()
    return f"{prefix}{article}{'' if article.endswith(chr(39)) else ' '}{rest}{subtitle}"
