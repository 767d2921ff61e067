"""Telling that a batch of events has come before, when its sender gave it no key."""

import json
import time
from collections import OrderedDict
from typing import NamedTuple
from uuid import uuid4

from xxhash import xxh3_128_hexdigest

from igpl_engine.data.saved_tables.events import Event, batch_content

RETRY_SECONDS = 60


class _Latest(NamedTuple):
    digest: str
    key: str
    at: float


class Retries:
    """A batch whose events all have timestamps is known by its content, for good.

    Without them, the same content may be a second purchase. It is then a retry only if it comes soon, and
    is still the latest batch of each of its users.
    """

    def __init__(self) -> None:
        self._latest: OrderedDict[str, _Latest] = OrderedDict()  # by user, oldest first

    def key_for(self, events: list[Event], given: str | None) -> str:
        """The key to append this batch with. A retry gets the key that it had before."""
        now, users = time.monotonic(), {event.user for event in events}
        while self._latest and now - next(iter(self._latest.values())).at > RETRY_SECONDS:
            self._latest.popitem(last=False)
        rows = [event.model_dump(exclude_none=True) for event in events]
        digest = xxh3_128_hexdigest(json.dumps(batch_content(rows, [], [])).encode())
        if given is not None or all(event.timestamp for event in events):
            self.forget(*users)
            return digest if given is None else given
        earlier = {self._latest.get(user) for user in users}
        if len(earlier) == 1 and (latest := earlier.pop()) and latest.digest == digest:
            return latest.key
        self.forget(*users)
        latest = _Latest(digest, uuid4().hex, now)
        self._latest.update(dict.fromkeys(users, latest))
        return latest.key

    def forget(self, *users: str) -> None:
        for user in users:
            self._latest.pop(user, None)
