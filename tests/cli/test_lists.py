"""Named items, similar ones, ranked lists and tables with no ratings, through the command."""

import io
from pathlib import Path

import pandas as pd
import pytest

import igpl_engine as engine
from igpl_engine.cli import output
from tests.builders import random_dataset

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def listed(igpl):
    def run(*arguments):
        outcome = igpl(*arguments, "--format", "csv")
        return pd.read_csv(io.StringIO(outcome.out), dtype={"user": str, "item": str}), outcome.err

    return run


@pytest.fixture
def clicks(igpl):
    events = random_dataset(0).ratings[["user", "item"]].sample(frac=1, random_state=0)
    events.assign(timestamp=range(10**9, 10**9 + len(events))).to_csv("clicks.csv", index=False)
    return engine.Recommender(engine.load_dataset("clicks.csv"))


@pytest.mark.slow
def test_igmc_fills_a_list_on_a_small_table(listed):
    command = ("recommend", "--dataset", SAMPLES / "small-table.csv", "--user", 1, "--model", "igmc")
    frame, err = listed(*command)
    assert len(frame) == 10 and "Only" not in err
    err = listed(*command, "-n", 1000)[1]
    assert "Only" in err and "filters" not in err
    assert "Loosen the filters" in listed(*command, "--min-ratings", 1000)[1]


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--whole-series",)])
def test_a_disliked_series_is_not_continued(listed, options):
    frame, _ = listed("recommend", SAMPLES / "disliked-series.csv", *options)
    assert len(frame) == 10 and not frame.title.str.contains("Lord of the Rings").any()


@pytest.mark.slow
def test_only_and_without_take_ids_and_files_and_name_the_unknown(listed):
    Path("stock.txt").write_text("318\n296\n99999999\n")
    only = ("--only", "stock.txt", "--only", "541,924,gone", "--without", 296)
    frame, err = listed("recommend", "mine.csv", *only)
    assert set(frame["item"]) == {"318", "541", "924"}
    assert "99999999" in err and "'gone'" in err


@pytest.mark.slow
def test_a_list_is_ranked_whole_and_goes_to_letterboxd(igpl, listed):
    Path("list.txt").write_text("Grease 2\nAliens\nToy Story\nNo Such Film\n")
    frame, err = listed("recommend", "mine.csv", "--rank", "list.txt", "--links")
    assert len(frame) == 3 and frame.title.iloc[-1] == "Grease 2" and "No Such Film" in err
    assert frame.letterboxd.iloc[-1] == "https://letterboxd.com/search/films/Grease+2+1982/"
    lines = igpl("recommend", "mine.csv", "--rank", "list.txt", "--format", "letterboxd").out.splitlines()
    assert (lines[0], lines[-1]) == ("Title,Year,imdbID", "Grease 2,1982,")


@pytest.mark.slow
def test_similar_takes_a_title(igpl, listed):
    frame, err = listed("similar", "toy story", "-n", 3, "--genre", "Animation")
    assert "Toy Story 2" in set(frame.title) and "whose id is 1." in err
    assert "King Kong (1933)" in igpl("similar", "King Kong").err
    assert "King Kong (1933)" in igpl("similar", "King Kon", status=2).err


@pytest.mark.slow
def test_how_well_and_the_first_to_rate(igpl, listed):
    assert "predictions were off by 0." in igpl("recommend", "--user", 7, "--how-well").err
    assert "there are 3" in igpl("recommend", "mine.csv", "--how-well", status=2).err
    assert listed("starters", "-n", 4)[0]["rank"].tolist() == [1, 2, 3, 4]


def test_a_file_of_ids_is_a_history_from_the_oldest_on(listed, clicks):
    ids, scores = clicks.dataset.item_ids[[3, 0, 5, 3]].tolist(), []
    for history in (ids, ids[::-1]):
        Path("history.txt").write_text("\n".join(history))
        frame, err = listed("recommend", "history.txt", "--dataset", "clicks.csv", "--reasons")
        expected = clicks.recommend(history)
        pd.testing.assert_frame_equal(frame[expected.columns], expected)
        assert "rat" not in (" ".join(frame.columns) + err).replace("with no ratings", "")
        scores.append(frame.score.tolist())
    assert scores[0] != scores[1]


def test_again_recency_and_the_audience_on_clicks(listed, clicks):
    data, item = ("--dataset", "clicks.csv", "-n", 50), clicks.dataset.item_ids[0]
    frame, _ = listed("recommend", "--user", "u1", "--again", "--recency", 0, *data)
    expected = clicks.recommend("u1", 50, filters=engine.Filters(again=True, recency=0))
    pd.testing.assert_frame_equal(frame, expected)
    pd.testing.assert_frame_equal(listed("audience", item, *data)[0], clicks.likely_users(item, 50))


def test_working_out_the_signals_shows_progress(listed, clicks, monkeypatch):
    monkeypatch.setattr(output, "_QUIET_SECONDS", 0)
    err = listed("recommend", "--user", "u1", "--dataset", "clicks.csv")[1]
    assert "Working out the signals: 100%" in err
