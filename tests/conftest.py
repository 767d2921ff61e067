import os
import signal
from functools import cache
from pathlib import Path

import pytest

import igpl_engine as igpl
from tests.stand_ins import serving

# No test, nor any process that one starts, can reach a real host: this is no address at all.
os.environ["IGPL_MIRROR"] = "nowhere:"
# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def igpl_home(tmp_path, monkeypatch):
    """Keep every test away from the user's own profiles and models."""
    home = tmp_path / "igpl-home"
    monkeypatch.setenv("IGPL_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def bundled():
    return igpl.load_dataset()


@pytest.fixture(scope="session")
def named():
    """Load a named data set from IGPL_DATA_DIR, or skip."""
    folder = os.environ.get("IGPL_DATA_DIR")

    @cache
    def load(name):
        if not folder or not (Path(folder) / name).is_dir():
            pytest.skip(f"needs {name} in IGPL_DATA_DIR")
        return igpl.load_dataset(name)

    return load


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A mirror on loopback, with nothing on it yet, and an empty IGPL_DATA_DIR."""
    with serving() as running:
        monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("IGPL_MIRROR", running.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("igpl_engine.datasets.downloads.fetching._PAUSE", 0)
        yield running
