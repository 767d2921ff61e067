"""Every user's list in one file, on this machine's cores or a Ray cluster. Nothing here imports torch."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from igpl_engine.arguments import public
from igpl_engine.core.watching import OnProgress
from igpl_engine.data.saved_tables.export import check_table_path
from igpl_engine.errors import IgplError
from igpl_engine.recommend.batch.on_ray import check_cluster, run_on_ray
from igpl_engine.recommend.batch.parts import Parts
from igpl_engine.recommend.batch.work import BatchWork, run_locally
from igpl_engine.recommend.filters import Filters, checked_filters
from igpl_engine.recommend.requests import check_count, reporting

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender


@dataclass(frozen=True)
class BatchResult:
    users: int
    rows: int
    resumed: int  # users whose lists an earlier run had finished


@public
def recommend_all(
    recommender: "Recommender",
    out: str | os.PathLike[str],
    n: int = 10,
    *,
    exact: bool = False,
    filters: Filters | None = None,
    reasons: bool = False,
    ray: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> BatchResult:
    """Write `recommender.recommend` for each user of its data set to a .parquet or .csv file.

    Finished lists are kept beside `out` until it is whole, so the same call resumes a run that was killed.
    `ray` is a cluster's address. `overwrite` replaces `out`, and an unfinished run with other settings.
    """
    check_count("n", n)
    path, work = Path(out).expanduser(), BatchWork(recommender, n, exact, checked_filters(filters), reasons)
    check_request(path, work.filters, overwrite, ray)
    # A mistake shows before anything is written, and workers find the signals ready and the kernels compiled.
    reporting(work.lists(range(1)), work.maker.unknown)
    total = len(recommender.dataset.user_ids)
    with Parts(path, work.identity, overwrite) as parts:
        finished = parts.finished()
        missing = [users for users in work.parts() if users.start not in finished]
        done = resumed = total - sum(map(len, missing))
        if missing:
            with closing(run_on_ray(work, missing, ray) if ray else run_locally(work, missing)) as results:
                for users, lists in results:
                    parts.add(users.start, lists)
                    done += len(users)
                    if on_progress:
                        on_progress(done, total)
        return BatchResult(total, parts.join(), resumed)


def check_request(out: Path, filters: Filters, overwrite: bool, ray: str | None) -> None:
    """The mistakes that can be found without a data set or a model."""
    if filters.watchlist == "only":
        raise IgplError("A data set's users have no watchlists. Leave the watchlist filter out.")
    if ray:
        check_cluster(ray)
    check_table_path(out.expanduser(), overwrite)
