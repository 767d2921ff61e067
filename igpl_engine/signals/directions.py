"""The graph's smoothest directions, in which items with the same audience lie near each other."""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from igpl_engine.core.dataset import Dataset
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import by_item
from igpl_engine.signals.store import on_device, stored

DIRECTIONS = 256
_MOST_ITEMS = 100_000
_PASSES, _SPARE = 4, 32


class Directions(NamedTuple):
    """The leading right singular vectors of the degree-normalised matrix of users by items."""

    vectors: np.ndarray  # a row for each of the best-known items, then a row of zeros for all others
    rows: np.ndarray  # each item's
    squares: np.ndarray  # of the singular values

    def of(self, items: np.ndarray | slice, width: int | None = None) -> np.ndarray:
        return self.vectors[self.rows[items], :width]


@stored
def directions_of(dataset: Dataset) -> Directions:
    return on_device(dataset, _directions)


def _directions(dataset: Dataset, device: torch.device) -> Directions:
    """With few users they are exact. Otherwise a randomised subspace iteration finds them."""
    index = index_of(dataset)
    links, items = index.links, index.best_known(_MOST_ITEMS)
    events = by_item(links, items)
    for side, degrees in enumerate((np.diff(events.indptr), np.diff(links.user_bounds))):
        damping = (degrees + 2).astype(np.float32) ** -0.5
        events.data *= damping[events.indices] if side else np.repeat(damping, degrees)
    forth, back = _tensor(events.T.tocsr(), device), _tensor(events, device)
    width = DIRECTIONS + _SPARE
    if events.shape[1] <= 4 * width:
        dense = back.to_dense()
        users = torch.linalg.eigh((dense.T @ dense).double())[1][:, -DIRECTIONS:]  # float32 may not converge
        basis = _orthonormal(dense @ users.float())
    else:
        basis = torch.randn(len(items), width, generator=torch.Generator().manual_seed(0)).to(device)
        for _ in range(_PASSES):
            basis = _orthonormal(back @ (forth @ basis))
    image = forth @ basis
    squares, turn = torch.linalg.eigh((image.T @ image).double())
    vectors = basis @ turn.flip(1)[:, :DIRECTIONS].float()
    padded = np.zeros((len(items) + 1, DIRECTIONS), np.float32)
    # With all of a small graph's directions, any two items are at right angles, and only rounding is left.
    kept = min(vectors.shape[1], min(len(items), int(np.count_nonzero(np.diff(links.user_bounds)))) // 2)
    padded[:-1, :kept] = vectors[:, :kept].cpu().numpy()
    strengths = np.zeros(DIRECTIONS, np.float32)
    strengths[:kept] = squares.flip(0)[:kept].cpu().numpy()
    return Directions(padded, np.minimum(index.ranks, len(items)), strengths)


def _tensor(matrix: sparse.csr_array, device: torch.device) -> Tensor:
    bounds, columns, values = (
        torch.from_numpy(part) for part in (matrix.indptr, matrix.indices, matrix.data)
    )
    with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
        return torch.sparse_csr_tensor(bounds, columns, values, matrix.shape, check_invariants=False).to(
            device
        )


def _orthonormal(columns: Tensor) -> Tensor:
    """A basis of the columns' span, by way of their small Gram matrix, which is far quicker than QR."""
    columns = columns / (columns.norm(dim=0) + 1e-20)
    sizes, directions = torch.linalg.eigh((columns.T @ columns).double())
    real = sizes > 1e-5 * sizes[-1]
    return columns @ (directions[:, real] / sizes[real].sqrt()).float()
