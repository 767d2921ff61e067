"""The two signals that are dense algebra, on the CPU or a GPU: the graph's spectrum, and EASE."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from igpl_engine.signals.links import Links, Related

BANDS = (0, 4, 16, 64, 256)  # of the spectrum, from the smoothest directions on
RIDGES = ((0.5, 2.0), (2.0, 8.0))  # an item's penalty: a × its users + b × a user's mean number of items
FACTORS, FACTOR_POWER = 64, 0.35  # an item's factors: this many directions, times its users to this power
FACTOR_RIDGE = 0.3
_PASSES, _SPARE = 4, 32
_STRONGEST = 64
_INT16 = 32767


def spectrum(links: Links, items: np.ndarray, device: torch.device) -> np.ndarray:
    """The leading right singular vectors of the degree-normalised matrix of users by these items.

    A row for each item, then a row of zeros. With few users they are exact; otherwise a randomised
    subspace iteration finds them.
    """
    by_item = _by_item(links, items)
    for side, degrees in enumerate((np.diff(by_item.indptr), np.diff(links.user_bounds))):
        damping = (degrees + 2).astype(np.float32) ** -0.5
        by_item.data *= damping[by_item.indices] if side else np.repeat(damping, degrees)
    forth, back = _tensor(by_item.T.tocsr(), device), _tensor(by_item, device)
    width = BANDS[-1] + _SPARE
    if by_item.shape[1] <= 4 * width:
        dense = back.to_dense()
        users = torch.linalg.eigh((dense.T @ dense).double())[1][:, -BANDS[-1] :]  # float32 may not converge
        basis = _orthonormal(dense @ users.float())
    else:
        basis = torch.randn(len(items), width, generator=torch.Generator().manual_seed(0)).to(device)
        for _ in range(_PASSES):
            basis = _orthonormal(back @ (forth @ basis))
    image = forth @ basis
    vectors = basis @ torch.linalg.eigh((image.T @ image).double())[1].flip(1)[:, : BANDS[-1]].float()
    padded = np.zeros((len(items) + 1, BANDS[-1]), np.float32)
    # With all of a small graph's directions, any two items are at right angles, and only rounding is left.
    kept = min(vectors.shape[1], min(len(items), int(np.count_nonzero(np.diff(links.user_bounds)))) // 2)
    padded[:-1, :kept] = vectors[:, :kept].cpu().numpy()
    return padded


def factor_gram(vectors: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """YᵀY over the factors of all items, plus a ridge. `degrees` has one for each of the `vectors`."""
    factors = vectors[:, :FACTORS] * (degrees[:, None] + 2.0) ** FACTOR_POWER
    gram = factors.T @ factors
    return (gram + (FACTOR_RIDGE * gram.diagonal().mean() + 1e-3) * np.eye(FACTORS)).astype(np.float32)


def ridges(
    links: Links, head: np.ndarray, shared: np.ndarray, device: torch.device
) -> tuple[np.ndarray, np.ndarray, Related]:
    """EASE (Steck, 2019) among the `head` items, at each of the RIDGES.

    Gives int16 weights [target, source, ridge], their unit [target, ridge], and each source's strongest
    targets. `shared` counts the users of each two items.
    """
    degrees = np.diff(links.item_bounds)[head].astype(np.float32)
    active = int(np.count_nonzero(np.diff(links.user_bounds)))
    weights = np.empty((len(head), len(head), len(RIDGES)), np.int16)
    units = np.empty((len(head), len(RIDGES)), np.float32)
    for ridge, (share, flat) in enumerate(RIDGES):
        penalty = torch.from_numpy(share * degrees + flat * len(links.user_items) / max(active, 1)).to(device)
        inverse = _inverse(links, head, shared, penalty.float())
        pulls = inverse.div_(-inverse.diag()[:, None]).fill_diagonal_(0)
        unit = torch.maximum(pulls.amax(1), -pulls.amin(1)) / _INT16 + 1e-20
        if not ridge:
            values, targets = pulls.T.topk(min(_STRONGEST, len(head)), sorted=False)
        weights[:, :, ridge] = pulls.div_(unit[:, None]).round_().short().cpu().numpy()
        units[:, ridge] = unit.cpu().numpy()
    strongest = Related(
        np.arange(len(head) + 1) * targets.shape[1],
        head[targets.cpu().numpy().ravel()].astype(np.int32),
        values.clamp(min=0).cpu().numpy().reshape(-1, 1),
    )
    return weights, units, strongest


def _inverse(links: Links, head: np.ndarray, shared: np.ndarray, penalty: Tensor) -> Tensor:
    """(XᵀX + diag(penalty))⁻¹. With few users, Woodbury's identity inverts a smaller matrix."""
    n_users = len(links.user_bounds) - 1
    if 3 * n_users > len(head):
        gram = torch.from_numpy(shared).to(penalty.device, copy=True)
        gram.diagonal().add_(penalty)
        return torch.cholesky_inverse(torch.linalg.cholesky(gram)).T  # symmetric, and this way in row order
    events = torch.from_numpy(_by_item(links, head).toarray()).to(penalty.device)
    scaled = events / penalty[:, None]
    small = events.T @ scaled + torch.eye(n_users, device=penalty.device)
    half = torch.linalg.solve_triangular(torch.linalg.cholesky(small), scaled.T, upper=False)
    inverse = -half.T @ half
    inverse.diagonal().add_(1 / penalty)
    return inverse


def _by_item(links: Links, items: np.ndarray) -> sparse.csr_array:
    shape = len(links.item_bounds) - 1, len(links.user_bounds) - 1
    ones = np.ones(len(links.item_users), np.float32)
    return sparse.csr_array((ones, links.item_users, links.item_bounds.astype(np.int32)), shape)[items]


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
