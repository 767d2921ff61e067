import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.held_out import HeldOut
from igpl_engine.core.learned import Learned, Source
from igpl_engine.core.metrics import rmse
from igpl_engine.evaluation.splits import at_random
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.networks import calibration
from igpl_engine.networks.factorisation import factors
from igpl_engine.networks.factorisation.blend import Factorisation, factors_without
from igpl_engine.networks.factorisation.posteriors import WIDTH, Lists, certain_moments, posteriors


def table_from(answers):
    users, items = np.indices(answers.shape).reshape(2, -1)
    return pd.DataFrame({"user": users, "item": items, "rating": answers.ravel()})


@pytest.fixture(scope="module")
def survey():
    """Nearly everyone answers nearly everything, by four traits."""
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(250, 4)) @ rng.normal(size=(4, 24)) / 2 + rng.normal(3.5, 0.4, (250, 24))
    return igpl.load_dataset(table_from(answers.round().clip(1, 6))).hold_out(0.1, 0)


@pytest.fixture(scope="module")
def blended(survey):
    return igpl.Recommender(survey)


@pytest.fixture(scope="module")
def unblended(survey):
    recommender = igpl.Recommender(survey)
    recommender.ranker.scorer.blend = None
    return recommender


def test_the_kernel_is_a_bayesian_ridge_regression():
    rng = np.random.default_rng(0)
    others, prior = rng.normal(size=(30, WIDTH)).astype("f"), rng.normal(size=(1, WIDTH)).astype("f")
    ratings, root = rng.uniform(1, 5, 30).astype("f"), rng.normal(size=(WIDTH, 40))
    precision = (root @ root.T / 10).astype("f")
    lists = Lists(np.arange(7, 37, dtype=np.int32), ratings, *np.array([[0], [30], [7]]), 7)
    found = posteriors(lists, 3.0, 2.0, certain_moments(others), prior, precision, 0.5, np.ones(1, "f"))

    x, y = np.column_stack([np.ones(29), others[1:, 1:]]), (ratings[1:] - 3) / 2 - others[1:, 0]
    covariance = np.linalg.inv(x.T @ x / 0.5 + precision)
    mean = covariance @ (x.T @ y / 0.5 + precision @ prior[0])
    np.testing.assert_allclose(found.means[0], mean, atol=1e-4)
    np.testing.assert_allclose(found.doubt, covariance, atol=1e-5)
    assert found.squared_error == pytest.approx(
        np.sum((y - x @ mean) ** 2) + np.sum(x.T @ x * covariance), 1e-4
    )
    order = [*range(1, WIDTH), 0]
    spread = np.pad(covariance[order][:, order], (1, 0))[np.triu_indices(WIDTH + 1)]
    np.testing.assert_allclose(
        (found.moments - certain_moments(found.means))[0, : len(spread)], spread, atol=1e-5
    )


def test_a_survey_is_predicted_better(survey, blended, unblended):
    better, worse = (
        rmse(one.predict(survey.test).predicted_rating, survey.test_arrays.values)
        for one in (blended, unblended)
    )
    assert better < 0.95 * worse


def test_a_list_changes_in_its_ratings_alone(blended, unblended):
    history = {str(item): 1 + item % 6 for item in range(12)}
    one, other = blended.recommend(history), unblended.recommend(history)
    pd.testing.assert_frame_equal(*(frame.drop(columns="predicted_rating") for frame in (one, other)))
    assert not np.allclose(one.predicted_rating, other.predicted_rating, atol=0.01)


def test_a_newcomer_is_predicted_like_a_user_with_the_same_ratings(survey, blended):
    graph, predict, test = graph_of(survey), blended.ranker.scorer.blend.predict, survey.test_arrays
    twins = [
        (History(*graph.history(u)[:2]), np.array([i])) for u, i in zip(test.users, test.items, strict=True)
    ]
    known = predict(graph.known_pairs(test.users, test.items))
    np.testing.assert_allclose(predict(graph.overlay_pairs(twins)), known, atol=1e-4)


