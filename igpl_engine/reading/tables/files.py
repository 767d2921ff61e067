"""From what a user gives, such as a zip, to the table of events and those of items beside it."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TIMESTAMP, TITLE, USER, WEIGHT
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import filled_cells
from igpl_engine.reading.formats import choose_table, open_tables
from igpl_engine.reading.headings import EVENT
from igpl_engine.reading.item_lists import as_item_lists
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.matrices import as_matrix
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.sources import Source, TableLike, Typed, as_source
from igpl_engine.reading.tables.event_kinds import are_event_kinds
from igpl_engine.reading.tables.layout import plain_layout, table_layout
from igpl_engine.reading.tables.memory import Record
from igpl_engine.reading.tables.options import IDS, TableOptions
from igpl_engine.reading.values import are_times

_MOVIELENS_FILES = {"ratings.csv": "movies.csv", "ratings.dat": "movies.dat", "u.data": "u.item"}
_TABLE_NAME = re.compile(r"(?!readme|licen[cs]e).*\.(csv|tsv|txt|dat|data|inter|parquet|xlsx|(nd)?jsonl?|gz)")
_NAMES_FILE = re.compile(r"(?!.*order)(.*[-_. ])?(items|products|articles)([-_ ]export.*)?\.")


@dataclass(frozen=True, eq=False)
class TableFiles:
    name: str
    events: Source | pd.DataFrame
    names: Source | None = None
    links: Source | None = None
    is_movielens: bool = False
    is_typed: bool = False


class EventsFile:
    """The table of events, with a row for each. With `like`, it is read as that data set's own file was."""

    def __init__(
        self, files: TableFiles, options: TableOptions, like: Dataset | None = None, only_start: bool = False
    ) -> None:
        self._earlier = like.reading if like else None
        source = _in_encoding_of(like, files.events)
        tables = open_tables(source, 3, encoding=options.encoding, only_start=only_start, unnest=True)
        if len(tables) > 1:
            before = like and like.reading.get("sheet")
            tables.sort(key=lambda table: (table.sheet != before, not _names_both_ids(table)))
        self.table = table = choose_table(tables, options.sheet)
        self.other_sheets = [other for other in tables if other is not table]
        if not files.is_typed:
            self.table = _with_a_row_for_each_event(table, options)
            self.table.sheet = table.sheet
        is_named = any(
            isinstance(one, str) and not one.isdigit() for one in options.chosen_columns().values()
        )
        if (
            like
            and self.table.has_header is None
            and not is_named
            and _starts_with_data(table, like, files.is_typed)
        ):
            table.has_header = False
            self._earlier = _typed_record(table, like) if files.is_typed else self._earlier

    def layout(self, options: TableOptions) -> Layout:
        return table_layout(self.table, options, self._earlier)


def open_items(source: Source | pd.DataFrame, options: TableOptions, like: Dataset | None) -> list[RawTable]:
    return open_tables(_in_encoding_of(like, source), encoding=options.encoding)


def find_files(source: TableLike) -> TableFiles:
    """The table itself, or of a folder or zip its one table and the items' files beside that."""
    if isinstance(source, pd.DataFrame):
        return TableFiles("table", source)
    file = as_source(source)
    name = file.name if file.is_folder else PurePath(file.name.removesuffix(".gz")).stem
    if (members := file.members()) is None:
        return TableFiles(name, file, is_typed=isinstance(source, Typed))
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


def _in_encoding_of(like: Dataset | None, source: Source | pd.DataFrame) -> Source | pd.DataFrame:
    encoding = like.reading.get("encoding") if like else None
    return replace(source, usual_encoding=encoding) if encoding and isinstance(source, Source) else source


def _names_both_ids(table: RawTable) -> bool:
    layout = plain_layout(table)
    return bool(layout.suggested(USER) and (layout.suggested(ITEM) or layout.roles.keys() >= {TITLE, RATING}))


def _with_a_row_for_each_event(table: RawTable, options: TableOptions) -> RawTable:
    chosen = options.chosen_columns()
    if not chosen.keys() & IDS:
        scale = options.declared_scale()
        zero_is_rating = scale is not None and scale.low <= 0 <= scale.high
        if (listed := as_item_lists(table)) is not table:
            return listed
        return as_matrix(table, options.unrated_value(), zero_is_rating)
    # Naming the first two columns must not cut each list down to its first item.
    is_plain = all(str(chosen.get(role)) in (role, str(at), "None") for at, role in enumerate(IDS, 1))
    return as_item_lists(table) if is_plain and not chosen.get(RATING) else table


def _starts_with_data(table: RawTable, like: Dataset, is_typed: bool) -> bool:
    """Whether an addition's first row, which could pass for a header, is none."""
    layout, first = plain_layout(table), table.head[0]
    if _names_both_ids(table) or (layout.has_header and list(layout.headings) == like.reading.get("header")):
        return False
    if is_typed or layout.start != 1 or layout.roles.keys() >= {*IDS}:
        return is_typed
    is_known = any(cell in like.user_ids or cell in like.item_ids for cell in first[:2] if len(first) > 1)
    return (
        layout.has_header
        and (is_known or like.reading.get("header") == [])
        and first[:2] != ["0", "1"]
        and bool(first[0])
    )


def _typed_record(table: RawTable, like: Dataset) -> Record:
    """Typed rows start with the user and the item, whatever the order of the table's own file."""
    columns, width = {USER: 1, ITEM: 2}, len(plain_layout(table).names)
    for at in range(2, width):
        if cells := filled_cells(table.head, at):
            number = RATING if like.has_ratings else WEIGHT
            role = TIMESTAMP if are_times(cells) else EVENT if are_event_kinds(cells) else number
            columns.setdefault(TIMESTAMP if role in columns else role, at + 1)
    return {
        "header": [],
        "width": width,
        "columns": {role: at for role, at in columns.items() if at <= width},
    }
