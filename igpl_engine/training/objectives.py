"""What a step learns from: known ratings, and for IGPL+ also what people chose to watch."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from torch import Tensor
from torch.nn import functional

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.path_counts import NEIGHBOURHOOD, neighbourhood, path_weights, shared_raters
from igpl_engine.graph.rating_graph import History, Pairs, RatingGraph, graph_of
from igpl_engine.networks.aggregation import on_device
from igpl_engine.networks.network import Network, Noise
from igpl_engine.networks.scorer import split_by_size
from igpl_engine.training.recipe import Recipe

# A share of one step's loss. Shares are summed, so they can run on separate threads.
Share = Callable[[], Tensor]

_SHARE_NODES = 200_000  # a larger batch is split, and its gradients summed
_POSITIVES, _NEGATIVES = 4, 12
_SHORTEST_HISTORY, _LONGEST_HISTORY = 0.85, 400  # rounded down, so that a few histories are empty
_STEPS_IN_A_NEIGHBOURHOOD = 25
_THEMED_SHARE, _THEME_SIZE, _THEME_POWER = 0.17, 10, 0.85


class Objective:
    """The loss of each step. It depends on the seed and the step alone, so a run can resume exactly."""

    def __init__(self, dataset: Dataset, network: Network, recipe: Recipe, parts: int) -> None:
        self.arrays, self.graph = dataset.arrays, graph_of(dataset)
        self.network, self.recipe, self.parts = network, recipe, parts
        self.genres = network.genre_table(dataset)
        self.steps_per_epoch = -(-len(self.arrays) // recipe.batch_size)
        self._order = lru_cache(1)(self._shuffle)
        self._ranking_graph = lru_cache(1)(self._draw_ranking_graph)

    def shares(self, step: int) -> tuple[list[Share], list[Share]]:
        """The shares of the mean squared rating error, and those of the rest of the loss."""
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, 0, step])
        epoch, batch = divmod(step, self.steps_per_epoch)
        rows = self._order(epoch)[batch * recipe.batch_size : (batch + 1) * recipe.batch_size]
        pairs = self.graph.known_pairs(self.arrays.users[rows], self.arrays.items[rows])
        ratings = self.arrays.values[rows]
        ranking_parts = min(max(self.parts // 2, 1), recipe.ranking_rows) if recipe.ranks else 0
        sizes = self.network.node_counts(self.graph, pairs)
        rating: list[Share] = [
            partial(self._rating_loss, pairs.take(part), ratings[part], len(rows), self._noise(rng))
            for part in split_by_size(sizes, _SHARE_NODES, max(self.parts - ranking_parts, 1))
        ]
        rest: list[Share] = []
        for part in range(ranking_parts):
            graph, chances = self._ranking_graph(step // _STEPS_IN_A_NEIGHBOURHOOD if self._is_large else 0)
            n_rows = len(range(part, recipe.ranking_rows, ranking_parts))
            if chances[-1] > 0:
                rest.append(partial(self._ranking_loss, graph, chances, n_rows, self._noise(rng)))
        if recipe.rating_penalty and recipe.architecture != "igpl-plus" and recipe.layer == "rgcn":
            rest.append(lambda: recipe.rating_penalty * self.network.adjacent_rating_penalty())
        return rating, rest

    @property
    def _is_large(self) -> bool:
        return self.graph.most_raters > NEIGHBOURHOOD

    def _noise(self, rng: np.random.Generator) -> Noise:
        return Noise(int(rng.integers(1, 2**31)), self.recipe.edge_dropout)

    def _shuffle(self, epoch: int) -> np.ndarray:
        order = np.arange(len(self.arrays), dtype=np.int32)
        np.random.default_rng([self.recipe.seed, 1, epoch]).shuffle(order)
        return order

    def _run(self, graph: RatingGraph, pairs: Pairs, noise: Noise) -> Tensor:
        return self.network(self.network.extract(graph, pairs, noise), self.genres, noise)

    def _in_network_units(self, graph: RatingGraph, ratings: np.ndarray, like: Tensor) -> Tensor:
        offset, slope = self.network.rating_units(graph)
        return on_device(((ratings - offset) / slope).astype(np.float32), like)

    def _rating_loss(self, pairs: Pairs, ratings: np.ndarray, batch_size: int, noise: Noise) -> Tensor:
        predicted = self._run(self.graph, pairs, noise)[:, 0]
        wanted = self._in_network_units(self.graph, ratings, predicted)
        return functional.mse_loss(predicted, wanted, reduction="sum") / batch_size

    def _draw_ranking_graph(self, draw: int) -> tuple[RatingGraph, np.ndarray]:
        """The graph that lists are learned on, and its users' cumulative chances of being drawn.

        On a large graph that is someone's neighbourhood, as it is when a list is served.
        """
        graph = self.graph
        if self._is_large:
            row = np.random.default_rng([self.recipe.seed, 2, draw]).integers(len(self.arrays))
            graph = graph.among(neighbourhood(graph, graph.history(self.arrays.users[row])))
        return graph, np.cumsum(np.where(graph.user_degrees > 1, graph.user_degrees**0.25, 0))

    def _ranking_loss(self, graph: RatingGraph, chances: np.ndarray, n_rows: int, noise: Noise) -> Tensor:
        rng = np.random.default_rng(noise.seed)
        users = np.searchsorted(chances, rng.random(n_rows) * chances[-1], side="right")
        histories, items, ratings, log_chances = zip(
            *(_draw_row(graph, user, rng) for user in users), strict=True
        )
        output = self._run(graph, graph.overlay_pairs(list(zip(histories, items, strict=True))), noise)
        rating, watch, like, _ = output.view(n_rows, -1, 4).unbind(2)
        wanted = self._in_network_units(graph, np.stack(ratings), rating)

        # Sampled softmax: each watched item against the row's unwatched ones, less each draw's log chance.
        logits = watch - on_device(np.stack(log_chances), watch)
        unwatched = logits[:, _POSITIVES:].logsumexp(1, keepdim=True)
        loss = functional.softplus(unwatched - logits[:, :_POSITIVES])
        loss = loss + 0.25 * (rating[:, :_POSITIVES] - wanted).square()
        liked = (wanted > 0).to(like.dtype)
        loss = loss + functional.binary_cross_entropy_with_logits(
            like[:, :_POSITIVES], liked, reduction="none"
        )
        return 0.5 * loss.sum() / (_POSITIVES * self.recipe.ranking_rows)


def _draw_row(
    graph: RatingGraph, user: int, rng: np.random.Generator
) -> tuple[History, np.ndarray, np.ndarray, np.ndarray]:
    """A user with a cut history, as if they were new: the history, then items that they did and did not
    go on to rate, the former's ratings, and the log of each item's chance of being drawn as the latter.
    """
    whole = graph.history(user)
    order = rng.permutation(len(whole.items))
    if len(order) > 3 * _THEME_SIZE and rng.random() < _THEMED_SHARE:
        # A newcomer's first ratings are often of one kind, and then they want more of that kind.
        alike = shared_raters(graph, whole.items[order[0]])[whole.items]
        alike /= (graph.item_degrees[whole.items] + 5) ** _THEME_POWER
        order = rng.permutation(np.argsort(-alike)[:_THEME_SIZE])
        length = rng.integers(3, _THEME_SIZE - _POSITIVES + 1)
    else:
        length = _SHORTEST_HISTORY * (_LONGEST_HISTORY / _SHORTEST_HISTORY) ** rng.random()
    shown, hidden = np.split(order, [min(int(length), int(0.85 * len(order)))])
    history = History(whole.items[shown], whole.ratings[shown], user)
    positives = np.resize(hidden, _POSITIVES)

    # Items that the path counts favour are the ones a list must choose between, so they are drawn most.
    weights = path_weights(graph, history).astype(np.float64) ** 0.8 + 1e-12
    positive_weights = weights[whole.items[positives]]
    weights[whole.items] = 1e-18
    cumulative = np.cumsum(weights)
    negatives = np.searchsorted(
        cumulative, (np.arange(_NEGATIVES) + rng.random()) / _NEGATIVES * cumulative[-1]
    )
    log_chances = np.log(np.concatenate([positive_weights, weights[negatives]]) / cumulative[-1])
    items = np.concatenate([whole.items[positives], negatives])
    return history, items, whole.ratings[positives], log_chances.astype(np.float32)