def test_a_candidate_does_not_depend_on_the_others(survey, blended):
    graph, predict = graph_of(survey), blended.ranker.scorer.blend.predict
    history, items = History(np.arange(0, 24, 3), np.arange(8, dtype="f") % 6 + 1), np.arange(24)
    alone = [predict(graph.overlay_pairs([(history, items[[item]])]))[0] for item in items]
    np.testing.assert_allclose(predict(graph.overlay_pairs([(history, items)])), alone, atol=1e-4)


def test_a_rating_never_informs_its_own_prediction(survey):
    def prediction(rating):
        values = survey.arrays.values.copy()
        values[0] = rating
        dataset = survey.with_split(replace(survey.arrays, values=values))
        pair = graph_of(dataset).known_pairs(survey.arrays.users[:1], survey.arrays.items[:1])
        return Factorisation(dataset)(pair)

    assert prediction(1) == prediction(6)


@pytest.mark.slow
def test_a_blend_on_real_ratings_survives_pickling(named):
    """The service builds each recommender in another process."""
    dataset = named("ml-100k")
    recommender = igpl.Recommender(dataset)
    assert recommender.ranker.scorer.blend is not None
    pairs = pd.concat([dataset.test.head(20), dataset.ratings.head(1)])  # a rated pair needs a further fit
    predicted = recommender.predict(pairs)
    copy = pickle.loads(pickle.dumps(recommender))
    assert copy.ranker.scorer.blend is not None
    pd.testing.assert_frame_equal(copy.predict(pairs), predicted)
    pd.testing.assert_frame_equal(copy.recommend("1"), recommender.recommend("1"))


def test_row_order_changes_nothing(survey, blended):
    shuffled = igpl.Recommender(igpl.load_dataset(survey.ratings.sample(frac=1, random_state=0)))
    pairs = pd.concat([survey.test, survey.ratings.head(50)])
    one, other = (recommender.ranker.scorer.blend.predict for recommender in (blended, shuffled))
    predictions = [
        predict(
            graph_of(data).known_pairs(
                data.user_ids.get_indexer(pairs.user), data.item_ids.get_indexer(pairs.item)
            )
        )
        for predict, data in ((one, survey), (other, shuffled.dataset))
    ]
    np.testing.assert_allclose(*predictions, atol=0.005)


def test_unknown_ids_and_no_pairs(survey, blended):
    scorer, ids = blended.ranker.scorer, np.array([-1, 0, -1])
    assert np.isfinite(scorer(scorer.graph.known_pairs(ids, np.array([0, -1, -1]))).ratings).all()
    assert not len(scorer(scorer.graph.known_pairs(ids[:0], ids[:0])).ratings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(2400, 1), (1, 2400), (1200, 2), (60, 40)])
@pytest.mark.parametrize("is_constant", [False, True])
def test_degenerate_tables_give_finite_ratings(shape, is_constant):
    table = igpl.load_dataset(table_from(np.indices(shape).sum(0) % 5 + 1.0))
    if is_constant:
        table = table.with_split(replace(table.arrays, values=np.full(2400, 3.0)))
    pairs = graph_of(table).known_pairs(table.arrays.users[:20], table.arrays.items[:20])
    assert np.isfinite(Factorisation(table)(pairs)).all()


def test_a_factorisation_that_does_not_help_is_dropped(survey, monkeypatch):
    def upside_down(*arguments):
        return lambda pairs: 7 - factors_without(*arguments)(pairs)

    monkeypatch.setattr(calibration, "factors_without", upside_down)
    assert igpl.Recommender(survey).ranker.scorer.blend is None


@pytest.mark.slow
def test_an_evaluation_judges_the_blend_that_users_get(named):
    table = named("ml-100k")
    known = at_random(table.with_split(table.arrays)).known
    assert igpl.Recommender(known).ranker.scorer.blend is not None


def test_where_there_is_no_blend(survey, monkeypatch):
    def blend(dataset, model, **card):
        model = replace(model, card=model.card.model_copy(update=card))
        return igpl.Recommender(dataset, model).ranker.scorer.blend

    shipped = igpl.load_model()
    learned = replace(shipped, learned=Learned(sources=(Source.of(survey, HeldOut()),)))
    assert blend(survey, replace(shipped, mixer=None), mixes=False) is None
    assert blend(survey, learned) is None
    assert blend(survey, learned, started_from="another") is not None
    monkeypatch.setattr(factors, "_WORK", 10_000)
    assert blend(survey, shipped) is None
