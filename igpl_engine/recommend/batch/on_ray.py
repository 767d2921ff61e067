"""A batch's parts on a Ray cluster. The data and the model travel through Ray, so no disk is shared."""

import logging
import os
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pandas as pd

from igpl_engine import __version__
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.recommend.batch.work import BatchWork, Results, keep_to_one_core

_INSTALL = 'Install this project with its extra: pip install ".[ray]".'
_CONNECT_SECONDS = 3
_RETRIES = 10  # of a part whose worker died


class _Parcel(NamedTuple):
    """All that a worker needs to make lists."""

    version: str
    dataset: Dataset
    checkpoint: bytes
    own_class: type | None
    neighbours: int
    switched_off: tuple[str, ...]
    options: dict[str, Any]


def check_cluster(address: str) -> None:
    """Ray itself would try a dead address for minutes."""
    if find_spec("ray") is None:
        raise IgplError(f"Ray is not installed. {_INSTALL}")
    if address.startswith("ray://") and find_spec("grpc") is None:
        raise IgplError(f"An address with ray:// needs Ray's client, which is not installed. {_INSTALL}")
    if address == "auto":
        return
    try:
        place = urlsplit(address if address.startswith("ray://") else f"ray://{address}")
        if not place.hostname or not place.port:
            raise ValueError(address)
        socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise IgplError(
            f"Give Ray's address as HOST:PORT, ray://HOST:PORT or auto, not {address!r}."
        ) from None
    except OSError as error:
        raise IgplError(
            f"Nothing answers at {address} ({error.strerror or error}). "
            "Start the cluster, and give the address that `ray start --head` prints."
        ) from None


def run_on_ray(work: BatchWork, parts: list[range], address: str) -> Results:
    """Ray runs a part again if its worker or node dies."""
    with _connected(address) as ray:
        # In a list, the parcel is fetched only by a worker that asks for it.
        parcel = [ray.put(_pack(work))]
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_lists_on_ray)
        waiting = deque(parts)
        running: dict[Any, range] = {}
        while waiting or running:
            # Twice the cores keeps them all busy, and asks a cluster that can grow for more.
            while waiting and len(running) < 2 * max(ray.cluster_resources().get("CPU", 0), 1):
                users = waiting.popleft()
                running[task.remote(work.identity, parcel, users)] = users
            (ready,), _ = ray.wait(list(running))
            yield running.pop(ready), ray.get(ready)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, connected for a while. A connection that the caller made is used and left open."""
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "2")  # the address answers, so waiting cannot help
    import ray

    is_ours = not ray.is_initialized()
    try:
        if is_ours:
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except Exception as error:  # Ray has no one class for a failed connection
        raise IgplError(f"Cannot join a Ray cluster at {address}: {_in_brief(error)}") from None
    try:
        yield ray
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise IgplError(
            f"The Ray cluster failed: {_in_brief(getattr(error, 'cause', error))} Check that every node has "
            f"IGPL Explorer {__version__} and enough memory, and run the same again to resume."
        ) from None
    finally:
        if is_ours:
            ray.shutdown()


def _in_brief(error: BaseException) -> str:
    return " ".join(str(error).split())[:400].rstrip(".") + "."


def _pack(work: BatchWork) -> _Parcel:
    options = {"n": work.n, "exact": work.exact, "filters": work.filters, "reasons": work.reasons}
    recommender, dataset = work.recommender, work.recommender.dataset
    with TemporaryDirectory() as folder:
        recommender.model.save(path := Path(folder, "model"))
        checkpoint = path.read_bytes()
    lean = dataset.with_split(dataset.arrays)  # with no test split, and none of its cached frames
    how = recommender.model.own_class, recommender.ranker.neighbours, recommender.switched_off
    return _Parcel(__version__, lean, checkpoint, *how, options)


def _unpack(parcel: _Parcel) -> BatchWork:
    from igpl_engine.networks.checkpoint import load_model
    from igpl_engine.recommend.recommender import Recommender

    if parcel.version != __version__:
        raise IgplError(f"A worker has version {__version__}.")
    keep_to_one_core()
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model")).write_bytes(parcel.checkpoint)
        model = load_model(path, parcel.own_class)
    recommender = Recommender(parcel.dataset, model, "cpu", parcel.neighbours).without(parcel.switched_off)
    return BatchWork(recommender, **parcel.options)


_unpacked: dict[str, BatchWork] = {}  # in a worker: its latest work, by identity


def _lists_on_ray(identity: str, parcel: list[Any], users: range) -> pd.DataFrame:
    import ray

    if identity not in _unpacked:
        _unpacked.clear()
        _unpacked[identity] = _unpack(ray.get(parcel[0]))
    return _unpacked[identity].lists(users)
