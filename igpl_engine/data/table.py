"""A user's own table of ratings: loaded, previewed, or read as pairs to predict."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa

from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE, USER
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import settle_scale, spanned_scale, suspected_unrated
from igpl_engine.datasets.films import MOVIELENS, bundled_films
from igpl_engine.datasets.item_names import describe_items, imdb_ids, read_item_names, read_text
from igpl_engine.datasets.ratings_table import NEEDED, check_overlong, read_ratings
from igpl_engine.datasets.table_options import ROLES, TableOptions
from igpl_engine.errors import IgplError
from igpl_engine.reading.formats import FrameTable, RawTable, open_table
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.sources import Source, TableLike, as_source
from igpl_engine.reading.values import clean_ids, id_order

_MOVIELENS_FILES = {"ratings.csv": "movies.csv", "ratings.dat": "movies.dat", "u.data": "u.item"}
_TABLE_NAME = re.compile(r"(?!readme|licen[cs]e).*\.(csv|tsv|txt|dat|data|inter|parquet|xlsx|gz)")
_PREVIEW_ROWS = 20
_PREVIEW_BATCHES = 2


@dataclass(frozen=True, eq=False)
class TablePreview:
    """What the reader makes of a table's first rows, as far as it gets."""

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # text, under the names that the options take
    roles: dict[str, str] = field(
        default_factory=dict
    )  # user, item, rating, timestamp: those that were found
    order_assumed: bool = False
    scale: Scale | None = None  # without the suspected value
    suspected_unrated: float | None = None
    problem: str | None = None  # what loading would say, with these options


@dataclass(frozen=True, eq=False)
class _Files:
    name: str
    ratings: Source | pd.DataFrame
    films: Source | None = None
    links: Source | None = None


def load_table(source: TableLike, options: TableOptions) -> Dataset:
    files = _find_files(source)
    dataset = _read(files, options)
    declared = options.declared_scale()
    scale = settle_scale(dataset.arrays.values, declared)
    report = dataset.report and replace(dataset.report, scale_guessed=declared is None)
    settled = replace(dataset, scale=scale, report=report)
    if files.links and _has_movielens_ids(dataset.items):
        return settled.relabelled(catalogue=MOVIELENS)
    digest = hashlib.sha256("\n".join([settled.fingerprint, *dataset.item_ids.tolist()]).encode())
    return settled.relabelled(catalogue=f"table-{digest.hexdigest()[:16]}")


def read_unsettled(source: TableLike, options: TableOptions) -> Dataset:
    """Ratings that are to join another data set, which has the scale and the catalogue."""
    return _read(_find_files(source), options)


def preview_table(source: TableLike, options: TableOptions | None = None) -> TablePreview:
    """Look at the start of a table. A fault in it comes back as `problem`, beside whatever could be read."""
    options = options or TableOptions()
    preview = TablePreview()
    try:
        table = open_table(_find_files(source).ratings, len(NEEDED), options.sheet)
        # With no roles asked for, the rows can be shown even if the roles are in doubt.
        plain = find_layout(table.head, NEEDED, dict.fromkeys(ROLES), table.has_header)
        preview = TablePreview(_first_rows(table, plain))
        layout = find_layout(table.head, NEEDED, options.chosen_columns(), table.has_header)
        roles = {role: layout.names[layout.roles[role]] for role in ROLES if role in layout.roles}
        preview = TablePreview(_first_rows(table, layout), roles, layout.assumed)
        values = read_ratings(table, layout, options, _PREVIEW_BATCHES).arrays.values
        declared = options.declared_scale()
        marker = None if declared else suspected_unrated(values)
        preview = replace(
            preview, scale=spanned_scale(values[values != marker], declared), suspected_unrated=marker
        )
        settle_scale(values, declared)
    except IgplError as error:
        return replace(preview, problem=str(error))
    return preview


