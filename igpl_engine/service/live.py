"""A table as requests see it: the latest generation, and on top of it what was posted since."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event as Flag
from threading import Lock, Thread
from typing import NamedTuple

from igpl_engine.data.library import TracesRemain
from igpl_engine.data.saved_tables.events import Event, Interaction, Item
from igpl_engine.data.saved_tables.journal import Receipt
from igpl_engine.errors import IgplError
from igpl_engine.networks.model import Model
from igpl_engine.recommend.activity import Activity
from igpl_engine.recommend.recommender import Recommender
from igpl_engine.recommend.requests import look_up
from igpl_engine.service.generation import Generation, Order
from igpl_engine.service.model_file import ModelFile
from igpl_engine.service.retries import Retries
from igpl_engine.service.table import ServedTable

_LOOK_EVERY = 0.2  # seconds
# The rest between two builds, in multiples of what the last one took, and at least in seconds.
_REST, _SHORTEST_REST = 4, 2.0
_REST_WHEN_URGENT = 1
_REST_AFTER_FAILURE = 5.0  # seconds
# A build is overdue after these seconds, plus this many times the last one's, plus one for so many rows.
_PATIENCE, _OVERDUE, _ROWS_A_SECOND = 30.0, 10, 50_000

log = logging.getLogger("igpl")


class _Posted(NamedTuple):
    receipt: Receipt
    round: int  # the builds that had begun when it was posted; any later one holds it


class _ItemChange(NamedTuple):
    posted: _Posted
    is_hidden: bool
    is_deleted: bool = False


class Live:
    """Any thread may read. Changes come from one thread at a time, and `refresh` from one other."""

    def __init__(
        self,
        table: ServedTable,
        first: Generation,
        device: str,
        build: Callable[[Order], Generation],
        model_file: ModelFile | None = None,
    ) -> None:
        self.table, self.generation, self.model_file = table, first, model_file
        self._device, self._build = device, build
        self.refreshes = self.failures = 0
        self._failure: str | None = None  # of the last refresh
        self._building_since: float | None = None
        self._lock, self._retries = Lock(), Retries()
        self._fresh: dict[str, list[tuple[Event, _Posted]]] = {}  # by user
        self._items: dict[str, _ItemChange] = {}
        self._forgotten: dict[str, int] = {}  # users whom the generation still holds, with the round
        self._round, self._has_new_items, self._has_traces = 0, False, False
        self._stopping, self._thread = Flag(), Thread(target=self._keep_fresh, name="refresh", daemon=True)

    @property
    def problem(self) -> str | None:
        """Why the lists are not those of the table and the model's file as they are now."""
        now, since = self.generation, self._building_since
        patience = _PATIENCE + _OVERDUE * now.seconds + len(now.dataset.arrays) / _ROWS_A_SECOND
        if since is not None and (seconds := time.monotonic() - since) > patience:
            return f"A refresh has been running for {seconds:.0f} seconds, which is far longer than usual."
        return self._failure or (self.model_file and self.model_file.problem) or None

    def view(self, user: str | None, history: Sequence[Interaction] = ()) -> tuple[Recommender, Activity]:
        """The recommender to ask, and all that is known of this person."""
        with self._lock:
            fresh = [] if user is None else [event for event, _ in self._fresh.get(user, ())]
            known = None if user in self._forgotten else user
            return self.generation.recommender, Activity(known, [*fresh, *history])

    def forgotten_users(self) -> tuple[Recommender, Collection[str]]:
        """The recommender to ask, and the deleted users whom it still knows."""
        with self._lock:
            return self.generation.recommender, set(self._forgotten)

    def is_deleted(self, item: str) -> bool:
        change = self._items.get(item)
        return bool(change and change.is_deleted)

    def waiting_events(self) -> int:
        with self._lock:
            return sum(map(len, self._fresh.values()))

    def add_events(self, events: list[Event], key: str | None) -> Receipt:
        receipt = self.table.append(events, [], self._retries.key_for(events, key))
        if receipt.is_new:
            dataset, now = self.generation.dataset, datetime.now(UTC)
            has_new_items = any(event.item not in dataset.item_ids for event in events)
            with self._lock:
                self._has_new_items |= has_new_items
                posted = _Posted(receipt, self._round)
                for event in events if self._is_pending(posted, self.generation) else ():
                    # Dated as the table dates it, so that a list stays the same when the graph takes it in.
                    when = (event.timestamp or now) if dataset.has_dates else None
                    fresh = event.model_copy(update={"timestamp": when})
                    self._fresh.setdefault(event.user, []).append((fresh, posted))
        return receipt

    def add_items(self, items: list[Item], key: str | None) -> Receipt:
        receipt = self.table.append([], items, key)
        if receipt.is_new:
            with self._lock:
                posted = _Posted(receipt, self._round)
                for item in items:
                    if self.is_deleted(item.item) and not item.cells:
                        continue
                    if item.hidden is not None or self.is_deleted(item.item):
                        self._items[item.item] = _ItemChange(posted, bool(item.hidden))
                self._has_new_items |= any(item.cells for item in items)
                self._apply_item_changes(self.generation)
        return receipt

    def delete_item(self, item: str) -> Receipt:
        receipt = self.table.delete_item(item)
        with self._lock:
            self._items[item] = _ItemChange(_Posted(receipt, self._round), is_hidden=True, is_deleted=True)
            self._has_new_items = True
            self._apply_item_changes(self.generation)
        return receipt

    def forget(self, user: str) -> tuple[int, bool]:
        """The number of the user's rows, and whether traces of them are still to be cleared from the disk."""
        try:
            rows, has_traces = self.table.forget(user), False
        except TracesRemain as error:
            rows, has_traces = error.rows, True
        self._retries.forget(user)
        with self._lock:
            self._has_traces |= has_traces
            self._fresh.pop(user, None)
            if rows or user in self.generation.dataset.user_ids:
                self._forgotten[user] = self._round
        return rows, has_traces

    def refresh(self, model: Model | None = None) -> None:
        """Build the table as it is now, perhaps with a new model, and put it in the old one's place."""
        with self._lock:
            self._round, self._has_new_items = self._round + 1, False
        source, model = self.table.unsaved or self.table.name, model or self.generation.recommender.model
        self._building_since = time.monotonic()
        try:
            new = self._build(Order(self.table.library.root, source, model, self._device))
            new = replace(new, round=self._round)
            new.warm_up()
        finally:
            self._building_since = None
        with self._lock:
            self._apply_item_changes(new)
            old, self.generation = self.generation, new
            self._forgotten = {user: at for user, at in self._forgotten.items() if at == self._round}
            self._fresh = {
                user: left
                for user, events in self._fresh.items()
                if (left := [one for one in events if self._is_pending(one[1], new)])
            }
        del old  # freed here, outside the lock
        self.refreshes += 1

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def _is_pending(self, posted: _Posted, generation: Generation) -> bool:
        return posted.round >= generation.round and not generation.holds(posted.receipt)

    def _apply_item_changes(self, generation: Generation) -> None:
        """Under the lock. The generation's lists follow what was hidden or shown since it was built."""
        pending = {item: one for item, one in self._items.items() if self._is_pending(one.posted, generation)}
        hidden = generation.dataset.hidden.difference(pending)
        hidden |= {item for item, change in pending.items() if change.is_hidden}
        generation.recommender.ranker.hidden = look_up(generation.dataset, hidden).known
        self._items = pending

    def _keep_fresh(self) -> None:
        last = -float("inf")
        while not self._stopping.wait(_REST_AFTER_FAILURE if self._failure else _LOOK_EVERY):
            try:
                self._take_up_new_model()
                revision = self.table.revision()
                if revision != self.generation.revision and time.monotonic() - last >= self._rest(revision):
                    self.refresh()
                    last = time.monotonic()
                self._clear_traces()
                self._failure = None
            except Exception as error:  # requests go on from the old generation, whatever went wrong
                if _in_words(error) != self._failure and not self._stopping.is_set():
                    log.error("The table cannot be brought up to date. Trying again. %s", _in_words(error))
                self._failure, self.failures = _in_words(error), self.failures + 1

    def _take_up_new_model(self) -> None:
        """A model that fails is not tried again, so that the table goes on refreshing with the old one."""
        if self.model_file is None:
            return
        try:
            if model := self.model_file.changed():
                self.refresh(model)
        except Exception as error:
            self.model_file.problem = f"The new model is not in use. {_in_words(error)}"
            if not self._stopping.is_set():
                log.error("%s", self.model_file.problem)

    def _clear_traces(self) -> None:
        with self._lock:
            has_traces, self._has_traces = self._has_traces, False
        try:
            if has_traces:
                self.table.library.clear_traces(self.table.name)
        except TracesRemain:
            self._has_traces = True
            raise

    def _rest(self, revision: str | None) -> float:
        """A user's own events count at once, so they can wait. New items and other changes cannot."""
        changes = {(one or "").partition(".")[0] for one in (revision, self.generation.revision)}
        if self._has_new_items or len(changes) > 1:
            return _REST_WHEN_URGENT * self.generation.seconds
        return max(_REST * self.generation.seconds, _SHORTEST_REST)


def _in_words(error: Exception) -> str:
    return error.message if isinstance(error, IgplError) else repr(error)
