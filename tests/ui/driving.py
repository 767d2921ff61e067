"""Steps that a person takes in the app."""

import time
from contextlib import suppress

from playwright.sync_api import TimeoutError, expect

PATIENCE = 120_000  # milliseconds; the first list of a fresh checkout compiles the kernels


def cards(page, name):
    """The cards of the list "top", "starters", "found" or "mine"."""
    return page.locator(f"[data-list={name}] > li")


def items(page, name="top"):
    expect(cards(page, name).first).to_be_visible()
    return cards(page, name).evaluate_all("cards => cards.map(card => card.dataset.item)")


def expect_items(page, name, wanted):
    for place, item in enumerate(wanted):
        expect(cards(page, name).nth(place)).to_have_attribute("data-item", item)
    expect(cards(page, name)).to_have_count(len(wanted))


def expect_ratings(page, count):
    """Wait for the list that was made from this many ratings."""
    expect(page.locator("[data-list=top]")).to_have_attribute("data-ratings", str(count))


def press(place, name):
    place.get_by_role("button", name=name).click()


def answer(page, words):
    """One of the answers to a question about a table."""
    return page.locator("button").filter(has_text=words)


def choose(page, label, option):
    """A menu closes when the page moves under it, as it does while a panel fills. Then open it again."""
    box, wanted = (
        page.get_by_role("combobox", name=label),
        page.get_by_role("option", name=option, exact=True),
    )
    for _ in range(40):
        if box.get_attribute("aria-expanded") != "true":
            box.click()
        with suppress(TimeoutError):
            return wanted.click(timeout=3000)
        tags = page.get_by_test_id("stMultiSelect").filter(has_text=label).locator("[data-tag]")
        if tags.filter(has_text=option).count():  # the click came through, though late
            return None
    raise AssertionError(f"{label} never offered {option}.")


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def upload(page, text, name="mine.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()


def card(page, name, item):
    return page.locator(f"[data-list={name}] > [data-item='{item}']")


def expect_saved(page):
    expect(page.locator(".igpl-unsaved, .igpl-late")).to_have_count(0)


def type_in(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).press("Enter")


def go_to(page, name):
    page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def wait_until(page, is_so):
    """For what no page can show. If there is a `page`, its events are handled meanwhile."""
    deadline = time.monotonic() + PATIENCE / 1000
    while not is_so():
        assert time.monotonic() < deadline, "It never came true."
        page.wait_for_timeout(50) if page else time.sleep(0.05)


def expect_idle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
