"""Taste as the items' facts show it, for catalogues in which many items have few events or none.

Each liked item has one vote, which it shares among the items that are like it. So a small taste is not
outvoted by hits that are a little like everything.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from igpl_engine.core.columns import POPULARITY
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.selection import best_of
from igpl_engine.runtime.compiler import kernel
from igpl_engine.signals.facts import is_little_known
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.related import Related, places_of
from igpl_engine.signals.signal import NO_ITEMS, Block, Signal
from igpl_engine.signals.taste_space import (
    AUDIENCE,
    AVERAGE,
    CIRCLE,
    FAME,
    HAS_AVERAGE,
    KINDS,
    NEWNESS,
    PLACE,
    TRUST,
    TasteSpace,
    taste_space_of,
)
from igpl_engine.signals.views import ALL, DISLIKED, LATELY, LIKED

# The items among which a vote is shared, and from which candidates come. With no outside popularity, nothing
# says which of many cold items deserve a place, so a far smaller pool does as well.
_POOL, _SMALL_POOL = 12_000, 2000
_LIKED, _DISLIKED, _SEARCHING = 128, 32, 32  # the most items of a history that vote, and that seek candidates
_WEIGHTINGS = ("liked", "rare", "disliked", "lately")
_LIKENESSES = (
    "vote",
    "place",
    "shown",
    "close_place",
    "circle",
    "close_circle",
    "kinds",
    "close_kinds",
    "ties",
)
_WEIGHTS = np.repeat(
    np.array([4, 4, 2.5], np.float32), [part.stop - part.start for part in (PLACE, CIRCLE, KINDS)]
)
_PER_TIE, _PER_SQUARED_GAP = 2.5, np.array([0.12, 1.2], np.float32)  # of fame, and of the audience
f32 = np.float32


class Voters(NamedTuple):
    items: np.ndarray
    weights: Tensor  # [items, weightings]; a column adds up to 1, or to less if little stands behind it
    totals: Tensor  # the log of each one's likenesses summed over the pool


class Taste(Signal):
    name, about, is_scaled = "taste", "Its people, kind and reputation suit the items that were liked", True
    columns = (
        *(f"{likeness}_{weighting}" for likeness in _LIKENESSES for weighting in _WEIGHTINGS),
        *("best_likeness", "best_tie", "best_circle", "has_ties", "is_little_known"),
        *("fame", "average", "has_average", "newness", "trust"),
        *("fame_gap", "average_gap", "newness_gap", "more_famous", "newer", "cold_with_cold"),
        *(f"history_{name}" for name in ("fame", "average", "newness", "trust", "fame_spread")),
        *(f"history_{name}" for name in ("votes", "place", "circle", "kinds", "liking", "is_read")),
        *("audience", "audience_gap", "history_audience", "fame_excess", "past_history"),
    )

    def prepare(self, dataset: Dataset) -> None:
        self.space = space = taste_space_of(dataset)
        if not len(space.vectors):
            return
        self.uses_torch = True
        self.is_little_known = is_little_known(index_of(dataset).facts)
        # The best-known items with events and the best-known without take turns.
        self.prominence = np.empty(len(space.vectors), np.float32)
        for group in map(np.flatnonzero, (self.is_little_known, ~self.is_little_known)):
            order = np.argsort(-space.numbers[group, FAME], kind="stable")
            self.prominence[group[order]] = -np.log1p(np.arange(len(group)))
        self.has_popularity = POPULARITY in dataset.items
        self.pool = best_of(self.prominence, _POOL if self.has_popularity else _SMALL_POOL)
        self.pool_vectors = vectors_of(space, self.pool).numpy()
        fame, average = space.numbers[:, FAME], space.numbers[:, AVERAGE]
        self.renown = space.numbers[:, [FAME, AUDIENCE]] * np.sqrt(_PER_SQUARED_GAP)
        self.claims = (
            0.8 * (fame + space.numbers[:, AUDIENCE]) + 0.55 * average - np.square(self.renown).sum(1)
        )
        self.standing = fame + 0.6 * average - f32(30) * ~self.is_little_known
        self._totals = np.full(len(space.vectors), np.nan, np.float32)  # each is filled in at its first use

    def voters(self, query: Query) -> Voters:
        views, fame = query.views, self.space.numbers[query.items, FAME]
        feeling = (views[:, LIKED] - views[:, DISLIKED]) / views[:, ALL]
        liking, rarity = np.maximum(feeling + 0.6, 0), np.exp(-0.35 * (fame - fame.sum() / max(len(fame), 1)))
        lately = liking * views[:, LATELY]
        weights = np.column_stack([liking, liking * rarity, np.maximum(-feeling, 0), 8 * lately])
        keys = liking * np.sqrt(rarity) + 20 * query.recency * lately
        rows = np.union1d(best_of(keys, _LIKED), best_of(weights[:, 2], _DISLIKED))
        items, weights = query.items[rows], weights[rows].astype(np.float32)
        if len(new := items[np.isnan(self._totals[items])]):
            self._totals[new] = self._appeal(self.pool, new).logsumexp(0).numpy()
        weights /= weights.sum(0) + 0.5
        return Voters(items, torch.from_numpy(weights), torch.from_numpy(self._totals[items]))

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        if not len(self.space.vectors):
            return NO_ITEMS
        items, voters = self.pool, query.once(self.voters)
        if penalty is not None or np.count_nonzero(allowed[items]) < len(items) / 3:
            items = np.flatnonzero(allowed).astype(np.int32)
            items = items[
                best_of(
                    self.prominence[items] - (0 if penalty is None else penalty[items]),
                    2 * len(self.pool) // 3,
                )
            ]
        weights = voters.weights[:, 0] + voters.weights[:, 1] + query.recency * voters.weights[:, 3]
        seekers = best_of(weights.numpy(), _SEARCHING)
        votes = (self._appeal(items, voters.items[seekers]) - voters.totals[seekers]).exp_() @ weights[
            seekers
        ]
        # The second guess is for broad tastes, which a few items' neighbours do not cover.
        mean = voters.weights[:, 0] @ vectors_of(self.space, voters.items)
        broad = (self._vectors(items) @ (mean * torch.from_numpy(_WEIGHTS))).numpy()
        broad += self.standing[items]
        lost = np.where(allowed[items], 0 if penalty is None else penalty[items], np.inf)
        found = [best_of(guess - lost, count // 2) for guess in (np.log(votes.numpy() + 1e-20), broad)]
        chosen = items[np.concatenate(found)]
        return chosen[allowed[chosen]]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        if not len(self.space.vectors) or not len(query.items):
            return []
        space, voters, count = self.space, query.once(self.voters), len(items)
        items = np.concatenate([items, voters.items])  # how alike they are to each other shows a narrow taste
        is_other = torch.from_numpy(items[:, None] != voters.items)
        own, theirs = vectors_of(space, items), vectors_of(space, voters.items)
        place, circle, kinds = (own[:, part] @ theirs[:, part].T for part in (PLACE, CIRCLE, KINDS))
        shown = _floats(space.shown[items]) @ _floats(space.shown[voters.items]).T
        ties = torch.from_numpy(
            np.vstack([shared_ties(space, some, voters.items) for some in np.split(items, [count])])
        )
        likeness = 4 * place + 4 * circle + 2.5 * kinds + _PER_TIE * ties
        votes = self._with_fame(likeness.clone(), items, voters.items).sub_(voters.totals).exp_()
        close = [_sixth_power(one) for one in (place, circle, kinds)]
        pairs = (
            torch.stack([votes, place, shown, close[0], circle, close[1], kinds, close[2], ties]) * is_other
        )
        sums = (pairs @ voters.weights).numpy()  # [likenesses, items, weightings]
        sums[0] = np.log(sums[0] * len(self.pool) + 0.05) / 3
        sums[[1, 2, 6]] *= 2
        sums[[3, 5, 7]] = 2 * np.cbrt(sums[[3, 5, 7]])
        sums[4], sums[8] = 3 * sums[4], 3 * np.sqrt(sums[8])
        liking = voters.weights[:, 0].numpy()
        is_liked = is_other[:count] * torch.from_numpy(liking > 0.3 * liking.max())
        best = [(one[:count] * is_liked).amax(1).numpy() for one in (likeness / 6, ties, circle)]
        numbers, theirs = space.numbers[items[:count]], space.numbers[voters.items]
        shares = (liking + 1e-6) / (liking + 1e-6).sum()
        usual, among = shares @ theirs, shares @ sums[:, count:, 0].T
        gaps = numbers - usual
        return [
            sums[:, :count].transpose(1, 0, 2).reshape(count, -1),
            *best,
            np.diff(space.ties.bounds[items[:count, None] + [0, 1]]) > 0,
            self.is_little_known[items[:count]],
            *(numbers[:, FAME] / 2, numbers[:, AVERAGE], numbers[:, HAS_AVERAGE : TRUST + 1]),
            *(gaps[:, FAME] / 2, gaps[:, AVERAGE], abs(gaps[:, NEWNESS])),
            *(2 * (numbers[:, column, None] > theirs[:, column]) @ shares - 1 for column in (FAME, NEWNESS)),
            2 * self.is_little_known[items[:count]] * (shares @ self.is_little_known[voters.items]),
            usual[None, [FAME, AVERAGE, NEWNESS, TRUST]],
            shares @ abs(theirs[:, FAME] - usual[FAME]),
            among[None, [0, 1, 5, 6]],
            liking.sum(),
            1.0,
            *(numbers[:, AUDIENCE], 2 * abs(gaps[:, AUDIENCE]), usual[AUDIENCE]),
            # For an item with no events, fame is most of what is known, so little of it is excess.
            gaps[:, FAME].clip(0) * (0.15 + numbers[:, TRUST]) * self.has_popularity,
            5 * (numbers[:, NEWNESS] - space.numbers[query.items, NEWNESS].max()).clip(0, 1),
        ]

    def _vectors(self, items: np.ndarray) -> Tensor:
        return torch.from_numpy(self.pool_vectors) if items is self.pool else vectors_of(self.space, items)

    def _appeal(self, items: np.ndarray, voters: np.ndarray) -> Tensor:
        """[items, voters]: the log of each item's claim on each vote. `items` are in rising order."""
        ties = torch.from_numpy(shared_ties(self.space, items, voters))
        weighted = vectors_of(self.space, voters) * torch.from_numpy(_WEIGHTS)
        appeal = self._with_fame(ties.addmm_(self._vectors(items), weighted.T, beta=_PER_TIE), items, voters)
        rows = np.searchsorted(items, voters) % max(len(items), 1)
        own = np.flatnonzero(items[rows] == voters) if len(items) else rows[:0]
        appeal[rows[own], own] = -30
        return appeal

    def _with_fame(self, likeness: Tensor, items: np.ndarray, voters: np.ndarray) -> Tensor:
        """A claim grows with fame, audience and average, and falls as the first two leave the voter's."""
        # Of each squared gap, the voter's own square is left out, as it is the same for all claims on a vote.
        own, theirs = (torch.from_numpy(self.renown[some]) for some in (items, voters))
        return likeness.addmm_(own, theirs.T, alpha=2).add_(torch.from_numpy(self.claims[items])[:, None])


def vectors_of(space: TasteSpace, items: np.ndarray) -> Tensor:
    return _floats(space.vectors[items])


def shared_ties(space: TasteSpace, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[items, others]: about 1 for a shared director, 0.2 for one of five actors. `items` are distinct."""
    return _shared(space.ties, space.tied, items.astype(np.int32), others.astype(np.int32))


def _floats(halves: np.ndarray) -> Tensor:
    return torch.from_numpy(halves).float()


def _sixth_power(cosines: Tensor) -> Tensor:
    square = cosines.clamp(min=0.01).square_()
    return square * square * square


@kernel
def _shared(ties: Related, tied: Related, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    shared, row_of = np.zeros((len(items), len(others)), np.float32), places_of(items, len(ties.bounds))
    for column in range(len(others)):
        for own in range(ties.bounds[others[column]], ties.bounds[others[column] + 1]):
            for entry in range(tied.bounds[ties.items[own]], tied.bounds[ties.items[own] + 1]):
                row = row_of[tied.items[entry]]
                if row >= 0:
                    weight = ties.values[own, 0] * tied.values[entry, 0]
                    shared[row, column] = min(shared[row, column] + weight, f32(1.5))
    return shared
