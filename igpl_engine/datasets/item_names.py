"""Titles, years and genres for a table's items."""

import pandas as pd
import pyarrow as pa

from igpl_engine.core.columns import GENRES, IMDB_ID, ITEM, TITLE, YEAR
from igpl_engine.datasets.films import ML_100K_GENRES, film_items, has_movielens_titles
from igpl_engine.reading.formats import RawTable, check_rows, open_table
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.sources import Source
from igpl_engine.reading.values import as_text, clean_ids

_ML_100K_FLAGS = range(5, 5 + len(ML_100K_GENRES))


def read_item_names(source: Source | pd.DataFrame) -> pd.DataFrame:
    """A table of items and their titles, as the columns of `Dataset.items`."""
    table = open_table(source, columns=2)
    layout = find_layout(table.head, (ITEM, TITLE), {}, table.has_header)
    layout.require((ITEM, TITLE), table.name)
    roles = {
        role: layout.roles[role] for role in (ITEM, TITLE, YEAR, GENRES, IMDB_ID) if role in layout.roles
    }
    if table.name.lower() == "movies.dat" and len(layout.names) == 3:
        roles[GENRES] = 2
    if table.name.lower() != "u.item" or len(layout.names) != _ML_100K_FLAGS.stop:
        return tidy_names(read_text(table, layout, roles))
    names = read_text(table, layout, roles | dict(zip(ML_100K_GENRES, _ML_100K_FLAGS, strict=True)))
    genres = pd.Index(ML_100K_GENRES).to_numpy()
    return tidy_names(
        names.assign(**{GENRES: ["|".join(genres[row]) for row in (names[genres] == "1").to_numpy()]})
    )


def read_text(table: RawTable, layout: Layout, positions: dict[str, int]) -> pd.DataFrame:
    """Whole columns of a table as text, under new names."""
    batches = table.batches(layout, list(positions.values()))
    schema = pa.schema(dict.fromkeys(positions, pa.large_string()))
    texts, rows = [], 0
    for batch in batches:
        check_rows(table.name, rows := rows + len(batch[0]))
        texts.append(pa.record_batch([as_text(column) for column in batch], schema))
    return pa.Table.from_batches(texts, schema).to_pandas()


def tidy_names(names: pd.DataFrame) -> pd.DataFrame:
    """From columns of text, of which item and title must be there, to one typed row for each item."""
    names = names.reset_index(drop=True)
    names[ITEM] = pd.array(clean_ids(pa.array(names[ITEM].tolist(), pa.large_string())), "str")
    names = names[names[ITEM] != ""].drop_duplicates(ITEM, ignore_index=True)
    blank = pd.Series("", names.index, "str")
    titles = names[TITLE].str.normalize("NFC").str.replace(r"\s+", " ", regex=True)
    genres = names.get(GENRES, blank).str.replace(r"\s*[|,;]\s*", "|", regex=True)
    years = pd.to_numeric(names.get(YEAR, blank).str.extract(r"^([12][0-9]{3})(?![0-9])")[0]).astype("Int64")
    if has_movielens_titles(titles):
        items = film_items(names[ITEM], titles, genres)
        items[YEAR] = years.fillna(items[YEAR])
    else:
        items = pd.DataFrame({ITEM: names[ITEM], TITLE: titles, YEAR: years, GENRES: genres})
    return items.assign(**{IMDB_ID: imdb_ids(names[IMDB_ID])}) if IMDB_ID in names else items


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
    return items.fillna({GENRES: ""})
