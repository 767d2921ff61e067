import json
import os

import psutil

from igpl_engine import IgplError
from igpl_engine.errors import Cancelled
from igpl_engine.runtime.jobs import list_jobs, start_job
from tests.waiting import wait_until


def work(arguments, report, should_stop):
    report({"pid": os.getpid()})
    if arguments["plan"] == "complain":
        raise IgplError("Try something else.")
    if arguments["plan"] == "wait":
        wait_until(should_stop)
        raise Cancelled
    return {"answer": 42}


def start(root, plan):
    return start_job(root, "tests.runtime.test_jobs:work", {"plan": plan})


def ended(job):
    wait_until(lambda: job.outcome().state != "running")
    return job.outcome()


def test_jobs_run_apart_and_are_found_again(tmp_path):
    done, failed, cancelled, killed = (
        start(tmp_path, plan) for plan in ("finish", "complain", "wait", "wait")
    )
    assert list_jobs(tmp_path) == [killed, cancelled, failed, done]
    assert ended(done).result == {"answer": 42}
    assert done.progress()[0]["pid"] != os.getpid()
    assert (ended(failed).state, failed.outcome().message) == ("failed", "Try something else.")
    assert cancelled.outcome().state == "running"
    list_jobs(tmp_path)[1].cancel()
    assert ended(cancelled).state == "cancelled"
    psutil.Process(json.loads((killed.folder / "process.json").read_text())["pid"]).kill()
    assert "ended unexpectedly" in ended(killed).message
