"""What users stored with 0.1.0 opens whole."""

import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.experiments.runs import own_results, read_records
from igpl_engine.ui.choices import Choices

RELEASE = "0.1.0"


def test_the_table(expected):
    table = igpl.load_dataset("teas")
    found = {"name": table.name, "ratings": len(table.ratings), "sum": table.ratings["rating"].sum()}
    assert found == expected["table"]
    assert list(table.ratings) == ["user", "item", "rating", "timestamp"]
    assert (table.scale.low, table.scale.high, table.catalogue) == (1, 5, "table-4d7f939aba8610cb")
    assert [(one.name, one.ratings, one.problem) for one in Library().tables()] == [("teas", 2193, None)]


def test_the_table_takes_more_ratings(expected):
    before = igpl.load_dataset("teas")
    Library().add_ratings("teas", pd.DataFrame({"user": ["newcomer"], "item": ["004"], "rating": [4]}))
    after = igpl.load_dataset("teas")
    pd.testing.assert_frame_equal(after.ratings[:-1], before.ratings)
    pd.testing.assert_frame_equal(after.items, before.items)
    assert after.ratings.iloc[-1].tolist()[:3] == ["newcomer", "004", 4]
    Library().undo("teas")
    pd.testing.assert_frame_equal(igpl.load_dataset("teas").ratings, before.ratings)


@pytest.mark.parametrize("name", ["igpl-plus-teas", "igmc-teas"])
def test_the_checkpoints_predict_as_they_did(expected, name):
    recommender = igpl.Recommender(igpl.load_dataset("teas"), igpl.load_model(name), device="cpu")
    predicted = recommender.predict(pd.DataFrame(expected["pairs"]))["predicted_rating"]
    assert predicted.tolist() == pytest.approx(expected["predictions"][name], abs=2e-4)


def test_the_profile(expected, bundled):
    profile = ProfileStore().load(expected["profile"]["name"], bundled)
    assert profile.ratings == expected["profile"]["ratings"]
    assert list(profile.watchlist) == expected["profile"]["watchlist"]
    [unmatched] = profile.report[profile.report["item"].isna()].itertuples()
    assert (unmatched.title.startswith("Dune"), unmatched.year, unmatched.rating) == (True, 2021, 5)


@pytest.mark.parametrize(
    ("more_rows", "options"),
    [
        (b"", {}),
        (b"b,0,\nc,2,n/a\n", {}),
        (b"b,3,-1\n", {"unrated": -1}),
        (b"", {"item_names": b"item,title\n0,Tea\n1,Jam\n3,Figs\n"}),
    ],
)
def test_a_table_s_file_keeps_the_catalogue_that_profiles_know_it_by(more_rows, options):
    table = igpl.load_dataset(b"user,item,rating\na,1,5\na,2,3\nb,1,4\nb,2,1\n" + more_rows, **options)
    assert table.catalogue == "table-758bb59e61cf8cd0"


def test_the_choices(expected, igpl_home):
    assert Choices(igpl_home / "choices.json").get("profile") == "Me"


def test_the_experiment_record(expected):
    [record] = read_records(own_results(), "benchmark")
    assert (record.run.method, record.run.dataset, record.run.seed) == ("damped-biases", "teas", 0)
    assert record.metrics == {"rmse": 1.223981, "ratings": 219}


@pytest.mark.parametrize("name", ["users", "items", "values"])
@pytest.mark.parametrize("at", [20, 60, -1, -4])
def test_a_changed_byte_in_the_table_is_noticed(expected, igpl_home, name, at):
    [path] = igpl_home.rglob(f"train-{name}.npy")
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)
    with pytest.raises(igpl.IgplError, match="damaged"):
        igpl.load_dataset("teas")
