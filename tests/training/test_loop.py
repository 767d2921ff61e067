from itertools import count

import numpy as np
import pytest
import torch

import igpl_engine as igpl
from igpl_engine.core.dataset import Scale
from igpl_engine.errors import Cancelled
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.training import ranking, steps
from igpl_engine.training.objectives import RatingObjective
from igpl_engine.training.ranking import RankingObjective
from igpl_engine.training.recipe import make_recipe, paper_recipe
from igpl_engine.training.start import starting_network
from igpl_engine.training.state import RunState
from tests.builders import random_dataset, with_values

RANDOM = random_dataset(0, n_users=60, n_items=60, density=0.3)


def planted():
    """Two camps of users like opposite halves of the items, so biases alone explain nothing."""
    agree = RANDOM.arrays.users % 2 == RANDOM.arrays.items % 2
    return with_values(RANDOM, np.where(agree, 5.0, 1.0))


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_each_network_learns_planted_tastes(architecture, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    recipe = make_recipe(architecture, {"epochs": 12, "validation": 0.15, "learning_rate": 0.01})
    assert (
        igpl.train(planted(), recipe=recipe, device=device).card.validation["rmse"] < 1.2
    )  # guessing gives 2


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_cancelled_run_resumes_to_the_same_model(architecture, tmp_path):
    recipe, saved = make_recipe(architecture, {"epochs": 2, "averaged_epochs": (1, 2)}), tmp_path / "run"
    whole, asked = igpl.train(RANDOM, recipe=recipe), count()
    with pytest.raises(Cancelled):
        igpl.train(
            RANDOM, recipe=recipe, resume=saved, should_stop=lambda: next(asked) > 0.7 * whole.card.steps
        )
    with pytest.raises(igpl.IgplError, match="other data or settings"):
        igpl.train(RANDOM, recipe=recipe, seed=1, resume=saved)
    reports = []
    resumed = igpl.train(RANDOM, recipe=recipe, resume=saved, on_progress=reports.append)
    assert reports[0].step > 0.7 * whole.card.steps
    assert (reports[-1].fraction, reports[-1].step) == (1, whole.card.steps)
    assert (resumed.card.weights_hash, resumed.card.members) == (whole.card.weights_hash, 2)
    assert not saved.exists()
    assert igpl.train(RANDOM, recipe=recipe, seed=1).card.weights_hash != whole.card.weights_hash


@pytest.mark.parametrize("precision", [torch.float32, torch.float64], ids=["compiled", "plain torch"])
def test_the_update_is_adamw(precision):
    recipe, network = make_recipe(), torch.nn.Linear(50, 7, dtype=precision)
    state = RunState(network, recipe, "")
    weights = state.weights.clone()
    stock = torch.optim.AdamW([weights], lr=0.01, weight_decay=recipe.weight_decay)
    for gradient in torch.randn(3, len(weights), dtype=precision):
        weights.grad = gradient
        stock.step()
        state.update(gradient, 0.01)
    torch.testing.assert_close(torch.nn.utils.parameters_to_vector(network.parameters()), weights)


def test_the_learning_rate_falls_every_few_epochs():
    recipe = make_recipe(
        "igmc", {"schedule": "constant", "learning_rate": 1, "slow_every": 20, "slow_by": 0.5}
    )
    assert [recipe.rate_at(0.5, epoch) for epoch in (0, 19.9, 20, 39, 40)] == [1, 1, 0.5, 0.5, 0.25]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_step_away_from_the_cpu_never_waits_for_its_device(architecture, monkeypatch):
    """A tensor on the meta device has no values, so any attempt to read one fails."""
    monkeypatch.setattr(steps, "_REPORT_SECONDS", np.inf)
    recipe, meta = make_recipe(architecture, {"epochs": 50, "genres": True}), torch.device("meta")
    state = RunState(starting_network(RANDOM, recipe, None).to(meta), recipe, "")
    objective = (RankingObjective if recipe.ranks else RatingObjective)(RANDOM, state.network, recipe, meta)
    with pytest.raises(Cancelled):
        steps.run_steps(state, objective, should_stop=lambda: state.step == 3)


def test_a_nan_stops_training_clearly():
    with pytest.raises(igpl.IgplError, match=r"NaN.*learning rate"):
        igpl.train(RANDOM, recipe=make_recipe("igpl-plus", {"epochs": 5, "learning_rate": 1e6}))


def test_a_time_budget_ends_a_long_run():
    assert igpl.train(RANDOM, epochs=10_000, minutes=0.002).card.steps < 10_000


@pytest.mark.parametrize(
    ("cores", "length", "is_said"),
    [(0.2, {"minutes": 0.002}, True), (1.5, {"minutes": 0.002}, False), (0.2, {"epochs": 1}, False)],
)
def test_a_run_whose_time_went_to_other_programs_says_so(cores, length, is_said, monkeypatch, caplog):
    monkeypatch.setattr("igpl_engine.training.loop.core_meter", lambda: lambda: cores)
    card = igpl.train(RANDOM, "igmc", **length).card
    assert ("only 20% of one core" in caplog.text) == bool(card.caution) == is_said


@pytest.mark.slow
def test_going_on_from_a_model_leaves_it_unchanged():
    start = igpl.load_model()
    before = [parameter.clone() for parameter in start.networks[0].parameters()]
    model = igpl.train(RANDOM, start=start, epochs=0.2)
    assert model.card.started_from == start.card.weights_hash != model.card.weights_hash
    for old, kept, new in zip(
        before, start.networks[0].parameters(), model.networks[0].parameters(), strict=True
    ):
        assert torch.equal(old, kept)
        assert (old - new).abs().max() < 0.05
    with pytest.raises(igpl.IgplError, match="starting model is igpl-plus"):
        igpl.train(RANDOM, "igmc", start=start)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("igmc", {"layer": "gcn"}),
        ("igmc", {"readout": "sum"}),
        ("igmc", {"aggregation": "mean"}),
        ("igmc", {"hops": 2}),
        ("igmc", {"genres": True}),
        ("igmc", {"features": "year"}),
        ("igmc", {"depth": 2}),
        ("igmc", {"width": 64}),
        ("igpl", {"depth": 1, "features": ["genres", "year"]}),
        ("igmc", {"slow_every": 0.1}),
        ("igmc", {"edge_dropout": 0}),
        ("igmc", {"rating_penalty": 0}),
        ("igpl", {"cap": 3}),
        ("igpl-plus", {"genres": True}),
        ("igpl-plus", {"rounds": 0}),
        ("igpl-plus", {"likeness": False}),
        ("igpl-plus", {"degrees": False}),
        ("igpl-plus", {"votes": False}),
        ("igpl-plus", {"ranking_rows": 0}),
    ],
)
def test_every_option_changes_the_model_and_survives_saving(architecture, settings, tmp_path):
    brief = {"epochs": 0.2} | ({"signals": False} if architecture == "igpl-plus" else {})
    usual, changed = (igpl.train(RANDOM, recipe=make_recipe(architecture, brief | s)) for s in ({}, settings))
    changed.save(tmp_path / "m.safetensors")
    models = usual, changed, igpl.load_model(tmp_path / "m.safetensors")
    usual, changed, loaded = (
        igpl.Recommender(RANDOM, model).score("u1", RANDOM.item_ids).score for model in models
    )
    assert not changed.equals(usual)
    np.testing.assert_allclose(changed, loaded, atol=1e-5)


