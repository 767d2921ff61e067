import json

import numpy as np
import pytest

import igpl_engine as igpl
from igpl_engine.networks.library import list_models
from igpl_engine.runtime.devices import visible_gpus
from igpl_engine.ui import resources
from igpl_engine.ui.choices import Choices, scoped
from igpl_engine.ui.recommend.overview import Overview
from tests.builders import random_dataset, table_of, with_values


def test_the_first_list_needs_no_network_and_equals_the_recommenders(bundled):
    table = random_dataset(1)
    blanks = np.where(np.arange(len(table.arrays)) % 3, table.arrays.values, np.nan)
    log = table_of(
        [("ann", "a", None, time) for time in (1, 2, 3)]
        + [(user, item, None, 4) for user in "xy" for item in "bcd"]
    )
    for dataset in (bundled, table, with_values(table, blanks), log):
        overview = Overview(dataset)
        first, second = overview.most_liked(igpl.Profile(), 2)
        profile = igpl.Profile(dismissed={first, second})
        expected = igpl.Recommender(dataset).recommend(profile, 30)["item"].tolist()
        assert overview.most_liked(profile, 30) == expected


def test_every_data_set_has_an_example_profile(bundled):
    assert Overview(bundled).example["1214"] == 5  # Alien
    table = random_dataset(1)
    assert len(igpl.Recommender(table).recommend(Overview(table).example, 3)) == 3


def test_two_tabs_keep_each_others_choices_and_a_newer_file_is_refused(tmp_path):
    path = tmp_path / "choices.json"
    one, other = Choices(path), Choices(path)
    one.set(model="igmc")
    other.set(length=20)
    assert (Choices(path).get("model"), Choices(path).get("length")) == ("igmc", 20)
    path.write_text(json.dumps({"format_version": 2, "choices": {}}))
    with pytest.raises(igpl.IgplError, match="newer"):
        Choices(path)


def test_the_choices_of_the_first_release_go_to_the_profile_that_was_in_use(tmp_path):
    choices = Choices(tmp_path / "choices.json")
    choices.set(profile="Bo", company=["Al", "Gone"], discovery="Hidden gems", pair=["mine", "7", "a"])
    choices.set(**{"genres in bundled": ["Comedy"], "years in mine": [1990, 1999]})
    choices.adopt_old({1: "Al", 4: "Bo"})
    assert choices.get("profile_id") == 4
    assert choices.get(scoped("company", of=4)) == [1]
    assert choices.get(scoped("discovery", of=4)) == "Hidden gems"
    assert choices.get(scoped("genres", "films", 4)) == ["Comedy"]
    assert choices.get(scoped("genres", "films", 1)) is None
    assert choices.get(scoped("years", "mine", 4)) == [1990, 1999]
    assert choices.get(scoped("pair_user", "mine")) == "7"


def test_a_gpu_is_offered_only_where_torch_sees_one():
    resources.recommender_soon(random_dataset(0), list_models()["igmc"], "cuda").result()
    assert ("cuda" in resources.devices("cuda")) == bool(visible_gpus())
