import pandas as pd
import pytest
from playwright.sync_api import expect

from igpl_engine.experiments.plans import EXPERIMENTS
from igpl_engine.experiments.runs import read_records
from igpl_engine.experiments.summary import figures
from tests.ui import driving


def choose(page, name):
    page.get_by_test_id("stMain").get_by_text(name, exact=True).first.click()


@pytest.mark.slow
def test_a_guest_sees_every_chart_and_its_csv_but_cannot_train(new_page, proxy):
    page = new_page(secret=None)
    page.goto(f"{proxy}/Experiments")
    landmarks = [
        "Measured here",
        "Training ratings kept",
        "Tested on",
        "History revealed",
        "UltraGCN",
        "Recently popular",
        "Own most bought, fading",
        "Same-basket counts",
        "RESTC",
        "given ten ratings",
        "No learned votes",
    ]
    for (name, experiment), landmark in zip(EXPERIMENTS.items(), landmarks, strict=True):
        choose(page, experiment.title)
        expect(page.get_by_test_id("stPlotlyChart").get_by_text(landmark).first).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        measured = pd.read_csv(download.value.path()).query("origin == 'measured'")
        assert measured["mean"].tolist() == pytest.approx(figures(name)["mean"].tolist(), nan_ok=True)
    expect(page.get_by_text("Training is turned off")).to_be_visible()


def test_a_run_on_the_chosen_data_is_drawn_beside_the_shipped_result(page, server):
    page.goto(f"{server.url}/Experiments")
    methods = page.get_by_test_id("stButtonGroup").filter(has_text="Damped biases")
    for unwanted in ("IGPL+", "IGMC", "IGPL", "GC-MC"):
        methods.get_by_text(unwanted, exact=True).click()
    page.get_by_role("button", name="Run on films").click()
    expect(page.get_by_text("Finished 1 run on films")).to_be_visible()
    shipped, own = (page.get_by_test_id("stPlotlyChart").nth(place) for place in range(2))
    expect(shipped).to_contain_text("Published")
    row = figures("benchmark", server.home / "experiments").iloc[-1]
    assert (row["dataset"], row["method"]) == ("films", "damped-biases")
    expect(own).to_contain_text(f"{row['mean']:.4f}")
    expect(own).to_contain_text("your quick run")

    page.get_by_text("Your runs (1)").click()
    (record,) = read_records(server.home / "experiments", "benchmark")
    driving.choose(page, "Runs to remove", f"{record.run}, quick")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(1)
    expect(page.get_by_text("Finished 1 run")).to_have_count(0)

    choose(page, "New items")
    expect(page.get_by_text("IGPL+ as shipped may have learned from films")).to_be_visible()
    choose(page, "Next basket")
    expect(page.get_by_text("Choose another data set to run this experiment")).to_be_visible()


def test_compare_and_the_check_take_a_further_baseline_and_another_split(page, server):
    page.goto(f"{server.url}/Compare")
    choose(page, "A user in the data")
    lists = page.locator("ol.compared")
    expect(lists).to_have_count(4)
    driving.choose(page, "Baselines", "EASE")
    expect(lists).to_have_count(5)
    expect(lists.last.locator("li")).to_have_count(10)
    page.keyboard.press("Escape")

    page.goto(f"{server.url}/Data")
    page.get_by_role("tab", name="Check the model").click()
    expect(page.get_by_text("Measured on").first).to_be_visible()
    expect(page.get_by_test_id("stTable").first).to_contain_text("Recently popular")
    choose(page, "All after one moment")
    expect(page.get_by_text("There is no verdict: the model learned from this data").first).to_be_visible()
