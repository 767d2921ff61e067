"""The saved table that holds what is posted to a service."""

from dataclasses import replace

import pandas as pd
from xxhash import xxh3_64

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library, usable_name
from igpl_engine.data.saved_tables.events import Event, Item
from igpl_engine.data.saved_tables.feed import Feed
from igpl_engine.data.saved_tables.journal import Receipt
from igpl_engine.errors import IgplError

_COPIED_FROM = "copied_from"  # the key in `Dataset.reading`


class ServedTable:
    """A saved table's name, or a data set that is copied into one at the first change.

    A named data set or a file is never written to. Its copy has a name that a later service finds again.
    """

    def __init__(self, library: Library, source: str | Dataset) -> None:
        self.library = library
        self.name = source if isinstance(source, str) else usable_name(f"served-{source.name}")
        self.unsaved = None if isinstance(source, str) else source
        self._feed: Feed | None = None
        self._look_for_copy()

    def revision(self) -> str | None:
        """None until the table is saved, by this service or by another."""
        self._look_for_copy()
        return None if self.unsaved else self.library.revision(self.name)

    def append(self, events: list[Event], items: list[Item], key: str | None) -> Receipt:
        return self._opened_feed().append(events, items, key)

    def delete_item(self, item: str) -> Receipt:
        return self._opened_feed().delete_items([item])

    def forget(self, user: str) -> int:
        self._look_for_copy()
        if (source := self.unsaved) and user not in source.user_ids:
            return 0
        self._save()
        return self.library.forget_user(self.name, user)

    def close(self) -> None:
        if self._feed:
            self._feed.close()

    def _opened_feed(self) -> Feed:
        if self._feed is None:
            self._save()
            self._feed = self.library.feed(self.name)
        return self._feed

    def _save(self) -> None:
        if (source := self.unsaved) is None:
            return
        try:
            reading = source.reading | {_COPIED_FROM: source.content_hash}
            self.library.save(self.name, replace(source, reading=reading))
            self.unsaved = None
        except IgplError:
            self._look_for_copy()
            if self.unsaved:
                raise

    def _look_for_copy(self) -> None:
        if (source := self.unsaved) is None or self.name not in self.library:
            return
        copied_from = self.library.open(self.name).reading.get(_COPIED_FROM)
        if copied_from != source.content_hash and copied_from != _as_stored_by_0_2_0(source):
            raise IgplError(
                f"Events for {source.name} are kept in the saved table {self.name}, which was made from "
                f"other data than {source.name} now holds. To keep those events, serve {self.name} by "
                "name, and add the new rows to it with `igpl datasets add`. To serve the new data alone, "
                "save it under a name of its own and serve that."
            )
        self.unsaved = None


def _as_stored_by_0_2_0(dataset: Dataset) -> str:
    digest = xxh3_64(dataset.fingerprint.encode())
    for ids in (dataset.user_ids, dataset.item_ids):
        digest.update(pd.util.hash_pandas_object(ids, categorize=False).to_numpy().data)
    return digest.hexdigest()
