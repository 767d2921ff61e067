import numpy as np
import pytest

import igpl_engine as igpl
from igpl_engine.core.metrics import ndcg
from tests.builders import random_dataset


def test_ndcg_discounts_by_place():
    assert ndcg(np.array([7, 1, 8]), np.array([7, 8])) == pytest.approx(1.5 / (1 + 1 / np.log2(3)))
    assert ndcg(np.arange(12), np.arange(50)) == pytest.approx(1)
    assert ndcg(np.arange(12), np.array([11])) == 0


def test_the_shipped_model_beats_both_baselines_on_data_that_it_never_saw(named):
    evaluation = igpl.evaluate(named("ml-100k"), users=40)
    model, biases, most_liked = evaluation.table.itertuples()
    assert (evaluation.ratings, evaluation.users, evaluation.too_sparse) == (20_000, 40, False)
    assert biases.rmse == pytest.approx(0.955, abs=0.001)
    assert model.rmse < 0.9
    assert model.ndcg > most_liked.ndcg > biases.ndcg


def test_sparse_data_is_called_too_sparse():
    evaluation = igpl.evaluate(random_dataset(0))
    assert evaluation.too_sparse
    assert "too sparse" in evaluation.verdict


def test_a_model_is_not_praised_on_its_own_training_data(bundled):
    assert "may flatter" in igpl.evaluate(bundled, users=0).verdict
