"""IGPL+'s compiled features and the path counts, against the same formulas on a dense matrix."""

import numpy as np
import pytest

from igpl_engine.graph import context, path_counts
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import DAMPING, graph_of
from tests.builders import random_dataset, untrained

HISTORY = History(np.array([1, 4, 9, 17, 22, 30]), np.array([5.0, 1.0, 3.0, 4.0, 2.0, 5.0]))


def matrix(dataset):
    ratings = np.full((len(dataset.user_ids), len(dataset.items)), np.nan)
    ratings[dataset.arrays.users, dataset.arrays.items] = dataset.arrays.values
    return ratings


def size(degree):
    return np.log1p(degree) / 3 - 1


def describe_side(edges, own, others_own, ratings, bias, degrees, others_degrees, n_ratings):
    """One side's features by column, and its summary. `edges` holds residuals [own nodes, others], or NaN."""
    linked, residuals = ~np.isnan(edges), np.nan_to_num(edges)
    overlap, others, count = linked.sum(1), len(others_own), len(own) + DAMPING
    cosine = overlap / np.sqrt((1 + degrees) * (1 + others))
    agreement = residuals @ others_own
    correlation = agreement / (np.sqrt((linked @ others_own**2) * (residuals**2).sum(1)) + 3)
    by_chance = degrees * others_degrees.sum() / (n_ratings + 1)
    lift = (overlap + 0.5) / (by_chance + 0.5)
    features = {
        context.RESIDUAL: own,
        context.RATING: ratings,
        context.SIZE: size(degrees),
        context.BIAS: bias,
        context.OVERLAP: 1.5 * size(overlap) + 0.5,
        context.COSINE: 4 * cosine - 1,
        context.SHARE_OF_OTHERS: 2 * overlap / (1 + others) - 0.5,
        context.SHARE_OF_OWN: 2 * overlap / (1 + degrees) - 0.5,
        context.LIFT: np.log(lift),
        context.RARE_OVERLAP: np.log(0.02 + linked @ (1 + others_degrees) ** -0.5 / np.sqrt(1 + degrees)) + 2,
        context.CORRELATION: 3 * correlation,
        context.AGREEMENT: agreement / np.sqrt(overlap + 3) / 2,
    }
    summary = {
        context.TARGET_SIZE: size(len(own)),
        context.TARGET_SPREAD: 2 * np.sqrt((own @ own + 0.7 * DAMPING) / count) - 1.6,
        context.MEAN_RATING: ratings.sum() / count,
        context.MEAN_SIZE: size(degrees).sum() / count,
        context.SKEW: (own**3).sum() / count,
        context.MEAN_BIAS: bias.sum() / count,
        context.BIAS_TREND: 6 * own @ (bias - bias.sum() / count) / count,
        context.SIZE_TREND: 6 * own @ (size(degrees) - size(degrees).sum() / count) / count,
        context.MEAN_LIFT: np.log(lift).sum() / count,
        context.TOTAL_LIFT: np.log((overlap.sum() + 0.5) / (by_chance.sum() + 0.5)),
        context.PAIR_LIFT: np.log((overlap @ (overlap - 1) + 0.5) / (by_chance @ by_chance + 0.5)),
    }
    weightings = [4 * cosine, (4 * cosine) ** 3, 10 * correlation.clip(0) ** 2, lift.clip(0, 4) ** 3 / 4]
    for column, weights in enumerate(weightings, context.NEARNESS):
        summary[column] = np.log(weights.sum() + 0.01) / 3
    return features, summary


