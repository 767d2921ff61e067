"""What users stored with 0.2.0 opens whole."""

import json

import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.experiments.runs import own_results, read_records
from igpl_engine.films.imdb.copies import latest_copy
from igpl_engine.networks.library import CARD_KEY, find_model
from igpl_engine.ui.choices import Choices, scoped
from igpl_engine.ui.ownership import is_owner

RELEASE = "0.2.0"


@pytest.fixture
def films(expected, igpl_home, monkeypatch):
    monkeypatch.setenv("IGPL_DATA_DIR", str(igpl_home / "datasets"))
    return igpl.load_dataset("films")


@pytest.mark.parametrize("name", ["kites", "stars"])
def test_the_tables(expected, name):
    table = igpl.load_dataset(name)
    sizes = {"events": len(table.events), "items": len(table.items), "users": len(table.user_ids)}
    assert sizes == expected["tables"][name]
    assert [one.problem for one in Library().tables()] == [None, None]


def test_the_journal_counts_and_remembers_its_keys(expected):
    events = [{"user": "late", "item": "new", "timestamp": 1718000000, "weight": 2}]
    with Library().feed("kites") as feed:
        again = feed.append(
            events, [{"item": "new", "title": "New kite"}], key=expected["kites"]["key already used"]
        )
    assert not again.is_new
    for _ in range(2):
        table = igpl.load_dataset("kites")
        assert table.events["weight"].sum() == expected["kites"]["weight"]
        assert table.items["title"][table.items["item"] == "new"].tolist() == ["New kite"]
        Library().fold("kites")


def test_the_last_addition_can_be_undone(expected):
    Library().undo("kites")
    table = igpl.load_dataset("kites")
    assert len(table.events) == expected["kites"]["events after undo"] and "late" in table.user_ids


def test_the_checkpoint_predicts_as_it_did(expected):
    recommender = igpl.Recommender(igpl.load_dataset("stars"), igpl.load_model("igpl-plus-stars"), "cpu")
    predicted = recommender.predict(pd.DataFrame(expected["pairs"]))["predicted_rating"]
    assert predicted.tolist() == pytest.approx(expected["predictions"]["igpl-plus-stars"], abs=2e-4)


@pytest.mark.parametrize("name", ["kites", "stars"])
def test_the_checkpoints_list_what_they_did(expected, name):
    recommender = igpl.Recommender(igpl.load_dataset(name), igpl.load_model(f"igpl-plus-{name}"), "cpu")
    for user, wanted in expected["lists"][name].items():
        assert recommender.recommend(user)["item"].tolist() == wanted


def test_a_checkpoint_is_the_same_after_saving_it_again(expected, tmp_path):
    model = igpl.load_model("igpl-plus-stars")
    model.save(tmp_path / "again.safetensors")
    assert igpl.load_model(tmp_path / "again.safetensors").card == model.card


def test_settings_that_had_no_effect_still_have_none(tmp_path):
    """Then IGMC took IGPL+'s width and ignored it. Now it has a width of its own."""
    with safe_open(find_model("igmc"), "pt") as file:
        card = json.loads(file.metadata()[CARD_KEY])
    assert card["format_version"] < 3
    for part in ("design", "recipe"):
        card[part] |= {"width": 64, "rounds": 3}
    save_file(load_file(find_model("igmc")), tmp_path / "wide.safetensors", {CARD_KEY: json.dumps(card)})
    assert igpl.load_model(tmp_path / "wide.safetensors").card == igpl.load_model("igmc").card


@pytest.mark.slow
def test_the_profile_and_imdbs_titles(expected, films):
    store, wanted = ProfileStore(), expected["profile"]
    assert films.edition == expected["films"]["edition"] and not latest_copy().has_people
    profile = store.load(wanted["name"], films)
    assert (profile.ratings, list(profile.watchlist)) == (wanted["ratings"], wanted["watchlist"])
    [unmatched] = profile.report[profile.report["item"].isna()].itertuples()
    assert (unmatched.title.startswith("Dune"), unmatched.year, unmatched.rating) == (True, 2021, 5)
    [undone] = set(store.imports("Me", with_undone=True)) - set(store.imports("Me"))
    store.redo_import("Me", undone.id)
    assert store.load("Me", films).ratings == wanted["ratings"] | {"608": 2}


def test_the_choices(expected, igpl_home):
    choices = Choices(igpl_home / "choices.json")
    assert (choices.get("profile_id"), choices.get(scoped("new_releases", "films", 1))) == (1, True)


def test_the_owners(expected, igpl_home):
    [owner] = json.loads((igpl_home / "owners.json").read_text())["browsers"]
    assert is_owner(owner, has_link=False, in_private=False)
    assert not is_owner("another", has_link=False, in_private=True)


def test_the_experiment_record(expected):
    [record] = read_records(own_results(), "benchmark")
    assert (record.run.method, record.run.dataset, record.run.seed) == ("damped-biases", "stars", 0)
    assert record.metrics == {"rmse": 1.081106, "margin of rmse": 0.068848, "ratings": 350}
