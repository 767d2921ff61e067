"""The app in headless Chromium, which shares the machine's cores with the server."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from playwright.sync_api import Page, sync_playwright

import igpl_engine as igpl
from benchmarks.generated import generate
from benchmarks.timing import duration, random_profiles, rng, seconds, show
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.ui.choices import Choices

_LIST, _SETTLED = "[data-list=top] > li", "[data-list=top][data-reasons=ready]"
_PAGES = {
    "Subgraphs": "iframe",
    "Compare": ".js-plotly-plot",
    "Experiments": ".js-plotly-plot",
    "Data": ".js-plotly-plot",
}
# Timed inside the page: from the click to the frame that shows the list made with that rating.
_CLICK = """async star => {
    const list = () => document.querySelector("[data-list=top]").dataset.ratings;
    const card = document.querySelector("[data-list=top] > li:nth-child(3)");
    const [before, began] = [list(), performance.now()];
    card.querySelectorAll("[data-rating]")[star].click();
    do await new Promise(requestAnimationFrame); while (list() === before);
    return (performance.now() - began) / 1000;
}"""


def main() -> None:
    cases = {
        "Bundled, 5 ratings": (igpl.load_dataset(), 5),
        "Bundled, 2,000 ratings": (igpl.load_dataset(), 2000),
        "3 million generated, 50 ratings": (generate(3_000_000), 50),
    }
    with browser_page() as page:
        columns = [dict(_visit(page, *case)) for case in cases.values()]
        show("The app", ["", *cases], ([name, *(column[name] for column in columns)] for name in columns[0]))
        show("With no ratings yet, on the bundled data", ["", "Time"], _first_visit(page))


@contextmanager
def browser_page() -> Iterator[Page]:
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        raise igpl.IgplError("The app's benchmark needs Chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(180_000)
        yield page


def star_to_list(page: Page) -> float:
    clicks = []
    for star in rng.integers(10, size=15).tolist():
        page.wait_for_selector(_SETTLED)
        page.wait_for_timeout(300)
        clicks.append(page.evaluate(_CLICK, star))
    return median(clicks)


@contextmanager
def _home_of_a_person(dataset: Dataset, length: int) -> Iterator[Path]:
    with TemporaryDirectory() as name:
        home = Path(name)
        if dataset.name != "bundled":
            Library(home / "tables").save("large", dataset)
            dataset = Library(home / "tables").open("large")
        Choices(home / "choices.json").set(dataset=dataset.name)
        store = ProfileStore(home / "profiles.sqlite")
        store.create("Me")
        for item, rating in random_profiles(dataset, length, 1)[0].items():
            store.rate("Me", dataset, item, rating)
        yield home


def _visit(page: Page, dataset: Dataset, length: int) -> Iterator[tuple[str, str]]:
    with (
        _home_of_a_person(dataset, length) as home,
        patch.dict(os.environ, NUMBA_CACHE_DIR=str(home / "kernels")),
        launched(page, home) as launch,
    ):
        yield "Launch to the personal list, compiling the kernels", duration(launch)
    with _home_of_a_person(dataset, length) as home:
        with launched(page, home) as launch:
            yield "Launch to the personal list, the first time", duration(launch)
        with launched(page, home) as launch:
            yield "Launch to the personal list, later", duration(launch)
            yield "A star to the new list", duration(star_to_list(page))
            for title, drawn in _PAGES.items():
                yield f"{title} page, first visit", duration(seconds(_open, page, title, drawn))
                _open(page, "Recommend", _SETTLED)


def _first_visit(page: Page) -> Iterator[tuple[str, str]]:
    with TemporaryDirectory() as name, launched(page, Path(name)) as launch:
        yield "Launch to the first list", duration(launch)
        page.get_by_text("Retrain", exact=True).click()
        for origin in ("Current model", "Scratch"):
            page.get_by_text(origin, exact=True).click()
            page.wait_for_timeout(2000)
            page.get_by_role("button", name="Start training").click()
            done = page.get_by_role("button", name="Dismiss")
            yield f"Retraining, from {origin.lower()}", duration(seconds(done.wait_for))
            done.click()
            done.wait_for(state="detached")
            if not page.get_by_text("Start from").is_visible():
                page.get_by_text("Retrain", exact=True).click()


def _open(page: Page, title: str, drawn: str) -> None:
    page.get_by_role("link", name=title).first.click()
    page.wait_for_selector(drawn)


@contextmanager
def launched(page: Page, home: Path) -> Iterator[float]:
    """Gives the seconds from starting `igpl` to a list in the browser."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "igpl_engine", "--no-browser", f"--port={port}"]
    began = time.perf_counter()
    with subprocess.Popen(
        command, env=os.environ | {"IGPL_HOME": str(home)}, stdout=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{port}")
            page.wait_for_selector(_LIST)
            yield time.perf_counter() - began
        finally:
            page.goto("about:blank")
            server.kill()
