import os
import signal
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import psutil
import pytest

import igpl_engine as igpl
from igpl_engine.recommend.batch import BatchResult, parts, recommend_all, work
from igpl_engine.runtime import workers
from tests.builders import random_dataset, with_values


class Stop(Exception):
    pass


@pytest.fixture(autouse=True)
def small_parts_on_two_cores(monkeypatch):
    monkeypatch.setattr(work, "_PART_USERS", 4)
    monkeypatch.setattr(parts, "_ROWS_AT_ONCE", 20)
    monkeypatch.setenv("IGPL_THREADS", "2")
    workers.thread_count.cache_clear()
    yield
    workers.thread_count.cache_clear()


@pytest.fixture(scope="module")
def recommender():
    return igpl.Recommender(random_dataset(0, n_users=14), device="cpu")


BLANK = {"because": "", "despite": ""}


def one_by_one(recommender, n, **options):
    lists = {user: recommender.recommend(user, n, **options) for user in recommender.dataset.user_ids}
    return pd.concat(lists, names=["user"]).reset_index("user").reset_index(drop=True)


def stop_early(recommender, out):
    def stop(done, total):
        raise Stop

    with pytest.raises(Stop):
        recommend_all(recommender, out, 3, on_progress=stop)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lists.parquet", "lists.CSV"])
def test_the_file_holds_each_users_own_list(recommender, tmp_path, name):
    options, seen = {"filters": igpl.Filters(genres="Comedy"), "reasons": True}, []
    result = recommend_all(
        recommender, tmp_path / name, 3, on_progress=lambda *now: seen.append(now), **options
    )
    read = pd.read_parquet if name.endswith("parquet") else lambda path: pd.read_csv(path).fillna(BLANK)
    expected = one_by_one(recommender, 3, **options)
    pd.testing.assert_frame_equal(read(tmp_path / name), expected, check_dtype=False, atol=1e-4)
    assert result == BatchResult(14, len(expected), 0)
    assert seen == [(4, 14), (8, 14), (12, 14), (14, 14)]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_filters_that_leave_nothing_give_an_empty_table(recommender, tmp_path):
    out = tmp_path / "lists.parquet"
    assert recommend_all(recommender, out, filters=igpl.Filters(from_year=3000), reasons=True).rows == 0
    assert pd.read_parquet(out).dtypes["because"] == "str"


def test_parts_of_another_run_are_never_mixed_in(recommender, tmp_path):
    out, dataset = tmp_path / "lists.parquet", recommender.dataset
    stop_early(recommender, out)
    other_data = [
        with_values(dataset, 6 - dataset.arrays.values),
        replace(dataset, user_ids=dataset.user_ids[::-1]),
        replace(dataset, items=dataset.items.assign(genres="Drama")),
    ]
    others = [igpl.Recommender(one, recommender.model, "cpu") for one in other_data]
    others.append(igpl.Recommender(dataset, igpl.train(dataset, epochs=1), "cpu"))
    changes = [{"n": 4}, {"exact": True}, {"reasons": True}, {"filters": igpl.Filters(discovery=1)}]
    for other, change in [(one, {}) for one in others] + [(recommender, one) for one in changes]:
        with pytest.raises(igpl.IgplError, match="other data, another model or other options"):
            recommend_all(other, out, **{"n": 3} | change)
    assert recommend_all(recommender, out, 2, overwrite=True).resumed == 0
    pd.testing.assert_frame_equal(pd.read_parquet(out), one_by_one(recommender, 2), atol=1e-4)


def test_a_second_run_cannot_join_the_first(recommender, tmp_path):
    def intrude(done, total):
        with pytest.raises(igpl.IgplError, match="Another run is writing"):
            recommend_all(recommender, tmp_path / "lists.csv", 1, overwrite=True)

    assert recommend_all(recommender, tmp_path / "lists.csv", 1, on_progress=intrude).rows == 14


def test_damaged_parts_are_named(recommender, tmp_path):
    (tmp_path / "lists.csv.unfinished").write_text("something else entirely" * 10)
    with pytest.raises(igpl.IgplError, match=r"lists\.csv\.unfinished is damaged"):
        recommend_all(recommender, tmp_path / "lists.csv")


HANGS_AFTER_TWO_PARTS = """
import sys, time
import igpl_engine as igpl
from igpl_engine.recommend import batch
from igpl_engine.recommend.batch import work
from tests.builders import random_dataset

def hang(done, total):
    if done == 8:
        print(flush=True)
        time.sleep(600)

work._PART_USERS = 4
recommender = igpl.Recommender(random_dataset(0, n_users=14), device="cpu")
batch.recommend_all(recommender, sys.argv[1], 3, on_progress=hang)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_a_killed_run_leaves_no_workers_and_resumes(recommender, tmp_path, pytestconfig):
    out = tmp_path / "lists.parquet"
    command = [sys.executable, "-c", HANGS_AFTER_TWO_PARTS, out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as process:
        try:
            assert process.stdout.readline() == b"\n"
            assert len(psutil.Process(process.pid).children()) == 2
        finally:
            process.kill()
        assert process.communicate(timeout=60)[0] == b""  # the pipe closes once every worker has ended
    assert not out.exists()
    assert recommend_all(recommender, out, 3).resumed == 8
    pd.testing.assert_frame_equal(pd.read_parquet(out), one_by_one(recommender, 3), atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_a_killed_worker_ends_the_run_with_advice(recommender, tmp_path, monkeypatch):
    parent, lists = os.getpid(), work.BatchWork.lists

    def fatal(self, users):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return lists(self, users)

    monkeypatch.setattr(work.BatchWork, "lists", fatal)
    with pytest.raises(igpl.IgplError, match="A worker was killed"):
        recommend_all(recommender, tmp_path / "lists.csv")
