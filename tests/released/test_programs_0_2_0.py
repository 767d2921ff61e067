"""A program that follows the docs of 0.2.0 keeps working. Change a test here only with an upgrade step."""

import json
from pathlib import Path

import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine import cli
from igpl_engine.networks.trained import delete_model, rename_model
from tests.examples import run_examples

RELEASE = "0.2.0"
FOLDER = Path(__file__).with_name(RELEASE)
OPTIONS = json.loads((FOLDER / "options.json").read_text())
LIST = ["rank", "item", "title", "predicted_rating", "score"]


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(FOLDER.glob("examples/*.md")), ids=lambda page: page.name)
def test_the_examples(page, tmp_path, monkeypatch, capsys):
    run_examples(page, tmp_path, monkeypatch, capsys)


@pytest.mark.parametrize("command", OPTIONS)
def test_the_commands_keep_their_options(command, capsys):
    assert cli.run([*command.split(), "--help"]) == 0
    shown = capsys.readouterr().out.replace(",", " ").replace("/", " ").split()
    assert set(OPTIONS[command].split()) <= set(shown)


@pytest.mark.slow
def test_the_calls_that_the_reference_lists_with_no_example(bundled):
    recommender = igpl.Recommender(bundled, on_progress=lambda *_: None, cache=False)
    recommender.ready()
    fresh = igpl.Activity("7", ["47", {"item": "1", "rating": 4, "timestamp": 1_700_000_000}])
    for who in ([], ["47", "1"], fresh):
        assert list(recommender.recommend(who, 3)) == LIST
    ranked = recommender.rank("7", ["2571", "1214"], filters=igpl.Filters(), reasons=True)
    assert list(ranked) == [*LIST, "because", "despite"] and set(ranked["item"]) == {"2571", "1214"}
    assert list(recommender.similar("6", 3, filters=igpl.Filters(from_year=2000))) == [*LIST[:3], "score"]
    assert list(recommender.likely_users("2571", 3, again=True)) == ["rank", "user", "score"]
    assert list(recommender.first_to_rate(3)) == LIST[:3]
    assert {"year", "imdb_id", "letterboxd", "imdb"} <= set(recommender.with_details(ranked, links=True))
    known = recommender.how_well("7")
    figures = known.error, known.average_error, known.ratings, known.hits, known.average_hits, known.places
    assert pd.notna(list(figures)).all()
    assert [len(phrases) for phrases in recommender.grounds("7", ["2571"])] == [0]  # it has ratings


def test_renaming_and_deleting_a_model(expected):
    rename_model("igpl-plus-stars", "mine")
    assert igpl.load_model("mine").card.data.name == "stars"
    delete_model("mine")
    with pytest.raises(igpl.IgplError):
        igpl.load_model("mine")
