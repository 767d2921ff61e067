"""From columns of text to the titles, years, genres, numbers and attributes of `Dataset.items`."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from igpl_engine.core.columns import (
    AVERAGE_RATING,
    GENRES,
    IMDB_ID,
    ITEM,
    POPULARITY,
    RUNTIME,
    TITLE,
    YEAR,
)
from igpl_engine.reading.cells import NO_VALUE, is_unrated, parse_number, unguard
from igpl_engine.reading.headings import is_key
from igpl_engine.reading.ids import clean_ids
from igpl_engine.reading.movielens import film_items, has_movielens_titles
from igpl_engine.reading.values import NumberColumn

_MONEY = "[$€£¥₹]|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|kr|zł"


def tidy_names(names: pd.DataFrame) -> pd.DataFrame:
    """From columns of text, of which item must be there, to one typed row for each item."""
    names = names.assign(
        **{ITEM: pd.array(clean_ids(pa.array(names[ITEM].tolist(), pa.large_string())), "str")}
    )
    names = names[names[ITEM] != ""].drop_duplicates(ITEM, ignore_index=True)
    blank = pd.Series("", names.index, "str")
    titles, genres = (
        _tidy(names.get(TITLE, blank)),
        _by_distinct(names.get(GENRES, blank), partial(_tokens, separators="[|,;]")),
    )
    written = names.get(YEAR, blank).str.extract(r"(?:^|\D)([12][0-9]{3})(?![0-9])")[0]
    years = pd.to_numeric(written).astype("Int64")
    if has_movielens_titles(titles):
        items = film_items(names[ITEM], titles, genres)
        items[YEAR] = years.fillna(items[YEAR])
    else:
        items = pd.DataFrame({ITEM: names[ITEM], TITLE: titles, YEAR: years, GENRES: genres})
    for name in names.columns.difference(items.columns, sort=False):
        if name == IMDB_ID:
            items[name] = imdb_ids(names[name])
        elif name in (POPULARITY, RUNTIME, AVERAGE_RATING):
            items[name] = pd.array(_numbers(names[name], None if name == AVERAGE_RATING else "."), "Float64")
        else:
            items[name] = _by_distinct(names[name], partial(_attribute, name))
    return items


def imdb_ids(written: pd.Series) -> pd.Series:
    return "tt" + written.str.extract(r"^(?:tt)?([0-9]{1,9})(?:\.0)?$")[0].str.zfill(7)


def describe_items(ids: pd.Index, names: pd.DataFrame | None) -> pd.DataFrame:
    """`Dataset.items` for these ids. An item with no name has its id as its title."""
    items = pd.DataFrame({ITEM: ids})
    if names is None:
        return items.assign(
            **{TITLE: items[ITEM], YEAR: pd.Series(index=items.index, dtype="Int64"), GENRES: ""}
        )
    items = items.merge(names, how="left", on=ITEM)
    items[TITLE] = items[TITLE].mask(items[TITLE].fillna("") == "", items[ITEM])
    return items.fillna({name: "" for name in items if items[name].dtype == "str" and name != IMDB_ID})


def _by_distinct(cells: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    return convert(pd.Series(distinct, dtype="str")).take(codes).set_axis(cells.index)


def _attribute(name: str, cells: pd.Series) -> pd.Series:
    """Numbers such as prices, or else text joined by "|". A code is text, though it is made of digits."""
    if not (is_key(name) or name.lower().endswith("id") or cells.str.match(r"0\d").any()):
        numbers = pd.Series(_numbers(cells, None), cells.index, "Float64")
        if numbers.count() > 0.8 * (~cells.str.lower().isin(NO_VALUE)).sum():
            return numbers
    return _tokens(cells, "[|,;]" if re.search(r"(s|cast)$", name.lower()) else "[|;]")


def _numbers(cells: pd.Series, decimal: str | None) -> np.ndarray:
    bare = cells.str.replace(rf"^({_MONEY})\s*|\s*({_MONEY}|min)$|[\r\n]", "", regex=True)
    if not any(parse_number(cell) is not None for cell in bare[bare != ""][:200]):
        return np.full(len(cells), np.nan)
    numbers = NumberColumn(decimal).read(pa.array(bare.tolist(), pa.string()))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _tidy(texts: pd.Series) -> pd.Series:
    texts = texts.mask(guarded := texts.str.startswith("'"), texts[guarded].map(unguard))
    return texts.str.normalize("NFC").str.replace(r"[\s\xa0]+", " ", regex=True)


def _tokens(texts: pd.Series, separators: str) -> pd.Series:
    listed = texts.str.match(r"\[.*\]$")  # a Python list, as pandas writes one
    texts = texts.mask(listed, texts.str.replace(r"""[\[\]'"]""", "", regex=True))
    texts = texts.mask(texts.isin([text for text in texts.unique() if is_unrated(text)]), "")
    return _tidy(texts).str.replace(rf"\s*{separators}\s*", "|", regex=True)
