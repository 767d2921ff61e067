"""Downloading and installing data, and then preparing `films` so that its first list is quick.

The command does this in the foreground, and the app as a job.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from igpl_engine.datasets.downloads.fetching import Progress
from igpl_engine.datasets.downloads.getting import fetch_files, find_download
from igpl_engine.datasets.downloads.installing import install
from igpl_engine.datasets.named import BEST_EDITION, FILMS, installed_sources, load_films
from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.films.imdb.copies import IMDB
from igpl_engine.films.sources import downloads_dir, holding
from igpl_engine.reading.sources import Upload
from igpl_engine.runtime.jobs import Job, Record, list_jobs, start_job
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import remove, written_whole

Stage = Literal["fetch", "install", "prepare"]
_WORK = f"{__name__}:update_as_job"
_REPORT_SECONDS = 0.5
_BY_HAND = "by-hand"


class Step(NamedTuple):
    stage: Stage
    name: str
    done: int = 0  # bytes while fetching, and parts of the work after that
    total: int | None = None


def spelled_out(names: Sequence[str]) -> list[str]:
    """These downloads, each once, where `films` stands for the two that it is best made of."""
    parts = ([BEST_EDITION, IMDB] if name.casefold() == FILMS else [name] for name in names)
    return list(dict.fromkeys(find_download(name).name for part in parts for name in part))


def update(
    wanted: Mapping[str, Sequence[Path | str]], on_step: Callable[[Step], None], prepare: bool = True
) -> dict[str, str]:
    """Install each name from its files, or from the network if it has none. Gives the failures' messages.

    One failure does not stop the others. Everything is fetched first, so that stopping then changes nothing.
    """

    def progress(stage: Stage, name: str) -> Progress:
        on_step(Step(stage, name))
        return lambda done, total: on_step(Step(stage, name, done, total))

    before, failures, arrived = installed_sources(), {}, {}
    with holding(before):
        for name, files in wanted.items():
            try:
                arrived[name] = files or fetch_files(find_download(name), progress("fetch", name))
            except Cancelled:
                raise
            except IgplError as error:
                failures[name] = error.message
        for name, files in arrived.items():
            try:
                install(name, *files, progress=progress("install", name))
            except IgplError as error:
                failures[name] = error.message
                if isinstance(error.__cause__, OSError) and error.__cause__.errno:
                    continue  # a full disk is no fault of the files, so they stay for the next try
            if not (wanted[name] and name in failures):
                remove(find_download(name).folder)
        if prepare and installed_sources() != before:
            _prepare(progress("prepare", FILMS))
    return failures


def _prepare(progress: Progress) -> None:
    """Fill the caches: the parsed ratings, the joined catalogue and the model's signals."""
    from igpl_engine.recommend.recommender import Recommender

    Recommender(load_films(installed_sources()), on_progress=progress).ready()


def start_update(wanted: Mapping[str, Sequence[Upload]]) -> Job:
    """Start `update` as a job. If one is running, as after a double click, give that one."""
    root = _jobs_dir()
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        if (job := latest_update()) and job.outcome().state == "running":
            return job
        for ended in list_jobs(root):
            with suppress(OSError):
                remove(ended.folder)
        return start_job(root, _WORK, {name: _put_aside(name, files) for name, files in wanted.items()})


def latest_update() -> Job | None:
    """The data sets belong to the whole installation, and so does this job."""
    return next(iter(list_jobs(_jobs_dir())), None)


def update_as_job(
    arguments: Record, report: Callable[[Record], None], should_stop: Callable[[], bool]
) -> Record:
    """The job's `Work`. It reports each `Step`, can be stopped while it fetches, and gives the failures."""
    reported = 0.0

    def on_step(step: Step) -> None:
        nonlocal reported
        if step.stage == "fetch" and step.done and time.monotonic() - reported < _REPORT_SECONDS:
            return
        if step.stage == "fetch" and should_stop():
            raise Cancelled
        report(step._asdict())
        reported = time.monotonic()

    try:
        return {"failures": update(arguments, on_step)}
    finally:
        remove(downloads_dir() / _BY_HAND)


def _jobs_dir() -> Path:
    return home() / "downloads"


def _put_aside(name: str, uploads: Sequence[Upload]) -> list[str]:
    """The job is another process, so it needs uploads as files."""
    paths = [
        downloads_dir() / _BY_HAND / name / str(place) / (Path(upload.name).name.strip(".") or name)
        for place, upload in enumerate(uploads)
    ]
    for path, upload in zip(paths, uploads, strict=True):
        with written_whole(path) as draft:
            draft.write_bytes(upload.data)
    return [str(path.resolve()) for path in paths]
