"""Clients that are slow, silent or many, on a server of the test's own."""

import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest

from igpl_engine.service import connections
from tests.service.shops import purchases

BODY = b'{"user": "u0", "n": 3}'


def head(length, *more):
    lines = ["POST /recommend HTTP/1.1", "Host: localhost", "Content-Type: application/json", *more]
    return "\r\n".join([*lines, f"Content-Length: {length}", "", ""]).encode()


def answer(client):
    """The status and the JSON, or None for a connection that was closed without a word."""
    with client.makefile("rb") as stream, suppress(ConnectionResetError):
        if first := stream.readline():
            headers = b"".join(iter(stream.readline, b"\r\n"))
            return int(first.split()[1]), json.loads(
                stream.read(int(re.search(rb"length: (\d+)", headers)[1]))
            )
    return None


@pytest.fixture
def connect():
    def connect(shop, sent=b""):
        address = urlsplit(shop.url)
        client = stack.enter_context(socket.create_connection((address.hostname, address.port), 120))
        with suppress(ConnectionError):
            client.sendall(sent)
        return client

    with ExitStack() as stack:
        yield connect


@pytest.mark.slow
def test_a_request_that_offers_http_2_keeps_its_body(shop, connect, caplog):
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA"
    client = connect(shop)
    for _ in range(2):
        client.sendall(head(len(BODY), *offer) + BODY)
        status, body = answer(client)
        assert (status, len(body["items"])) == (200, 3)
    assert not caplog.records


def test_an_unfinished_request_times_out_and_an_idle_connection_does_not(shop, connect, monkeypatch):
    idle, reused = (connect(shop, head(len(BODY)) + BODY) for _ in range(2))
    assert answer(idle)[0] == answer(reused)[0] == 200
    monkeypatch.setattr(connections, "SECONDS_TO_SEND", 0.3)
    idle.sendall(head(len(BODY)) + BODY)
    assert answer(idle)[0] == 200
    reused.sendall(head(99)[:20])
    silent, half_sent = connect(shop), connect(shop, head(99) + b"{")
    assert [answer(reused)[0], answer(silent), answer(half_sent)[0]] == [408, None, 408]
    idle.sendall(head(len(BODY)) + BODY)
    assert answer(idle)[0] == 200


@pytest.mark.slow
def test_silent_connections_make_room_for_requests(serve, connect, monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 20)
    monkeypatch.setattr(connections, "SECONDS_TO_SEND", 600)
    shop = serve(purchases())
    silent = [connect(shop) for _ in range(60)]
    assert shop.call("GET", "/health").json()["status"] == "ok" and len(shop.listed()) == 10
    assert answer(silent[0]) is None


@pytest.mark.slow
def test_half_sent_bodies_hold_little_memory(shop, connect, monkeypatch):
    monkeypatch.setattr(connections, "MOST_HELD_BYTES", 500_000)
    monkeypatch.setattr(connections, "SECONDS_TO_SEND", 600)
    clients = [connect(shop, head(300_000) + b" " * 200_000) for _ in range(3)]
    assert len(shop.listed()) == 10
    assert (answer(clients[0]) or [503])[0] == 503
    clients[-1].sendall(BODY.rjust(100_000))
    assert answer(clients[-1])[0] == 200


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on open files")
@pytest.mark.parametrize(("limits", "most"), [((256, 4096), 1000), ((1024, 1024), 624), ((256, 256), 64)])
def test_connections_leave_descriptors_for_the_table(limits, most):
    code = f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, {limits})\n"
    code += "from igpl_engine.service.connections import most_connections; print(most_connections())"
    assert int(subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120).stdout) == most


@pytest.mark.slow
@pytest.mark.parametrize("passed_on", ["", "/lists"])
def test_it_stands_under_a_proxys_path(serve, passed_on):
    shop = serve(purchases(), api_key="s3cret", root_path="/lists/")
    page = shop.call("GET", f"{passed_on}/docs").text
    links = re.findall(r"""(?:src=|href=|url: )["'](/[^"']+)""", page)
    assert len(links) >= 3 and all(link.startswith("/lists/") for link in links)
    for link in links:
        shop.call("GET", passed_on + link.removeprefix("/lists"))
    assert shop.call("GET", f"{passed_on}/openapi.json").json()["servers"] == [{"url": "/lists"}]
    shop.post(f"{passed_on}/recommend", {}, 401)
    assert shop.post(f"{passed_on}/recommend", {}, headers={"X-API-Key": "s3cret"})["items"]
