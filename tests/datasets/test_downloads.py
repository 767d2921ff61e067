import hashlib
import io
import zipfile
from dataclasses import replace

import h5py
import numpy as np
import pytest

from igpl_engine import IgplError, load_dataset
from igpl_engine.datasets.downloads.getting import fetch_files, find_download
from igpl_engine.datasets.downloads.installing import install
from igpl_engine.datasets.named import NAMED

RATINGS = "".join(f"{n}::{n % 2 + 1}::{n % 5 + 1}::978300760\n" for n in range(20))
FILES = {"ratings.dat": RATINGS, "movies.dat": "1::Heat (1995)::Crime\n2::Fly, The (1986)::Horror\n"}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"ml-1m/{name}", content)
    return data.getvalue()


ZIP = zipped(FILES | {"../../escaped.txt": "no", "README": "The terms"})


@pytest.fixture
def folder(tmp_path, monkeypatch, host):
    """An empty data folder, and a small ml-1m whose own address is on loopback."""
    host.files["/ml.zip"] = ZIP
    sha256 = hashlib.sha256(ZIP).hexdigest()
    small = replace(NAMED["ml-1m"], ratings=20, url=f"{host.url}/ml.zip", sha256=sha256)
    monkeypatch.setitem(NAMED, "ml-1m", small)
    return tmp_path / "data"


def download(monkeypatch, progress=lambda *_: None):
    with monkeypatch.context() as patch:
        patch.delenv("IGPL_MIRROR")
        wanted = find_download("ml-1m")
    assert wanted.addresses[0].startswith("http://127.0.0.1:")
    install("ml-1m", *fetch_files(wanted, progress))


def test_loading_never_downloads(folder):
    with pytest.raises(IgplError, match=r"igpl datasets download ml-1m.*igpl datasets install ml-1m FILE"):
        load_dataset("ml-1m")
    assert not folder.exists()


def test_download(folder, monkeypatch):
    seen = []
    download(monkeypatch, lambda *step: seen.append(step))
    assert seen[-1] == (len(ZIP), len(ZIP))
    assert sorted(path.name for path in (folder / "ml-1m").iterdir()) == [
        "README",
        "movies.dat",
        "ratings.dat",
    ]
    assert not list(folder.parent.rglob("escaped.txt"))
    dataset = load_dataset("ml-1m")
    assert (len(dataset.ratings), len(dataset.test), dataset.catalogue) == (18, 2, "ml-1m")
    assert dataset.items["title"].tolist() == ["Heat", "The Fly"]


@pytest.mark.parametrize(("content", "reason"), [(ZIP[::-1], "not the expected"), (None, "404")], ids=[0, 1])
def test_a_failed_download_installs_nothing_and_does_not_spoil_the_next(
    folder, host, monkeypatch, content, reason
):
    host.files["/ml.zip"] = content
    with pytest.raises(IgplError, match=reason):
        download(monkeypatch)
    assert not (folder / "ml-1m").exists()
    host.files["/ml.zip"] = ZIP
    download(monkeypatch)
    assert NAMED["ml-1m"].installed


def test_the_real_addresses(monkeypatch):
    monkeypatch.delenv("IGPL_MIRROR")
    assert "https://datasets.imdbws.com/title.basics.tsv.gz" in find_download("IMDb").addresses
    assert find_download("ml-32m").files == (
        ("https://files.grouplens.org/datasets/movielens/ml-32m.zip", NAMED["ml-32m"].sha256),
    )


def test_a_zip_supplied_by_hand(folder):
    wrong = {
        "lacks movies.dat": zipped({"ratings.dat": RATINGS}),
        "holds 21 ratings": zipped(FILES | {"ratings.dat": RATINGS + "99::1::5::978300760"}),
        "damaged": ZIP[:200],
    }
    for message, data in wrong.items():
        with pytest.raises(IgplError, match=message):
            install("ml-1m", data)
        assert list(folder.glob("*")) == []
    install("ml-1m", zipped(FILES))
    assert NAMED["ml-1m"].installed
    with pytest.raises(IgplError, match="installed already"):
        install("ml-1m", ZIP)


def test_a_matrix_supplied_by_hand(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(NAMED, "douban", replace(NAMED["douban"], ratings=2))
    with h5py.File(tmp_path / "x.mat", "w") as file:
        file["M"] = np.array([[0, 4, 0], [0, 0, 2.0]]).T
        file["Otraining"], file["Otest"] = file["M"][()] == 4, file["M"][()] == 2
    with pytest.raises(IgplError, match="cannot be read as douban"):
        install("douban", b"<html>Not found</html>")
    install("douban", tmp_path / "x.mat")
    dataset = load_dataset("douban")
    assert (dataset.ratings.to_numpy().tolist(), dataset.test.to_numpy().tolist()) == (
        [["0", "1", 4]],
        [["1", "2", 2]],
    )