@pytest.mark.parametrize("seed", range(3))
def test_context_features_equal_their_formulas(seed):
    dataset = random_dataset(seed, density=0.4)
    graph, network = graph_of(dataset), untrained(dataset, "igpl-plus", cap=None)
    adjacency, items = graph.adjacency, HISTORY.items
    z, mine = (
        (values - adjacency.mean) / adjacency.deviation for values in (matrix(dataset), HISTORY.ratings)
    )
    user_bias, item_bias = np.split(adjacency.bias[:-1], [graph.n_users])
    my_bias = (mine - item_bias[items]).sum() / (len(items) + DAMPING)
    for target in np.setdiff1d(np.arange(graph.n_items), items):
        batch = network.extract(graph, graph.overlay_pairs([(HISTORY, np.array([target]))]))
        raters = batch.catalogue_rows[batch.sides == 1] + graph.n_users
        assert set(raters) == set(np.flatnonzero(~np.isnan(z[:, target])))
        edges = z[raters][:, items] - user_bias[raters, None] - item_bias[items]
        own = mine - item_bias[items] - my_bias, z[raters, target] - user_bias[raters] - item_bias[target]
        degrees = graph.item_degrees[items], graph.user_degrees[raters]
        sides = (
            describe_side(edges.T, *own, mine, item_bias[items], *degrees, graph.n_ratings),
            describe_side(
                edges, *own[::-1], z[raters, target], user_bias[raters], *degrees[::-1], graph.n_ratings
            ),
        )
        for side, (features, summary) in enumerate(sides):
            found = batch.x[batch.sides == side].T[list(features)]
            np.testing.assert_allclose(found, list(features.values()), atol=1e-4)
            np.testing.assert_allclose(
                batch.summaries[0, side, list(summary)], list(summary.values()), atol=1e-4
            )
        np.testing.assert_allclose(
            batch.summaries[0, :, context.TARGET_BIAS], [my_bias, item_bias[target]], atol=1e-5
        )
        assert len(batch.residuals) == np.count_nonzero(~np.isnan(edges))
        np.testing.assert_allclose(batch.residuals, edges[batch.users - len(items), batch.items], atol=1e-5)


def test_a_cap_keeps_the_most_alike_and_leaves_the_summaries_whole():
    dataset = random_dataset(4, density=0.5)
    graph = graph_of(dataset)
    pairs = graph.overlay_pairs([(HISTORY, np.array([graph.item_degrees.argmax()]))])
    whole, capped = (untrained(dataset, "igpl-plus", cap=cap).extract(graph, pairs) for cap in (None, 5))
    np.testing.assert_array_equal(whole.summaries, capped.summaries)
    raters = whole.x[whole.sides == 1]
    degrees = graph.user_degrees[whole.catalogue_rows[whole.sides == 1] + graph.n_users]
    cosine = (raters[:, context.COSINE] + 1) / 4 + 0.01 / np.sqrt(degrees + 1)
    likeness = cosine * (1 + 2 * raters[:, context.CORRELATION].clip(0) / 3)
    wanted = whole.catalogue_rows[whole.sides == 1][np.argsort(-likeness)[:5]]
    assert set(capped.catalogue_rows[capped.sides == 1]) == set(wanted)


def test_path_counts_equal_their_formulas():
    dataset = random_dataset(3, density=0.4)
    graph, ratings = graph_of(dataset), matrix(dataset)
    mean, deviation = np.nanmean(ratings), np.nanstd(ratings)
    gaps = (ratings[:, HISTORY.items] - HISTORY.ratings) / deviation
    likeness = np.nansum(4 / (4 + gaps**2), 1) / np.sqrt(graph.user_degrees + 10)
    np.testing.assert_allclose(path_counts.user_likeness(graph, HISTORY), likeness, rtol=1e-5)
    assert set(path_counts.neighbourhood(graph, HISTORY, 7)) == set(np.argsort(-likeness)[:7])
    liking = np.nan_to_num((0.5 + 0.35 * (ratings - mean) / deviation).clip(0.05))
    wanted = ((likeness / likeness.max()) ** 3 + 0.001) / np.sqrt(graph.user_degrees + 10) @ liking
    np.testing.assert_allclose(path_counts.path_weights(graph, HISTORY), wanted, rtol=1e-4)
    raters = np.flatnonzero(~np.isnan(ratings[:, 4]))
    wanted = graph.user_degrees[raters] ** -0.5 @ liking[raters]
    np.testing.assert_allclose(path_counts.shared_raters(graph, 4), wanted, rtol=1e-4)


def test_a_neighbourhood_of_busy_users_is_cut_to_the_most_alike(monkeypatch):
    graph = graph_of(random_dataset(3, density=0.4))
    alike = np.argsort(-path_counts.user_likeness(graph, HISTORY))
    monkeypatch.setattr(path_counts, "_FEWEST_USERS", 2)
    for ratings, users in ((graph.user_degrees[alike[:5]].sum(), 5), (1, 2)):
        monkeypatch.setattr(path_counts, "_MOST_RATINGS", ratings)
        assert list(path_counts.neighbourhood(graph, HISTORY, 20)) == sorted(alike[:users])
