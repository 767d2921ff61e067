import psutil
import pytest

import igpl_engine as igpl
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.datasets.named import film_sources, installed_sources
from igpl_engine.films.sources import downloads_dir
from igpl_engine.reading.sources import Upload
from igpl_engine.recommend.updating import latest_update, start_update, update
from tests.stand_ins import imdb_files
from tests.waiting import wait_until


def ended(job):
    wait_until(lambda: job.outcome().state != "running")
    return job.outcome()


@pytest.mark.slow
def test_films_changes_only_once_it_is_prepared_and_one_failure_spares_the_rest(host, monkeypatch):
    host.put_imdb()
    editions = {}

    def on_step(step):
        editions[step.stage] = film_sources().edition, installed_sources().edition

    assert update({"ml-32m": (), "imdb": ()}, on_step) == {
        "ml-32m": "Could not download ml-32m: the server answered 404."
    }
    assert editions["prepare"] == ("bundled", "bundled+imdb")
    assert igpl.load_dataset("films").edition == "bundled+imdb"
    assert not (downloads_dir() / "imdb").exists()
    for slow in ("signals.index.link", "films.imdb.cache.with_imdb"):
        monkeypatch.setattr(f"igpl_engine.{slow}", None)
    listed = igpl.Recommender(igpl.load_dataset("films")).recommend({"tt30000003": 5, "1214": 5})
    assert len(listed) == 10


def test_files_that_arrive_damaged_are_fetched_anew(host):
    host.put_imdb()
    host.files["/imdb/title.crew.tsv.gz"] = host.files["/imdb/title.crew.tsv.gz"][:-9]
    assert "title.crew.tsv.gz is damaged" in update({"imdb": ()}, lambda _: None)["imdb"]
    assert film_sources().imdb is None and not (downloads_dir() / "imdb").exists()


@pytest.mark.slow
def test_a_job_is_started_once_and_goes_on_after_it_is_killed_or_stopped(host):
    host.put_imdb()
    host.may_finish.clear()
    job = start_update({"imdb": ()})
    assert start_update({"imdb": ()}) == job == latest_update()
    part = downloads_dir() / "imdb" / "title.ratings.tsv.gz"
    size = len(host.files[f"/imdb/{part.name}"])
    wait_until(lambda: part.exists() and part.stat().st_size == size - 1)
    with pytest.raises(igpl.IgplError, match="Another download is running"):
        update({"imdb": ()}, lambda _: None)
    (process,) = (one for one in psutil.Process().children() if str(job.folder) in _command(one))
    process.kill()
    assert ended(job).state == "failed" and film_sources().imdb is None

    job = start_update({"imdb": ()})
    job.cancel()
    assert ended(job).state == "cancelled"

    host.may_finish.set()
    host.asked.clear()
    assert update({"imdb": ()}, lambda _: None, prepare=False) == {}
    assert host.asked[0] == (f"/imdb/{part.name}", size - 1)
    assert film_sources().imdb is not None


def _command(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


@pytest.mark.slow
def test_a_job_installs_uploads_and_a_profile_matches_again(host):
    store, before = ProfileStore(), igpl.load_dataset("films")
    store.create("Me")
    store.add_import("Me", before, b"title,year,rating\nAlien,1979,5\nTin Harbour,2025,4.5\n")
    assert store.load("Me", before).ratings == {"1214": 5}
    job = start_update({"imdb": [Upload(name, content) for name, content in imdb_files().items()]})
    assert ended(job).result == {"failures": {}}
    assert store.load("Me", igpl.load_dataset("films")).ratings == {"1214": 5, "tt30000001": 4.5}
    assert host.asked == [] and [path.name for path in downloads_dir().iterdir()] in ([], ["lock"])
