import secrets
import socket
import sys
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
import pytest

import igpl_engine as igpl
from igpl_engine.recommend.batch import on_ray, recommend_all, work
from tests.builders import random_dataset
from tests.service.shops import purchases, wait_until


@pytest.fixture
def cluster(monkeypatch):
    """A real Ray with two workers, which listens and connects on loopback only."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for loopback, on Linux too
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    ray = pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, (
        "Ray was imported before it was kept to loopback"
    )
    # Even with the dashboard and usage statistics off, this server asks cloud metadata addresses where it is.
    monkeypatch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
    with TemporaryDirectory() as folder:  # pytest's own folders are too long for a socket's path
        monkeypatch.setenv("RAY_TMPDIR", folder)
        cluster = Cluster()
        try:
            quiet = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
            cluster.add_node(num_cpus=2, node_ip_address="127.0.0.1", **quiet)
            yield cluster
        finally:
            cluster.shutdown()


def busy_workers():
    return [one for one in psutil.Process().children(recursive=True) if is_busy(one)]


def is_busy(process):
    try:
        return "".join(process.cmdline()).startswith("ray::_lists_on_ray")
    except psutil.Error:
        return False


@pytest.mark.slow
def test_ray_gives_the_same_lists_though_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(work, "_PART_USERS", 8)
    dataset = random_dataset(1, n_users=120)
    # Neither the data nor the model is on any disk.
    recommender = igpl.Recommender(dataset, igpl.train(dataset, epochs=0.2), "cpu")
    filters, killed = igpl.Filters(without_genres="Drama"), []

    def kill_a_worker(done, total):
        for worker in [] if killed else busy_workers()[:1]:
            worker.kill()
            killed.append(worker)

    recommend_all(
        recommender,
        tmp_path / "ray.parquet",
        3,
        filters=filters,
        ray=cluster.address,
        on_progress=kill_a_worker,
    )
    recommend_all(recommender, tmp_path / "local.parquet", 3, filters=filters)
    on_ray, local = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("ray", "local"))
    assert killed
    assert on_ray["user"].nunique() == 120
    pd.testing.assert_frame_equal(on_ray, local, atol=1e-4)


@pytest.mark.slow
def test_dated_purchases_get_the_same_lists_through_rays_client(cluster, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # The default mode needs the runtime agent, which comes with the server that the fixture leaves out.
    command = [
        sys.executable,
        "-m",
        "ray.util.client.server",
        "--mode=legacy",
        f"--address={cluster.address}",
    ]
    recommender = igpl.Recommender(purchases(), device="cpu")
    with psutil.Popen([*command, "--host=127.0.0.1", f"--port={port}"]) as server:
        try:
            wait_until(lambda: any(one.status == "LISTEN" for one in server.net_connections()))
            recommend_all(recommender, tmp_path / "ray.parquet", 3, ray=f"ray://127.0.0.1:{port}")
        finally:
            server.kill()
    recommend_all(recommender, tmp_path / "local.parquet", 3)
    lists = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("ray", "local"))
    pd.testing.assert_frame_equal(*lists, atol=1e-4)


@pytest.mark.skipif(find_spec("ray") is None, reason="needs Ray")
def test_an_address_where_nothing_listens():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(igpl.IgplError, match="Nothing answers at"):
            on_ray.check_cluster(f"127.0.0.1:{closed.getsockname()[1]}")
    for address in ("local", "127.0.0.1:port", "http://127.0.0.1:8265"):
        with pytest.raises(igpl.IgplError, match="HOST:PORT"):
            on_ray.check_cluster(address)


def test_without_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(igpl.IgplError, match="Ray is not installed"):
        on_ray.check_cluster("auto")
