"""A user's own table: loaded as a data set, read as an addition to one, or read as pairs to predict."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TITLE
from igpl_engine.core.dataset import HAS_RATINGS, STARS, Dataset, RatingArrays
from igpl_engine.core.scales import settle_scale
from igpl_engine.errors import IgplError
from igpl_engine.reading.formats import open_table
from igpl_engine.reading.frames import FrameTable
from igpl_engine.reading.ids import among, as_ids, clean_ids, id_order
from igpl_engine.reading.layout import find_layout
from igpl_engine.reading.movielens import MOVIELENS, bundled_films
from igpl_engine.reading.sources import Source, TableLike
from igpl_engine.reading.tables.event_kinds import HAS_KINDS
from igpl_engine.reading.tables.files import EventsFile, TableFiles, find_files, open_items
from igpl_engine.reading.tables.item_details import describe_items, imdb_ids
from igpl_engine.reading.tables.items_file import ItemNames, ItemsFile, best_items_file
from igpl_engine.reading.tables.layout import plain_layout, table_layout
from igpl_engine.reading.tables.memory import ITEMS_FILE, with_remembered
from igpl_engine.reading.tables.options import IDS, NO_COLUMN, TableOptions
from igpl_engine.reading.tables.rows import read_events
from igpl_engine.reading.tables.sample import Sample


def load_table(source: TableLike, options: TableOptions) -> Dataset:
    files = find_files(source)
    dataset = _read(files, options, None)
    if not len(dataset.arrays):
        return dataset
    declared = options.declared_scale()
    if dataset.has_ratings:
        report = dataset.report and replace(dataset.report, scale_guessed=declared is None)
        dataset = replace(dataset, scale=settle_scale(dataset.arrays.values, declared), report=report)
    if files.links and _has_movielens_ids(dataset.items):
        return dataset.relabelled(catalogue=MOVIELENS)
    return dataset.relabelled(catalogue=_catalogue_of(dataset))


def read_unsettled(source: TableLike, options: TableOptions, like: Dataset) -> Dataset:
    """Rows that are to join `like`, read as its own file was. Their scale is not judged."""
    return _read(find_files(source), with_remembered(options, like.reading), like)


def read_names(source: TableLike, options: TableOptions, like: Dataset | None = None) -> ItemNames:
    """A table of items, joined on the column that has the ids of `like`."""
    options = with_remembered(options, like.reading if like else {})
    return best_items_file(open_items(find_files(source).events, options, like), options, like).read()


def catalogue_alone(names: ItemNames, options: TableOptions) -> Dataset:
    """A new shop's data set: it waits for dated events, and for ratings if it is given their scale."""
    ids, nobody, scale = pd.Index(names.items[ITEM]), np.empty(0, np.int32), options.declared_scale()
    digest = xxh3_64_hexdigest("\n".join(ids).encode())
    return Dataset(
        "catalogue",
        pd.Index([], dtype="str"),
        describe_items(ids, names.items),
        RatingArrays(nobody, nobody, np.empty(0), np.empty(0, np.int64)),
        scale or STARS,
        catalogue=f"table-{digest}",
        reading={
            HAS_RATINGS: scale is not None,
            HAS_KINDS: True,
            "event_weights": options.weights_of_events(),
            ITEMS_FILE: names.record,
        },
    )


def read_pairs(source: TableLike, options: TableOptions | None = None) -> pd.DataFrame:
    """Every row of a table in order, with its two id columns as text and named user and item."""
    options = options or TableOptions()
    table = open_table(find_files(source).events, sheet=options.sheet, encoding=options.encoding)
    is_rated = RATING in plain_layout(table).roles  # no other column is assumed to hold ratings
    layout = table_layout(table, options if is_rated else replace(options, rating=NO_COLUMN), earlier={})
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


