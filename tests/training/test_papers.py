"""The stored experiment records of IGPL and IGMC hold only while a seed trains what it trained in 0.1.0."""

import pytest

import igpl_engine as igpl
from igpl_engine.training import objectives
from igpl_engine.training.recipe import make_recipe
from tests.builders import random_dataset

# What 0.1.0 predicts on two cores, after the ten steps below.
RELEASED = {
    "igmc": [1.87094, 1.7772, 2.33038, 1.81332, 1.96097],
    "igpl": [1.14852, 0.98351, 1.11993, 1.24044, 1.11135],
}
RANDOM = random_dataset(0, n_users=60, n_items=60, density=0.3)


@pytest.mark.parametrize("architecture", RELEASED)
def test_a_seed_trains_what_it_did(architecture, bundled, monkeypatch):
    monkeypatch.setattr(objectives, "thread_count", lambda: 2)
    recipe = make_recipe(architecture, {"epochs": 0.005, "cap": 20, "validation": 0.002})
    predicted = igpl.Recommender(bundled, igpl.train(bundled, recipe=recipe)).predict(
        bundled.ratings[::25000]
    )
    assert list(predicted.predicted_rating) == pytest.approx(RELEASED[architecture], abs=1e-4)


@pytest.mark.parametrize("architecture", RELEASED)
def test_a_diverging_run_stops_clearly(architecture):
    huge = make_recipe(architecture, {"epochs": 1, "learning_rate": 1e6, "weight_decay": 1})
    with pytest.raises(igpl.IgplError, match=r"NaN.*learning rate"):
        igpl.train(RANDOM, recipe=huge)
