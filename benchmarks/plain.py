"""The baseline: IGPL and IGMC from SciPy slices and torch-geometric's stock layers, in batches of 50.

Its weights are never trained to the end, since only its time counts.
"""

import time
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import RGCNConv, SortAggregation

from benchmarks.timing import rng
from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.enclosing import NO_CAP
from igpl_engine.runtime.devices import choose_device
from igpl_engine.training.recipe import PapersRecipe, Recipe

BATCH = 50


class PlainGraph:
    def __init__(self, users: np.ndarray, items: np.ndarray, ratings: np.ndarray) -> None:
        distinct, levels = np.unique(ratings, return_inverse=True)
        self.by_user = sparse.csr_matrix((levels + 1, (users, items)))
        self.by_item, self.n_levels = self.by_user.T.tocsr(), len(distinct)

    def batch(self, pairs: Iterable[tuple[int, int]], cap: int) -> list[Tensor]:
        """Node labels, each node's subgraph, the edges and their relations."""
        parts, first = [], 0
        for number, (user, item) in enumerate(pairs):
            users, items = _led_by(user, self.by_item, item, cap), _led_by(item, self.by_user, user, cap)
            block = self.by_user[users][:, items].tocoo()
            context = (block.row > 0) | (block.col > 0)
            ends = first + np.stack([block.row[context], block.col[context] + len(users)])
            labels = np.repeat([0, 2, 1, 3], [1, len(users) - 1, 1, len(items) - 1])
            relations = np.tile(block.data[context] - 1, 2)
            parts.append((labels, np.full(len(labels), number), np.hstack([ends, ends[::-1]]), relations))
            first += len(labels)
        columns = (np.concatenate(column, -1) for column in zip(*parts, strict=True))
        return [torch.from_numpy(column).to(choose_device(gains=True), torch.long) for column in columns]


def _led_by(target: int, matrix: sparse.csr_matrix, row: int, cap: int) -> np.ndarray:
    others = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
    others = others[others != target]
    return np.append(target, rng.choice(others, cap, replace=False) if len(others) > cap else others)


class PlainNetwork(nn.Module):
    """IGMC, or IGPL when it is given SortPooling's k."""

    def __init__(self, relations: int, k: int | None = None) -> None:
        super().__init__()
        widths = [4, 32, 32, 32, 1 if k else 32]
        self.layers = nn.ModuleList(RGCNConv(*sizes, relations, 4, aggr="add") for sizes in pairwise(widths))
        self.sort = SortAggregation(k) if k else None
        self.convolutions = nn.Sequential(
            nn.Conv1d(1, 16, 97, 97),
            nn.ReLU(),
            nn.MaxPool1d(2),
            nn.Conv1d(16, 32, 5),
            nn.ReLU(),
            nn.Flatten(),
        )
        pooled = 32 * (k // 2 - 4) if k else 256
        self.head = nn.Sequential(nn.Linear(pooled, 128), nn.ReLU(), nn.Dropout(), nn.Linear(128, 1))
        self.to(choose_device(gains=True))

    def forward(self, batch: list[Tensor], edge_dropout: float = 0.0) -> Tensor:
        labels, subgraphs, edges, relations = batch
        if edge_dropout:
            kept = torch.rand(len(relations), device=relations.device) >= edge_dropout
            edges, relations = edges[:, kept], relations[kept]
        states = [nn.functional.one_hot(labels, 4).float()]
        for layer in self.layers:
            states.append(layer(states[-1], edges, relations).tanh())
        nodes = torch.cat(states[1:], 1)
        if self.sort:
            return self.head(self.convolutions(self.sort(nodes, subgraphs)[:, None]))[:, 0]
        return self.head(nodes[labels < 2].view(-1, 256))[:, 0]


def training_rate(dataset: Dataset, recipe: Recipe, k: int | None, steps: int) -> float:
    """Subgraphs a second, extraction included, after one step to warm up."""
    assert isinstance(recipe, PapersRecipe)
    arrays = dataset.arrays
    graph = PlainGraph(arrays.users, arrays.items, arrays.values)
    network, times = PlainNetwork(graph.n_levels, k), []
    optimiser = torch.optim.Adam(network.parameters())
    for rows in rng.integers(len(arrays), size=(steps + 1, BATCH)):
        batch = graph.batch(zip(arrays.users[rows], arrays.items[rows], strict=True), recipe.cap or NO_CAP)
        predicted = network(batch, recipe.edge_dropout)
        loss = nn.functional.mse_loss(predicted, predicted.new_tensor(arrays.values[rows]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        loss.item()  # waits for a GPU
        times.append(time.perf_counter())
    return BATCH * steps / (times[-1] - times[0])


@torch.inference_mode()
def catalogue_seconds(
    dataset: Dataset, mine: dict[str, float], cap: int = NO_CAP, sampled: int = 600
) -> float:
    """IGMC's time to score every rated item for a new user, scaled up from a random sample of them."""
    arrays, me = dataset.arrays, len(dataset.user_ids)
    graph = PlainGraph(
        np.append(arrays.users, [me] * len(mine)),
        np.append(arrays.items, dataset.item_ids.get_indexer(list(mine))),
        np.append(arrays.values, list(mine.values())),
    )
    network, items = PlainNetwork(graph.n_levels).eval(), rng.permutation(np.unique(arrays.items))
    network(graph.batch([(me, items[0])], cap))
    began = time.perf_counter()
    for chunk in items[:sampled].reshape(-1, BATCH):
        network(graph.batch([(me, item) for item in chunk], cap)).cpu()
    return (time.perf_counter() - began) * len(items) / sampled
