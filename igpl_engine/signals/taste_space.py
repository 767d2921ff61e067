"""Where an item's facts place it, so that one with few events or none has neighbours too.

An attribute that many items share, such as a genre, is a kind. One that few share, such as a director or a
brand, is a tie. Three vectors of length 1 describe an item:

- its place: where a ridge regression from its facts puts it in the spectrum of the events;
- its circle: random numbers smoothed along the ties, which gathers one country's cinema or one school;
- its kinds.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from igpl_engine.core.columns import AVERAGE_RATING, POPULARITY, RUNTIME, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import numbers_of, renown
from igpl_engine.runtime.workers import share_out
from igpl_engine.signals.directions import directions_of
from igpl_engine.signals.facts import is_little_known
from igpl_engine.signals.index import index_of
from igpl_engine.signals.related import Related, no_related, related_of
from igpl_engine.signals.store import stored
from igpl_engine.signals.tokens import attribute_flags, word_flags

PLACE, CIRCLE, KINDS = slice(0, 48), slice(48, 176), slice(176, 208)
FAME, AVERAGE, HAS_AVERAGE, NEWNESS, TRUST, AUDIENCE = range(6)
_FEWEST_LITTLE_KNOWN = 0.01  # of the items; with fewer, the graph speaks for the whole catalogue
_COMMON = 0.02  # of the items: so many share a typical value of a kind
_VAGUE = 3.0  # an item whose kinds' squared rarities add up to this is half like another of those kinds
_SMOOTHINGS, _AUDIENCE_STEPS, _RIDGE, _SOLVING_STEPS = 8, 6, 3.0, 25
_DOUBT = 8.0  # users: with this many, an item's place in the spectrum counts half


class TasteSpace(NamedTuple):
    """All arrays are empty where the catalogue has no need of it."""

    vectors: np.ndarray  # float16 [items, PLACE + CIRCLE + KINDS]
    shown: np.ndarray  # float16 [items, PLACE]: its place as far as its users show it, and else as predicted
    numbers: np.ndarray  # float32 [items, 6]: the first four against those of a typical event's item
    ties: Related  # each item's
    tied: Related  # each tie's items


@stored
def taste_space_of(dataset: Dataset) -> TasteSpace:
    items, index = dataset.items, index_of(dataset)
    columns = [flags for flags in attribute_flags(items).values() if flags.nnz]
    kinds = [flags for flags in columns if np.square(flags.sum(0)).sum() > _COMMON * len(items) * flags.nnz]
    ties = [flags for flags in columns if not any(flags is kind for kind in kinds)]
    has_numbers = not np.isnan([numbers_of(items, name) for name in (POPULARITY, AVERAGE_RATING)]).all()
    # Of kinds and titles alone, the family of attributes says all that there is to say.
    if is_little_known(index.facts).mean() < _FEWEST_LITTLE_KNOWN or not (ties or has_numbers):
        nothing = np.empty((0, 0), np.float32)
        return TasteSpace(nothing, nothing, nothing, no_related(0, 1), no_related(0, 1))
    ties = ties or [word_flags(items)]
    kind_flags = sparse.hstack([sparse.csr_array((len(items), 0), dtype=np.float32), *kinds], format="csr")
    # One director weighs as much as five actors.
    tie_weights = sparse.hstack(
        [flags / np.sqrt(flags.sum(1) + 0.1)[:, None] for flags in ties], format="csr"
    )
    numbers = _numbers(items, index.degrees)
    audience = np.zeros(len(items))
    if POPULARITY in items:
        audience = _audience(tie_weights, index.degrees, [np.floor(numbers[:, FAME]), numbers[:, NEWNESS]])
    numbers = np.column_stack([numbers, audience]).astype(np.float32)
    predicted, shown = _places(dataset, _facts(items, kind_flags, tie_weights, numbers), numbers[:, TRUST])
    vectors = np.zeros((len(items), KINDS.stop), np.float16)
    vectors[:, PLACE], vectors[:, CIRCLE] = predicted, _circles(tie_weights)
    common = np.argsort(-kind_flags.sum(0), kind="stable")[: KINDS.stop - KINDS.start]
    rare_first = kind_flags[:, common].toarray() * np.log(len(items) / kind_flags.sum(0)[common])
    # Two items that are dramas and no more have little in common, so a common kind gives a short vector.
    vectors[:, KINDS][:, : len(common)] = rare_first / np.sqrt(np.square(rare_first).sum(1) + _VAGUE)[:, None]
    lists = related_of(tie_weights), related_of(tie_weights.T.tocsr())
    return TasteSpace(vectors, shown.astype(np.float16), numbers, *lists)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-9)


def _numbers(items: pd.DataFrame, degrees: np.ndarray) -> np.ndarray:
    known, average = renown(items, degrees), numbers_of(items, AVERAGE_RATING)
    # An item that is new to a shop is not obscure for that.
    fame = np.log(np.where(known > 0, known, np.median(known[known > 0]) if known.any() else 1))

    def centred(values: np.ndarray) -> np.ndarray:
        weights = (degrees + 1e-6) * ~np.isnan(values)
        return np.nan_to_num(values - np.nansum(values * weights) / max(weights.sum(), 1e-9))

    has_average = ~np.isnan(average)
    spread = (average[has_average].std() if has_average.any() else 0) or 1
    newness = (centred(numbers_of(items, YEAR)) / 20).clip(-4, 4)
    found = centred(fame), centred(average / spread), has_average, newness, degrees / (degrees + _DOUBT)
    return np.column_stack(found).astype(np.float32)


def _facts(
    items: pd.DataFrame, kinds: sparse.csr_array, ties: sparse.csr_array, numbers: np.ndarray
) -> sparse.csr_array:
    """What the regression reads: ties, kinds, ranges of the numbers, and some pairs of those."""
    fame, average, newness = numbers[:, FAME], numbers[:, AVERAGE], numbers[:, NEWNESS]
    # Later years share one range, or items that are newer than all events would have none to learn from.
    period = _ranges(np.minimum(newness, 0.35) * 4)
    parts = [
        (1.0, kinds),
        (0.42, _pairs(kinds, kinds)),
        (0.4, _pairs(kinds, _ranges(average))),
        (0.6, _pairs(_ranges(average), _ranges(fame))),
        (1.0, _ranges(1.5 * fame)),
        (1.0, _ranges(2 * average)),
        (0.7, period),
        (0.5, _ranges(np.nan_to_num(numbers_of(items, RUNTIME)).clip(0, 300) / 20)),
        (1.2, ties),
    ]
    return sparse.hstack([weight * flags for weight, flags in parts], format="csr", dtype=np.float32)


def _ranges(values: np.ndarray) -> sparse.csr_array:
    _, codes = np.unique(np.floor(values), return_inverse=True)
    return sparse.csr_array((np.ones(len(codes), np.float32), codes, np.arange(len(codes) + 1)))


def _pairs(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """A column for each pair of a left and a right one that some item has."""
    entries = left.tocoo()
    repeated = right[entries.row].tocoo()
    codes, pairs = pd.factorize(entries.col[repeated.row].astype(np.int64) * right.shape[1] + repeated.col)
    return sparse.csr_array((repeated.data, (entries.row[repeated.row], codes)), (left.shape[0], len(pairs)))


def _places(dataset: Dataset, facts: sparse.csr_array, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    directions, known, width = directions_of(dataset), np.flatnonzero(trust), PLACE.stop + 1
    # The first direction only says how well known an item is.
    shown = unit(directions.of(known, width)[:, 1:] * directions.squares[1:width])
    shown -= trust[known] @ shown / (trust.sum() + 1e-9)
    weights = np.sqrt(trust[known])[:, None]
    used = np.unique(facts[known].indices)
    facts = facts[:, used]
    predicted = unit(facts @ _ridge(sparse.csr_array(facts[known] * weights), shown * weights))
    blended = predicted.copy()
    blended[known] += trust[known, None] * (unit(shown) - predicted[known])
    return predicted, unit(blended)


def _ridge(inputs: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """Preconditioned conjugate gradients for all columns of the targets at once, which SciPy's cannot do."""
    back = inputs.T.tocsr()
    diagonal, rest = ((back * back).sum(1) + _RIDGE)[:, None].astype(np.float32), back @ targets
    solution, step, size = np.zeros_like(rest), np.zeros_like(rest), np.float32(1)
    for _ in range(_SOLVING_STEPS):
        scaled, before = rest / diagonal, size
        size = (rest * scaled).sum(0) + 1e-20
        step = scaled + size / before * step
        image = back @ (inputs @ step) + np.float32(_RIDGE) * step
        length = size / ((step * image).sum(0) + 1e-20)
        solution, rest = solution + length * step, rest - length * image
    return solution


