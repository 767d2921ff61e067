"""Small data sets and models that tests build for themselves."""

import numpy as np
import pandas as pd
import torch

from igpl_engine.core.dataset import Dataset, RatingArrays, Scale
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.start import starting_network


def random_dataset(seed, n_users=30, n_items=40, density=0.15):
    """Star ratings at random, with uneven degrees and some users and items that have none."""
    rng = np.random.default_rng(seed)
    chances = density * np.outer(rng.exponential(size=n_users), rng.exponential(size=n_items))
    users, items = np.nonzero(rng.random(chances.shape) < chances)
    order = rng.permutation(len(users))
    values = rng.integers(1, 6, len(users)).astype(float)
    ids = [f"i{item}" for item in range(n_items)]
    catalogue = pd.DataFrame(
        {
            "item": ids,
            "title": ids,
            "year": pd.array(rng.integers(1980, 2020, n_items), "Int64"),
            "genres": rng.choice(["Comedy", "Drama", "Comedy|Drama", ""], n_items),
        }
    )
    arrays = RatingArrays(users[order].astype(np.int32), items[order].astype(np.int32), values)
    return Dataset(
        "random", pd.Index([f"u{user}" for user in range(n_users)]), catalogue, arrays, Scale(1, 5, 1)
    )


def table_of(rows, **fields):
    """From (user, item, rating or None, time or None), on a scale of 1 to 5."""
    users, items, values, times = zip(*rows, strict=True)
    (users, user_ids), (items, item_ids) = (pd.factorize(pd.Series(ids)) for ids in (users, items))
    times = np.array([time or 0 for time in times]) if any(times) else None
    arrays = RatingArrays(users.astype(np.int32), items.astype(np.int32), np.array(values, float), times)
    years = pd.array([None] * len(item_ids), "Int64")
    catalogue = pd.DataFrame({"item": item_ids, "title": item_ids, "year": years, "genres": ""})
    return Dataset("table", user_ids, catalogue, arrays, Scale(1, 5, 1), **fields)


def with_values(dataset, values, scale=None):
    arrays = RatingArrays(dataset.arrays.users, dataset.arrays.items, values)
    return Dataset(dataset.name, dataset.user_ids, dataset.items, arrays, scale or dataset.scale)


def untrained(dataset, architecture, **settings):
    network = starting_network(dataset, make_recipe(architecture, settings), None)
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():  # no weight is left at zero, so every path shows in the output
        for parameter in network.parameters():
            parameter += 0.03 * torch.randn(parameter.shape, generator=generator)
    return network
