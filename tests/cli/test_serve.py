import signal
from pathlib import Path

import psutil
import pytest

from benchmarks.service import lost_to_a_kill, post, served
from tests.service.shops import purchase_rows, wait_until


def listed(connection, **request):
    return [row["item"] for row in post(connection, "/recommend", request)["items"]]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_a_file_is_served_through_the_death_of_its_builder_a_kill_and_a_restart(igpl):
    purchase_rows().to_csv("orders.csv", index=False)
    options = ("--dataset", str(Path("orders.csv").resolve()))
    root = Path(__file__).parents[2]
    with served(*options, cwd=root) as service, service.connect() as connection:
        listening = [one.laddr.ip for one in service.process.net_connections() if one.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        service.process.children()[0].kill()
        assert post(connection, "/events", [{"user": "ann", "item": "kite"}])["table"] == "served-orders"
        wait_until(lambda: listed(connection, user="u0", only=["kite"]) == ["kite"])
        (builder,) = service.process.children()
        assert builder.nice() >= min(service.process.nice() + 5, 19)
        acknowledged, missing = lost_to_a_kill(service, "served-orders", "i1", 1)
    assert acknowledged > 0 and missing == 0
    wait_until(lambda: has_ended(builder))

    assert "kite" not in igpl("recommend", "--dataset", "served-orders", "--user", "ann", "-n", 99).out
    with served(*options, cwd=root) as service, service.connect() as connection:
        assert listed(connection, user="ann", only=["kite", "i1"], again=False) == ["i1"]
        (builder,) = service.process.children()
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(60) == 130
        assert service.process.stderr.read().strip() == ""
        assert has_ended(builder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "IGPL_API_KEY"),
        (["--api-key", "two words"], "(option: --api-key)"),
        (["--port", "0", "--dataset", "nothing"], "There is no file or data set"),
        (["--port", "0", "--model", "nothing"], "nothing"),
    ],
)
def test_a_mistake(igpl, arguments, message, monkeypatch):
    monkeypatch.delenv("IGPL_API_KEY", raising=False)
    assert message in igpl("serve", *arguments, status=2).err