def _audience(ties: sparse.csr_array, degrees: np.ndarray, peers: list[np.ndarray]) -> np.ndarray:
    """The log of how many users the items of its circle have, against others of their popularity and age.

    MovieLens's users know festival films better than IMDb's votes suggest, and Tamil hits far less well.
    """
    sizes = pd.Series(np.sqrt(degrees))
    walked = np.column_stack([sizes, sizes.groupby(peers).transform("mean")])
    totals, by_item, by_tie = np.zeros_like(walked), ties.sum(1)[:, None], ties.sum(0)[:, None]
    for _ in range(_AUDIENCE_STEPS):
        totals += (walked := ties @ (ties.T @ walked / by_tie) / (by_item + 1e-9))
    return np.log((totals[:, 0] + 0.2) / (totals[:, 1] + 0.2))


def _circles(ties: sparse.csr_array) -> np.ndarray:
    tied = np.flatnonzero(np.diff(ties.indptr))
    graph = ties[tied] / np.sqrt(ties[tied].sum(1) + 1)[:, None] / np.sqrt(ties.sum(0) + 0.5)
    graph, width = sparse.csr_array(graph, dtype=np.float32), CIRCLE.stop - CIRCLE.start
    back, vectors = graph.T.tocsr(), np.random.default_rng(0).standard_normal((len(tied), width), np.float32)
    for _ in range(_SMOOTHINGS if len(tied) else 0):
        halves = [np.ascontiguousarray(half) for half in np.hsplit(vectors, 2)]
        vectors = unit(np.hstack(share_out(lambda half: graph @ (back @ half), halves)))
        vectors -= vectors.mean(0)
    circles = np.zeros((ties.shape[0], width), np.float16)
    circles[tied] = unit(vectors)
    return circles
