"""What every model promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

import igpl_engine as igpl
from igpl_engine.core.dataset import RatingArrays, Scale
from tests.builders import random_dataset, with_values

MINE = {"1": 4.5, "47": 3.5, "2571": 5, "1214": 5, "597": 1}


def test_a_list_is_ranked_and_holds_nothing_already_seen(each):
    first = each.recommend(MINE)
    assert list(first.columns) == ["rank", "item", "title", "predicted_rating", "score"]
    assert list(first["rank"]) == list(range(1, 11))
    assert first.score.is_monotonic_decreasing
    assert first.predicted_rating.between(0.5, 5).all()
    assert not set(first.item) & set(MINE)
    later = each.recommend(igpl.Profile(MINE, dismissed=set(first.item[:2])), n=8)
    assert list(later.item) == list(first.item[2:])
    assert first.item[0] not in set(each.recommend(igpl.Profile(MINE, seen={first.item[0]})).item)


def test_no_ratings_give_the_most_liked(each, bundled):
    ratings = bundled.ratings
    liked = ratings[ratings.rating > ratings.rating.mean()].item.value_counts()
    assert list(liked[each.recommend({}, filters=igpl.Filters(whole_series=True)).item]) == list(liked[:10])


def test_neither_other_people_nor_the_order_of_rating_changes_a_list(each):
    alone = each.recommend(MINE)
    with ThreadPoolExecutor(3) as pool:
        lists = list(pool.map(each.recommend, [{"356": 5}, dict(reversed(MINE.items())), {"1": 0.5}]))
    pd.testing.assert_frame_equal(lists[1], alone)


def test_a_score_does_not_depend_on_the_rest_of_the_batch(each, bundled):
    pairs = bundled.ratings.sample(60, random_state=0)
    together = each.predict(pairs).predicted_rating
    apart = [each.predict(pairs[row : row + 1]).predicted_rating.item() for row in range(len(pairs))]
    np.testing.assert_allclose(together, apart, atol=1e-4)
    np.testing.assert_allclose(each.predict(pairs[::-1]).predicted_rating[::-1], together, atol=1e-4)


def test_a_new_users_own_rating_of_the_target_never_reaches_its_subgraph(each):
    scores = [each.score(MINE | extra, ["318"]) for extra in ({}, {"318": 0.5}, {"318": 5})]
    pd.testing.assert_frame_equal(scores[0], scores[1])
    pd.testing.assert_frame_equal(scores[0], scores[2])


def test_a_known_users_rating_of_the_target_never_reaches_its_subgraph(each, bundled):
    # IGPL+ standardises by the whole data set, so a trace of every rating is in every score.
    trace = 0.01 if each.model.architecture == "igpl-plus" else 0
    degrees = np.bincount(bundled.arrays.items)[bundled.arrays.items]
    for row in (degrees.argmin(), np.flatnonzero(degrees == 3)[0], degrees.argmax()):
        predictions = []
        for rating in (0.5, 5.0):
            values = bundled.arrays.values.copy()
            values[row] = rating
            changed = igpl.Recommender(with_values(bundled, values), each.model)
            predictions.append(changed.predict(bundled.ratings[row : row + 1]).predicted_rating.item())
        assert abs(predictions[0] - predictions[1]) <= trace


def test_predict_keeps_rows_and_is_sensible_for_strangers(each):
    pairs = pd.DataFrame(
        {
            "user": ["15", "nobody", "nobody", "15", "nobody"],
            "item": ["1", "318", "1562", "new", "new"],
            "note": list("abcde"),
        },
        index=[5, 4, 3, 2, 1],
    )
    result = each.predict(pairs)
    pd.testing.assert_frame_equal(result.drop(columns="predicted_rating"), pairs)
    known, acclaimed, panned, new_item, strangers = result.predicted_rating
    assert acclaimed > 3.9
    assert panned < 3
    assert 2 < new_item < 4
    assert 3 < strangers < 4
    assert each.predict(pd.DataFrame({"user": [15], "item": [1.0]})).predicted_rating[0] == pytest.approx(
        known, abs=1e-4
    )
    assert each.predict(pairs[:0]).empty


def test_any_checkpoint_works_on_any_scale(each, bundled):
    rescaled = with_values(bundled, 20 * bundled.arrays.values - 50, Scale(-40, 50, 10))
    pairs = bundled.ratings.sample(50, random_state=1)
    predicted = igpl.Recommender(rescaled, each.model).predict(pairs).predicted_rating
    np.testing.assert_allclose((predicted + 50) / 20, each.predict(pairs).predicted_rating, atol=0.01)


@pytest.mark.parametrize("kept", [1, 3, None])
def test_tiny_and_constant_data_give_finite_answers(each, kept):
    dataset = random_dataset(0)
    arrays = dataset.arrays.take(slice(kept))
    dataset = dataset.with_split(RatingArrays(arrays.users, arrays.items, np.full(len(arrays), 4.0)))
    recommender = igpl.Recommender(dataset, each.model)
    unrated = dataset.item_ids.difference(dataset.ratings.item[:1])[0]
    for mine in ({}, {unrated: 2}):
        listed = recommender.recommend(mine, reasons=True)
        assert len(listed) > 0
        assert np.isfinite(listed.score).all()
        is_rated = listed.item.isin(dataset.ratings.item) | recommender.ranker.rates_cold_items
        assert np.isfinite(listed.predicted_rating).equals(is_rated)


@pytest.mark.parametrize("length", [5, 150])
def test_an_effect_is_the_drop_without_that_rating(each, bundled, length):
    theirs = bundled.ratings[bundled.ratings.user == "73"].sample(length, random_state=0)
    mine = dict(zip(theirs.item, theirs.rating, strict=True))
    item, score = each.recommend(mine).loc[0, ["item", "score"]]
    reasons = each.explain(mine, item)
    assert list(reasons.columns) == ["item", "title", "rating", "effect"]
    assert reasons.effect.is_monotonic_decreasing
    assert len(reasons) == 5 if length == 5 else 10 <= len(reasons) < length
    for reason in reasons.iloc[[0, 2, -1]].itertuples():
        assert reason.rating == mine[reason.item]
        without = {key: rating for key, rating in mine.items() if key != reason.item}
        assert reason.effect == pytest.approx(score - each.score(without, [item]).score[0], abs=1e-4)


def test_a_subgraph_shows_the_datas_own_ratings(each, bundled):
    subgraph = each.subgraph(MINE, "924")
    graph, data = subgraph.to_networkx(), subgraph.to_pyg()
    assert [graph.nodes[node]["id"] for node in (0, 1)] == ["you", "924"]
    assert not graph.has_edge(0, 1)
    known = bundled.ratings.set_index(["user", "item"]).rating.to_dict() | {
        ("you", i): r for i, r in MINE.items()
    }
    ids = subgraph.nodes["id"].to_numpy()
    assert [known[ids[user], ids[item]] for user, item, _ in subgraph.edges.itertuples(index=False)] == list(
        subgraph.edges.rating
    )
    assert data.validate()
    assert (data.num_nodes, data.num_edges) == (len(graph), 2 * graph.size())
    assert data.x.argmax(1).tolist() == list(subgraph.nodes.label)
    assert subgraph.true_rating is None
    assert each.subgraph(MINE, "1").true_rating == 4.5


def test_a_saved_model_predicts_the_same(each, bundled, tmp_path):
    each.model.save(tmp_path / "copy.safetensors")
    copy = igpl.load_model(tmp_path / "copy.safetensors")
    assert copy.card == each.model.card
    pd.testing.assert_frame_equal(igpl.Recommender(bundled, copy).recommend(MINE), each.recommend(MINE))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(each, bundled):
    pairs = bundled.ratings.sample(200, random_state=0)
    cpu, cuda = (igpl.Recommender(bundled, each.model, device).predict(pairs) for device in ("cpu", "cuda"))
    assert np.quantile(np.abs(cpu.predicted_rating - cuda.predicted_rating), 0.98) < 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.score(MINE, ["no such"]), "no film with the id 'no such'"),
        (lambda r: r.recommend({"1": 7}), "from 0.5 to 5"),
        (lambda r: r.recommend({"1": float("nan")}), "from 0.5 to 5"),
        (lambda r: r.recommend({"1": "good"}), "from 0.5 to 5"),
        (lambda r: r.recommend(1), "dict from item id"),
        (lambda r: r.recommend("nobody"), "no user 'nobody'"),
        (lambda r: r.recommend(MINE, n=0), "1 or more"),
        (lambda r: r.recommend(igpl.Profile(MINE, catalogue="other")), "another catalogue"),
        (lambda r: r.explain(MINE, "no such"), "no film"),
        (lambda r: r.predict(pd.DataFrame({"a": [1]})), "user and item"),
        (lambda r: igpl.Recommender(r.dataset, device="abacus"), "no device 'abacus'"),
        (lambda r: igpl.Recommender("bundled"), "load_dataset"),
    ],
)
def test_mistakes_get_a_clear_message(default, call, message):
    with pytest.raises(igpl.IgplError, match=message):
        call(default)
