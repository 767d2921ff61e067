"""EASE (Steck, 2019): each of the best-known items as a ridge regression on all the others."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from igpl_engine.core.dataset import Dataset
from igpl_engine.runtime.compiler import kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.runtime.workers import share_out
from igpl_engine.signals.index import index_of
from igpl_engine.signals.links import BUSIEST, Links, by_item
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import Related
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.store import on_device, stored
from igpl_engine.signals.views import (
    ALL,
    VIEWS,
    per_view,
)

HEAD = 4096  # the best-known items, among which it is fitted
PENALTIES = ((0.5, 2.0), (2.0, 8.0))  # an item's: a × its users + b × a user's mean number of items
_STRONGEST = 64
_INT16 = 32767
f32 = np.float32


class EaseWeights(NamedTuple):
    """By the items' ranks."""

    weights: np.ndarray  # int16 [target, source, penalty]
    units: np.ndarray  # of the weights: [target, penalty]
    strongest: Related  # each source's targets


class Ease(Signal):
    name, about, is_scaled = "ease", "It goes with this very mix of items", True
    columns = (*per_view("sharp", "smooth"), "plain", "is_fitted")

    def prepare(self, dataset: Dataset) -> None:
        self.ranks, self.ease = index_of(dataset).ranks, ease_of(dataset)

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        ranks, ease = self.ranks[items], self.ease
        sums = _sums(ease.weights, ease.units, self.ranks[query.items], query.views, ranks)
        plain = squeezed(10 * len(query.items) * sums[:, ALL])
        return [query.relative(sums, by_view=True), plain, 0.7 * (ranks < len(ease.units))]


@stored
def ease_of(dataset: Dataset) -> EaseWeights:
    return on_device(dataset, _fit)


def _fit(dataset: Dataset, device: torch.device) -> EaseWeights:
    index = index_of(dataset)
    links, head = index.links, index.best_known(HEAD)
    events, degrees = by_item(links, head), index.degrees[head].astype(np.float32)
    # With few users, Woodbury's identity inverts a smaller matrix.
    shared = _shared_users(links, events) if 3 * events.shape[1] > len(head) else None
    active = int(np.count_nonzero(np.diff(links.user_bounds)))
    weights = np.empty((len(head), len(head), len(PENALTIES)), np.int16)
    units = np.empty((len(head), len(PENALTIES)), np.float32)
    for column, (share, flat) in enumerate(PENALTIES):
        penalty = torch.from_numpy(share * degrees + flat * len(links.user_items) / max(active, 1)).to(device)
        inverse = _inverse(events, shared, penalty.float())
        pulls = inverse.div_(-inverse.diag()[:, None]).fill_diagonal_(0)
        unit = torch.maximum(pulls.amax(1), -pulls.amin(1)) / _INT16 + 1e-20
        if not column:
            values, targets = pulls.T.topk(min(_STRONGEST, len(head)), sorted=False)
        weights[:, :, column] = pulls.div_(unit[:, None]).round_().short().cpu().numpy()
        units[:, column] = unit.cpu().numpy()
    strongest = Related(
        np.arange(len(head) + 1) * targets.shape[1],
        head[targets.cpu().numpy().ravel()].astype(np.int32),
        values.clamp(min=0).cpu().numpy().reshape(-1, 1),
    )
    return EaseWeights(weights, units, strongest)


def _shared_users(links: Links, events: sparse.csr_array) -> np.ndarray:
    """The lower triangle of XᵀX, which is all that a Cholesky factorisation reads."""
    by_user, shared = events.T.tocsr(), np.zeros((events.shape[0],) * 2, np.float32)
    counts = (np.diff(links.user_bounds) <= BUSIEST).astype(np.int32)
    sides = [
        part.astype(np.int32, copy=False)
        for side in (events, by_user)
        for part in (side.indptr, side.indices)
    ]
    share_out(lambda first: _count_shared(*sides, counts, shared, first, 16), range(16))
    return shared


def _inverse(events: sparse.csr_array, shared: np.ndarray | None, penalty: Tensor) -> Tensor:
    """(XᵀX + diag(penalty))⁻¹."""
    if shared is not None:
        gram = torch.from_numpy(shared).to(penalty.device, copy=True)
        gram.diagonal().add_(penalty)
        return torch.cholesky_inverse(torch.linalg.cholesky(gram)).T  # symmetric, and this way in row order
    dense = torch.from_numpy(events.toarray()).to(penalty.device)
    scaled = dense / penalty[:, None]
    small = dense.T @ scaled + torch.eye(events.shape[1], device=penalty.device)
    half = torch.linalg.solve_triangular(torch.linalg.cholesky(small), scaled.T, upper=False)
    inverse = -half.T @ half
    inverse.diagonal().add_(1 / penalty)
    return inverse


@kernel
def _count_shared(
    item_bounds: np.ndarray,
    users: np.ndarray,
    user_bounds: np.ndarray,
    items: np.ndarray,
    counts: np.ndarray,
    shared: np.ndarray,
    first: int,
    step: int,
) -> None:
    """Each user's items are in rising order, and so they end at the row's own."""
    for item in range(first, len(shared), step):
        row = shared[item]
        for user in users[item_bounds[item] : item_bounds[item + 1]]:
            for place in range(unsigned(user_bounds[user]), unsigned(user_bounds[user + counts[user]])):
                if items[place] > item:
                    break
                row[np.uint32(items[place])] += f32(1)


@kernel
def _sums(
    weights: np.ndarray, units: np.ndarray, sources: np.ndarray, views: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    sums = np.zeros((len(targets), 2 * VIEWS), np.float32)
    for row in range(len(targets)):
        if targets[row] < len(units):
            own, unit = weights[targets[row]], units[targets[row]]
            sharp = smooth = repeat(f32(0), VIEWS)
            for source in range(len(sources)):
                rank = np.uint32(sources[source])
                if rank < len(units):
                    view = load(views, source * VIEWS, VIEWS)
                    sharp = sharp + view * repeat(f32(own[rank, 0]), VIEWS)
                    smooth = smooth + view * repeat(f32(own[rank, 1]), VIEWS)
            store(sums, 2 * row * VIEWS, sharp * repeat(unit[0], VIEWS))
            store(sums, (2 * row + 1) * VIEWS, smooth * repeat(unit[1], VIEWS))
    return sums
