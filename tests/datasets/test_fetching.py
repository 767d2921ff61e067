import random
import shutil
import socket
import ssl
import subprocess
import threading

import pytest

from igpl_engine import IgplError
from igpl_engine.datasets.downloads.fetching import fetch
from tests.stand_ins import Host

MONDAY, TUESDAY = random.Random(0).randbytes(5000), random.Random(1).randbytes(6000)


@pytest.fixture
def get(host, tmp_path):
    host.files["/file"] = MONDAY

    def get(progress=lambda *_: None):
        fetch(f"{host.url}/file", tmp_path / "file", progress)
        return (tmp_path / "file").read_bytes()

    return get


def cut_for_good(host, get, size=2000):
    host.cuts = [size, 0]
    with pytest.raises(IgplError, match="was cut"):
        get()
    host.asked.clear()


def test_a_cut_connection_is_taken_up_again(host, get):
    host.cuts, seen = [1000, 1500], []
    assert get(lambda *step: seen.append(step)) == MONDAY
    assert [start for _, start in host.asked] == [0, 1000, 2500]
    assert seen == sorted(seen) and seen[-1] == (5000, 5000)


def test_a_later_try_fetches_only_the_rest_and_then_nothing(host, get):
    cut_for_good(host, get)
    assert get() == get() == MONDAY
    assert [start for _, start in host.asked] == [2000, 5000]


@pytest.mark.parametrize("fault", [None, "has_ranges", "has_tags", "minds_if_range"])
@pytest.mark.parametrize("today", [MONDAY, TUESDAY, TUESDAY[:2000], TUESDAY[:900]], ids=len)
def test_two_days_files_are_never_spliced(host, get, fault, today):
    if fault:
        setattr(host, fault, False)
    cut_for_good(host, get)
    host.files["/file"] = today
    assert get() == today


def test_a_file_past_the_limit_is_refused(get, monkeypatch):
    monkeypatch.setattr("igpl_engine.datasets.downloads.fetching.MAX_BYTES", 4000)
    with pytest.raises(IgplError, match="larger than the limit"):
        get()


def test_a_secure_connection_that_ends_early_was_cut(tmp_path):
    def hang_up():
        with listener.accept()[0] as connection:
            connection.recv(1 << 16)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, daemon=True).start()
        with pytest.raises(IgplError, match="was cut"):
            fetch(f"https://127.0.0.1:{listener.getsockname()[1]}/file", tmp_path / "file", print)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_bad_certificate_is_named_and_never_ignored(tmp_path):
    pem, context = tmp_path / "host.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    request = [
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        "ed25519",
        "-subj",
        "/CN=host",
        "-keyout",
        pem,
        "-out",
        pem,
    ]
    subprocess.run(["openssl", *request], check=True, capture_output=True, timeout=60)
    context.load_cert_chain(pem)
    with Host() as host:
        host.socket = context.wrap_socket(host.socket, server_side=True)
        threading.Thread(target=host.handle_request, daemon=True).start()
        with pytest.raises(IgplError, match=r"certificate is not valid \(self.signed.*browser will warn"):
            fetch(f"https://127.0.0.1:{host.server_port}/file", tmp_path / "file", print)
