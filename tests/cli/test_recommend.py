import inspect
import io
import json
import sys
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import igpl_engine as engine
from igpl_engine.cli import options, output
from igpl_engine.cli.steering import item_options, person_options
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.networks.design import DEFAULT_MODEL
from igpl_engine.reading.tables.options import TableOptions

MINE = {"1": 4.5, "47": 3.5, "1214": 5}


@pytest.fixture(scope="module")
def recommender(bundled):
    return engine.Recommender(bundled)


def read_csv(text):
    frame = pd.read_csv(io.StringIO(text), dtype={"user": str, "item": str}, keep_default_na=False)
    return frame.drop(columns=["year", "imdb_id"], errors="ignore")


def test_the_options_are_the_engines_own():
    steering = [
        name for group in (item_options, person_options) for name in inspect.signature(group).parameters
    ]
    assert steering == list(engine.Filters.model_fields)
    assert set(inspect.signature(options.table_options).parameters) == {f.name for f in fields(TableOptions)}
    assert options.DEFAULT_MODEL == DEFAULT_MODEL


@pytest.mark.slow
def test_every_format_holds_the_engines_list(igpl, recommender):
    expected = recommender.recommend(MINE, 4)
    table, csv, as_json = (
        igpl("recommend", "mine.csv", "-n", 4, "--format", f) for f in ("table", "csv", "json")
    )
    pd.testing.assert_frame_equal(read_csv(csv.out), expected)
    assert json.loads(as_json.out) == recommender.with_details(expected).replace(
        {float("nan"): None}
    ).to_dict("records")
    assert list(json.loads(as_json.out)[0])[-2:] == ["year", "imdb_id"]
    assert [line.split()[1] for line in table.out.splitlines()] == ["item", *expected["item"]]
    assert "mine.csv: Your own list, rated 0.5 to 5: 3 matched." in table.err


@pytest.mark.slow
def test_filters_and_reasons_reach_the_engine(igpl, recommender):
    flags = "--genre horror --genre Sci-Fi --without-genre Action --from-year 1980 --to-year 1999"
    more = "--min-ratings 15 --discovery 0.5 --reasons --exact --format csv"
    filters = engine.Filters(
        genres=("Horror", "Sci-Fi"),
        without_genres="Action",
        from_year=1980,
        to_year=1999,
        min_ratings=15,
        discovery=0.5,
    )
    pd.testing.assert_frame_equal(
        read_csv(igpl("recommend", "mine.csv", *flags.split(), *more.split()).out),
        recommender.recommend(MINE, filters=filters, reasons=True, exact=True),
    )


@pytest.mark.slow
def test_a_group_of_a_file_a_saved_profile_and_a_known_user(igpl, bundled, recommender):
    ProfileStore().create("Bo")
    ProfileStore().rate("Bo", bundled, "356", 5)
    listed = igpl("recommend", "mine.csv", "--profile", "Bo", "--user", 7, "-n", 2, "--format", "csv").out
    expected = recommender.recommend_together({"mine": MINE, "Bo": {"356": 5}, "user 7": "7"}, 2)
    pd.testing.assert_frame_equal(read_csv(listed), expected)


@pytest.mark.slow
def test_files_of_one_name_stay_two_people(igpl):
    Path("other").mkdir()
    Path("other/mine.csv").write_text("item,rating\n356,5\n")
    listed = read_csv(igpl("recommend", "mine.csv", "other/mine.csv", "-n", 1, "--format", "csv").out)
    assert list(listed.columns[-2:]) == ["rating for mine.csv", "rating for other/mine.csv"]


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--scale", "--file-scale"])
def test_a_files_own_scale(igpl, option):
    Path("ten.csv").write_text("title,rating\nToy Story,9\nSe7en,7\nAlien,10\n")
    assert igpl("recommend", "ten.csv", option, "1-10").out == igpl("recommend", "mine.csv").out


@pytest.mark.slow
def test_unused_rows_are_named_and_the_advice_works(igpl):
    Path("list.csv").write_text(
        "title,rating\nAlien,5\nKing Kong,4\n" + "".join(f"Zzqx {n},3\n" for n in range(12))
    )
    brief, full = igpl("recommend", "list.csv").err, igpl("recommend", "list.csv", "--all-rows").err
    assert '"King Kong (1933)"' in brief and '"Zzqx 0" was not found' in brief and "And 3 more" in brief
    assert full.count("Not used") == 13
    Path("list.csv").write_text("title,rating\nKing Kong (1933),4\n")
    assert "1 matched" in igpl("recommend", "list.csv").err


@pytest.mark.slow
def test_a_watchlist_alone_gives_its_most_liked_and_says_so(igpl):
    Path("watchlist.csv").write_text("title\nAlien\nToy Story\n")
    _, out, err = igpl("recommend", "--wanted", "watchlist.csv", "--watchlist", "only", "--format", "csv")
    assert set(read_csv(out)["item"]) == {"1", "1214"}
    assert "most liked" in err and "Only 2" in err


