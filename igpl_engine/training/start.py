"""The network that a training run starts from."""

from copy import deepcopy

import numpy as np
import torch

from igpl_engine.core.columns import GENRES
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.enclosing import NO_CAP, Reach, check_reach, extract_one
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.networks.design import MOST_LEVELS, Design, Shape
from igpl_engine.networks.model import Model
from igpl_engine.networks.network import Network, build_network
from igpl_engine.training.recipe import Recipe

_BINNED_LEVELS = 20
_MOST_GENRES = 100


def starting_network(dataset: Dataset, recipe: Recipe, start: Model | None) -> Network:
    if start is not None:
        fixed = [name for name in Design.model_fields if name != "cap"]
        for name in fixed:
            if getattr(recipe, name) != getattr(start.card.design, name):
                raise IgplError(
                    f"The starting model has {name} = {getattr(start.card.design, name)!r}, which training "
                    "cannot change. Keep it, or train from scratch."
                )
    shape = start.card.shape if start else _shape_for(dataset, recipe)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(recipe.seed)
        network = build_network(recipe.design, shape)
    if start:
        network.load_state_dict(deepcopy(start.networks[-1].state_dict()))
    check_reach(graph_of(dataset), network.reach)
    return network


def _shape_for(dataset: Dataset, recipe: Recipe) -> Shape:
    genres = _common_genres(dataset) if recipe.genres else ()
    if recipe.architecture == "igpl-plus":
        return Shape(genres=genres)
    low, high = dataset.scale.low, dataset.scale.high
    values = dataset.arrays.values[:: len(dataset.arrays) // 1_000_000 + 1]
    levels = np.unique(values)
    if len(levels) > MOST_LEVELS:
        levels = np.unique(np.quantile(values, (np.arange(_BINNED_LEVELS) + 0.5) / _BINNED_LEVELS))
    # The papers' networks learn raw ratings, which works only for scales of about their sizes.
    if not (2 <= high - low <= 100 and abs(low) <= 10):
        levels, low, high = 1 + 4 * (levels - low) / (high - low or 1), 1.0, 5.0
    sorted_nodes = _typical_size(dataset, recipe) if recipe.readout == "sort" else 10
    return Shape(low=low, high=high, levels=levels.tolist(), sorted_nodes=sorted_nodes, genres=genres)


def _common_genres(dataset: Dataset) -> tuple[str, ...]:
    counts = dataset.items[GENRES].str.split("|").explode().value_counts().drop("", errors="ignore")
    if counts.empty:
        raise IgplError(f"The items of {dataset.name} have no genres. Train without the genres option.")
    return tuple(sorted(counts.index[:_MOST_GENRES]))


def _typical_size(dataset: Dataset, recipe: Recipe) -> int:
    """SortPooling's k: the 60th percentile of subgraph size, from a sample of the training pairs."""
    graph, reach = graph_of(dataset), Reach(recipe.hops, recipe.cap or NO_CAP, recipe.cap or NO_CAP)
    check_reach(graph, reach)
    rows = np.random.default_rng(recipe.seed).integers(len(dataset.arrays), size=1000)
    pairs = graph.known_pairs(dataset.arrays.users[rows], dataset.arrays.items[rows])
    sizes = [len(extract_one(graph.adjacency, pairs, pair, reach, 0).nodes) for pair in range(len(rows))]
    return int(np.clip(np.percentile(sizes, 60), 10, 5000))
