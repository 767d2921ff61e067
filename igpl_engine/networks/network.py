"""What the training loop and the scorer need from any network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.enclosing import NO_CAP, Reach, most_nodes
from igpl_engine.graph.rating_graph import Pairs, RatingGraph
from igpl_engine.networks.architecture import Design, LabelledDesign
from igpl_engine.networks.levels import rated_part, rating_units
from igpl_engine.networks.node_features import choose_features, feature_table
from igpl_engine.networks.shape import Shape

# Every network has this output, in the units of `Network.rating_units`.
RATING = "rating"
# The part of the rating that was added to the damped biases. A network that has it can be calibrated.
CORRECTION = "correction"
# A row for each pair, of all that the network found. A mixer joins it with signals from the whole graph.
EVIDENCE = "evidence"

Outputs = dict[str, Tensor]  # each but EVIDENCE holds a number for each pair


class Noise(NamedTuple):
    """Training's randomness. It is passed in because threads cannot share a global seed repeatably."""

    seed: int
    edge_dropout: float


class Gradient(NamedTuple):
    """A loss whose gradient is known already, by a quicker way than autograd."""

    loss: float | Tensor  # it stays on a GPU, as reading it would wait for the whole step
    vector: Tensor  # the parameters' gradients in their order, flattened


class Network(nn.Module, ABC):
    """Maps a batch of subgraphs to named outputs. The defaults are those of a network that reads labels."""

    outputs: ClassVar[tuple[str, ...]] = (RATING,)
    trains_side_by_side: ClassVar[bool] = True  # whether threads may each take a share of a step
    has_penalty = False
    own_class: type | None = None  # the researcher's, in a network of their own

    def __init__(self, design: Design, shape: Shape) -> None:
        super().__init__()
        self.design, self.shape, self.reach = design, shape, reach_of(design)

    @classmethod
    def build(cls, design: Design, shape: Shape, own_class: type | None = None) -> "Network":
        return cls(design, shape)

    @classmethod
    def shape_for(cls, dataset: Dataset, design: Any, seed: int) -> Shape:
        """What a new network takes from the data that it is first trained on. `design` is its own kind."""
        return Shape(features=choose_features(dataset.items, design.feature_columns))

    def reach_in(self, graph: RatingGraph) -> Reach:
        return self.reach

    def node_counts(self, graph: RatingGraph, pairs: Pairs) -> np.ndarray:
        """An upper bound on the nodes that each pair adds to a batch."""
        return most_nodes(graph, pairs, self.reach)

    @abstractmethod
    def extract(self, graph: RatingGraph, pairs: Pairs, noise: Noise | None = None) -> Any:
        """The pairs' subgraphs as one batch. Without noise, each depends on its own pair alone."""

    @abstractmethod
    def forward(self, batch: Any, features: np.ndarray | None = None, noise: Noise | None = None) -> Outputs:
        """`features` is the `feature_table`, for a network that reads one."""

    def rating_units(self, graph: RatingGraph) -> tuple[float, float]:
        """The offset and slope that turn the output RATING into a rating on the graph's scale."""
        return rating_units(self.shape, graph.scale)

    def list_scores(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """What a list is ordered by, for a network that was taught to rank."""
        raise NotImplementedError

    def squared_error(
        self, batch: Any, features: np.ndarray | None, noise: Noise, wanted: np.ndarray, weight: float
    ) -> Tensor | Gradient:
        """weight × Σ (RATING − wanted)², as a loss to train on."""
        ratings = self(batch, features, noise)[RATING]
        return weight * (ratings - on_device(wanted, ratings)).square().sum()

    def penalty(self, weight: float) -> Tensor | Gradient:
        """The loss that `rating_penalty` weighs, for a network that `has_penalty`."""
        raise NotImplementedError

    def feature_table(self, dataset: Dataset) -> np.ndarray | None:
        return feature_table(dataset.items, self.shape.features) if self.shape.features else None


def network_class(design: Design) -> type[Network]:
    return resolve_name(design.kind.network)


def build_network(design: Design, shape: Shape, own_class: type | None = None) -> Network:
    return network_class(design).build(design, shape, own_class)


def readable_part(dataset: Dataset, design: Design) -> Dataset:
    """The rows that this network can read: all of them, or only those with a rating."""
    return rated_part(dataset, design.kind.label) if design.kind.needs_ratings else dataset


def reach_of(design: Design) -> Reach:
    hops = design.hops if isinstance(design, LabelledDesign) else 1
    return Reach(hops, design.cap or NO_CAP, design.cap or NO_CAP)


def on_device(array: np.ndarray, like: Tensor) -> Tensor:
    """A copy from pinned memory is queued, where any other would wait for the GPU to finish its work."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if like.is_cuda else tensor).to(like.device, non_blocking=True)
