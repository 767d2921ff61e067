"""A user's own table: loaded as a data set, read as an addition to one, or read as pairs to predict."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TITLE
from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.scales import settle_scale
from igpl_engine.errors import IgplError
from igpl_engine.reading.formats import open_table
from igpl_engine.reading.frames import FrameTable
from igpl_engine.reading.ids import as_ids, clean_ids, id_order
from igpl_engine.reading.layout import find_layout
from igpl_engine.reading.matrices import as_matrix
from igpl_engine.reading.movielens import MOVIELENS, bundled_films
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.sources import Source, TableLike, as_source
from igpl_engine.reading.tables.item_names import describe_items, imdb_ids, read_item_names
from igpl_engine.reading.tables.layout import IDS, plain_layout, table_layout
from igpl_engine.reading.tables.options import NO_COLUMN, TableOptions
from igpl_engine.reading.tables.rows import read_events

_MOVIELENS_FILES = {"ratings.csv": "movies.csv", "ratings.dat": "movies.dat", "u.data": "u.item"}
_TABLE_NAME = re.compile(r"(?!readme|licen[cs]e).*\.(csv|tsv|txt|dat|data|inter|parquet|xlsx|(nd)?jsonl?|gz)")
_NAMES_FILE = re.compile(r"(.*[-_. ])?(items|products)\.")
_REMEMBERED = ("unrated", "decimal", "dates", "event_weights")


@dataclass(frozen=True, eq=False)
class TableFiles:
    name: str
    events: Source | pd.DataFrame
    names: Source | None = None
    links: Source | None = None
    is_movielens: bool = False


def load_table(source: TableLike, options: TableOptions) -> Dataset:
    files = find_files(source)
    dataset = _read(files, options, None)
    declared = options.declared_scale()
    if dataset.has_ratings:
        report = dataset.report and replace(dataset.report, scale_guessed=declared is None)
        dataset = replace(dataset, scale=settle_scale(dataset.arrays.values, declared), report=report)
    if files.links and _has_movielens_ids(dataset.items):
        return dataset.relabelled(catalogue=MOVIELENS)
    return dataset.relabelled(catalogue=_catalogue_of(dataset))


def read_unsettled(source: TableLike, options: TableOptions, like: Dataset) -> Dataset:
    """Rows that are to join `like`, read as its own file was. Their scale is not judged."""
    return _read(find_files(source), with_remembered(options, like), like)


def read_names(source: TableLike, options: TableOptions | None = None) -> pd.DataFrame:
    """A table of items, as the columns of `Dataset.items`. A title is empty where the table has none."""
    return read_item_names(find_files(source).events, options)


def read_pairs(source: TableLike, options: TableOptions | None = None) -> pd.DataFrame:
    """Every row of a table in order, with its two id columns as text and named user and item."""
    options = options or TableOptions()
    table = open_table(find_files(source).events, sheet=options.sheet, encoding=options.encoding)
    is_rated = RATING in plain_layout(table).roles  # no other column is assumed to hold ratings
    layout = table_layout(table, options if is_rated else replace(options, rating=NO_COLUMN))
    layout.require(IDS, table.name)
    names = [f"{name} ({at + 1})" if name in IDS else name for at, name in enumerate(layout.names)]
    for role in IDS:
        names[layout.roles[role]] = role
    if isinstance(table, FrameTable):
        pairs = table.frame.set_axis(names, axis=1)
    else:
        pairs = table.read_text(layout, {name: at for at, name in enumerate(names)})
        table.check_overlong(allowed=0)
        filled = pairs != ""
        spare = [name for name in names if re.fullmatch(r"column \d+", name) and not filled[name].any()]
        pairs = pairs[filled.any(axis=1)].drop(columns=spare).reset_index(drop=True)
    ids = {role: pa.array(as_ids(pairs[role]).tolist(), pa.large_string()) for role in IDS}
    return pairs.assign(**{role: pd.array(clean_ids(ids[role]), "str") for role in IDS})


def with_remembered(options: TableOptions, like: Dataset | None) -> TableOptions:
    """The options, with what they leave open as it was for a data set's own file."""
    record = like.reading if like else {}
    return replace(
        options, **{name: record.get(name) for name in _REMEMBERED if getattr(options, name) is None}
    )


def open_events(files: TableFiles, options: TableOptions, only_start: bool = False) -> RawTable:
    table = open_table(files.events, 3, sheet=options.sheet, encoding=options.encoding, only_start=only_start)
    if options.chosen_columns().keys() & IDS:
        return table
    scale, unrated = options.declared_scale(), options.unrated_value()
    return as_matrix(table, unrated, zero_is_rating=scale is not None and scale.low <= 0 <= scale.high)


