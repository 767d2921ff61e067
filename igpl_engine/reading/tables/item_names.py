"""Titles, years, genres, popularity and other attributes for a table's items."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from igpl_engine.core.columns import (
    AVERAGE_RATING,
    GENRES,
    IMDB_ID,
    ITEM,
    POPULARITY,
    RESERVED,
    RUNTIME,
    TITLE,
    YEAR,
)
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import filled_cells, is_total, is_unrated, parse_number, unguard
from igpl_engine.reading.formats import open_table
from igpl_engine.reading.ids import clean_ids
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.movielens import ML_100K_GENRES, film_items, has_movielens_titles
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.sources import Source
from igpl_engine.reading.tables.options import NAME_ROLES, TableOptions, skipped_positions
from igpl_engine.reading.values import NumberColumn

_ROLES = (*NAME_ROLES, IMDB_ID, RUNTIME)
_ML_100K_FLAGS = range(5, 5 + len(ML_100K_GENRES))
_MOST_ATTRIBUTES = 30
_LONGEST_ATTRIBUTE = 200  # on average; longer ones are prose
_CODES = re.compile(r"(?i:id|code|(\b|_)(no|nr|number|key|ean|upc|gtin|isbn\d*|sku|zip))$")
_OPTION = "names_columns"


def read_item_names(source: Source | pd.DataFrame, options: TableOptions | None = None) -> pd.DataFrame:
    """A table of items, as the columns of `Dataset.items`. A title is empty where the table has none."""
    options = options or TableOptions()
    table = open_names(source, options)
    layout = names_layout(table, options)
    layout.require((ITEM,) if len(layout.names) > 1 else (ITEM, TITLE), table.name, _OPTION)
    if table.name.lower() == "u.item" and len(layout.names) == _ML_100K_FLAGS.stop:
        flags = dict(zip(ML_100K_GENRES, _ML_100K_FLAGS, strict=True))
        names, genres = table.read_text(layout, {ITEM: 0, TITLE: 1} | flags), np.array(ML_100K_GENRES)
        names[GENRES] = ["|".join(genres[row]) for row in (names[genres] == "1").to_numpy()]
        return tidy_names(names.drop(columns=genres))
    names = table.read_text(layout, layout.roles | _attributes(table, layout, options))
    table.check_overlong(allowed=max(1, len(names) // 10))
    is_filler = names[ITEM].str.fullmatch(r"[-=`_]*") & names.get(TITLE, names[ITEM]).str.fullmatch(
        r"[-=`_]*"
    )
    names = names[~is_filler]
    return tidy_names(names[:-1] if any(map(is_total, names[ITEM][-1:])) else names)


def open_names(source: Source | pd.DataFrame, options: TableOptions) -> RawTable:
    return open_table(source, encoding=options.encoding)


def names_layout(table: RawTable, options: TableOptions) -> Layout:
    """Where the header does not say, the ids come first and the titles next."""
    chosen, skipped = options.chosen_name_columns(), skipped_positions(options.names_columns)
    try:
        layout = find_layout(table.head, _ROLES, chosen, table.has_header)
    except IgplError as error:
        raise IgplError(error.message, _OPTION) from error
    roles = {role: at for role, at in layout.roles.items() if at not in skipped}
    body, headings = table.head[layout.start :], layout.headings
    if ITEM in roles and ITEM not in chosen and TITLE not in roles and "id" in headings:
        roles[TITLE] = roles.pop(ITEM)  # as in id,product
    free = [at for at in range(len(layout.names)) if at not in {*roles.values(), *skipped}]
    free = [at for at in free if filled_cells(body, at)]
    if ITEM not in roles and free:
        named = [at for at in free if headings and re.fullmatch(r"id|key|code|nr|no|ref|ean", headings[at])]
        roles[ITEM] = (named or [at for at in free if not headings or headings[at]] or free)[0]
        free.remove(roles[ITEM])
    tests = {YEAR: _are_years, TITLE: _are_titles, GENRES: lambda cells: "|" in "".join(cells)}
    for role in (role for role in (tests if not headings else [TITLE]) if role not in roles):
        fitting = [at for at in free if tests[role](filled_cells(body, at))]
        if role == GENRES and len(layout.names) == 3:
            fitting = free
        if fitting and (not headings or not layout.roles or len(layout.names) == 2):
            roles[role] = fitting[0]
            free.remove(fitting[0])
    return replace(layout, roles=roles)


def tidy_names(names: pd.DataFrame) -> pd.DataFrame:
    """From columns of text, of which item must be there, to one typed row for each item."""
    names = names.assign(
        **{ITEM: pd.array(clean_ids(pa.array(names[ITEM].tolist(), pa.large_string())), "str")}
    )
    names = names[names[ITEM] != ""].drop_duplicates(ITEM, ignore_index=True)
    blank = pd.Series("", names.index, "str")
    titles, genres = _tidy(names.get(TITLE, blank)), _tokens(names.get(GENRES, blank), "[|,;]")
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
            items[name] = _attribute(name, names[name])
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


def _attributes(table: RawTable, layout: Layout, options: TableOptions) -> dict[str, int]:
    """The other named columns, but for prose, addresses and ids of other systems."""
    found, skipped = {}, skipped_positions(options.names_columns)
    for at in (at for at in layout.free() if layout.has_header and at not in skipped):
        cells, name = filled_cells(table.head[layout.start :], at), layout.names[at]
        is_id = re.search(r"^$|^index$|^unnamed|id$", layout.headings[at]) and len(set(cells)) == len(cells)
        is_prose = sum(map(len, cells)) > _LONGEST_ATTRIBUTE * len(cells) or "descr" in layout.headings[at]
        if not (is_id or is_prose or any("://" in cell for cell in cells)):
            found[f"item {name}" if name in RESERVED else name] = at
    return dict(list(found.items())[:_MOST_ATTRIBUTES])


def _attribute(name: str, cells: pd.Series) -> pd.Series:
    """Numbers such as prices, or else text joined by "|". A code is text, though it is made of digits."""
    numbers = pd.Series(_numbers(cells, None), cells.index, "Float64")
    is_code = _CODES.search(name) or cells.str.match(r"0\d").any()
    if not is_code and numbers.count() > 0.9 * (~cells.map(is_unrated).astype(bool)).sum():
        return numbers
    return _tokens(cells, "[|,;]" if re.search(r"(s|cast)$", name.lower()) else "[|;]")


def _numbers(cells: pd.Series, decimal: str | None) -> np.ndarray:
    bare = cells.str.replace(r"^[$€£]\s*|\s*([$€£]|min)$|[\r\n]", "", regex=True)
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


def _are_years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(1[89]|20)\d\d", cell) for cell in cells)


def _are_titles(cells: list[str]) -> bool:
    return any(parse_number(cell) is None for cell in cells)
