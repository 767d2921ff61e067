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
from igpl_engine.service.connections import connection_type
from igpl_engine.service.generation import generation_of
from igpl_engine.service.live import Live
from igpl_engine.service.model_file import ModelFile
from igpl_engine.service.table import ServedTable

_ACCEPTED_AT_ONCE, _BACKLOG = 32, 2048
_KEEP_ALIVE = 75  # seconds; longer than proxies keep an idle connection
_GRACE = 10  # seconds for the last requests
_TURN = 0.001  # seconds that a thread may keep the interpreter from one that is back from a kernel


@contextmanager
def kept_live(
    table: ServedTable, model: Model, model_file: ModelFile, device: str, on_progress: OnProgress
) -> Iterator[Live]:
    """The table, ready for requests. Its graph takes in changes until the block ends."""
    with closing(table), closing(Builder()) as builder:
        now = table.unsaved or table.library.snapshot(table.name)
        first = generation_of(now, model, device, on_progress, cache=True)
        live = Live(table, first, device, builder, model_file)
        del now, first  # or the first generation would stay in memory for good
        live.start()
        try:
            yield live
        finally:
            live.stop()


class Server(uvicorn.Server):
    def __init__(self, live: Live, api_key: str | None, root_path: str = "") -> None:
        config = uvicorn.Config(
            make_app(live, api_key, root_path),
            http=connection_type(),
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,  # it would keep the ids of deleted users
            server_header=False,
            backlog=_ACCEPTED_AT_ONCE,
            timeout_keep_alive=_KEEP_ALIVE,
            timeout_graceful_shutdown=_GRACE,
        )
        config.load()
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """asyncio accepts a whole backlog before any connection can make room, so it is told a short one."""
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(_BACKLOG)


def answer_requests(live: Live, listener: socket.socket, api_key: str | None, root_path: str) -> None:
    warnings.simplefilter("ignore", UnknownItemsWarning)  # each answer names its own
    server = Server(live, api_key, root_path)
    sys.setswitchinterval(_TURN)
    # A full collection would walk the libraries' million objects, while every request waits.
    gc.freeze()
    gc.set_threshold(10_000)
    server.run([listener])