def test_continuous_ratings_are_binned_for_the_papers_networks():
    values = np.random.default_rng(0).uniform(-1000, 1000, len(RANDOM.arrays))
    model = igpl.train(with_values(RANDOM, values, Scale(-1000, 1000)), "igmc", epochs=3)
    assert len(model.card.shape.levels) == 20
    assert model.card.validation["rmse"] < 1.3 * values.std()


@pytest.mark.slow
def test_lists_are_learned_in_neighbourhoods_on_a_large_graph(monkeypatch):
    whole = igpl.train(RANDOM, epochs=3)
    monkeypatch.setattr(ranking, "NEIGHBOURHOOD", 10)
    sampled = igpl.train(RANDOM, epochs=3)
    assert sampled.card.weights_hash != whole.card.weights_hash
    assert sampled.card.validation["rmse"] == pytest.approx(whole.card.validation["rmse"], abs=0.1)


def test_the_papers_recipes_are_the_published_ones():
    igmc, igpl_recipe = paper_recipe("igmc", "ml-100k"), paper_recipe("igpl", "douban")
    assert (igmc.epochs, igmc.cap, igmc.slow_after, igmc.averaged_epochs) == (80, 200, 50, (50, 60, 70, 80))
    assert (igmc.edge_dropout, igmc.rating_penalty, igmc.learning_rate, igmc.batch_size) == (
        0.2,
        0.001,
        0.001,
        50,
    )
    assert (igpl_recipe.epochs, igpl_recipe.cap, igpl_recipe.readout, igpl_recipe.minutes) == (
        40,
        None,
        "sort",
        None,
    )


@pytest.mark.parametrize(
    ("architecture", "settings", "message"),
    [
        ("gpt", {}, "no architecture"),
        ("igmc", {"epochs": -1}, "epochs = -1"),
        ("igmc", {"colour": 1}, "no such setting"),
        ("igpl-plus", {"hops": 2}, r"hops: IGPL\+ has no such setting"),
        ("igmc", {"rounds": 3}, "rounds: IGMC has no such setting"),
        ("igpl", {"ranking_rows": 8}, "ranking_rows: IGPL has no such setting"),
        ("igpl-plus", {"edge_dropout": 0.2}, "no such setting"),
        (torch.nn.Linear, {"rating_penalty": 0.1}, "Linear has no such setting"),
    ],
)
def test_a_wrong_recipe_is_named(architecture, settings, message):
    with pytest.raises(igpl.IgplError, match=message):
        make_recipe(architecture, settings)
