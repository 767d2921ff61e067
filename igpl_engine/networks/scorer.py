"""The one scoring path: pairs in, ratings and ranking scores out."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.watching import OnProgress
from igpl_engine.graph.enclosing import check_reach, extract_one
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import Pairs, RatingGraph, graph_of
from igpl_engine.networks.network import CORRECTION, EVIDENCE, RATING, Network, readable_part
from igpl_engine.runtime.cores import thread_count
from igpl_engine.runtime.devices import memory_explained
from igpl_engine.runtime.workers import is_worker, share_out

# Nodes in one batch: on the CPU, few enough for the processor's cache.
_BATCH_NODES = {"cpu": 5000, "cuda": 200_000}
_REPORT_EVERY = 20_000  # pairs
_FULL_HISTORY = 8  # ratings


class Scores(NamedTuple):
    ratings: np.ndarray  # on the data's scale
    scores: np.ndarray  # what a list is ordered by: log of "will watch and like", or the unclipped rating
    evidence: np.ndarray  # [pairs, width]: what a network hands to a mixer, if it has anything for one


class Blend(NamedTuple):
    """What a second prediction adds to the network's rating."""

    weights: np.ndarray  # of the `terms`
    predict: Callable[[Pairs], np.ndarray]

    @staticmethod
    def terms(pairs: Pairs, corrections: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """`gaps` lead from the network's ratings to the second ones.

        Both fade out for a short history, which is unlike most of those that the weights are fitted on.
        """
        fade = np.minimum((pairs.stops - pairs.starts) / _FULL_HISTORY, 1)
        return np.column_stack([corrections, gaps]) * fade[:, None]


def split_by_size(sizes: np.ndarray, budget: int, parts: int) -> list[slice]:
    """Consecutive runs of about equal total size, near or under `budget`; a multiple of `parts` of them."""
    totals = np.cumsum(sizes)
    count = parts * -(-int(totals[-1]) // (budget * parts))
    cuts = np.searchsorted(totals - sizes / 2, np.linspace(0, totals[-1], count + 1)).tolist()
    return [slice(start, stop) for start, stop in pairwise(cuts) if stop > start]


class Scorer:
    """Networks bound to a data set and a device. It holds no state between calls."""

    def __init__(
        self, dataset: Dataset, networks: Sequence[Network], ranks: bool, device: torch.device
    ) -> None:
        self.dataset, self.graph = dataset, graph_of(readable_part(dataset, networks[0].design))
        self.ranks, self.device = ranks, device
        self.networks = [
            network if next(network.parameters()).device == device else deepcopy(network).to(device)
            for network in networks
        ]
        self.features = networks[0].feature_table(dataset)
        self.trust = 1.0  # the share of the output CORRECTION that a rating keeps
        self.blend: Blend | None = None
        check_reach(self.graph, networks[0].reach)

    def __call__(
        self, pairs: Pairs, graph: RatingGraph | None = None, on_progress: OnProgress | None = None
    ) -> Scores:
        """Score pairs of the data set's graph, or of a neighbourhood drawn from it."""
        graph = graph or self.graph
        output = self.outputs(pairs, graph, on_progress)
        if self.trust < 1:
            output[RATING] = output[RATING] - (1 - self.trust) * output[CORRECTION]
        offset, slope = self.networks[0].rating_units(graph)
        ratings = offset + slope * output[RATING].astype(np.float64)
        if self.blend and graph is self.graph:
            gaps = self.blend.predict(pairs) - ratings
            ratings += Blend.terms(pairs, slope * output[CORRECTION], gaps) @ self.blend.weights
        # No network has been trained on a subgraph of someone about whom nothing at all is known.
        strangers, adjacency = (pairs.users < 0) & (pairs.starts == pairs.stops), graph.adjacency
        ratings[strangers] = adjacency.mean + adjacency.deviation * adjacency.bias[pairs.targets[strangers]]
        scores = self.networks[0].list_scores(output).astype(np.float64) if self.ranks else ratings
        return Scores(
            ratings.clip(graph.scale.low, graph.scale.high), scores, output.get(EVIDENCE, np.empty(0))
        )

    def items_read(self, graph: RatingGraph, history: History, item: int) -> np.ndarray:
        """A mask of the history's items that are in this item's subgraph. A cap leaves the others out."""
        pairs = graph.overlay_pairs([(history, np.array([item]))])
        nodes = extract_one(graph.adjacency, pairs, 0, self.networks[0].reach_in(graph), 0).nodes
        return np.isin(history.items + graph.n_users, nodes[2:])

    def outputs(
        self, pairs: Pairs, graph: RatingGraph, on_progress: OnProgress | None = None
    ) -> dict[str, np.ndarray]:
        """The networks' mean outputs by name, each with a row for each pair."""
        names, total, batches = self.networks[0].outputs, len(pairs.targets), []
        for start in range(0, total, _REPORT_EVERY):
            with memory_explained():
                batches += self._run(graph, pairs.take(slice(start, start + _REPORT_EVERY)))
            if on_progress:
                on_progress(min(start + _REPORT_EVERY, total), total)
        return {name: np.concatenate([batch[name] for batch in batches] or [np.empty(0)]) for name in names}

    def _run(self, graph: RatingGraph, pairs: Pairs) -> list[dict[str, np.ndarray]]:
        def run_batch(rows: slice) -> dict[str, np.ndarray]:
            batch = self.networks[0].extract(graph, pairs.take(rows))
            with torch.inference_mode():
                first, *others = (network(batch, self.features) for network in self.networks)
                totals = {name: sum((other[name] for other in others), first[name]) for name in first}
            return {name: total.cpu().numpy() / len(self.networks) for name, total in totals.items()}

        sizes, budget = self.networks[0].node_counts(graph, pairs), _BATCH_NODES[self.device.type]
        parts = (
            1 if is_worker() else min(thread_count(), 1 + int(sizes.sum()) // 1000)
        )  # tiny ones are all overhead
        return share_out(run_batch, split_by_size(sizes, budget, parts))
