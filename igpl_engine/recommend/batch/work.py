"""The work of listing for every user, cut into parts, and its running on this machine."""

import hashlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Generator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from threading import Thread
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from igpl_engine import __version__
from igpl_engine.core.columns import USER
from igpl_engine.errors import IgplError
from igpl_engine.recommend.filters import Filters

if TYPE_CHECKING:
    from igpl_engine.recommend.lists import ListMaker
    from igpl_engine.recommend.recommender import Recommender

_PART_USERS, _PART_ROWS = 64, 50_000  # a part is what a kill can lose, and what a worker holds in memory

Results = Generator[tuple[range, pd.DataFrame], None, None]


@dataclass(frozen=True)
class BatchWork:
    recommender: "Recommender"
    n: int
    exact: bool
    filters: Filters
    reasons: bool

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides the lists."""
        dataset, card = self.recommender.dataset, self.recommender.model.card
        data = dataset.content_hash, sorted(dataset.hidden)
        model = card.weights_hash, card.design, card.shape, card.ranks, self.recommender.ranker.neighbours
        options = (
            self.n,
            self.exact,
            self.filters,
            self.reasons,
            self._part_users,
            self.recommender.switched_off,
        )
        return hashlib.sha256(ascii((__version__, data, model, options)).encode()).hexdigest()

    @property
    def _part_users(self) -> int:
        return min(_PART_USERS, max(_PART_ROWS // self.n, 1))

    def parts(self) -> list[range]:
        everyone = range(len(self.recommender.dataset.user_ids))
        return [everyone[start : start + self._part_users] for start in everyone[:: self._part_users]]

    @cached_property
    def maker(self) -> "ListMaker":
        return self.recommender.ready().lists(self.filters)

    def lists(self, users: range) -> pd.DataFrame:
        """These users' lists, one under another. A core takes whole lists."""
        from igpl_engine.recommend.people import known_person
        from igpl_engine.runtime.workers import share_out

        dataset, maker = self.recommender.dataset, self.maker
        people = [known_person(dataset, user, self.filters.recency) for user in users]
        lists = share_out(lambda person: maker.top(person, self.n, self.exact), people)
        frame = self.recommender.frames.lists(
            lists, [one.history for one in people] if self.reasons else None
        )
        frame.insert(0, USER, dataset.user_ids.take(np.repeat(users, [len(one.items) for one in lists])))
        return frame


def run_locally(work: BatchWork, parts: list[range]) -> Results:
    """Whole users to a forked process each: they share the graph's memory, but not the interpreter's lock.

    Where forking is unsafe (off Linux, or with a GPU), each list is split over the threads instead.
    """
    from igpl_engine.runtime.cores import thread_count

    workers = min(thread_count(), len(parts))
    if workers == 1 or sys.platform != "linux" or work.recommender.ranker.scorer.device.type != "cpu":
        yield from ((users, work.lists(users)) for users in parts)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (work,))
    try:
        yield from zip(parts, pool.map(_lists_in_worker, parts), strict=True)
    except BrokenProcessPool:
        raise IgplError(
            "A worker was killed, perhaps for lack of memory. Run the same again to resume; "
            "IGPL_THREADS sets the number of workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def keep_to_one_core() -> None:
    """For a worker process, before it scores anything."""
    from igpl_engine.runtime.cores import thread_count

    os.environ["IGPL_THREADS"] = "1"
    thread_count.cache_clear()


_work: BatchWork  # in a worker process


def _start_worker(work: BatchWork) -> None:
    global _work
    _work = work
    keep_to_one_core()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _lists_in_worker(users: range) -> pd.DataFrame:
    return _work.lists(users)
