"""Each compiled signal beside the same thing in dense matrices. The data is small, so no list is cut."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.runtime.devices import CPU
from igpl_engine.signals import features
from igpl_engine.signals.algebra import BANDS, FACTOR_POWER, FACTOR_RIDGE, FACTORS, RIDGES
from igpl_engine.signals.attributes import words
from igpl_engine.signals.facts import FORECAST
from igpl_engine.signals.fitting import CONFIDENCE
from igpl_engine.signals.index import build_index
from igpl_engine.signals.reading import Reading, Signals
from igpl_engine.signals.spreading import CLOSE
from igpl_engine.signals.standing import NEIGHBOURS_SIZE, PULL, REACH
from igpl_engine.signals.views import ALL, DISLIKED, JUST_NOW, LAST, LIKED, VIEWS, views_of
from tests.builders import random_dataset, table_of


def matrix_of(dataset):
    x = np.zeros((len(dataset.user_ids), len(dataset.items)))
    x[dataset.arrays.users, dataset.arrays.items] = 1
    return x


def dense(related, width, column=0):
    matrix = np.zeros((len(related.bounds) - 1, width))
    matrix[np.repeat(range(len(matrix)), np.diff(related.bounds)), related.items] = related.values[:, column]
    return matrix


def raw_signals(signals, history):
    """[items, groups, views], and the views as [views, items]."""
    reading, n_items = Reading(signals, history), len(signals.degrees)
    views = np.zeros((VIEWS, n_items))
    views[:, reading.items] = reading.views.T
    return reading.raw(np.arange(n_items, dtype=np.int32)).reshape(n_items, -1, VIEWS), views


def close(found, expected):
    assert np.abs(expected).max() > 0
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())


@pytest.fixture(scope="module")
def case(dated, signals):
    user = np.bincount(dated.arrays.users).argsort()[-5]
    return (matrix_of(dated), user, *raw_signals(signals, events_of(dated).history(user)))


def test_walks_go_by_way_of_the_other_users(case):
    x, user, raw, views = case
    users, items = x.sum(1) + 2, x.sum(0) + 2
    alike = x @ (views / np.sqrt(items)).T / np.sqrt(users)[:, None]
    alike[user] = 0
    close(raw[:, features.WALK], x.T @ (alike / np.sqrt(users)[:, None]) * items[:, None] ** -0.25)
    sharpened = (alike[:, ALL] / alike[:, ALL].max()) ** 3 / np.sqrt(users)
    close(raw[:, features.USERS, CLOSE - VIEWS], x.T @ sharpened * items**-0.25)


def test_nearest_items_share_choosy_users(case):
    x, _, raw, views = case
    weighted = x / np.maximum(x.sum(1), 1)[:, None] ** 0.25 / np.sqrt(x.sum(0) + 2)
    near = weighted.T @ weighted
    np.fill_diagonal(near, 0)
    shares = near / (near.max(1, keepdims=True) + 1e-12)
    close(raw[:, features.NEAR], (views @ near).T)
    close(raw[:, features.NEARER], (views @ near**2).T)
    close(raw[:, features.NEAREST], (views @ shares**3).T)
    close(raw[:, features.NEAR_BACK], shares**2 @ views.T)


@pytest.mark.parametrize("n_users", [12, 90])  # with few users, the smaller matrix is inverted
def test_ridges_are_ease(n_users):
    dataset = random_dataset(1, n_users, n_items=70, density=0.6)
    signals, x = Signals(build_index(dataset, CPU), True), matrix_of(dataset)
    raw, views = raw_signals(signals, events_of(dataset).history(x.sum(1).argmax()))
    head = signals.index.ranks < len(signals.index.ridge_units)
    for ridge, (share, flat) in enumerate(RIDGES):
        penalty = share * x.sum(0)[head] + flat * x.sum() / x.any(1).sum()
        inverse = np.linalg.inv(x[:, head].T @ x[:, head] + np.diag(penalty))
        weights = np.eye(head.sum()) - inverse / inverse.diagonal()
        close(raw[head, features.RIDGE + ridge], (views[:, head] @ weights).T)


def test_bands_and_angles_come_from_the_singular_vectors(case):
    x, _, raw, views = case
    items = x.sum(0) + 2
    vectors = np.linalg.svd(x / np.sqrt(x.sum(1) + 2)[:, None] / np.sqrt(items))[2]
    vectors = vectors[: min(np.count_nonzero(x.sum(0)), np.count_nonzero(x.sum(1))) // 2]
    for band in range(2):
        part = vectors[BANDS[band] : BANDS[band + 1]]
        close(raw[:, features.BAND + band], (views * items**-0.25 @ part.T @ part * items**0.25).T)
    directions = vectors / (np.linalg.norm(vectors, axis=0) + 1e-6)
    cosines = np.maximum(directions.T @ directions, 0.01) * (1 - np.eye(len(items)))
    close(raw[:, features.ANGLE], cosines**2 @ views.T)


def test_the_fitted_signal_is_a_weighted_ridge_regression(case, signals):
    x, _, raw, views = case
    places = signals.index.spectrum[
        np.minimum(signals.index.ranks, len(signals.index.spectrum) - 1), :FACTORS
    ]
    factors = places * (x.sum(0)[:, None] + 2) ** FACTOR_POWER
    weights = 1 + CONFIDENCE * (views[ALL] > 0)
    ridge = FACTOR_RIDGE * np.square(factors).sum() / FACTORS + 1e-3
    system = (factors.T * weights) @ factors + ridge * np.eye(FACTORS)
    close(raw[:, features.FITTED], factors @ np.linalg.solve(system, (views @ factors).T))


def test_standings_compare_an_item_with_that_of_a_typical_event(case, signals):
    degrees, near = case[0].sum(0), dense(signals.index.nearest, case[0].shape[1])
    close_ones, sizes = (near / (near.max(1, keepdims=True) + 1e-12)) ** 4, np.log1p(degrees)
    weights = degrees * near.any(1)
    for column, values in {
        REACH: np.log(near.sum(1) + 1e-4),
        PULL: np.log1p((near > 0).sum(0)),
        NEIGHBOURS_SIZE: close_ones @ sizes / (close_ones.sum(1) + 1e-3) - sizes,
    }.items():
        centred = values - np.average(values, weights=weights)
        scaled = centred / np.sqrt(np.average(centred**2, weights=weights) + 0.01)
        close(signals.index.standings[:, column], 0.6 * scaled.clip(-4, 4) * near.any(1))


def test_the_randomised_spectrum_finds_planted_groups():
    rng = np.random.default_rng(0)
    rows = [
        (user, 150 * (user % 4) + item, None, None)
        for user in range(1300)
        for item in rng.choice(150, 12, False)
    ]
    dataset = table_of([(str(user), str(item), *rest) for user, item, *rest in rows])
    index, groups = build_index(dataset, CPU), dataset.item_ids.astype(int).to_numpy() // 150
    smoothest = index.spectrum[index.ranks, :4]
    smoothest /= np.linalg.norm(smoothest, axis=1, keepdims=True)
    np.testing.assert_allclose(smoothest @ smoothest.T, groups[:, None] == groups, atol=0.02)


def test_moves_and_tokens_are_spread_from_each_view(case, signals):
    x, _, raw, views = case
    for move in range(4):
        close(raw[:, features.MOVE + move], (views @ dense(signals.index.moves, x.shape[1], move)).T)
    tags = dense(signals.index.tags, len(signals.index.tag_shares))
    close(raw[:, features.TAGS], tags @ (views @ tags).T)


def test_what_comes_next_is_counted_and_one_instant_has_no_order():
    dataset = table_of([("a", "x", None, 1), ("a", "y", None, 2), ("b", "p", None, 5), ("b", "q", None, 5)])
    x, y, p, q = dataset.item_ids.get_indexer(list("xypq"))
    following = dense(build_index(dataset, CPU).moves, 4)
    assert following[x, y] > 0 == following[y, x]
    assert following[p, q] == following[q, p] == pytest.approx(following[x, y] / 2)


def test_views_weigh_feeling_and_order(signals):
    history = History(np.arange(4), np.array([5, 1, np.nan, 5], np.float32), times=np.array([1, 2, 9, 9]))
    views = views_of(signals.index, history, True)
    assert (views[:, LIKED] > 0).tolist() == [True, False, False, True]
    assert (views[:, DISLIKED] > 0).tolist() == [False, True, False, False]
    close(views[:, LAST], np.array([0, 0, 0.5, 0.5]))
    fading = np.array([0.4**3, 0.4**2, 0.7, 0.7])
    close(views[:, JUST_NOW], fading / fading.sum())
    assert not views_of(signals.index, history._replace(times=np.full(4, 7)), True)[:, LAST].any()


def test_the_order_of_a_tables_rows_changes_no_feature(dated, signals):
    shuffled = dated.with_split(dated.arrays.take(np.random.default_rng(0).permutation(len(dated.arrays))))
    others, items = Signals(build_index(shuffled, CPU), True), np.arange(len(dated.items))
    found = [Reading(one, events_of(dated).history(3)).features(items) for one in (signals, others)]
    np.testing.assert_allclose(*(rows[order] for rows, order in found), atol=0.02)


def test_repeats_are_merged_into_a_weight_and_the_latest_time():
    log = table_of([("a", "x", None, 3), ("a", "y", None, 4), ("b", "x", None, 1), ("a", "x", None, 8)])
    weighted = log.with_split(replace(log.arrays, weights=np.array([2, 1, 1, 5], np.float32)))
    assert events_of(log).history(0).weights.tolist() == [2, 1]
    history = events_of(weighted).history(0)
    assert (history.weights.tolist(), history.times.tolist()) == ([7, 1], [8, 4])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("n_users", [100, 2000])
def test_cuda_gives_the_same_features(n_users):
    dataset = random_dataset(2, n_users, n_items=700, density=0.04)
    history, items = events_of(dataset).history(np.bincount(dataset.arrays.users).argmax()), np.arange(700)
    found = [
        Reading(Signals(build_index(dataset, torch.device(name)), True), history) for name in ("cpu", "cuda")
    ]
    np.testing.assert_allclose(
        *(rows[order] for rows, order in (one.features(items) for one in found)), atol=0.03
    )


def test_films_share_words_only_where_their_titles_begin_alike():
    titles = [
        "La La Land",
        "Shadow Land",
        "The Lord of the Rings: The Two Towers",
        "Lord of the Rings (1978)",
    ]
    items = pd.DataFrame({"item": list("abcd"), "title": titles})
    for is_films in (True, False):
        tokens = dense(words(items, is_films), 20)
        assert (tokens[0] @ tokens[1] > 0, tokens[2] @ tokens[3] > 0) == (not is_films, True)


def test_a_films_first_word_counts_only_if_it_is_rare_or_its_whole_name():
    crowd = [f"{word} {noun}" for word in ("Children of", "Alien") for noun in "abcdefg"]
    pairs = {
        ("Children of Men", "Children of the Corn"): False,
        ("In Bruges", "In Time"): False,
        ("Alien", "Alien: Covenant"): True,
        ("The Bourne Identity", "The Bourne Legacy"): True,
    }
    titles = [title for pair in pairs for title in pair] + crowd
    tokens = dense(words(pd.DataFrame({"item": map(str, range(len(titles))), "title": titles}), True), 40)
    assert ((tokens[0:8:2] * tokens[1:8:2]).sum(1) > 0).tolist() == list(pairs.values())


@pytest.mark.parametrize("has_fashions", [True, False])
def test_the_forecast_follows_recent_events_only_where_they_have_foretold_the_next(has_fashions):
    rng, moments = np.random.default_rng(0), np.arange(20_000)
    items = (
        moments // 500 + rng.integers(8, size=len(moments))
        if has_fashions
        else rng.integers(47, size=len(moments))
    )
    rows = [
        (f"u{moment // 2}", str(item), None, 10**9 + moment)
        for moment, item in zip(moments, items, strict=True)
    ]
    dataset = table_of(rows)
    forecast = build_index(dataset, CPU).facts[dataset.item_ids.get_indexer(["10", "44"]), FORECAST]
    assert forecast[1] - forecast[0] > 3 if has_fashions else abs(forecast).max() < 0.3
