"""A real server and a real browser, each started once.

    def test_data(page, server):        # `page` is the owner's, with an empty IGPL_HOME at `server.home`
        page.goto(f"{server.url}/Data")
        expect(page.get_by_text("Density")).to_be_visible()

`new_page(secret=None)` is a browser that has never been here, and its other arguments go to the browser
context. At the address `proxy`, it comes through a reverse proxy and so is a guest.
A test fails on a console error, a traceback on the server or a request to another host.
"""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.runtime import paths
from igpl_engine.runtime.jobs import list_jobs
from igpl_engine.ui.visitor import COOKIE
from tests.ui.driving import PATIENCE, wait_until
from tests.ui.proxy import proxy_for


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@dataclass(frozen=True)
class Server:
    url: str
    home: Path
    log: Path


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@contextmanager
def serve(folder, *options, port=0, **environment):
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", folder / "home", folder / "server.log")
    command = [sys.executable, "-m", "streamlit", "run", paths.site_dir() / "app.py", *options]
    with server.log.open("w") as log:
        process = subprocess.Popen(
            [*command, f"--server.port={port}", "--server.headless=true"],
            env=os.environ
            | {"IGPL_HOME": str(server.home), "IGPL_DATA_DIR": str(folder / "data")}
            | environment,
            cwd=folder,
            stdout=log,
            stderr=log,
        )
    try:
        wait_until(None, lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None, server.log.read_text()
        yield server
    finally:
        process.kill()
        process.wait(PATIENCE / 1000)


@pytest.fixture(scope="session")
def start_server():
    """`with start_server(folder, "--flag", VARIABLE="1") as server:` for settings of a test's own."""
    return serve


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def proxy(server):
    with proxy_for(urlsplit(server.url).port) as url:
        yield url


@pytest.fixture
def new_page(browser, server):
    contexts, problems = [], []
    logged = len(server.log.read_text())

    def on_console(message):
        # On a deep link, Streamlit first looks for itself under the page's own path.
        if message.type == "error" and "/_stcore/h" not in message.location["url"]:
            problems.append(f"console: {message.text} ({message.location['url']})")

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:", "about:")):
            problems.append(f"request: {request.url}")

    def open_page(secret="0" * 64, may_lose_server=False, **options):
        context = browser.new_context(**{"viewport": {"width": 1400, "height": 1000}} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        if secret:
            context.add_cookies([{"name": COOKIE, "value": secret, "url": server.url}])
        if not may_lose_server:
            context.on("console", on_console)
        context.on("weberror", lambda error: problems.append(f"script: {error.error}"))
        context.on("request", on_request)
        return context.new_page()

    yield open_page
    seen, log = list(problems), server.log.read_text()[logged:]
    for context in contexts:
        context.close()
    for folder in {path.parent.parent for path in server.home.rglob("process.json")}:
        for job in list_jobs(folder):
            job.cancel()
            wait_until(None, lambda job=job: job.outcome().state != "running")
    shutil.rmtree(server.home, ignore_errors=True)
    assert not seen
    assert "Traceback" not in log, log


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def store(server):
    """The owner's, with one empty profile."""
    store = ProfileStore(server.home / "profiles.sqlite")
    store.create("Me")
    return store
