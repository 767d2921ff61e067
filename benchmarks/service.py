"""`igpl serve` on ML-1M, under load from this process, on loopback.

python -m benchmarks.service --seconds 600     # for a longer look at its memory
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil

import igpl_engine as igpl
from benchmarks.timing import duration, rng, show
from igpl_engine.data.library import Library
from igpl_engine.datasets.named import find_named

_LISTS, _BATCHES, _EVENTS = 150, 20, 5  # lists and batches a second, and events in a batch
_CONNECTIONS, _CONNECTIONS_FLAT_OUT = 32, 8
_FLAT_OUT_SECONDS, _SECONDS_TO_KILL = 10, 5
_STOCK, _PERIODS = 1000, 5

Request = tuple[str, Any]  # path and body


@dataclass(frozen=True)
class Service:
    process: psutil.Popen
    port: int

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=60))

    def metric(self, name: str) -> float:
        with self.connect() as connection:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


class Call(NamedTuple):
    body: Any
    is_answered: bool
    seconds: float


@contextmanager
def served(*options: str, **popen: Any) -> Iterator[Service]:
    command = [sys.executable, "-m", "igpl_engine", "serve", "--port", "0", *options]
    environment = {name: value for name, value in os.environ.items() if name != "IGPL_API_KEY"}
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, **popen) as process:
        try:
            said = ""
            for line in process.stderr:
                said += line
                if found := re.search(r"at http://127\.0\.0\.1:(\d+)", line):
                    yield Service(process, int(found[1]))
                    return
            raise igpl.IgplError(f"The service did not start: {said}")
        finally:
            if process.poll() is None:
                process.kill()


def post(connection: HTTPConnection, path: str, body: object) -> Any:
    """The answer, or None if the request failed."""
    try:
        connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = response.read()
    except (OSError, HTTPException):
        connection.close()
        return None
    return json.loads(content) if response.status == 200 else None


def load(service: Service, request: Callable[[], Request], rate: float | None, seconds: float) -> list[Call]:
    """Requests at a fixed `rate`, each timed from when it was due. With none, they go flat out."""
    began, numbers = time.perf_counter(), count()

    def caller(_: int) -> list[Call]:
        calls = []
        with service.connect() as connection:
            while time.perf_counter() < began + 2 * seconds:
                due = began + next(numbers) / rate if rate else time.perf_counter()
                if due >= began + seconds:
                    break
                path, body = request()
                time.sleep(max(due - time.perf_counter(), 0))
                calls.append(Call(body, post(connection, path, body) is not None, time.perf_counter() - due))
        return calls

    callers = _CONNECTIONS if rate else _CONNECTIONS_FLAT_OUT
    with ThreadPoolExecutor(callers) as pool:
        return [call for calls in pool.map(caller, range(callers)) for call in calls]


def lost_to_a_kill(service: Service, table: str, item: str, seconds: float) -> tuple[int, int]:
    """Kill the service while batches pour in. Returns the events acknowledged, and those of them missing."""
    numbers = count()

    def batch() -> Request:
        return "/events", [{"user": f"killed-{next(numbers)}", "item": item} for _ in range(_EVENTS)]

    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(load, service, batch, None, seconds + 0.2)
        time.sleep(seconds)
        service.process.kill()
    users = [event["user"] for call in posting.result() if call.is_answered for event in call.body]
    return len(users), len(set(users) - set(Library().open(table).events["user"]))


class Shoppers:
    """Six lists in ten are for a known user, two are their new items among 1,000 in stock, and two are for a
    history of 20 sent with the request. A tenth of the batches come from new users.
    """

    def __init__(self, dataset: igpl.Dataset) -> None:
        self._users, self._items = dataset.user_ids.tolist(), dataset.item_ids.tolist()
        self._arrays = dataset.arrays
        self._stock = rng.choice(self._items, _STOCK, replace=False).tolist()

    def question(self) -> Request:
        kind, user = rng.random(), self._users[rng.integers(len(self._users))]
        if kind < 0.2:
            return "/recommend", {"history": self._events(20)}
        return "/recommend", {"user": user} | ({"only": self._stock, "again": False} if kind < 0.4 else {})

    def batch(self) -> Request:
        number = rng.integers(len(self._users))
        user = f"new-{number}" if rng.random() < 0.1 else self._users[number]
        return "/events", [{"user": user} | rating for rating in self._events(_EVENTS)]

    def _events(self, length: int) -> list[dict[str, object]]:
        drawn = self._arrays.take(rng.integers(len(self._arrays), size=length))
        pairs = zip(drawn.items.tolist(), drawn.values.tolist(), strict=True)
        return [
            {"item": self._items[item], "rating": None if np.isnan(value) else value} for item, value in pairs
        ]


def _memory(service: Service, seconds: int) -> np.ndarray:
    """Megabytes in each second, of the service and of its builder."""
    samples = []
    for _ in range(seconds):
        time.sleep(1)
        children = sum(child.memory_info().rss for child in service.process.children(recursive=True))
        samples.append((service.process.memory_info().rss, children))
    return np.array(samples) / 1e6


def _row(name: str, calls: list[Call], seconds: float) -> list[object]:
    times = np.percentile([call.seconds for call in calls], [50, 99, 100])
    answered = sum(call.is_answered for call in calls)
    return [name, f"{answered / seconds:.0f}", *map(duration, times), len(calls) - answered]


def main(seconds: int = 60, source: str | None = None) -> None:
    source = source or ("ml-1m" if find_named("ml-1m").installed else "ml-1m-clicks")
    dataset = Library().save("served", igpl.load_dataset(source), overwrite=True)
    shoppers = Shoppers(dataset)
    with served("--dataset", "served") as service, ThreadPoolExecutor(2) as pool:
        used = sum(service.process.cpu_times()[:2])
        posting = pool.submit(load, service, shoppers.batch, _BATCHES, seconds)
        memory = pool.submit(_memory, service, seconds)
        lists, batches = load(service, shoppers.question, _LISTS, seconds), posting.result()
        used = (sum(service.process.cpu_times()[:2]) - used) / (len(lists) + len(batches))
        refreshes, last = service.metric("igpl_refreshes_total"), service.metric("igpl_refresh_seconds")
        rows = [_row("Lists, at a fixed rate", lists, seconds), _row("Events meanwhile", batches, seconds)]

        posting = pool.submit(load, service, shoppers.batch, _BATCHES, _FLAT_OUT_SECONDS)
        rows += [
            _row(
                "Lists, flat out",
                load(service, shoppers.question, None, _FLAT_OUT_SECONDS),
                _FLAT_OUT_SECONDS,
            )
        ]
        posting.result()
        show(
            f"The service, on {source}",
            ["Requests", "Answered a second", "Median", "99th percentile", "Slowest", "Failed"],
            rows,
        )
        print(f"\nAt the fixed rate, a request took {duration(used)} of the service's CPU time.")
        print(f"The graph was refreshed {refreshes:.0f} times, the last in {duration(last)}.")

        periods = np.array_split(memory.result(), _PERIODS)
        ends = np.cumsum(list(map(len, periods)))
        show(
            "Its memory, in MB",
            ["Until second", "Service, median", "Service, peak", "Builder, median", "Builder, peak"],
            (
                [end, *(f"{figure(side):.0f}" for side in period.T for figure in (np.median, np.max))]
                for end, period in zip(ends, periods, strict=True)
            ),
        )

        pool.submit(load, service, shoppers.question, _LISTS, _SECONDS_TO_KILL)
        acknowledged, missing = lost_to_a_kill(service, "served", dataset.item_ids[0], _SECONDS_TO_KILL)
        print(f"\nAfter kill -9 under load, {missing} of {acknowledged:,} acknowledged events were missing.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("benchmarks.service")
    parser.add_argument("--seconds", type=int, default=60, help="of the load at a fixed rate")
    parser.add_argument("--dataset", help="ml-1m if it is installed, or else ml-1m-clicks")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home:
        os.environ["IGPL_HOME"] = home
        main(max(arguments.seconds, _PERIODS), arguments.dataset)
