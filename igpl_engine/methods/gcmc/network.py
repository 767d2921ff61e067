"""GC-MC's network and training, on sparse matrices throughout."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from igpl_engine.core.dataset import Dataset

if TYPE_CHECKING:
    from igpl_engine.methods.gcmc import Gcmc

_MOST_LEVELS = 10


class _Spread(torch.autograd.Function):
    """A symmetric sparse matrix times a dense one."""

    @staticmethod
    def forward(context: Any, matrix: sparse.csr_array, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ dense.detach().numpy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.matrix @ gradients[0].numpy())


class _PairDots(torch.autograd.Function):
    """The dot product of a user's and an item's row, for each entry of a sparse pattern."""

    @staticmethod
    def forward(context: Any, pattern: sparse.csr_array, users: Tensor, items: Tensor) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(users, items)
        indptr, indices = torch.from_numpy(pattern.indptr), torch.from_numpy(pattern.indices)
        with warnings.catch_warnings(action="ignore"):  # torch calls its sparse tensors a beta
            zeros = torch.sparse_csr_tensor(indptr, indices, torch.zeros(pattern.nnz), size=pattern.shape)
        return torch.sparse.sampled_addmm(zeros, users, items.T).values()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        pattern, (users, items) = context.pattern, (part.detach().numpy() for part in context.saved_tensors)
        spread = sparse.csr_array(
            (gradients[0].contiguous().numpy(), pattern.indices, pattern.indptr), pattern.shape
        )
        return None, torch.from_numpy(spread @ items), torch.from_numpy(spread.T @ users)


class GcmcNetwork(nn.Module):
    def __init__(self, dataset: Dataset, levels: np.ndarray, recipe: "Gcmc") -> None:
        super().__init__()
        self.recipe, self.n_users, count = recipe, len(dataset.user_ids), int(levels.max()) + 1
        self.shape = self.n_users, len(dataset.items)
        self.level_means = np.bincount(levels, dataset.arrays.values) / np.bincount(levels)
        users, items = dataset.arrays.users, dataset.arrays.items + self.n_users
        nodes = self.n_users + len(dataset.items)
        # A row and a column for each (node, level), so one product stacks every level's messages.
        ends = (users * count + levels, items * count + levels)
        links = sparse.csr_array((np.ones(len(users), np.float32), ends), (nodes * count,) * 2)
        self.links = (links + links.T).tocsr()
        self.degrees = torch.tensor(np.bincount(np.hstack([users, items]), minlength=nodes)).clamp(1)[:, None]

        generator = torch.Generator().manual_seed(recipe.seed)

        def glorot(*shape: int) -> nn.Parameter:
            return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape), generator=generator))

        self.messages, self.dense = (
            glorot(nodes, count * recipe.units),
            glorot(count * recipe.units, recipe.width),
        )
        square = (recipe.width, recipe.width)
        bases = [nn.init.orthogonal_(torch.empty(square), 1.1, generator) for _ in range(recipe.bases)]
        self.bases, self.mixture = nn.Parameter(torch.stack(bases)), glorot(count, recipe.bases)

    def forward(self, pattern: sparse.csr_array, rng: np.random.Generator | None = None) -> Tensor:
        """Logits, levels by pairs. `rng` turns dropout on."""
        messages: Tensor = self.messages
        scale, keep = 1 / self.degrees, 1 - self.recipe.dropout
        if rng:
            messages = messages * torch.from_numpy(rng.random((len(messages), 1)) < keep)
            scale = scale / keep**2
        hidden = _Spread.apply(self.links, messages.view(-1, self.recipe.units)).view(messages.shape).relu()
        if rng:
            kept = rng.integers(1 << 16, size=hidden.shape, dtype=np.uint16) < int(keep * (1 << 16))
            hidden = hidden * torch.from_numpy(kept.astype(np.float32))
        # ReLU and the linear layer both let a node's positive factor through, so it is applied once, here.
        embeddings = hidden @ self.dense * scale
        users, items = embeddings[: self.n_users], embeddings[self.n_users :]
        return self.mixture @ torch.stack(
            [_PairDots.apply(pattern, users @ one, items) for one in self.bases]
        )

    def expected_ratings(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        pattern, entries = _pattern(self.shape, users, items)
        with torch.no_grad():
            return (self.level_means @ self(pattern).softmax(0).numpy())[entries]


def train_gcmc(dataset: Dataset, recipe: "Gcmc") -> GcmcNetwork:
    """A network with the running average of the weights."""
    levels = _levels(dataset.arrays.values)
    network, rng = GcmcNetwork(dataset, levels, recipe), np.random.default_rng(recipe.seed)
    pattern, entries = _pattern(network.shape, dataset.arrays.users, dataset.arrays.items)
    targets = torch.from_numpy(levels[np.argsort(entries)])[None]
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, fused=True)
    averages = {name: value.detach().clone() for name, value in network.named_parameters()}
    for epoch in range(1, recipe.epochs + 1):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(pattern, rng)[None], targets).backward()
        optimiser.step()
        decay = min(recipe.averaging, (1 + epoch) / (10 + epoch))  # early weights are soon forgotten
        for name, value in network.named_parameters():
            averages[name].lerp_(value.detach(), 1 - decay)
        recipe.on_step(epoch / recipe.epochs)

    network.load_state_dict(averages)
    return network


def _levels(values: np.ndarray) -> np.ndarray:
    """Each rating's level. A scale with many values is cut at its deciles."""
    if len(np.unique(values)) > _MOST_LEVELS:
        values = np.digitize(values, np.quantile(values, np.arange(1, _MOST_LEVELS) / _MOST_LEVELS))
    return np.unique(values, return_inverse=True)[1]


def _pattern(
    shape: tuple[int, int], users: np.ndarray, items: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """The pairs as a sparse matrix, and which of its entries each pair is."""
    matrix = sparse.csr_array((np.ones(len(users), np.float32), (users, items)), shape)
    return matrix, np.unique(users.astype(np.int64) * shape[1] + items, return_inverse=True)[1]
