"""What every network learns from: batches of known ratings, each hidden from its own subgraph."""

from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.rating_graph import Pairs, RatingGraph, graph_of
from igpl_engine.networks.network import RATING, Network, Noise, Outputs, on_device
from igpl_engine.networks.scorer import split_by_size
from igpl_engine.networks.workers import thread_count
from igpl_engine.training.recipe import Recipe
from igpl_engine.training.steps import Share

_SHARE_NODES = 200_000  # a larger batch is split, and its gradients summed
_MOST_PARTS = 4  # beyond this, a share of a batch is too small to be worth a thread


class RatingObjective:
    """The mean squared error of the ratings, and the network's penalty if it has one."""

    def __init__(self, dataset: Dataset, network: Network, recipe: Recipe, device: torch.device) -> None:
        self.arrays, self.graph = dataset.arrays, graph_of(dataset)
        self.network, self.recipe, self.side_by_side = network, recipe, network.trains_side_by_side
        self.parts = min(thread_count(), _MOST_PARTS) if device.type == "cpu" and self.side_by_side else 1
        _, self.rating_unit = network.rating_units(self.graph)
        self.genres = network.genre_table(dataset)
        self.steps_per_epoch = -(-len(self.arrays) // recipe.batch_size)
        self._order = lru_cache(1)(self._shuffle)

    def shares(self, step: int) -> tuple[list[Share], list[Share]]:
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, 0, step])
        epoch, batch = divmod(step, self.steps_per_epoch)
        rows = self._order(epoch)[batch * recipe.batch_size : (batch + 1) * recipe.batch_size]
        pairs = self.graph.known_pairs(self.arrays.users[rows], self.arrays.items[rows])
        ratings = self.arrays.values[rows]
        sizes = self.network.node_counts(self.graph, pairs)
        rating: list[Share] = [
            partial(self._rating_loss, pairs.take(part), ratings[part], len(rows), self._noise(rng))
            for part in split_by_size(sizes, _SHARE_NODES, self.parts)
        ]
        return rating, self._other_shares(step, rng)

    def _other_shares(self, step: int, rng: np.random.Generator) -> list[Share]:
        weight = self.recipe.rating_penalty
        return [lambda: weight * self.network.penalty()] if weight and self.network.has_penalty else []

    def _noise(self, rng: np.random.Generator) -> Noise:
        return Noise(int(rng.integers(1, 2**31)), self.recipe.edge_dropout)

    def _shuffle(self, epoch: int) -> np.ndarray:
        order = np.arange(len(self.arrays), dtype=np.int32)
        np.random.default_rng([self.recipe.seed, 1, epoch]).shuffle(order)
        return order

    def _run(self, graph: RatingGraph, pairs: Pairs, noise: Noise) -> Outputs:
        return self.network(self.network.extract(graph, pairs, noise), self.genres, noise)

    def _in_network_units(self, graph: RatingGraph, ratings: np.ndarray, like: Tensor) -> Tensor:
        offset, slope = self.network.rating_units(graph)
        return on_device(((ratings - offset) / slope).astype(np.float32), like)

    def _rating_loss(self, pairs: Pairs, ratings: np.ndarray, batch_size: int, noise: Noise) -> Tensor:
        predicted = self._run(self.graph, pairs, noise)[RATING]
        wanted = self._in_network_units(self.graph, ratings, predicted)
        return functional.mse_loss(predicted, wanted, reduction="sum") / batch_size
