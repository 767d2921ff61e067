"""A process that builds generations at low priority, so that requests keep their cores and their interpreter.

A generation comes back through a pipe, and never touches the disk. Its arrays are read straight into one
block of memory, without the interpreter's lock, and that block is given back whole when it is outdated.
"""

import os
import pickle
import subprocess
import sys
import traceback
from contextlib import suppress
from io import BufferedIOBase
from itertools import accumulate
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any, cast

import numpy as np
import psutil

from igpl_engine.errors import IgplError
from igpl_engine.runtime.cores import thread_count
from igpl_engine.runtime.jobs import OWN_GROUP, start_politely
from igpl_engine.service.generation import Generation, Order, build

HUNG_AFTER = 60.0  # seconds
_LAST_WORDS = 5  # seconds for a process that has closed its pipe to end
_KILLED = -9
_ALIGNMENT = 64
_POLITENESS = 5  # with a still lower priority, new items would take minutes on a busy machine
_THREAD_SETTINGS = ("IGPL_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Builder:
    """Call it with an `Order`, from one thread. A process that has died is started again."""

    def __init__(self) -> None:
        self._lock, self._is_closed = Lock(), False
        self._process = _start()

    def __call__(self, order: Order) -> Generation:
        with self._lock:
            if self._process.poll() is not None and not self._is_closed:
                _end(self._process)
                self._process = _start()
        process, is_done, is_hung = self._process, Event(), Event()
        assert process.stdin and process.stdout
        Thread(target=_watch, args=(process, is_done, is_hung), daemon=True).start()
        try:
            send(order, process.stdin)
            result = receive(process.stdout)
        except Exception as error:
            is_cut = isinstance(error, OSError | EOFError | pickle.UnpicklingError)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LAST_WORDS * is_cut)
            reason = f"hung for {HUNG_AFTER:g} seconds" if is_hung.is_set() else _how_it_ended(process, error)
            _end(process)
            raise IgplError(f"The process that builds the graph {reason}.") from error
        finally:
            is_done.set()
        if isinstance(result, IgplError):
            raise result
        return result

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            _end(self._process)


def send(value: object, pipe: IO[bytes]) -> None:
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(value, 5, buffer_callback=buffers.append)
    pickle.dump((rest, [buffer.raw().nbytes for buffer in buffers]), pipe)
    for buffer in buffers:
        pipe.write(buffer.raw())
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    rest, sizes = pickle.load(pipe)
    *starts, total = accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0)
    block = np.empty(total, np.uint8).data
    buffers = [block[start : start + size] for start, size in zip(starts, sizes, strict=True)]
    for buffer in buffers:
        if cast(BufferedIOBase, pipe).readinto(buffer) < len(buffer):
            raise EOFError
    return pickle.loads(rest, buffers=buffers)


def _start() -> subprocess.Popen[bytes]:
    threads = dict.fromkeys(_THREAD_SETTINGS, str(max(thread_count() // 2, 1)))
    # In a group of its own it is spared Ctrl-C, and ends when the service does.
    group = {"creationflags": OWN_GROUP} if sys.platform == "win32" else {"process_group": 0}
    return start_politely(
        __name__, [], threads, _POLITENESS, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **group
    )


def _watch(process: subprocess.Popen[bytes], is_done: Event, is_hung: Event) -> None:
    """A build that is slow still uses the processor. One that has stopped doing so is ended."""
    with suppress(psutil.Error):
        watched = psutil.Process(process.pid)

        def seconds_used() -> float:  # on Windows, a virtual environment's Python is a launcher
            return sum(sum(one.cpu_times()[:2]) for one in (watched, *watched.children()))

        used = seconds_used()
        while not is_done.wait(HUNG_AFTER):
            if used == (used := seconds_used()):
                is_hung.set()
                process.kill()


def _how_it_ended(process: subprocess.Popen[bytes], error: Exception) -> str:
    if process.returncode is None:
        return f"could not be understood: {error!r}"
    if process.returncode == _KILLED:
        return "was killed, perhaps for lack of memory"
    return f"ended with status {process.returncode}"


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError), process:  # closes the pipes, and waits
        pass


def _take_orders() -> None:
    source, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the results
    # On Windows, loading OpenBLAS looks at the standard input, and hangs while another thread is reading it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    orders: SimpleQueue[Order] = SimpleQueue()

    def listen() -> None:
        """The pipe closes when the service ends, even if it is killed in the middle of an order."""
        try:
            while True:
                orders.put(receive(source))
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)

    Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            try:
                send(build(orders.get()), results)
            except BrokenPipeError:
                raise
            except IgplError as error:
                send(IgplError(error.message), results)
            except Exception as error:  # `send` writes nothing until it has pickled everything
                traceback.print_exc()
                send(IgplError(f"The graph could not be built: {error!r}."), results)
    os._exit(0)


if __name__ == "__main__":
    _take_orders()
