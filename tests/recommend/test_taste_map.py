import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.recommend import taste_map as maps
from igpl_engine.signals.likeness import Likeness


def map_of(rows):
    dataset = igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item"]))
    return dataset.item_ids, maps.taste_map(dataset, Likeness(dataset))


def test_each_taste_has_a_region_and_lesser_known_items_are_placed_in_theirs(monkeypatch):
    monkeypatch.setattr(maps, "_ITEMS", 60)
    random = np.random.default_rng(0)
    ids, layout = map_of(
        (f"u{user}", f"{'abc'[user % 3]}{item}")
        for user in range(300)
        for item in random.choice(30, 8, replace=False)
    )
    others = np.setdiff1d(np.arange(len(ids)), layout.items)
    points, tastes = layout.place(np.arange(len(ids))), ids.str[0].to_numpy()
    assert len(others) == 30
    assert np.array_equal(points[layout.items], layout.points)
    distances = np.linalg.norm(points[:, None] - layout.points, axis=2)
    nearest = np.argsort(distances, axis=1)[:, :5]
    assert (tastes[layout.items][nearest] == tastes[:, None]).all()


@pytest.mark.parametrize("rows", [[("ann", "a")], [("ann", "a"), ("bob", "b")], [("ann", "a"), ("ann", "b")]])
def test_the_smallest_tables_have_a_map(rows):
    _, layout = map_of(rows)
    assert (np.abs(layout.points) <= 1 + 1e-6).all()
    assert layout.place(np.empty(0, int)).shape == (0, 2)
