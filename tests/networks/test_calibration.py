import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.metrics import rmse
from igpl_engine.methods.damped_biases import DampedBiases
from tests.builders import random_dataset


@pytest.fixture(scope="module")
def noise():
    """Ratings at random, where any step away from the biases is a mistake."""
    return random_dataset(0, n_users=300, n_items=300).hold_out(0.2, 0, 5000)


def trust(dataset, model=None):
    return igpl.Recommender(dataset, model).ranker.scorer.trust


@pytest.mark.slow
def test_the_network_is_followed_less_where_it_has_nothing_to_say(noise):
    recommender, truth = igpl.Recommender(noise), noise.test_arrays.values
    recommender.ranker.scorer.blend = None
    assert recommender.ranker.scorer.trust < 0.4
    calibrated, listed = recommender.predict(noise.test).predicted_rating, recommender.recommend("u1")
    recommender.ranker.scorer.trust = 1.0
    assert rmse(calibrated, truth) < rmse(recommender.predict(noise.test).predicted_rating, truth)
    pd.testing.assert_series_equal(listed.score, recommender.recommend("u1").score)


def test_no_trust_leaves_the_damped_biases(noise):
    recommender = igpl.Recommender(noise)
    recommender.ranker.scorer.trust, recommender.ranker.scorer.blend = 0.0, None
    biases = DampedBiases().fitted(noise).predict(noise.test_arrays.users, noise.test_arrays.items)
    gaps = recommender.predict(noise.test).predicted_rating - biases
    assert np.abs(gaps).mean() < 0.02  # not 0, as the user's share in the biases is taken out first


def test_the_network_is_followed_where_it_is_right():
    assert trust(igpl.load_dataset().hold_out(0.1, 0, 5000)) == 1


def test_row_order_changes_nothing(noise):
    tables = (noise.ratings, noise.ratings.sample(frac=1, random_state=0))
    first, second = (trust(igpl.load_dataset(table)) for table in tables)
    assert first == pytest.approx(second, abs=0.005)


@pytest.mark.slow
def test_own_data_small_data_and_the_papers_networks_are_left_alone(noise):
    assert trust(noise, igpl.train(noise, epochs=0.05)) == 1
    assert trust(random_dataset(0)) == 1
    assert trust(noise, igpl.load_model("igmc")) == 1
