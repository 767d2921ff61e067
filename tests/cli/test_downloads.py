from pathlib import Path

import pytest

import igpl_engine as engine
from tests.stand_ins import TITLES, imdb_files


@pytest.mark.slow
def test_imdb_is_downloaded_and_refreshed(igpl, host):
    host.put_imdb()
    said = igpl("datasets", "download", "imdb", "--no-prepare").err
    assert "about 1,300 MB" in said and "non-commercial" in said and "courtesy of IMDb" in said
    host.put_imdb([*TITLES, ("tt30000010", *TITLES[4][1:])])
    igpl("datasets", "download", "imdb", "--no-prepare")
    assert engine.load_dataset("films").item_ids[-1] == "tt30000010"


@pytest.mark.slow
def test_a_failure_names_the_addresses_and_a_folder_is_installed_instead(igpl, host):
    said = igpl("datasets", "download", "films", status=2).err
    assert f"{host.url}/ml-32m/ml-32m.zip" in said and "`igpl datasets install imdb FOLDER`" in said
    Path("fetched").mkdir()
    for name, content in imdb_files().items():
        Path("fetched", name).write_bytes(content)
    assert "ml-32m and imdb" in igpl("datasets", "install", "films", "fetched", status=2).err
    igpl("datasets", "install", "imdb", "fetched")
    assert len(list(Path("fetched").iterdir())) == 5
    Path("mine.csv").write_text("title,year,rating\nAlien,1979,5\nThe Long Thaw,2024,4\n")
    assert "Tin Harbour" in igpl("recommend", "mine.csv", "--dataset", "films", "--from-year", "2024").out


def test_what_is_installed_or_unknown_is_not_fetched(igpl, host):
    assert "installed already" in igpl("datasets", "download", "bundled").err
    assert "imdb" in igpl("datasets", "download", "tmdb", status=2).err
    assert host.asked == []
