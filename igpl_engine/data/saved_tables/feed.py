"""Small batches of events and items for a saved table, each on disk within about a millisecond."""

from collections.abc import Iterable, Mapping
from threading import Lock
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from igpl_engine.core.dataset import Scale
from igpl_engine.data.saved_tables.events import Event, Item, batch_content
from igpl_engine.data.saved_tables.journal import Journal, Receipt
from igpl_engine.data.saved_tables.revisions import Head, TableFolder, locked
from igpl_engine.errors import IgplError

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
        events, items = _checked(events, Event, "events"), _checked(items, Item, "items")
        content = batch_content(events, items)
        with self._lock:
            if self._table.latest() != self._head.folder:
                self._head = self._table.head()
            if self._head.journal != self._journal.path:  # another table was saved under this name
                self._journal.close()
                self._open()
            _check_ratings(events, self._head)
            columns = self._columns.union(*content["items"])
            if len(columns) > max(_MOST_COLUMNS, len(self._columns)):
                raise IgplError(f"A table's items can have {_MOST_COLUMNS} kinds of detail in all.", "items")
            receipt = self._journal.append(content, key, after=self._head.lineage.folded)
            self._columns = columns
            return receipt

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


def _check_ratings(events: list[Event], head: Head) -> None:
    scale = Scale(**head.description["scale"])
    for number, event in enumerate(events):
        if event.rating is None:
            continue
        if not head.description["has_ratings"]:
            raise IgplError(f"events[{number}].rating: this table has no ratings. Leave it out.", "events")
        if not scale.low <= event.rating <= scale.high:
            raise IgplError(
                f"events[{number}].rating: {event.rating:g} is outside the table's scale of "
                f"{scale.low:g} to {scale.high:g}.",
                "events",
            )