def _read(files: TableFiles, options: TableOptions, like: Dataset | None) -> Dataset:
    # The names are opened first, so that a fault in them is found before the long read.
    given = files.names if options.item_names is None else find_files(options.item_names).events
    sheets = [] if given is None else open_items(given, options, like)
    events = EventsFile(files, options, like)
    layout = events.layout(options)
    if sheets and like is None and len(events.table.head) == layout.start:
        return replace(
            catalogue_alone(best_items_file(sheets, options, None).read(), options), name=files.name
        )
    dataset = replace(read_events(events.table, layout, options, like), name=files.name)
    if not sheets:
        beside = [
            ItemsFile(sheet, options, dataset) for sheet in events.other_sheets if not options.names_columns
        ]
        if not (beside := [file for file in beside if file.is_about_items() and file.fit() > 0.5]):
            return (
                dataset
                if like
                else _with_notes(
                    dataset, _unnamed(dataset.items, layout.roles[ITEM] in layout.suggested(TITLE))
                )
            )
        return _with_items(dataset, max(beside, key=ItemsFile.fit).read())
    names = best_items_file(sheets, options, dataset).read()
    if files.is_movielens and options.item_names is None:
        return replace(
            _with_items(dataset, replace(names, items=_linked(names.items, files.links))), is_films=True
        )
    if among(dataset.item_ids, names.items[ITEM]).any():
        return _with_items(dataset, names)
    columns = Sample(events.table, layout).columns
    for at in layout.rivals.get(ITEM, []):  # the table has ids of two kinds, and the file only the other
        ids = columns[at].coded[0].to_pandas()
        if among(ids, names.items[ITEM]).sum() > min(len(names.items), len(ids)) / 2:
            return _read(files, replace(options, item=at + 1), like)
    raise IgplError(
        f"The item names hold none of the table's items, such as {dataset.item_ids[0]!r}. "
        "Check that both use the same ids, and that the user and item columns are not swapped.",
        "names_columns",
    )


def _unnamed(items: pd.DataFrame, is_title: bool = False) -> list[str]:
    """The ids may be names themselves, as their heading or their spaces show."""
    ids = items[ITEM]
    are_names = (is_title and not ids.iloc[0].isdigit()) or ids[:100].str.contains(" ").mean() > 0.3
    return [] if are_names or (items[TITLE] != ids).any() else ["No item has a name, so lists show ids."]


def _with_notes(dataset: Dataset, notes: Iterable[str]) -> Dataset:
    return replace(
        dataset, report=dataset.report and replace(dataset.report, notes=(*dataset.report.notes, *notes))
    )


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


def _with_items(dataset: Dataset, found: ItemNames) -> Dataset:
    """Give a table its whole catalogue, with the items that have no events."""
    names = found.items
    ids = dataset.item_ids.append(pd.Index(names[ITEM])).unique()
    ids = ids[id_order(pa.array(ids))]
    positions = ids.get_indexer(dataset.item_ids).astype(np.int32)
    items, own = describe_items(ids, names), describe_items(ids, dataset.items)
    if (is_variant := items[TITLE].duplicated(keep=False) & (own[TITLE] != own[ITEM])).any():
        items[TITLE] = items[TITLE].mask(is_variant, own[TITLE])  # "Kite - Red" says more than "Kite"
    for column in own.columns.drop(ITEM):  # what the table itself says fills the gaps
        is_gap = (
            items[column] == items[ITEM] if column == TITLE else items[column].isna() | (items[column] == "")
        )
        items[column] = items[column].mask(is_gap, own[column])
    unnamed = (items[TITLE] == items[ITEM]).sum()
    counts = {
        "have no name, and show their id": unnamed % len(ids),
        "have no events yet": len(ids) - len(positions),
    }
    notes = [*found.notes, *(f"{count:,} item(s) {what}." for what, count in counts.items() if count)]
    reading = dataset.reading | {ITEMS_FILE: found.record}
    dataset = dataset.with_rows(
        lambda rows: replace(rows, items=positions[rows.items]), items=items, reading=reading
    )
    return _with_notes(dataset, notes + _unnamed(items))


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
