"""Running the service until it is stopped."""

import gc
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn

from igpl_engine.core.watching import OnProgress
from igpl_engine.errors import UnknownItemsWarning
from igpl_engine.networks.model import Model
from igpl_engine.service.app import make_app
from igpl_engine.service.builder import Builder
from igpl_engine.service.generation import generation_of
from igpl_engine.service.live import Live
from igpl_engine.service.table import ServedTable

_MOST_CONNECTIONS = 1000
_KEEP_ALIVE = 75  # seconds; longer than proxies keep an idle connection
_GRACE = 10  # seconds for the last requests
_TURN = 0.001  # seconds that a thread may keep the interpreter from one that is back from a kernel


@contextmanager
def kept_live(table: ServedTable, model: Model, device: str, on_progress: OnProgress) -> Iterator[Live]:
    """The table, ready for requests. Its graph takes in changes until the block ends."""
    with closing(table), closing(Builder()) as builder:
        now = table.unsaved or table.library.snapshot(table.name)
        live = Live(table, generation_of(now, model, device, on_progress, cache=True), device, builder)
        del now  # or the first generation's data would stay in memory for good
        live.start()
        try:
            yield live
        finally:
            live.stop()


def answer_requests(live: Live, listener: socket.socket, api_key: str | None) -> None:
    warnings.simplefilter("ignore", UnknownItemsWarning)  # each answer names its own
    config = uvicorn.Config(
        make_app(live, api_key),
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # it would keep the ids of deleted users
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_GRACE,
    )
    config.load()
    sys.setswitchinterval(_TURN)
    # A full collection would walk the libraries' million objects, while every request waits.
    gc.freeze()
    gc.set_threshold(10_000)
    uvicorn.Server(config).run([listener])
