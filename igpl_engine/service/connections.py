"""No connection can hold the service up: each request has a deadline, and old ones make room for new ones.

It builds on uvicorn's h11 protocol. With httptools, uvicorn drops the body of a request that offers HTTP/2,
as Java's client and `curl --http2` do.
"""

import asyncio
import json
import sys
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 1000
SECONDS_TO_SEND = 20.0  # a whole request
MOST_HELD_BYTES = 128_000_000  # of all the requests that are not answered yet
_SMALL = 64_000  # bytes of a request that is never dropped to save memory
_SPARE_DESCRIPTORS = 400  # for the table's files, and for connections that are being accepted


def most_connections() -> int:
    """As many as the limit on open files leaves room for, once that is raised as far as is needed."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    wanted, (soft, hard) = MOST_CONNECTIONS + _SPARE_DESCRIPTORS, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 2 * wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (2 * wanted if hard < 0 else min(2 * wanted, hard), hard)
            )
    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return MOST_CONNECTIONS if soft < 0 else min(MOST_CONNECTIONS, max(soft - _SPARE_DESCRIPTORS, soft // 4))


@dataclass
class Room:
    """What the connections of one server share. Only its event loop touches it."""

    most: int = field(default_factory=most_connections)
    held_bytes: int = 0
    # Those that are idle or still sending, from the one that has been so for longest.
    waiting: OrderedDict["Connection", None] = field(default_factory=OrderedDict)


class Connection(H11Protocol):
    room: Room
    _bytes = 0
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait()
        self._start_clock()
        if len(self.connections) > self.room.most:
            next(iter(self.room.waiting))._drop(503, "There are too many connections. Send the same again.")

    def data_received(self, data: bytes) -> None:
        self._bytes += len(data)
        self.room.held_bytes += len(data)
        super().data_received(data)
        self._follow()
        while self.room.held_bytes > MOST_HELD_BYTES:
            if not (large := next((one for one in self.room.waiting if one._bytes > _SMALL), None)):
                break
            large._drop(503, "Too many large requests are under way. Send the same again.")

    def on_response_complete(self) -> None:
        self._release()
        super().on_response_complete()
        if not self.transport.is_closing():
            self._wait()
            self._follow()

    def connection_lost(self, exc: Exception | None) -> None:
        self._release()
        super().connection_lost(exc)

    def _unsupported_upgrade_warning(self) -> None:
        """An offer of HTTP/2 is declined by answering in HTTP/1.1, which is no cause for a warning."""

    def _follow(self) -> None:
        """The clock runs from a request's first byte to its last."""
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._stop_waiting()
        elif self.timeout_keep_alive_task is None:
            self._start_clock()

    def _wait(self) -> None:
        self.room.waiting[self] = None

    def _start_clock(self) -> None:
        if self._deadline is None:
            reason = f"The request did not arrive within {SECONDS_TO_SEND:g} seconds."
            self._deadline = self.loop.call_later(SECONDS_TO_SEND, self._drop, 408, reason)

    def _stop_waiting(self) -> None:
        self.room.waiting.pop(self, None)
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _release(self) -> None:
        self._stop_waiting()
        self.room.held_bytes -= self._bytes
        self._bytes = 0

    def _drop(self, status: int, reason: str) -> None:
        if self._bytes and self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            body = json.dumps({"detail": reason, "field": None})
            head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
            head += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
            self.transport.write((head + body).encode())
        self._release()
        self.connections.discard(self)
        self.transport.abort()


def connection_type() -> type[Connection]:
    """For the configuration of one server."""
    return type("Connection", (Connection,), {"room": Room()})
