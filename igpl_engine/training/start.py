"""The network that a training run starts from."""

from copy import deepcopy

import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.enclosing import check_reach
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.networks.model import Model
from igpl_engine.networks.network import Network, build_network, network_class
from igpl_engine.training.recipe import Recipe, check_architecture


def starting_network(
    dataset: Dataset, recipe: Recipe, start: Model | None, own_class: type | None = None
) -> Network:
    design = recipe.design
    if start is not None:
        check_architecture(design.architecture, start.card.design, "starting model")
        fixed = [name for name in type(design).model_fields if name not in ("cap", "signals")]
        for name in fixed:
            if getattr(design, name) != getattr(start.card.design, name):
                raise IgplError(
                    f"The starting model has {name} = {getattr(start.card.design, name)!r}, which training "
                    "cannot change. Keep it, or train from scratch."
                )
    shape = start.card.shape if start else network_class(design).shape_for(dataset, design, recipe.seed)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(recipe.seed)
        network = build_network(design, shape, start.own_class if start else own_class)
    if start:
        network.load_state_dict(deepcopy(start.networks[-1].state_dict()))
    check_reach(graph_of(dataset), network.reach)
    return network
