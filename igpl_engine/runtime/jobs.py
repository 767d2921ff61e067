"""Long work in a process of its own. A job is a folder, so it outlives a reload or a restart of the app.

Nothing here imports torch. Run as a module, this is the job's process.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import psutil

from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.runtime.writing import write_whole

_FORMAT_VERSION = 1
_POLITENESS = 10  # lists for the person who is waiting come first
# Windows' process flags. With no console at all, a virtual environment's launcher would open a window.
OWN_GROUP, _OWN_HIDDEN_CONSOLE, _LOW_PRIORITY = 0x200, 0x8000000, 0x4000

Record = dict[str, Any]
# Given its arguments, a way to report progress and a way to ask whether to stop, it returns its result.
Work = Callable[[Record, Callable[[Record], None], Callable[[], bool]], Record]
State = Literal["running", "done", "cancelled", "failed"]


@dataclass(frozen=True)
class Outcome:
    state: State
    result: Record | None = None
    message: str = ""


@dataclass(frozen=True)
class Job:
    folder: Path

    @cached_property
    def request(self) -> Record:
        """format_version, work ("module:function") and arguments."""
        return json.loads((self.folder / "request.json").read_text())

    def progress(self) -> list[Record]:
        lines = (self.folder / "progress.jsonl").read_text().split("\n")
        return [json.loads(line) for line in lines[:-1]]  # the last may be half written

    def outcome(self) -> Outcome:
        alive = self._is_alive()  # first, or a job could finish between the two looks and seem lost
        if (self.folder / "outcome.json").exists():
            return Outcome(**json.loads((self.folder / "outcome.json").read_text()))
        if alive:
            return Outcome("running")
        return Outcome("failed", message=f"The job ended unexpectedly. Its log is {self.folder / 'log.txt'}.")

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def is_cancelled(self) -> bool:
        return (self.folder / "cancel").exists()

    def _is_alive(self) -> bool:
        try:
            process = psutil.Process(json.loads((self.folder / "process.json").read_text())["pid"])
            return str(self.folder) in process.cmdline()  # a pid can be reused; a zombie has no command
        except psutil.Error:
            return False


def start_job(root: Path, work: str, arguments: Record) -> Job:
    """Start the `Work` named "module:function" in a new folder under `root`."""
    folder = root.resolve() / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}"
    folder.mkdir(parents=True)
    _write(folder / "request.json", {"format_version": _FORMAT_VERSION, "work": work, "arguments": arguments})
    (folder / "progress.jsonl").touch()
    with (folder / "log.txt").open("w") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = start_politely(__name__, [str(folder)], {}, _POLITENESS, **streams, **_detached())
    _write(folder / "process.json", {"pid": process.pid})
    return Job(folder)


def start_politely(
    module: str, arguments: list[str], variables: dict[str, str], politeness: int, **options: Any
) -> subprocess.Popen[bytes]:
    """Run one of the engine's modules at a priority lower by `politeness`. `options` are those of `Popen`."""
    package_root = str(Path(__file__).resolve().parents[2])  # a checkout need not be installed
    search_path = os.pathsep.join(filter(None, [package_root, os.environ.get("PYTHONPATH")]))
    environment = os.environ | variables | {"PYTHONPATH": search_path}
    if sys.platform == "win32" and politeness:
        options["creationflags"] = options.get("creationflags", 0) | _LOW_PRIORITY
    process = subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], env=environment, **options)
    if sys.platform != "win32":
        with suppress(OSError):  # before it has threads, as each thread has its own priority on Linux
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + politeness)
    return process


def list_jobs(root: Path) -> list[Job]:
    """The jobs under `root`, newest first."""
    return [Job(path.parent) for path in sorted(root.resolve().glob("*/process.json"), reverse=True)]


def _detached() -> dict[str, Any]:
    """What keeps a process from the Ctrl-C, and the closing, of the terminal that started it."""
    return (
        {"creationflags": OWN_GROUP | _OWN_HIDDEN_CONSOLE}
        if sys.platform == "win32"
        else {"start_new_session": True}
    )


def _write(path: Path, record: Record) -> None:
    write_whole(path, json.dumps(record).encode())


def _carry_out(job: Job) -> None:
    def report(record: Record) -> None:
        with (job.folder / "progress.jsonl").open("a") as file:
            file.write(json.dumps(record) + "\n")

    work: Work = resolve_name(job.request["work"])
    try:
        outcome = Outcome("done", work(job.request["arguments"], report, job.is_cancelled))
    except Cancelled:
        outcome = Outcome("cancelled")
    except IgplError as error:
        outcome = Outcome("failed", message=error.message)
    _write(job.folder / "outcome.json", vars(outcome))


if __name__ == "__main__":
    _carry_out(Job(Path(sys.argv[1])))
