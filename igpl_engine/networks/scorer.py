"""The one scoring path: pairs in, ratings and ranking scores out."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.enclosing import check_reach
from igpl_engine.graph.rating_graph import History, Pairs, RatingGraph, graph_of
from igpl_engine.networks.network import CORRECTION, RATING, Network, readable_part
from igpl_engine.networks.workers import share_out, thread_count

# Nodes in one batch: on the CPU, few enough for the processor's cache.
_BATCH_NODES = {"cpu": 5000, "cuda": 200_000}
_REPORT_EVERY = 20_000  # pairs

OnProgress = Callable[[int, int], object]  # done, total


class Scores(NamedTuple):
    ratings: np.ndarray  # on the data's scale
    scores: np.ndarray  # what a list is ordered by: log of "will watch and like", or the unclipped rating


def split_by_size(sizes: np.ndarray, budget: int, parts: int) -> list[slice]:
    """Consecutive runs of about equal total size, near or under `budget`; a multiple of `parts` of them."""
    totals = np.cumsum(sizes)
    count = parts * -(-int(totals[-1]) // (budget * parts))
    cuts = np.searchsorted(totals - sizes / 2, np.linspace(0, totals[-1], count + 1)).tolist()
    return [slice(start, stop) for start, stop in pairwise(cuts) if stop > start]


def _rated_only(pairs: Pairs, graph: RatingGraph) -> Pairs:
    """The same pairs, without the items of their histories that have no rating."""
    if pairs.history_ratings is graph.adjacency.ratings:
        return pairs
    rated = ~np.isnan(pairs.history_ratings)
    before = np.concatenate([[0], np.cumsum(rated)])
    return pairs._replace(
        history_nodes=pairs.history_nodes[rated],
        history_ratings=pairs.history_ratings[rated],
        starts=before[pairs.starts],
        stops=before[pairs.stops],
    )


class Scorer:
    """Networks bound to a data set and a device. It holds no state between calls."""

    def __init__(
        self, dataset: Dataset, networks: Sequence[Network], ranks: bool, device: torch.device
    ) -> None:
        self.graph = graph_of(readable_part(dataset, networks[0].design))
        self.ranks, self.device = ranks, device
        self.networks = [
            network if next(network.parameters()).device == device else deepcopy(network).to(device)
            for network in networks
        ]
        self.genres = networks[0].genre_table(dataset)
        self.trust = 1.0  # the share of the output CORRECTION that a rating keeps
        check_reach(self.graph, networks[0].reach)

    def readable(self, history: History) -> History:
        """The part of a history that these networks read."""
        needs_ratings = self.networks[0].design.kind.needs_ratings
        return history.take(~np.isnan(history.ratings)) if needs_ratings else history

    def __call__(
        self, pairs: Pairs, graph: RatingGraph | None = None, on_progress: OnProgress | None = None
    ) -> Scores:
        """Score pairs of the data set's graph, or of a neighbourhood drawn from it."""
        graph = graph or self.graph
        if self.networks[0].design.kind.needs_ratings:
            pairs = _rated_only(pairs, graph)
        output = self.outputs(pairs, graph, on_progress)
        if self.trust < 1:
            output[RATING] -= (1 - self.trust) * output[CORRECTION]
        offset, slope = self.networks[0].rating_units(graph)
        ratings = offset + slope * output[RATING]
        # No network has been trained on a subgraph of someone about whom nothing at all is known.
        strangers, adjacency = (pairs.users < 0) & (pairs.starts == pairs.stops), graph.adjacency
        ratings[strangers] = adjacency.mean + adjacency.deviation * adjacency.bias[pairs.targets[strangers]]
        scores = self.networks[0].list_scores(output) if self.ranks else ratings
        return Scores(ratings.clip(graph.scale.low, graph.scale.high), scores)

    def outputs(
        self, pairs: Pairs, graph: RatingGraph, on_progress: OnProgress | None = None
    ) -> dict[str, np.ndarray]:
        """The networks' mean outputs by name, each with a number for each pair."""
        names, total = self.networks[0].outputs, len(pairs.targets)
        outputs = [np.empty((len(names), 0))]
        for start in range(0, total, _REPORT_EVERY):
            outputs += self._run(graph, pairs.take(slice(start, start + _REPORT_EVERY)))
            if on_progress:
                on_progress(min(start + _REPORT_EVERY, total), total)
        return dict(zip(names, np.concatenate(outputs, 1), strict=True))

    def _run(self, graph: RatingGraph, pairs: Pairs) -> list[np.ndarray]:
        def run_batch(rows: slice) -> np.ndarray:
            batch = self.networks[0].extract(graph, pairs.take(rows))
            with torch.inference_mode():
                outputs = [network(batch, self.genres) for network in self.networks]
            names = self.networks[0].outputs
            return np.mean([[output[name].cpu().numpy() for name in names] for output in outputs], 0)

        sizes, budget = self.networks[0].node_counts(graph, pairs), _BATCH_NODES[self.device.type]
        parts = min(thread_count(), 1 + int(sizes.sum()) // 1000)  # tiny batches are all overhead
        return share_out(run_batch, split_by_size(sizes, budget, parts))
