"""The factorisation to blend in. It rates any pair by a fit that never saw that pair's own rating."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import id_hashes, mix, pair_hashes
from igpl_engine.graph.rating_graph import Pairs, RatingGraph, graph_of, graph_rows
from igpl_engine.networks.factorisation.factors import Factors, fit_factors, passes_for
from igpl_engine.networks.factorisation.posteriors import Lists, holds

_FOLDS = 4


class Factorisation:
    """A pair that the data set has a rating for is predicted by a fit without the quarter that it is in.

    Few callers ask about such pairs, so those fits are made when they are first needed.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.graph = dataset, graph_of(dataset)
        self._whole = fit_factors(self.graph, id_hashes(dataset)[1], passes_for(self.graph))

    def __call__(self, pairs: Pairs) -> np.ndarray:
        ratings, graph = self._whole(pairs), self.graph
        own = graph.known_pairs(pairs.users, pairs.targets - graph.n_users)
        rated = np.flatnonzero(holds(Lists(*own[:4], own.targets, graph.n_users)))
        if len(rated):
            users, items = id_hashes(self.dataset)
            folds = mix(users[pairs.users[rated]] + items[pairs.targets[rated] - graph.n_users]) % _FOLDS
            for fold in np.unique(folds).tolist():
                rows = rated[folds == fold]
                some = Pairs(*pairs[:2], *(column[rows] for column in pairs[2:]))
                ratings[rows] = self._without(fold)(some)
        return ratings

    def _without(self, fold: int) -> Factors:
        def fit() -> Factors:
            hashes = pair_hashes(self.dataset, graph_rows(self.dataset))
            return factors_without(self.dataset, hashes % _FOLDS == fold)

        return self.dataset.prepared.get((Factors, fold), fit)


def factors_without(dataset: Dataset, left_out: np.ndarray) -> Factors:
    """`left_out` is a mask of the `graph_rows`."""
    whole = graph_of(dataset)
    part = RatingGraph(graph_rows(dataset).take(~left_out), whole.n_users, whole.n_items, whole.scale)
    return fit_factors(part, id_hashes(dataset)[1], passes_for(whole))
