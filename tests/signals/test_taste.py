"""Taste for items with no events, on a catalogue with planted schools."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import logsumexp

import igpl_engine as igpl
from igpl_engine.graph.history import History
from igpl_engine.signals import taste_space
from igpl_engine.signals.fact_ratings import fact_ratings_of
from igpl_engine.signals.families.taste import shared_ties
from igpl_engine.signals.taste_space import AUDIENCE, AVERAGE, CIRCLE, FAME, KINDS, PLACE, taste_space_of
from tests.signals.reading import close, dense, features_of

SCHOOLS, EACH = 8, 60


@pytest.fixture(scope="module")
def schools():
    """Each school has its own people and fans. Nobody has rated its later half, nor the last school."""
    rng, size = np.random.default_rng(0), SCHOOLS * EACH
    school = np.arange(size) // EACH
    items = pd.DataFrame(
        {
            "item": range(size),
            "title": [f"Film{number}" for number in range(size)],
            "genres": rng.choice(["Drama", "Comedy", "Drama|Crime"], size),
            "directors": [f"Director {one}-{rng.integers(15)}" for one in school],
            "cast": ["|".join(f"Actor {one}-{n}" for n in rng.choice(40, 3, False)) for one in school],
            "popularity": rng.lognormal(9, 1, size).round(),
            "average_rating": rng.normal(6.5, 0.9, size).round(1),
        }
    )
    rows = [
        (user, item, np.clip(np.round(items["average_rating"][item] / 2 + rng.normal(0.6, 0.4)), 1, 5))
        for user in range(210)
        for item in EACH * (user % (SCHOOLS - 1)) + rng.choice(EACH // 2, 12, False)
    ]
    return igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]), item_names=items)


def numbers(dataset):
    return dataset.item_ids.astype(int).to_numpy()


def test_the_ridge_regression_is_solved():
    rng = np.random.default_rng(0)
    inputs, targets = (
        sparse.random_array((80, 30), density=0.2, rng=rng, format="csr"),
        rng.normal(size=(80, 3)),
    )
    x = inputs.toarray()
    close(taste_space._ridge(inputs, targets), np.linalg.solve(x.T @ x + 3 * np.eye(30), x.T @ targets))


@pytest.mark.parametrize(("part", "known"), [(PLACE, SCHOOLS - 1), (CIRCLE, SCHOOLS)])
def test_a_cold_item_is_placed_in_its_school(schools, part, known):
    vectors, school = taste_space_of(schools).vectors[:, part].astype(float), numbers(schools) // EACH
    cold = np.flatnonzero((numbers(schools) % EACH >= EACH // 2) & (school < known))
    centres = np.array(
        [vectors[(school == one) & (numbers(schools) % EACH < 30)].mean(0) for one in range(known)]
    )
    assert ((vectors[cold] @ centres.T).argmax(1) == school[cold]).mean() > 0.9


def test_a_school_that_the_users_pass_over_has_the_smallest_audience(schools):
    means = pd.Series(taste_space_of(schools).numbers[:, AUDIENCE]).groupby(numbers(schools) // EACH).mean()
    assert means[SCHOOLS - 1] < -2 and means[: SCHOOLS - 1].abs().max() < 0.5


def test_each_liked_item_shares_one_vote(schools):
    space, everything, mine = taste_space_of(schools), np.arange(len(schools.items)), np.array([3, 100, 450])
    ties = dense(space.ties, len(space.tied.bounds) - 1)
    ties = np.minimum(ties @ ties[mine].T, 1.5)
    close(shared_ties(space, everything, mine), ties)
    vectors, fame = space.vectors.astype(float), space.numbers[:, FAME]
    claims = sum(
        w * vectors[:, part] @ vectors[mine, part].T for w, part in ((4, PLACE), (4, CIRCLE), (2.5, KINDS))
    )
    claims += 2.5 * ties - 0.12 * (fame[:, None] - fame[mine]) ** 2
    claims -= 1.2 * (space.numbers[:, AUDIENCE, None] - space.numbers[mine, AUDIENCE]) ** 2
    claims += (0.8 * (fame + space.numbers[:, AUDIENCE]) + 0.55 * space.numbers[:, AVERAGE])[:, None]
    claims[mine, range(3)] = -np.inf
    votes = np.exp(claims - logsumexp(claims, 0)).sum(1) * 0.6 / (3 * 0.6 + 0.5)
    found = features_of(schools, History(mine, np.full(3, np.nan, np.float32)))[0]["taste.vote_liked"]
    close(found.to_numpy(), np.log(votes * len(everything) + 0.05) / 3)


def test_a_lover_of_a_school_that_nobody_has_rated_gets_its_films(schools):
    first = EACH * (SCHOOLS - 1)
    loved = igpl.Recommender(schools).recommend({str(first + n): 5 for n in range(8)})
    assert (loved["item"].astype(int) >= first).sum() >= 8
    assert loved["predicted_rating"].between(3, 5).all()


def test_a_cold_items_rating_follows_its_average_and_the_person(schools):
    ratings, school = fact_ratings_of(schools), numbers(schools) // EACH
    own = np.concatenate([np.flatnonzero(school == one)[:10] for one in (6, 7)])
    history = History(own, np.repeat(np.float32([2, 5]), 10))
    others = np.setdiff1d(np.flatnonzero(school >= 6), own)
    found = pd.DataFrame({"rating": ratings.predicted(history, others), "school": school[others]})
    assert found.groupby("school")["rating"].mean().diff().iloc[1] > 1
    nobody = ratings.predicted(history.take(own[:0]), others)
    assert np.corrcoef(nobody, schools.items["average_rating"].to_numpy(float)[others])[0, 1] > 0.9
    hidden = ratings.predicted(history.without(0), own[:1])
    assert ratings.predicted(history, own[:1]) == pytest.approx(hidden, abs=1e-3)


def test_predict_and_a_list_give_a_cold_item_the_same_rating(schools):
    recommender, pairs = igpl.Recommender(schools), pd.DataFrame({"user": "3", "item": ["470", "0", "59"]})
    listed = recommender.score("3", pairs["item"])["predicted_rating"]
    assert recommender.predict(pairs)["predicted_rating"].tolist() == pytest.approx(listed.tolist(), abs=1e-3)
