"""A program that follows the docs of 0.1.0 keeps working. Change a test here only with an upgrade step."""

from pathlib import Path

import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine import cli
from igpl_engine.data.export import to_csv
from igpl_engine.data.library import Library
from igpl_engine.data.profile_export import profile_frame
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.data.table import preview_table
from igpl_engine.recommend.batch import recommend_all
from igpl_engine.training.recipe import make_recipe

TABLE = "--columns --user-column --item-column --rating-column --timestamp-column --scale --unrated"
TABLE += " --decimal --sheet --item-names"
SHARED = f"--dataset --device {TABLE}"
FLAGS = {
    "": "--port --no-browser --version",
    "recommend": f"{SHARED} --model --format -n --reasons --exact --genre --without-genre --from-year "
    "--to-year --min-ratings --discovery --watchlist --user --profile --all-rows --file-scale --all-users "
    "--out --overwrite --ray",
    "predict": f"{SHARED} --model --format --pair-columns",
    "train": f"{SHARED} --architecture --epochs --minutes --seed --batch-size --learning-rate --set "
    "--show-recipe --paper --start --out --overwrite",
    "evaluate": f"{SHARED} --model --format --users",
    "experiment": f"{SHARED} --method --variant --seed --fold --quick --shortlist --results --format",
    "models": "--format",
    "datasets save": f"{TABLE} --overwrite",
    "datasets add": "--columns --user-column --item-column --rating-column --unrated --decimal --sheet",
    "datasets delete": "--help",
    "datasets download": "--help",
    "datasets install": "--help",
}
LIST = ["rank", "item", "title", "predicted_rating", "score"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", FLAGS)
def test_the_commands_keep_their_options(command, capsys):
    assert cli.run([*command.split(), "--help"]) == 0
    assert set(FLAGS[command].split()) <= set(capsys.readouterr().out.replace(",", " ").split())


@pytest.mark.slow
def test_lists_and_reasons(bundled):
    recommender = igpl.Recommender(bundled, igpl.load_model("igpl-plus"), device="auto")
    mine = {"1": 4.5, "47": 3.5, "1214": 5}
    filters = igpl.Filters(
        genres="Sci-Fi",
        without_genres=["Horror"],
        from_year=1970,
        to_year=2010,
        min_ratings=5,
        discovery=0.2,
        watchlist="exclude",
    )
    listed = recommender.recommend(mine, n=5, exact=True, filters=filters, reasons=True)
    assert (list(listed), len(listed)) == ([*LIST, "because", "despite"], 5)
    assert list(recommender.recommend("7", 3)) == LIST
    assert len(recommender.recommend_together({"me": mine, "you": "7"}, 3, filters=filters)) == 3
    assert list(recommender.score(mine, ["2571"])) == LIST[1:]
    assert list(recommender.explain(mine, "2571"))[:4] == ["item", "title", "rating", "effect"]
    pairs = pd.DataFrame({"user": ["1"], "item": ["2571"]})
    assert list(recommender.predict(pairs)) == ["user", "item", "predicted_rating"]
    subgraph = recommender.subgraph(mine, "2571")
    assert len(subgraph.to_networkx()) == subgraph.to_pyg().num_nodes == len(subgraph.nodes["label"])
    assert len(subgraph.edges) and 0.5 <= subgraph.predicted_rating <= 5


def test_training_and_every_users_list():
    rows = [("ann", "tea", 5), ("ann", "jam", 2), ("bob", "tea", 4), ("bob", "figs", 5), ("cy", "jam", 4)]
    shop = igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]), scale=(1, 5))
    first = igpl.train(shop, architecture="igpl-plus", epochs=1, seed=0)
    igpl.train(shop, start=first, epochs=1, minutes=1, should_stop=lambda: False, resume=Path("run"))
    seen = []
    recipe = make_recipe("igpl-plus", {"epochs": 1, "width": 16})
    model = igpl.train(shop, recipe=recipe, on_progress=seen.append)
    model.save("shop.safetensors")
    assert seen and igpl.load_model("shop.safetensors").card.steps == model.card.steps > 0
    assert igpl.evaluate(shop, model).verdict
    recommend_all(igpl.Recommender(shop, model), "lists.csv", n=3)
    assert list(pd.read_csv("lists.csv")) == ["user", *LIST]


def test_tables():
    Path("shop.csv").write_text("Customer;Product;Stars\nann;007;4,5\nann;7;2\nbob;007;5\nbob;7;n/a\n")
    shop = igpl.load_dataset("shop.csv", scale=(1, 5))
    assert shop.ratings.values.tolist() == [["ann", "007", 4.5], ["ann", "7", 2], ["bob", "007", 5]]
    assert list(shop.items)[:4] == ["item", "title", "year", "genres"]
    assert shop.report.lines() and shop.test is None
    Path("names.csv").write_text("item,title\n007,Tea\n7,Jam\n")
    named = igpl.load_dataset(
        "shop.csv", user="Customer", item=2, rating=3, unrated=2, decimal=",", item_names="names.csv"
    )
    assert named.items["title"][named.items["item"] == "007"].tolist() == ["Tea"]
    assert igpl.load_dataset("shop.csv", columns="item,user,rating").ratings["item"][0] == "ann"

    preview = preview_table(b"user_id,anime_id,rating\n1,20,-1\n1,79,10\n2,20,8\n")
    assert (preview.roles["item"], preview.scale.high, preview.suspected_unrated) == ("anime_id", 10, -1)

    new = pd.DataFrame({"user": ["cy"], "item": ["8"], "rating": [4]})
    assert len(igpl.add_ratings(shop, new).ratings) == 4
    library = Library()
    library.save("shop", shop)
    library.save("shop", shop, overwrite=True)
    library.add_ratings("shop", new)
    assert len(igpl.load_dataset("shop").ratings) == 4
    library.delete("shop")
    with pytest.raises(igpl.IgplError):
        igpl.load_dataset("shop")


def test_profiles(bundled):
    Path("mine.csv").write_text("title,rating\nToy Story,4.5\nSe7en,3.5\nKing Kong,4\nDune (2021),5\n")
    profile = igpl.read_profile("mine.csv", bundled)
    assert profile.ratings == {"1": 4.5, "47": 3.5} and "2 matched" in profile.summary()
    assert {"title", "item", "status", "year", "rating", "matched_title", "candidates"} <= set(profile.report)
    assert igpl.read_profile("mine.csv", bundled, scale=(1, 10)).ratings["47"] < 3.5

    store = ProfileStore("profiles.sqlite")
    store.create("Me")
    report = store.add_import("Me", bundled, "mine.csv").report
    doubtful = report[report["status"] == "check this"].iloc[0]
    store.confirm("Me", bundled, doubtful["row"], doubtful["candidates"][0])
    store.rate("Me", bundled, "2571", 5)
    store.mark("Me", bundled, "1214", "watchlist")
    store.undo_import("Me", store.imports("Me")[0].id)
    profile = store.load("Me", bundled)
    assert profile.ratings == {"2571": 5.0}

    Path("backup.csv").write_text(to_csv(profile_frame(profile, bundled, everything=True)), encoding="utf-8")
    assert igpl.read_profile("backup.csv", bundled).ratings == profile.ratings
