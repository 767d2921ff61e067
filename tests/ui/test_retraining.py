from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.networks.library import read_card
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.retrain import retrain
from tests.builders import random_dataset
from tests.ui.driving import expect_ratings, press


def test_a_job_survives_a_reload_and_is_cancelled_and_the_next_is_used(page, server, bundled):
    page.goto(server.url)
    page.get_by_text("Retrain", exact=True).click()
    page.get_by_role("radio", name="Scratch").click()
    expect(page.get_by_role("combobox", name="Architecture")).to_be_visible()
    press(page, "Start training")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    press(page, "Try an example profile")
    expect_ratings(page, 10)
    expect(page.get_by_test_id("stSidebar").locator(".js-plotly-plot")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("Training was cancelled.")).to_be_visible()
    assert not list(server.home.glob("models/*.safetensors"))

    page.get_by_text("Retrain", exact=True).click()
    press(page, "More settings")
    page.get_by_role("spinbutton", name="Passes over the ratings").fill("0.1")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    press(page, "Start training")
    press(page, "Use it")
    expect(page.get_by_role("combobox", name="Model")).to_have_value("igpl-plus-films-1")
    model = igpl.load_model(server.home / "models" / "igpl-plus-films-1.safetensors")
    assert model.card.started_from == igpl.load_model().card.weights_hash
    assert model.card.recipe["epochs"] == 0.1
    expect(page.get_by_text(f"rating error {model.card.validation['rmse']:.3f}")).to_have_count(1)


def test_a_new_model_overwrites_nothing(tmp_path):
    library, models = Library(tmp_path / "tables"), tmp_path / "models"
    library.save("mine", random_dataset(0))
    models.mkdir()
    (models / "igpl-plus-mine-1.safetensors").write_bytes(b"precious")
    arguments = {
        "dataset": "mine",
        "library": str(library.root),
        "recipe": make_recipe("igpl-plus", {"epochs": 1}).model_dump(mode="json"),
        "start": None,
        "device": "cpu",
        "models": str(models),
    }
    assert retrain(arguments, lambda report: None, lambda: False) == {"model": "igpl-plus-mine-2"}
    assert read_card(models / "igpl-plus-mine-2.safetensors").data.name == "mine"
    assert (models / "igpl-plus-mine-1.safetensors").read_bytes() == b"precious"
