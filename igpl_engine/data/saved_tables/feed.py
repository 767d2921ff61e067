"""Small batches of events and items for a saved table, each on disk within about a millisecond."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from threading import Lock
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from igpl_engine.core.columns import GENRES, ITEM
from igpl_engine.core.dataset import HAS_RATINGS, Scale
from igpl_engine.core.storage import Description
from igpl_engine.data.saved_tables.events import Event, Item, batch_content, event_rows
from igpl_engine.data.saved_tables.journal import Journal, Receipt
from igpl_engine.data.saved_tables.revisions import Head, TableFolder, locked
from igpl_engine.errors import IgplError
from igpl_engine.reading.headings import names_role, plain_heading

_MOST_COLUMNS = 50  # each takes room for every item

Row = TypeVar("Row", Event, Item)


class Feed:
    """Get one from `Library.feed`, keep it open, and close it at the end. Threads can share one."""

    _head: Head
    _journal: Journal
    _columns: set[str]

    def __init__(self, table: TableFolder) -> None:
        self._table, self._lock = table, Lock()
        self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._journal.close()

    def append(
        self,
        events: Iterable[Event | Mapping[str, Any]] = (),
        items: Iterable[Item | Mapping[str, Any]] = (),
        key: str | None = None,
    ) -> Receipt:
        """Add all of a batch or none of it. A batch that comes again with the same `key` counts once."""
        return self._append(_checked(events, Event, "events"), _checked(items, Item, "items"), [], key)

    def delete_items(self, items: Iterable[str]) -> Receipt:
        """Delete items with their events. Later events with them are ignored, until they are added again."""
        named = _checked([{ITEM: item} for item in items], Item, "items")
        return self._append([], [], [one.item for one in named], None)

    def _append(self, events: list[Event], items: list[Item], deleted: list[str], key: str | None) -> Receipt:
        with self._lock:
            if self._table.latest() != self._head.folder:
                self._head = self._table.head()
            if self._head.journal != self._journal.path:  # another table was saved under this name
                self._journal.close()
                self._open()
            described = self._head.description
            _check_ratings(events, described)
            _check_numbers(items, described)
            rows = event_rows(events, described["reading"], described["has_ratings"])
            content = batch_content(rows, [_as_in_a_file(item, self._columns) for item in items], deleted)
            columns = self._columns.union(*content["items"])
            if len(columns) > max(_MOST_COLUMNS, len(self._columns)):
                raise IgplError(f"A table's items can have {_MOST_COLUMNS} kinds of detail in all.", "items")
            receipt = self._journal.append(content, key, after=self._head.lineage.folded)
            self._columns = columns
            return replace(receipt, table_id=self._head.lineage.table)

    def _open(self) -> None:
        with locked(self._table.path.parent):
            self._head = self._table.head()
            self._journal = Journal(self._head.journal)
            self._columns = set(self._head.description["item_columns"])


def _checked(rows: Iterable[object], kind: type[Row], option: str) -> list[Row]:
    if isinstance(rows, Mapping | str | Event | Item) or not isinstance(rows, Iterable):
        raise IgplError(f"Give the {option} as a list, even if there is only one.", option)
    checked = []
    for number, row in enumerate(rows):
        try:
            checked.append(kind.model_validate(row))
        except ValidationError as error:
            problem: Any = error.errors()[0]
            place = ".".join(map(str, [f"{option}[{number}]", *problem["loc"][:1]]))
            raise IgplError(f"{place}: {problem['msg'].removeprefix('Value error, ')}.", option) from None
    return checked


def _as_in_a_file(item: Item, columns: set[str]) -> Item:
    """A file's "category" is read as the genres, so a posted one joins those."""
    for name, value in item.attributes.items():
        if item.genres is None and name not in columns and names_role(plain_heading(name), GENRES):
            others = {other: cell for other, cell in item.attributes.items() if other != name}
            genres = f"{value:.15g}" if isinstance(value, float) else value
            return item.model_copy(update={GENRES: genres, "attributes": others})
    return item


def _check_numbers(items: list[Item], described: Description) -> None:
    for number, item in enumerate(items):
        for name in item.attributes.keys() & described.get("number_columns", ()):
            try:
                float(item.cells[name])
            except ValueError:
                reason = "the table has numbers here, so give a number"
                raise IgplError(f"items[{number}].attributes.{name}: {reason}.", "items") from None


def _check_ratings(events: list[Event], described: Description) -> None:
    scale = Scale(**described["scale"])
    for number, event in enumerate(events):
        if event.rating is None:
            continue
        if not (described["has_ratings"] or described["reading"].get(HAS_RATINGS)):
            raise IgplError(f"events[{number}].rating: this table has no ratings. Leave it out.", "events")
        if not scale.low <= event.rating <= scale.high:
            raise IgplError(
                f"events[{number}].rating: {event.rating:g} is outside the table's scale of "
                f"{scale.low:g} to {scale.high:g}.",
                "events",
            )
