"""The stored experiment records of IGPL and IGMC hold only while a seed trains what it trained in 0.1.0."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import igpl_engine as igpl
from igpl_engine.training import objectives
from igpl_engine.training.recipe import make_recipe
from tests.builders import random_dataset, with_values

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


@pytest.mark.parametrize("hops", [1, 2])
@pytest.mark.parametrize("architecture", RELEASED)
def test_a_mixed_table_counts_as_its_rated_rows(architecture, hops):
    values = RANDOM.arrays.values
    mixed = with_values(RANDOM, np.where(np.arange(len(values)) % 3, values, np.nan))
    rated = mixed.with_split(mixed.arrays.rated())
    recipe = make_recipe(architecture, {"epochs": 0.5, "hops": hops, "cap": 10})
    model, wanted = (igpl.train(table, recipe=recipe) for table in (mixed, rated))
    assert (model.card.weights_hash, model.card.validation) == (
        wanted.card.weights_hash,
        wanted.card.validation,
    )

    ours, theirs = (igpl.Recommender(table, model) for table in (mixed, rated))
    user = mixed.events.user.mode()[0]
    seen = set(mixed.events.item[mixed.events.user == user])
    assert_frame_equal(ours.predict(rated.ratings), theirs.predict(rated.ratings))
    assert_frame_equal(ours.score(user, mixed.item_ids), theirs.score(user, mixed.item_ids))
    assert_frame_equal(ours.explain(user, "i1"), theirs.explain(user, "i1"), atol=1e-5)
    assert_frame_equal(ours.subgraph(user, "i1").edges, theirs.subgraph(user, "i1").edges)
    listed = ours.recommend(user, 60, filters=igpl.Filters(min_ratings=1), reasons=True)
    assert len(listed) and not seen & set(listed.item)


@pytest.mark.parametrize("architecture", RELEASED)
def test_a_table_with_no_ratings_is_refused(architecture):
    clicks = with_values(RANDOM, np.full(len(RANDOM.arrays), np.nan))
    message = f"{architecture.upper()} needs ratings, and random has none"
    with pytest.raises(igpl.IgplError, match=message):
        igpl.train(clicks, architecture)
    with pytest.raises(igpl.IgplError, match=message):
        igpl.Recommender(clicks, igpl.load_model(architecture))
