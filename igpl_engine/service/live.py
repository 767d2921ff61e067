"""A table as requests see it: the latest generation, and on top of it the events that were posted since."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from threading import Event as Flag
from threading import Lock, Thread
from typing import NamedTuple

from igpl_engine.data.saved_tables.events import Event, Interaction, Item
from igpl_engine.data.saved_tables.journal import Receipt
from igpl_engine.errors import IgplError
from igpl_engine.recommend.activity import Activity
from igpl_engine.recommend.recommender import Recommender
from igpl_engine.service.generation import Generation, Order
from igpl_engine.service.retries import Retries
from igpl_engine.service.table import ServedTable

_LOOK_EVERY = 0.2  # seconds
# The rest between two builds, in multiples of what the last one took, and at least in seconds.
_REST, _SHORTEST_REST = 4, 2.0
_REST_WHEN_URGENT = 1
_REST_AFTER_FAILURE = 5.0  # seconds

log = logging.getLogger("igpl")


class _Fresh(NamedTuple):
    event: Event
    batch: int
    round: int  # the builds that had begun when it was posted; any later one holds it


class Live:
    """Any thread may read. Changes come from one thread at a time, and `refresh` from one other."""

    def __init__(
        self, table: ServedTable, first: Generation, device: str, build: Callable[[Order], Generation]
    ) -> None:
        self.table, self.generation, self._build = table, first, build
        self._order = Order(table.library.root, table.name, first.recommender.model, device)
        self.refreshes = self.failures = 0
        self.problem: str | None = None  # why the last refresh failed
        self._lock, self._retries = Lock(), Retries()
        self._fresh: dict[str, list[_Fresh]] = {}  # by user
        self._forgotten: dict[str, int] = {}  # users whom the generation still holds, with the round
        self._round, self._has_new_items = 0, False
        self._stopping, self._thread = Flag(), Thread(target=self._keep_fresh, name="refresh", daemon=True)

    def view(self, user: str | None, history: Sequence[Interaction] = ()) -> tuple[Recommender, Activity]:
        """The recommender to ask, and all that is known of this person."""
        with self._lock:
            fresh = [] if user is None else [one.event for one in self._fresh.get(user, ())]
            known = None if user in self._forgotten else user
            return self.generation.recommender, Activity(known, [*fresh, *history])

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
                for event in events if receipt.batch > self.generation.batch else ():
                    # Dated as the table dates it, so that a list stays the same when the graph takes it in.
                    when = (event.timestamp or now) if dataset.has_dates else None
                    fresh = _Fresh(event.model_copy(update={"timestamp": when}), receipt.batch, self._round)
                    self._fresh.setdefault(event.user, []).append(fresh)
        return receipt

    def add_items(self, items: list[Item], key: str | None) -> Receipt:
        receipt = self.table.append([], items, key)
        with self._lock:
            self._has_new_items |= receipt.is_new
        return receipt

    def forget(self, user: str) -> int:
        rows = self.table.forget(user)
        self._retries.forget(user)
        with self._lock:
            self._fresh.pop(user, None)
            if rows:
                self._forgotten[user] = self._round
        return rows

    def refresh(self) -> None:
        """Build the table as it is now, and put it in the place of the old generation."""
        with self._lock:
            self._round, self._has_new_items = self._round + 1, False
        new = self._build(self._order)
        new.warm_up()
        with self._lock:
            old, self.generation = self.generation, new
            self._forgotten = {user: at for user, at in self._forgotten.items() if at == self._round}
            self._fresh = {
                user: left
                for user, events in self._fresh.items()
                if (left := [one for one in events if one.round == self._round and one.batch > new.batch])
            }
        del old  # freed here, outside the lock
        self.refreshes += 1

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def _keep_fresh(self) -> None:
        last = -float("inf")
        while not self._stopping.wait(_REST_AFTER_FAILURE if self.problem else _LOOK_EVERY):
            try:
                revision = self.table.revision()
                if revision != self.generation.revision and time.monotonic() - last >= self._rest(revision):
                    self.refresh()
                    last = time.monotonic()
                self.problem = None
            except Exception as error:  # requests go on from the old generation, whatever went wrong
                problem = error.message if isinstance(error, IgplError) else repr(error)
                if problem != self.problem and not self._stopping.is_set():
                    log.error("The graph cannot take in new events, and will try again. %s", problem)
                self.problem, self.failures = problem, self.failures + 1

    def _rest(self, revision: str | None) -> float:
        """A user's own events count at once, so they can wait. New items and other changes cannot."""
        changes = {(one or "").partition(".")[0] for one in (revision, self.generation.revision)}
        if self._has_new_items or len(changes) > 1:
            return _REST_WHEN_URGENT * self.generation.seconds
        return max(_REST * self.generation.seconds, _SHORTEST_REST)
