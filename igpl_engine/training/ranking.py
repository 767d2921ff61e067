"""IGPL+'s objective: known ratings, and also what people chose to watch."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.graph.path_counts import NEIGHBOURHOOD, neighbourhood, path_weights, shared_raters
from igpl_engine.graph.rating_graph import RatingGraph
from igpl_engine.networks.igpl_plus.network import LIKE, WATCH
from igpl_engine.networks.network import RATING, Network, Noise, on_device
from igpl_engine.runtime.workers import begin
from igpl_engine.training.objectives import RatingObjective
from igpl_engine.training.recipe import IgplPlusRecipe, Recipe
from igpl_engine.training.steps import Share

_POSITIVES, _NEGATIVES = 4, 12
_SHORTEST_HISTORY, _LONGEST_HISTORY = 0.85, 400  # rounded down, so that a few histories are empty
_STEPS_IN_A_NEIGHBOURHOOD = 25
_THEMED_SHARE, _THEME_SIZE, _THEME_POWER = 0.17, 10, 0.85


class _Rows(NamedTuple):
    """Histories with their watched and unwatched items."""

    subgraphs: Any
    ratings: np.ndarray  # [rows, watched]
    log_chances: np.ndarray  # [rows, watched + unwatched]


class RankingObjective(RatingObjective):
    recipe: IgplPlusRecipe

    def __init__(self, dataset: Dataset, network: Network, recipe: Recipe, device: torch.device) -> None:
        super().__init__(dataset, network, recipe, device)
        self.ranking_parts = min(max(self.parts // 2, 1), self.recipe.ranking_rows)
        self.parts = max(self.parts - self.ranking_parts, 1)
        self._is_large = self.graph.most_raters > NEIGHBOURHOOD
        self._ranking_graph = lru_cache(1)(self._draw_ranking_graph)

    def _other_shares(self, step: int, rng: np.random.Generator) -> list[Share]:
        graph, chances = self._ranking_graph(step // _STEPS_IN_A_NEIGHBOURHOOD if self._is_large else 0)
        rows, parts = range(self.recipe.ranking_rows), self.ranking_parts
        shares: list[Share] = []
        for part in range(parts if chances[-1] > 0 else 0):
            noise = self._noise(rng)
            draw: Callable[[], _Rows] = partial(
                self._draw_rows, graph, chances, len(rows[part::parts]), noise
            )
            shares.append(
                partial(self._ranking_loss, graph, draw if self.is_on_cpu else begin(draw).result, noise)
            )
        return shares

    def _draw_ranking_graph(self, draw: int) -> tuple[RatingGraph, np.ndarray]:
        """The graph that lists are learned on, and its users' cumulative chances of being drawn.

        On a large graph that is someone's neighbourhood, as it is when a list is served.
        """
        graph = self.graph
        if self._is_large:
            row = np.random.default_rng([self.recipe.seed, 2, draw]).integers(len(self.arrays))
            graph = graph.among(neighbourhood(graph, graph.history(self.arrays.users[row])))
        return graph, np.cumsum(np.where(graph.user_degrees > 1, graph.user_degrees**0.25, 0))

    def _draw_rows(self, graph: RatingGraph, chances: np.ndarray, n_rows: int, noise: Noise) -> _Rows:
        rng = np.random.default_rng(noise.seed)
        users = np.searchsorted(chances, rng.random(n_rows) * chances[-1], side="right")
        histories, items, ratings, log_chances = zip(
            *(_draw_row(graph, user, rng) for user in users), strict=True
        )
        batch = self.network.extract(
            graph, graph.overlay_pairs(list(zip(histories, items, strict=True))), noise
        )
        return _Rows(batch, np.stack(ratings), np.stack(log_chances))

    def _ranking_loss(self, graph: RatingGraph, draw: Callable[[], _Rows], noise: Noise) -> Tensor:
        batch, ratings, log_chances = draw()
        output = self.network(batch, self.features, noise)
        rating, watch, like = (output[name].view(len(ratings), -1) for name in (RATING, WATCH, LIKE))
        wanted = on_device(self._to_network_units(graph, ratings), rating)

        # Sampled softmax: each watched item against the row's unwatched ones, less each draw's log chance.
        logits = watch - on_device(log_chances, watch)
        unwatched = logits[:, _POSITIVES:].logsumexp(1, keepdim=True)
        loss = functional.softplus(unwatched - logits[:, :_POSITIVES])
        loss = loss + 0.25 * (rating[:, :_POSITIVES] - wanted).square()
        liked = (wanted > 0).to(like.dtype)
        loss = loss + graph.is_rated * functional.binary_cross_entropy_with_logits(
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