def read_pairs(source: TableLike, options: TableOptions | None = None) -> pd.DataFrame:
    """Every row of a table in order, with its two id columns as text and named user and item."""
    options = options or TableOptions()
    table = open_table(_find_files(source).ratings, 2, options.sheet)
    layout = find_layout(table.head, (USER, ITEM), options.chosen_columns(), table.has_header)
    layout.require((USER, ITEM), table.name)
    ids = {role: layout.roles[role] for role in (USER, ITEM)}
    names = [f"{name} ({at + 1})" if name in ids else name for at, name in enumerate(layout.names)]
    for role, position in ids.items():
        names[position] = role
    if isinstance(table, FrameTable):
        pairs = table.frame.set_axis(names, axis=1)
        written = read_text(table, layout, ids)
    else:
        pairs = read_text(table, layout, {name: at for at, name in enumerate(names)})
        check_overlong(table, allowed=0)
        filled = pairs != ""
        spare = [name for name in names if re.fullmatch(r"column \d+", name) and not filled[name].any()]
        written = pairs = pairs[filled.any(axis=1)].drop(columns=spare).reset_index(drop=True)
    cleaned = {role: pd.array(clean_ids(pa.array(written[role], pa.large_string())), "str") for role in ids}
    return pairs.assign(**cleaned)


def _find_files(source: TableLike) -> _Files:
    if isinstance(source, pd.DataFrame):
        return _Files("table", source)
    file = as_source(source)
    members = file.members()
    name = file.name if file.path and file.path.is_dir() else PurePath(file.name.removesuffix(".gz")).stem
    if members is None:
        return _Files(name, file)
    for ratings, films in _MOVIELENS_FILES.items():
        if ratings in members:
            return _Files(
                name,
                members[ratings],
                members.get(films),
                members.get("links.csv") if films in members else None,
            )
    tables = [member for key, member in members.items() if _TABLE_NAME.fullmatch(key)]
    if len(tables) != 1:
        found = ", ".join(table.name for table in tables[:10]) or "no table"
        raise IgplError(
            f"{file.name} holds {found}. Give the file of ratings itself, or name it ratings.csv."
        )
    return _Files(name, tables[0])


def _read(files: _Files, options: TableOptions) -> Dataset:
    named = options.item_names
    if named is not None:  # first, so that a fault in it is found before the long read
        names = read_item_names(named if isinstance(named, pd.DataFrame) else _find_files(named).ratings)
    table = open_table(files.ratings, len(NEEDED), options.sheet)
    layout = find_layout(table.head, NEEDED, options.chosen_columns(), table.has_header)
    dataset = replace(read_ratings(table, layout, options), name=files.name)
    if named is None:
        return _with_films(dataset, files.films, files.links) if files.films else dataset
    unnamed = int((~dataset.item_ids.isin(names[ITEM])).sum())
    if unnamed == len(dataset.items):
        raise IgplError(
            f"The item names hold none of the table's items, such as {dataset.item_ids[0]!r}. "
            "Check that both use the same ids, and that the user and item columns are not swapped."
        )
    report = dataset.report
    if report and unnamed:
        report = replace(
            report, notes=(*report.notes, f"{unnamed:,} item(s) have no name, and show their id.")
        )
    return replace(dataset, items=describe_items(dataset.item_ids, names), report=report)


def _with_films(dataset: Dataset, films: Source, links: Source | None) -> Dataset:
    """Give a MovieLens folder's ratings its whole catalogue, films that nobody rated included."""
    names = read_item_names(films)
    if links:
        table = open_table(links, 2)
        layout = find_layout(table.head, (ITEM, IMDB_ID), {})
        layout.require((ITEM, IMDB_ID), table.name)
        linked = read_text(table, layout, {role: layout.roles[role] for role in (ITEM, IMDB_ID)})
        names[IMDB_ID] = names[ITEM].map(imdb_ids(linked.drop_duplicates(ITEM).set_index(ITEM)[IMDB_ID]))
    ids = dataset.item_ids.append(pd.Index(names[ITEM])).unique()
    ids = ids[id_order(pa.array(ids))]
    arrays = replace(
        dataset.arrays, items=ids.get_indexer(dataset.item_ids).astype(np.int32)[dataset.arrays.items]
    )
    return replace(dataset, items=describe_items(ids, names), arrays=arrays, is_films=True)


def _has_movielens_ids(items: pd.DataFrame) -> bool:
    """Whether the ids stand for the same films as the bundled ones. Some titles change between editions."""
    both = items.merge(bundled_films(), on=ITEM)
    return len(both) >= 100 and (both[f"{TITLE}_x"] == both[f"{TITLE}_y"]).mean() > 0.9


def _first_rows(table: RawTable, layout: Layout) -> pd.DataFrame:
    width = len(layout.names)
    rows = [(row + [""] * width)[:width] for row in table.head[layout.start :][:_PREVIEW_ROWS]]
    return pd.DataFrame(rows, columns=list(layout.names), dtype="str")
