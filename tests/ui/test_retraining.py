from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.networks.library import read_card
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.retrain import retrain, start_retraining
from igpl_engine.ui.choices import Choices
from tests.builders import random_dataset, table_of
from tests.ui.driving import press, type_in


def set_passes(page, passes):
    press(page, "More settings")
    type_in(page, "Passes over the data", passes)
    page.keyboard.press("Escape")


def test_a_job_survives_a_reload_and_is_cancelled_and_the_next_is_used(page, server):
    Library(server.home / "tables").save("mine", random_dataset(0, 60, 80))
    Choices(server.home / "choices.json").set(dataset="mine")
    page.goto(server.url)
    page.get_by_text("Retrain", exact=True).click()
    page.get_by_role("radio", name="Scratch").click()
    expect(page.get_by_role("combobox", name="Architecture")).to_be_visible()
    set_passes(page, "1000")
    press(page, "Start training")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    press(page, "Try an example profile")
    expect(page.get_by_role("heading", name="Your top 10")).to_be_visible()
    expect(page.get_by_test_id("stSidebar").locator(".js-plotly-plot")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("Training was cancelled.")).to_be_visible()
    assert not list(server.home.glob("models/*.safetensors"))

    page.get_by_text("Retrain", exact=True).click()
    page.get_by_role("radio", name="Scratch").click()
    expect(page.get_by_role("combobox", name="Architecture")).to_be_visible()
    set_passes(page, "0.1")
    press(page, "Start training")
    press(page, "Use it")
    expect(page.get_by_role("combobox", name="Model")).to_have_value("igpl-plus-mine-1")
    model = igpl.load_model(server.home / "models" / "igpl-plus-mine-1.safetensors")
    assert model.card.recipe["epochs"] == 0.1
    expect(page.get_by_text(f"miss by about {model.card.validation['rmse']:.2f}")).to_have_count(1)


def test_tuning_takes_a_minute_and_says_when_it_was_no_better(page, server):
    # Every user has every item, so no list can be better than another.
    rows = [(user, item, None, None) for user in "abcdefgh" for item in "xyz"]
    Library(server.home / "tables").save("mine", table_of(rows))
    Choices(server.home / "choices.json").set(dataset="mine")
    page.goto(server.url)
    page.get_by_text("Retrain", exact=True).click()
    expect(page.get_by_test_id("stSidebar").get_by_test_id("stSliderThumbValue")).to_have_text("1 min")
    press(page, "Start training")
    expect(page.get_by_text("Tuning was no better")).to_be_visible()
    assert not list(server.home.glob("models/*.safetensors"))


def test_a_model_that_ends_while_a_click_table_is_chosen_is_ready_for_its_own(page, server):
    library, choices = Library(server.home / "tables"), Choices(server.home / "choices.json")
    library.save("mine", random_dataset(0))
    library.save("clicks", igpl.load_dataset(random_dataset(0).ratings[["user", "item"]]))
    choices.set(dataset="clicks")
    recipe = make_recipe("igmc", {"epochs": 0.1})
    start_retraining(server.home / "jobs", "mine", library, recipe, None, "cpu", server.home / "models")
    page.goto(server.url)
    expect(page.get_by_text("It reads ratings, and clicks has none.")).to_be_visible()
    press(page, "Use it on mine")
    expect(page.get_by_role("combobox", name="Model")).to_have_value("igmc-mine-1")


def test_choices_follow_a_models_weights_and_not_its_name(tmp_path):
    choices = Choices(tmp_path / "choices.json")
    choices.set(model="mine", not_compared=["igmc", "mine"])
    for weights, chosen, left_out in [
        ({"mine": "a"}, "mine", ["igmc", "mine"]),
        ({"renamed": "a", "mine": "b"}, "renamed", ["igmc", "renamed"]),
        ({"renamed": "c", "mine": "b"}, None, ["igmc"]),
    ]:
        choices.follow_models(weights)
        assert (choices.get("model"), choices.get("not_compared")) == (chosen, left_out)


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
