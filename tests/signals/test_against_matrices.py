"""Each compiled signal beside the same thing in dense matrices. The data is small, so no list is cut."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.signals import scaling
from igpl_engine.signals.directions import directions_of
from igpl_engine.signals.facts import FORECAST
from igpl_engine.signals.families.ease import PENALTIES, ease_of
from igpl_engine.signals.families.factors import CONFIDENCE, FACTORS, POWER, RIDGE
from igpl_engine.signals.families.nearest_items import nearest_of
from igpl_engine.signals.families.standing import NEIGHBOURS_SIZE, PULL, REACH, standings_of
from igpl_engine.signals.families.transitions import transitions_of
from igpl_engine.signals.index import index_of
from igpl_engine.signals.spectrum import BANDS
from igpl_engine.signals.tokens import tokens_of, word_flags
from igpl_engine.signals.views import ALL, DISLIKED, JUST_NOW, LAST, LIKED, VIEWS, views_of
from tests.builders import random_dataset, table_of
from tests.signals.reading import close, dense, features_of, raw_signals


def matrix_of(dataset):
    x = np.zeros((len(dataset.user_ids), len(dataset.items)))
    x[dataset.arrays.users, dataset.arrays.items] = 1
    return x


@pytest.fixture(scope="module")
def case(dated):
    user = np.bincount(dated.arrays.users).argsort()[-5]
    return (matrix_of(dated), user, *raw_signals(dated, events_of(dated).history(user)))


@pytest.mark.parametrize(  # a few users are reached, nearly all, and more than the cache holds
    ("n_users", "density"), [(60, 0.1), (60, 0.5), pytest.param(9000, 0.3, marks=pytest.mark.slow)]
)
def test_walks_go_by_way_of_the_other_users(n_users, density):
    dataset = random_dataset(0, n_users, n_items=40, density=density)
    x, user = matrix_of(dataset), np.bincount(dataset.arrays.users).argsort()[-5]
    raw, views = raw_signals(dataset, events_of(dataset).history(user))
    users, items = x.sum(1) + 2, x.sum(0) + 2
    alike = x @ (views / np.sqrt(items)).T / np.sqrt(users)[:, None]
    alike[user] = 0
    close(raw("walks.walk"), x.T @ (alike / np.sqrt(users)[:, None]) * items[:, None] ** -0.25)
    sharpened = (alike[:, ALL] / alike[:, ALL].max()) ** 3 / np.sqrt(users)
    close(raw("walks.close"), x.T @ sharpened * items**-0.25)
    close(raw("walks.shared_users"), x.T @ (alike[:, ALL] > 0) / items)


def test_nearest_items_share_choosy_users(case):
    x, _, raw, views = case
    weighted = x / np.maximum(x.sum(1), 1)[:, None] ** 0.25 / np.sqrt(x.sum(0) + 2)
    near = weighted.T @ weighted
    np.fill_diagonal(near, 0)
    shares = near / (near.max(1, keepdims=True) + 1e-12)
    close(raw("nearest_items.near"), (views @ near).T)
    close(raw("nearest_items.nearer"), (views @ near**2).T)
    close(raw("nearest_items.nearest"), (views @ shares**3).T)
    close(raw("nearest_items.back"), shares**2 @ views.T)


@pytest.mark.parametrize("n_users", [12, 90])  # with few users, the smaller matrix is inverted
def test_ease_is_a_ridge_regression_on_the_other_items(n_users):
    dataset = random_dataset(1, n_users, n_items=70, density=0.6)
    x = matrix_of(dataset)
    raw, views = raw_signals(dataset, events_of(dataset).history(x.sum(1).argmax()))
    head = index_of(dataset).ranks < len(ease_of(dataset).units)
    for name, (share, flat) in zip(("sharp", "smooth"), PENALTIES, strict=True):
        penalty = share * x.sum(0)[head] + flat * x.sum() / x.any(1).sum()
        inverse = np.linalg.inv(x[:, head].T @ x[:, head] + np.diag(penalty))
        weights = np.eye(head.sum()) - inverse / inverse.diagonal()
        close(raw(f"ease.{name}")[head], (views[:, head] @ weights).T)


def test_bands_and_angles_come_from_the_singular_vectors(case):
    x, _, raw, views = case
    items = x.sum(0) + 2
    vectors = np.linalg.svd(x / np.sqrt(x.sum(1) + 2)[:, None] / np.sqrt(items))[2]
    vectors = vectors[: min(np.count_nonzero(x.sum(0)), np.count_nonzero(x.sum(1))) // 2]
    for band in range(2):
        part = vectors[BANDS[band] : BANDS[band + 1]]
        close(raw(f"spectrum.band{band + 1}"), (views * items**-0.25 @ part.T @ part * items**0.25).T)
    directions = vectors / (np.linalg.norm(vectors, axis=0) + 1e-6)
    cosines = np.maximum(directions.T @ directions, 0.01) * (1 - np.eye(len(items)))
    close(raw("spectrum.angle"), cosines**2 @ views.T)


def test_the_fitted_signal_is_a_weighted_ridge_regression(case, dated):
    x, _, raw, views = case
    places = directions_of(dated).of(slice(None), FACTORS)
    factors = places * (x.sum(0)[:, None] + 2) ** POWER
    weights = 1 + CONFIDENCE * (views[ALL] > 0)
    ridge = RIDGE * np.square(factors).sum() / FACTORS + 1e-3
    system = (factors.T * weights) @ factors + ridge * np.eye(FACTORS)
    close(raw("factors.fitted"), factors @ np.linalg.solve(system, (views @ factors).T))


def test_standings_compare_an_item_with_that_of_a_typical_event(case, dated):
    degrees, near = case[0].sum(0), dense(nearest_of(dated), case[0].shape[1])
    close_ones, sizes = (near / (near.max(1, keepdims=True) + 1e-12)) ** 4, np.log1p(degrees)
    weights = degrees * near.any(1)
    for column, values in {
        REACH: np.log(near.sum(1) + 1e-4),
        PULL: np.log1p((near > 0).sum(0)),
        NEIGHBOURS_SIZE: close_ones @ sizes / (close_ones.sum(1) + 1e-3) - sizes,
    }.items():
        centred = values - np.average(values, weights=weights)
        scaled = centred / np.sqrt(np.average(centred**2, weights=weights) + 0.01)
        close(standings_of(dated).values[:, column], 0.6 * scaled.clip(-4, 4) * near.any(1))


def test_the_randomised_spectrum_finds_planted_groups():
    rng = np.random.default_rng(0)
    rows = [
        (user, 150 * (user % 4) + item, None, None)
        for user in range(1300)
        for item in rng.choice(150, 12, False)
    ]
    dataset = table_of([(str(user), str(item), *rest) for user, item, *rest in rows])
    groups = dataset.item_ids.astype(int).to_numpy() // 150
    smoothest = directions_of(dataset).of(slice(None), 4)
    smoothest /= np.linalg.norm(smoothest, axis=1, keepdims=True)
    np.testing.assert_allclose(smoothest @ smoothest.T, groups[:, None] == groups, atol=0.02)


def test_transitions_and_tokens_are_spread_from_each_view(case, dated):
    x, _, raw, views = case
    for kind, name in enumerate(("next", "after", "before", "around")):
        close(raw(f"transitions.{name}"), (views @ dense(transitions_of(dated), x.shape[1], kind)).T)
    tags = dense(tokens_of(dated).tags, len(tokens_of(dated).tag_shares))
    close(raw("attributes.tags"), tags @ (views @ tags).T)


def test_a_signal_is_measured_against_the_references():
    values = np.random.default_rng(0).normal(size=(30, 2 * VIEWS)).astype(np.float32)
    sizes = np.sqrt(np.square(values[:20]).mean(0))
    close(scaling.relative(values, 20, False), 0.7 * scaling.squeezed(2.5 * values / sizes))
    sizes = sizes.reshape(2, VIEWS)
    sizes[:, [LIKED, DISLIKED]] = sizes[:, [ALL]]
    close(scaling.relative(values, 20, True), 0.7 * scaling.squeezed(2.5 * values / sizes.ravel()))


def test_what_comes_next_is_counted_and_one_instant_has_no_order():
    dataset = table_of([("a", "x", None, 1), ("a", "y", None, 2), ("b", "p", None, 5), ("b", "q", None, 5)])
    x, y, p, q = dataset.item_ids.get_indexer(list("xypq"))
    following = dense(transitions_of(dataset), 4)
    assert following[x, y] > 0 == following[y, x]
    assert following[p, q] == following[q, p] == pytest.approx(following[x, y] / 2)


def test_views_weigh_feeling_and_order(dated):
    history = History(np.arange(4), np.array([5, 1, np.nan, 5], np.float32), times=np.array([1, 2, 9, 9]))
    views = views_of(index_of(dated), history)
    assert (views[:, LIKED] > 0).tolist() == [True, False, False, True]
    assert (views[:, DISLIKED] > 0).tolist() == [False, True, False, False]
    close(views[:, LAST], np.array([0, 0, 0.5, 0.5]))
    fading = np.array([0.4**3, 0.4**2, 0.7, 0.7])
    close(views[:, JUST_NOW], fading / fading.sum())
    assert not views_of(index_of(dated), history._replace(times=np.full(4, 7)))[:, LAST].any()


def test_the_order_of_a_tables_rows_changes_no_feature(dated):
    shuffled = dated.with_split(dated.arrays.take(np.random.default_rng(0).permutation(len(dated.arrays))))
    found = [features_of(one, events_of(dated).history(3))[0] for one in (dated, shuffled)]
    np.testing.assert_allclose(*found, atol=0.02)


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
    history = events_of(dataset).history(np.bincount(dataset.arrays.users).argmax())
    found = [features_of(replace(dataset), history, device)[0] for device in ("cpu", "cuda")]
    np.testing.assert_allclose(*found, atol=0.03)


def test_films_share_words_only_where_their_titles_begin_alike():
    titles = [
        "La La Land",
        "Shadow Land",
        "The Lord of the Rings: The Two Towers",
        "Lord of the Rings (1978)",
    ]
    items = pd.DataFrame({"item": list("abcd"), "title": titles})
    for is_films in (True, False):
        tokens = word_flags(items.assign(year=2000 if is_films else None)).toarray()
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
    tokens = word_flags(
        pd.DataFrame({"item": map(str, range(len(titles))), "title": titles, "year": 2000})
    ).toarray()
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
    forecast = index_of(dataset).facts[dataset.item_ids.get_indexer(["10", "44"]), FORECAST]
    assert forecast[1] - forecast[0] > 3 if has_fashions else abs(forecast).max() < 0.3
