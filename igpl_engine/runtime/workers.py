"""The threads that share one call's work on the CPU."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import local
from typing import TypeVar

import numpy as np
import torch

from igpl_engine.runtime.cores import thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")
_thread = local()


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
    _thread.is_worker = True
    torch.set_flush_denormal(True)  # saturated units give gradients so small that they stall the processor


def share_out(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Run the tasks on the worker threads. A worker does its own tasks in turn."""
    return list((map if is_worker() else _pool().map)(work, tasks))


def is_worker() -> bool:
    return getattr(_thread, "is_worker", False)


def begin(work: Callable[[], Result]) -> Future[Result]:
    """Start work behind all that is waiting already. So later work may wait for it, even on a worker."""
    return _pool().submit(work)


def on_worker(work: Callable[[], Result]) -> Result:
    """On the caller's thread, torch would wake a team of threads that then spin on the workers' cores."""
    return work() if is_worker() else begin(work).result()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
