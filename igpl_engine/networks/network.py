"""What the training loop and the scorer need from any network."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from igpl_engine.core.columns import GENRES
from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.enclosing import Reach
from igpl_engine.graph.rating_graph import Pairs, RatingGraph
from igpl_engine.networks.design import Design, Shape


class Noise(NamedTuple):
    """Training's randomness. It is passed in because threads cannot share a global seed repeatably."""

    seed: int
    edge_dropout: float


class Network(nn.Module, ABC):
    """Maps pairs to a row each: the rating in the network's own units, then any further outputs."""

    reach: Reach

    def __init__(self, design: Design, shape: Shape) -> None:
        super().__init__()
        self.design, self.shape = design, shape

    @abstractmethod
    def node_counts(self, graph: RatingGraph, pairs: Pairs) -> np.ndarray:
        """An upper bound on the nodes that each pair adds to a batch."""

    @abstractmethod
    def extract(self, graph: RatingGraph, pairs: Pairs, noise: Noise | None = None) -> Any:
        """The pairs' subgraphs as one batch. Without noise, each depends on its own pair alone."""

    @abstractmethod
    def forward(self, batch: Any, genres: np.ndarray | None = None, noise: Noise | None = None) -> Tensor:
        """`genres` is the `genre_table`, for a network that reads one."""

    @abstractmethod
    def rating_units(self, graph: RatingGraph) -> tuple[float, float]:
        """The offset and slope that turn the first output into a rating on the graph's scale."""

    def adjacent_rating_penalty(self) -> Tensor:
        raise NotImplementedError("Only networks with a relation for each rating have one.")

    def genre_table(self, dataset: Dataset) -> np.ndarray | None:
        """A row of 0s and 1s for each item, then a row of 0s for users and unknown items."""
        if not self.shape.genres:
            return None
        flags = dataset.items[GENRES].str.get_dummies("|").reindex(columns=self.shape.genres, fill_value=0)
        return np.vstack([flags.to_numpy(np.float32), np.zeros(len(self.shape.genres), np.float32)])


def genres_of(table: np.ndarray, items: np.ndarray) -> np.ndarray:
    return table[np.maximum(items, -1)]


def build_network(design: Design, shape: Shape) -> Network:
    if design.architecture == "igpl-plus":
        from igpl_engine.networks.igpl_plus import IgplPlus

        return IgplPlus(design, shape)
    # torch-geometric takes seconds to import, so only the networks that use it pay.
    from igpl_engine.networks.relational import RelationalNetwork

    return RelationalNetwork(design, shape)
