"""What every network learns from: batches of known ratings, each hidden from its own subgraph."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.rating_graph import RatingGraph, graph_of, graph_rows
from igpl_engine.networks.network import Gradient, Network, Noise
from igpl_engine.networks.scorer import split_by_size
from igpl_engine.runtime.cores import thread_count
from igpl_engine.runtime.workers import begin
from igpl_engine.training.recipe import Recipe
from igpl_engine.training.steps import Share

_SHARE_NODES = 200_000  # a larger batch is split, and its gradients summed
_MOST_PARTS = 4  # beyond this, a share of a batch is too small to be worth a thread


class RatingObjective:
    """The mean squared error of the ratings, and the network's penalty if it has one."""

    def __init__(self, dataset: Dataset, network: Network, recipe: Recipe, device: torch.device) -> None:
        self.arrays, self.graph = graph_rows(dataset), graph_of(dataset)
        self.network, self.recipe, self.is_on_cpu = network, recipe, device.type == "cpu"
        self.side_by_side = self.is_on_cpu and network.trains_side_by_side
        self.parts = min(thread_count(), _MOST_PARTS) if self.side_by_side else 1
        _, self.rating_unit = network.rating_units(self.graph)
        self.features = network.feature_table(dataset)
        self.steps_per_epoch = -(-len(self.arrays) // recipe.batch_size)
        self._order = lru_cache(1)(self._shuffle)

    def shares(self, step: int) -> tuple[list[Share], list[Share]]:
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, 0, step])
        epoch, batch = divmod(step, self.steps_per_epoch)
        rows = self._order(epoch)[batch * recipe.batch_size : (batch + 1) * recipe.batch_size]
        pairs = self.graph.known_pairs(self.arrays.users[rows], self.arrays.items[rows])
        wanted = self._to_network_units(self.graph, self.arrays.values[rows])
        parts = split_by_size(self.network.node_counts(self.graph, pairs), _SHARE_NODES, self.parts)
        rating: list[Share] = []
        for part in parts:
            noise = self._noise(rng)
            subgraphs: Callable[[], Any] = partial(self.network.extract, self.graph, pairs.take(part), noise)
            # Extract ahead while a core would be idle. On the CPU, a batch of many parts would not fit.
            if len(parts) <= self.parts or not self.is_on_cpu:
                subgraphs = begin(subgraphs).result
            rating.append(partial(self._rating_loss, subgraphs, noise, wanted[part], 1 / len(rows)))
        return rating, self._other_shares(step, rng)

    def _other_shares(self, step: int, rng: np.random.Generator) -> list[Share]:
        weight = getattr(self.recipe, "rating_penalty", 0.0)
        return [partial(self.network.penalty, weight)] if weight and self.network.has_penalty else []

    def _noise(self, rng: np.random.Generator) -> Noise:
        return Noise(int(rng.integers(1, 2**31)), getattr(self.recipe, "edge_dropout", 0.0))

    def _shuffle(self, epoch: int) -> np.ndarray:
        order = np.arange(len(self.arrays), dtype=np.int32)
        np.random.default_rng([self.recipe.seed, 1, epoch]).shuffle(order)
        return order

    def _to_network_units(self, graph: RatingGraph, ratings: np.ndarray) -> np.ndarray:
        offset, slope = self.network.rating_units(graph)
        return ((ratings - offset) / slope).astype(np.float32)

    def _rating_loss(
        self, subgraphs: Callable[[], Any], noise: Noise, wanted: np.ndarray, weight: float
    ) -> Tensor | Gradient:
        return self.network.squared_error(subgraphs(), self.features, noise, wanted, weight)
