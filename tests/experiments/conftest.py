from dataclasses import replace

import pytest

from igpl_engine.experiments import hooks, recipes
from tests.builders import random_dataset


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(recipes, "QUICK_STEPS", 3)
    for name, brief in (
        ("gc-mc", {"epochs": 3}),
        ("tuned", {"minutes": 0.005}),
        ("scratch", {"minutes": 0.01}),
    ):
        monkeypatch.setitem(hooks.TRAITS, name, hooks.TRAITS[name]._replace(brief=brief))


@pytest.fixture(scope="session")
def small():
    """A benchmark in miniature: it has a test split, and users with over 10 ratings in every fold."""
    return replace(random_dataset(0, n_users=60, n_items=50, density=0.6), name="small").hold_out(0.1, 1)
