import json
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from zipfile import ZipFile

import psutil
import pytest

from benchmarks.service import post, served
from tests.service.shops import purchase_rows, wait_until

IGPL = [sys.executable, "-m", "igpl_engine"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory, pytestconfig):
    """The wheel, unpacked. Python finds it first when it runs in that folder."""
    dist, site = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("site-packages")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", dist]
    subprocess.run(build, cwd=pytestconfig.rootpath, check=True, capture_output=True)
    with ZipFile(next(dist.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def files(folder, *patterns):
    found = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


def test_the_wheel_holds_the_engine_and_the_app_and_nothing_else(installed, pytestconfig):
    root = pytestconfig.rootpath
    app = {
        Path("igpl_engine/site", path)
        for path in files(root, "app.py", "pages/*", "models/*", ".streamlit/*")
    }
    assert files(installed, "igpl_engine/**/*") == files(root, "igpl_engine/**/*") | app
    (record,) = (path for path in installed.iterdir() if path.name != "igpl_engine")
    assert "igpl = igpl_engine.cli:main" in (record / "entry_points.txt").read_text()


def test_it_finds_its_own_models(installed):
    models = json.loads(subprocess.check_output([*IGPL, "models", "--format", "json"], cwd=installed))
    assert [Path(model["path"]).parent for model in models] == [installed / "igpl_engine/site/models"] * 3


def health(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status
    except ConnectionError:
        return None
    finally:
        connection.close()


def test_it_serves_the_app_on_loopback_only(installed):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*IGPL, "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, cwd=installed) as server:
        try:
            deadline = time.monotonic() + 120
            while health(port) != 200:
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            sockets = psutil.Process(server.pid).net_connections()
            assert [tuple(one.laddr) for one in sockets if one.status == "LISTEN"] == [("127.0.0.1", port)]
        finally:
            server.kill()


@pytest.mark.slow
def test_it_runs_the_service_and_its_builder(installed, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    purchase_rows().to_csv(tmp_path / "orders.csv", index=False)
    with (
        served("--dataset", str(tmp_path / "orders.csv"), cwd=installed) as service,
        service.connect() as connection,
    ):
        post(connection, "/items", [{"item": "kite"}])
        wait_until(lambda: post(connection, "/recommend", {"only": ["kite"]})["items"])
        assert service.process.children()[0].environ()["PYTHONPATH"] == str(installed)
