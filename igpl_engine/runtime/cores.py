"""The cores that this process may use, and how many it really got. Nothing here imports torch."""

import os
import time
from collections.abc import Callable
from functools import cache


@cache
def thread_count() -> int:
    """IGPL_THREADS, or else the cores that this process may use."""
    wanted = os.environ.get("IGPL_THREADS", "")
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def core_meter() -> Callable[[], float]:
    """A function that gives the mean number of cores that this process has kept busy since this call."""
    used, began = time.process_time(), time.perf_counter()
    return lambda: (time.process_time() - used) / max(time.perf_counter() - began, 1e-9)
