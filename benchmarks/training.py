"""Training on ML-100K: the papers' networks against plain PyG, and IGPL+ against myFM."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import igpl_engine as igpl
from benchmarks import plain
from benchmarks.rivals import myfm_errors
from benchmarks.timing import duration, rng, show
from igpl_engine.core.metrics import rmse
from igpl_engine.training.recipe import make_recipe, paper_recipe

_GOAL = 0.892
_EPOCHS = (0.1, 0.2, 0.3, 0.45, 0.7, 1, 1.5, 2, 3)
_STEPS, _PLAIN_STEPS, _ROUNDS = 300, 12, 5


def main() -> None:
    dataset = igpl.load_dataset("ml-100k")
    show(
        "Subgraphs a second, with the paper's recipe",
        ["Network", "Plain PyG", "Ours", "Ratio"],
        _rates(dataset),
    )
    show(f"Time to a test RMSE of {_GOAL}", ["Method", "Training", "RMSE", "Time"], _races(dataset))


def _rates(dataset: igpl.Dataset) -> Iterator[list[str]]:
    for architecture in ("igmc", "igpl"):
        recipe, rounds = paper_recipe(architecture, dataset.name), []
        epochs = _STEPS * recipe.batch_size / len(dataset.arrays)
        for seed in rng.integers(2**31, size=_ROUNDS).tolist():
            card = igpl.train(dataset, recipe=recipe, epochs=epochs, seed=seed).card
            k = card.shape.sorted_nodes if architecture == "igpl" else None
            rounds.append(
                (
                    plain.training_rate(dataset, recipe, k, _PLAIN_STEPS),
                    card.steps * recipe.batch_size / card.seconds,
                )
            )
        baseline, ours = map(median, zip(*rounds, strict=True))
        yield [architecture.upper(), f"{baseline:,.0f}", f"{ours:,.0f}", f"{ours / baseline:.1f}×"]


def _races(dataset: igpl.Dataset) -> Iterator[list[str]]:
    """Every time includes scoring the test split. Runs grow longer until one reaches the goal."""
    curve = myfm_errors(dataset)
    reached = next((point for point in curve if point[1] <= _GOAL), min(curve, key=lambda point: point[1]))
    yield ["myFM", f"{curve.index(reached) + 1} kept samples", f"{reached[1]:.4f}", duration(reached[0])]
    assert dataset.test is not None
    shipped = igpl.load_model()
    igpl.train(dataset, epochs=0.01)  # loads the kernels
    for name, start, settings in (
        ("IGPL+, from the shipped weights", shipped, {}),
        ("IGPL+, from scratch", None, {}),
        ("IGPL+, from scratch, ratings only", None, {"ranking_rows": 0}),
    ):
        for epochs in (0, *_EPOCHS) if start else _EPOCHS:
            began, model = perf_counter(), start
            if epochs:
                chosen = settings | {"epochs": epochs, "validation": 0, "signals": False}
                model = igpl.train(
                    dataset,
                    recipe=make_recipe("igpl-plus", chosen, start.card.design if start else None),
                    start=start,
                )
            scored = igpl.Recommender(dataset, model).predict(dataset.test)
            error = rmse(scored.predicted_rating.to_numpy(), scored.rating.to_numpy())
            if error <= _GOAL:
                break
        yield [name, f"{epochs:g} epochs", f"{error:.4f}", duration(perf_counter() - began)]
