"""Where networks run: the device, and the threads that share a job's subgraphs on the CPU."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
import torch

from igpl_engine.errors import IgplError

Task = TypeVar("Task")
Result = TypeVar("Result")


def choose_device(name: str | torch.device = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    name = "cuda:0" if name == "cuda" else str(name)
    if name not in available:
        raise IgplError(f"There is no device {name!r} here. Choose auto, {', '.join(available)}.")
    return torch.device(name)


@cache
def thread_count() -> int:
    """IGPL_THREADS, or else the cores that this process may use."""
    wanted = os.environ.get("IGPL_THREADS", "")
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    # Freeing one large block makes glibc keep freed memory, so batches stop paying for fresh pages.
    np.empty(32_000_000, np.uint8)
    torch.get_num_threads()  # settles the caller's own count before the workers lower theirs
    return ThreadPoolExecutor(thread_count(), "igpl", _use_one_thread)


def _use_one_thread() -> None:
    """Whole batches to a core each are faster than small operations split over all cores."""
    torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # saturated units give gradients so small that they stall the processor


def share_out(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Run the tasks on the worker threads. `work` must not share out work of its own."""
    return list(_pool().map(work, tasks))


def begin(work: Callable[[], Result]) -> Future[Result]:
    """Start work behind all that is waiting already. So later work may wait for it, even on a worker."""
    return _pool().submit(work)


def on_worker(work: Callable[[], Result]) -> Result:
    """On the caller's thread, torch would wake a team of threads that then spin on the workers' cores."""
    return begin(work).result()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