def find_files(source: TableLike) -> TableFiles:
    """The table itself, or of a folder or zip its one table and the items' files beside that."""
    if isinstance(source, pd.DataFrame):
        return TableFiles("table", source)
    file = as_source(source)
    name = file.name if file.is_folder else PurePath(file.name.removesuffix(".gz")).stem
    if (members := file.members()) is None:
        return TableFiles(name, file)
    if file.is_folder:
        members = {key: member for key, member in members.items() if "/" not in key}
    for key, member in members.items():
        if films := _MOVIELENS_FILES.get(base := member.name.lower()):
            beside = key.removesuffix(base)
            if names := members.get(beside + films):
                return TableFiles(name, member, names, members.get(f"{beside}links.csv"), is_movielens=True)
    tables = [member for member in members.values() if _TABLE_NAME.fullmatch(member.name.lower())]
    named = [table for table in tables if _NAMES_FILE.match(table.name.lower()) and len(tables) > 1]
    events = [table for table in tables if table.name.lower() in _MOVIELENS_FILES]
    events = events or [table for table in tables if table not in named]
    if len(events) != 1:
        found = ", ".join(table.name for table in tables[:10]) or "no table"
        raise IgplError(f"{file.name} holds {found}. Give the table's own file, or name it ratings.csv.")
    return TableFiles(name, events[0], named[0] if len(named) == 1 else None)


def _read(files: TableFiles, options: TableOptions, like: Dataset | None) -> Dataset:
    # The names come first, so that a fault in them is found before the long read.
    given = files.names if options.item_names is None else find_files(options.item_names).events
    names = None if given is None else read_item_names(given, options)
    table = open_events(files, options)
    layout = table_layout(table, options, like.reading if like else None)
    dataset = replace(read_events(table, layout, options, alone=like is None), name=files.name)
    if names is None:
        return dataset
    if files.is_movielens and options.item_names is None:
        return replace(_with_items(dataset, _linked(names, files.links)), is_films=True)
    if not dataset.item_ids.isin(names[ITEM]).any():
        raise IgplError(
            f"The item names hold none of the table's items, such as {dataset.item_ids[0]!r}. "
            "Check that both use the same ids, and that the user and item columns are not swapped.",
            "names_columns",
        )
    return _with_items(dataset, names)


def _catalogue_of(dataset: Dataset) -> str:
    """Saved profiles tie their item ids to this name, so it must stay what it is for the same file.

    It is a hash of the ratings, their users and their items, which are all of them in a MovieLens folder.
    Rows with no rating, and further items from a file of names, do not change it.
    """
    rows = dataset.arrays.rated() if dataset.has_ratings else dataset.arrays
    user_ids, users = _used(dataset.user_ids, rows.users)
    item_ids, items = (
        (dataset.item_ids, rows.items) if dataset.is_films else _used(dataset.item_ids, rows.items)
    )
    if rows is not dataset.arrays or len(item_ids) < len(dataset.items):
        arrays = (
            RatingArrays(users, items, rows.values) if dataset.has_ratings else replace(rows, items=items)
        )
        dataset = replace(dataset, user_ids=user_ids, items=pd.DataFrame({ITEM: item_ids}), arrays=arrays)
    digest = hashlib.sha256("\n".join([dataset.fingerprint, *item_ids.tolist()]).encode())
    return f"table-{digest.hexdigest()[:16]}"


def _used(ids: pd.Index, positions: np.ndarray) -> tuple[pd.Index, np.ndarray]:
    """The ids at any of these positions, and the positions among those."""
    is_used = np.zeros(len(ids), bool)
    is_used[positions] = True
    if is_used.all():
        return ids, positions
    return ids[is_used], (is_used.cumsum(dtype=np.int32) - 1)[positions]


def _with_items(dataset: Dataset, names: pd.DataFrame) -> Dataset:
    """Give a table its whole catalogue, with the items that have no events."""
    ids = dataset.item_ids.append(pd.Index(names[ITEM])).unique()
    ids = ids[id_order(pa.array(ids))]
    positions = ids.get_indexer(dataset.item_ids).astype(np.int32)
    items, own = describe_items(ids, names), describe_items(ids, dataset.items)
    for column in own.columns.drop(ITEM):  # what the table itself says fills the gaps
        is_gap = (
            items[column] == items[ITEM] if column == TITLE else items[column].isna() | (items[column] == "")
        )
        items[column] = items[column].mask(is_gap, own[column])
    counts = {
        "have no name, and show their id": (items[TITLE] == items[ITEM]).sum() * (names[TITLE] != "").any(),
        "have no events yet": len(ids) - len(positions),
    }
    notes = tuple(f"{count:,} item(s) {what}." for what, count in counts.items() if count)
    report = dataset.report and replace(dataset.report, notes=dataset.report.notes + notes)
    return dataset.with_rows(
        lambda rows: replace(rows, items=positions[rows.items]), items=items, report=report
    )


def _linked(films: pd.DataFrame, links: Source | None) -> pd.DataFrame:
    if links is None:
        return films
    table = open_table(links)
    layout = find_layout(table.head, (ITEM, IMDB_ID))
    layout.require((ITEM, IMDB_ID), table.name, "item_names")
    linked = table.read_text(layout, layout.roles).drop_duplicates(ITEM).set_index(ITEM)
    return films.assign(**{IMDB_ID: films[ITEM].map(imdb_ids(linked[IMDB_ID]))})


def _has_movielens_ids(items: pd.DataFrame) -> bool:
    """Whether the ids stand for the same films as the bundled ones. Some titles change between editions."""
    both = items.merge(bundled_films(), on=ITEM)
    return len(both) >= 100 and (both[f"{TITLE}_x"] == both[f"{TITLE}_y"]).mean() > 0.9
