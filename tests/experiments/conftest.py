from dataclasses import replace

import pytest

from igpl_engine.experiments import recipes
from igpl_engine.methods import gcmc, networks
from tests.builders import random_dataset


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(recipes, "QUICK_STEPS", 3)
    monkeypatch.setattr(gcmc, "BRIEF_EPOCHS", 3)
    monkeypatch.setattr(networks, "_BRIEF_MINUTES", 0.005)


@pytest.fixture(scope="session")
def small():
    """A benchmark in miniature: it has a test split, and users with over 10 ratings in every fold."""
    return replace(random_dataset(0, n_users=60, n_items=50, density=0.6), name="small").hold_out(0.1, 1)