@pytest.mark.slow
def test_an_empty_list_is_still_a_result(igpl):
    assert json.loads(igpl("recommend", "mine.csv", "--from-year", 3000, "--format", "json").out) == []


def test_titles_stay_text(igpl, monkeypatch):
    title = "=1+1 \x1b]0;owned\x07\x9b2J [bold]千[/bold]"
    items = pd.read_csv("shop.csv")["item"].unique()
    pd.DataFrame({"item": items, "title": title}).to_parquet("names.parquet")
    command = ("recommend", "--user", "u1", "--dataset", "shop.csv", "--item-names", "names.parquet")
    assert r"=1+1 \x1b]0;owned\x07\x9b2J [bold]千[/bold]" in igpl(*command).out
    assert read_csv(igpl(*command, "--format", "csv").out)["title"][0] == f"'{title}"
    assert json.loads(igpl(*command, "--format", "json").out)[0]["title"] == title
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for format in ("csv", "json"):
        assert not set(igpl(*command, "--format", format).out) & set("\x1b\x07\x9b")


def test_long_results_are_printed_in_slices_without_a_seam(capsys, monkeypatch):
    monkeypatch.setattr(output, "_ROWS_AT_ONCE", 2)
    frame = pd.DataFrame({"item": list("abcde"), "score": [1.5, 2.5, None, 4.5, 5.5]})
    output.show(frame, "csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), frame)
    output.show(frame, "json")
    assert [row["score"] for row in json.loads(capsys.readouterr().out)] == [1.5, 2.5, None, 4.5, 5.5]


def test_all_users(igpl):
    command = ("recommend", "--dataset", "shop.csv", "-n", 3, "--min-ratings", 2)
    assert igpl(*command, "--all-users", "--out", "lists/all.csv").out == ""
    lists = read_csv(Path("lists/all.csv").read_text())
    own = read_csv(igpl(*command, "--user", "u1", "--format", "csv").out)
    assert set(lists["user"]) == set(pd.read_csv("shop.csv")["user"])
    assert lists[lists["user"] == "u1"]["item"].tolist() == own["item"].tolist()


def test_predict_keeps_the_rows_and_reports_strangers(igpl, recommender):
    Path("pairs.csv").write_text("a;note;b\n1;x;7\n2571;y;nobody\n")
    _, out, err = igpl("predict", "pairs.csv", "--pair-columns", "item,-,user")
    pairs = pd.DataFrame({"item": ["1", "2571"], "note": ["x", "y"], "user": ["7", "nobody"]})
    pd.testing.assert_frame_equal(read_csv(out), recommender.predict(pairs))
    assert "1 of 2 rows the user is not in bundled, such as 'nobody'" in err


def test_half_a_pair_gets_no_prediction(igpl):
    Path("pairs.csv").write_text("user,item\n1,\n1,47\n,47\n")
    _, out, err = igpl("predict", "pairs.csv", "--format", "json")
    assert [row["predicted_rating"] is None for row in json.loads(out)] == [True, False, True]
    assert err == "2 row(s) lack a user or an item, and get no prediction.\n"


def test_evaluate(igpl):
    expected = engine.evaluate(engine.load_dataset("shop.csv"), users=5, seed=3)
    _, out, err = igpl("evaluate", "--dataset", "shop.csv", "--users", 5, "--seed", 3, "--format", "csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), expected.table, check_dtype=False)
    assert expected.verdict in err


@pytest.mark.slow
def test_the_general_rules_reach_the_engine(igpl, recommender):
    flags = "--where genres=War|Western --where genres!=Drama --where year=1950..2005 --at-most year=1"
    filters = engine.Filters(
        where={"genres": {"any": ["War", "Western"], "not": "Drama"}, "year": {"min": 1950, "max": 2005}},
        at_most={"year": 1},
        boost={"genres": {"Western": 3}},
    )
    more = ["--boost", "genres=Western:3", "--offset", 10, "--format", "csv"]
    found = igpl("recommend", "mine.csv", *flags.split(), *more)
    pd.testing.assert_frame_equal(
        read_csv(found.out), recommender.recommend(MINE, filters=filters, offset=10)
    )
    assert "Perhaps 'Western'?" in igpl("recommend", "mine.csv", "--where", '{"genres": "Westrn"}').err


@pytest.mark.slow
def test_again_takes_only_or_no_word(igpl):
    own = igpl("recommend", "mine.csv", "--again", "only", "--format", "csv")
    assert set(read_csv(own.out).item) == set(MINE)
    assert len(read_csv(igpl("recommend", "--again", "mine.csv", "--format", "csv").out)) == 10


@pytest.mark.slow
def test_bought_together_takes_ids_and_titles(igpl, recommender):
    found = read_csv(igpl("bought-together", "1", "Alien (1979)", "--format", "csv").out)
    pd.testing.assert_frame_equal(found, recommender.bought_together(["1", "1214"]))
