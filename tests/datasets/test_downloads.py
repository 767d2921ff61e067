import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import h5py
import numpy as np
import pytest

from igpl_engine import IgplError, load_dataset
from igpl_engine.datasets.downloads import download, install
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


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/missing.zip" else 200)
        self.send_header("Content-Length", str(len(ZIP)))
        self.end_headers()
        self.wfile.write({"/cut.zip": ZIP[:100], "/other.zip": ZIP[::-1]}.get(self.path, ZIP))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def folder(tmp_path, monkeypatch, address):
    """An empty data folder, and a small ml-1m on loopback."""
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    small = replace(
        NAMED["ml-1m"], ratings=20, url=f"{address}/ml.zip", sha256=hashlib.sha256(ZIP).hexdigest()
    )
    monkeypatch.setitem(NAMED, "ml-1m", small)
    return tmp_path / "data"


def test_loading_never_downloads(folder):
    with pytest.raises(IgplError, match=r"igpl datasets download ml-1m.*igpl datasets install ml-1m FILE"):
        load_dataset("ml-1m")
    assert not folder.exists()


def test_download(folder, tmp_path):
    seen = []
    download("ml-1m", lambda done, total: seen.append((done, total)))
    assert seen[-1] == (len(ZIP), len(ZIP))
    files = sorted(path.name for path in tmp_path.rglob("*") if path.is_file())
    assert files == ["README", "movies.dat", "ratings.dat"]
    dataset = load_dataset("ml-1m")
    assert (len(dataset.ratings), len(dataset.test), dataset.catalogue) == (18, 2, "ml-1m")
    assert dataset.items["title"].tolist() == ["Heat", "The Fly"]


@pytest.mark.parametrize(
    ("path", "reason"), [("cut", "was cut"), ("other", "not the expected"), ("missing", "404")]
)
def test_a_failed_download_leaves_nothing(folder, address, monkeypatch, path, reason):
    monkeypatch.setitem(NAMED, "ml-1m", replace(NAMED["ml-1m"], url=f"{address}/{path}.zip"))
    with pytest.raises(IgplError, match=f"{reason}.*igpl datasets install ml-1m FILE"):
        download("ml-1m")
    assert list(folder.iterdir()) == []


def test_a_cancelled_download_leaves_nothing(folder):
    def cancel(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download("ml-1m", cancel)
    assert list(folder.iterdir()) == []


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
