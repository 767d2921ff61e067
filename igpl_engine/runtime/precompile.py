"""On a fresh machine, other cores compile the kernels of a first list while this process works towards them.

numba compiles one kernel at a time in a process, and only once it knows the arguments' types. So
`first_kernels.json` lists those types, in order of use. Run as a module, this is one of the other processes.
"""

import atexit
import gc
import json
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numba
import numpy as np
from filelock import Timeout
from numba import types

from igpl_engine.runtime.compiler import cache_folder
from igpl_engine.runtime.cores import thread_count
from igpl_engine.runtime.disk_cache import is_wanting, lock_of
from igpl_engine.runtime.jobs import start_politely

LISTED = Path(__file__).with_name("first_kernels.json")
_MOST_PROCESSES = 3  # with more, the one slowest kernel still takes as long


@cache
def compile_ahead() -> list[subprocess.Popen[bytes]]:
    """Start the processes, unless all is compiled already. They end with this one at the latest."""
    wanting = sum(is_wanting(_folder_of(name)) for name, _ in json.loads(LISTED.read_bytes()))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    count = min(thread_count() - 1, _MOST_PROCESSES, wanting)
    processes = [start_politely(__name__, [], {}, 0, **quiet) for _ in range(count)]
    for process in processes:
        atexit.register(process.wait)
        atexit.register(process.kill)
    return processes


def described(kind: Any) -> Any:
    """A type as JSON: "int64", "float32 2 C readonly", a list for a tuple, or {"module:Class": list}."""
    if isinstance(kind, types.BaseTuple):
        parts, named = [described(part) for part in kind], getattr(kind, "instance_class", None)
        return {f"{named.__module__}:{named.__name__}": parts} if named else parts
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}{'' if kind.mutable else ' readonly'}"
    return str(kind)


def type_from(description: Any) -> Any:
    """The reverse of `described`."""
    if isinstance(description, dict):
        [(name, parts)] = description.items()
        return types.BaseTuple.from_types([type_from(part) for part in parts], resolve_name(name))
    if isinstance(description, list):
        return types.BaseTuple.from_types([type_from(part) for part in description])
    name, *array = description.split()
    number = numba.from_dtype(np.dtype(name))
    return types.Array(number, int(array[0]), array[1], readonly="readonly" in array) if array else number


def _folder_of(kernel: str) -> Path:
    module, name = kernel.split(":")
    return cache_folder(Path(__file__).parents[2] / f"{module.replace('.', '/')}.py", name)


def _compile_what_nobody_has_begun() -> None:
    """From the last on, as the process that needs them begins with the first."""
    gc.disable()  # the compiler makes millions of objects, and this process is soon over
    for name, signatures in reversed(json.loads(LISTED.read_bytes())):
        with suppress(Timeout), lock_of(_folder_of(name)).acquire(timeout=0):
            for arguments in signatures if is_wanting(_folder_of(name)) else ():
                resolve_name(name).compile(tuple(map(type_from, arguments)))


if __name__ == "__main__":
    _compile_what_nobody_has_begun()
