"""What a run measures on the events that it held out, and whether that beats the model it started from."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import pair_hashes
from igpl_engine.core.held_out import HeldOut, share_of, usually_held_out
from igpl_engine.core.learned import MOST_VALIDATION, Source
from igpl_engine.core.metrics import rmse
from igpl_engine.core.watching import OnStep
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.model import Model
from igpl_engine.networks.network import Network, readable_part
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.rankers import ranker_for
from igpl_engine.recommend.rankers.base import Ranker
from igpl_engine.runtime.devices import CPU
from igpl_engine.training.mixer.folds import Fold
from igpl_engine.training.mixer.loop import judge_lists
from igpl_engine.training.recipe import Recipe

_MOST_HELD_OUT = 0.4  # of the events
_CLEARLY_WORSE = 1.7  # standard errors


class Result(NamedTuple):
    networks: tuple[Network, ...]
    mixer: Mixer | None
    figures: dict[str, float]  # rmse and ndcg where they were measured, and the start's as "... before"
    is_new: bool = True


class ValidationGate:
    def __init__(self, split: Dataset, start: Model | None, recipe: Recipe, device: torch.device) -> None:
        self.split, self.start, self.recipe, self.device = split, start, recipe, device
        self.figures: dict[str, float] = {}

    def better_networks(self, trained: tuple[Network, ...]) -> tuple[Network, ...]:
        """The trained networks, unless those of the start predict the held-out ratings as well."""
        if not has_held_out_ratings(self.split):
            return trained
        self.figures["rmse"] = held_out_rmse(self.split, trained, self.device)
        if self.start is None:
            return trained
        before = self.figures["rmse before"] = held_out_rmse(self.split, self.start.networks, self.device)
        if self.figures["rmse"] < before:
            return trained
        self.figures["rmse"] = before
        return self.start.networks

    def decide(
        self,
        networks: tuple[Network, ...],
        mixer: Mixer | None,
        checks: Sequence[Fold],
        seconds: float,
        on_step: OnStep,
    ) -> Result:
        """The new weights if their lists are better, or if their ratings are and their lists are level.

        Each task counts alike, and none may be clearly worse. Level means within one standard error.
        """
        start, figures = self.start, self.figures
        rankers = [partial(_ranker, networks, mixer, self.recipe.ranks)]
        if start:
            rankers.append(partial(_ranker, start.networks, start.mixer, start.card.ranks))
        gains = judge_lists(checks, rankers, seconds, on_step)
        for row, ending in enumerate(("", " before")[: len(rankers) * bool(gains)]):
            means = {f"ndcg {task}{ending}": float(some[row].mean()) for task, some in gains.items()}
            figures |= {f"ndcg{ending}": float(np.mean([*means.values()]))} | (
                means if len(means) > 1 else {}
            )
        if start is None or not self.recipe.validation:
            return Result(networks, mixer, figures)
        is_better = figures.get("rmse", 0) < figures.get("rmse before", 0)
        if gains:
            # A task with few episodes must not decide by chance, so leads are counted in standard errors.
            leads = [
                (new - old).mean() / ((new - old).std() + 1e-3) * len(new) ** 0.5
                for new, old in gains.values()
            ]
            is_better = sum(leads) / len(leads) ** 0.5 > -is_better and min(leads) > -_CLEARLY_WORSE
        if is_better:
            return Result(networks, mixer, figures)
        kept = {name: figures[f"{name} before"] for name in figures if f"{name} before" in figures}
        return Result(start.networks, start.mixer, figures | kept, is_new=False)


def hold_out(dataset: Dataset, recipe: Recipe, is_tuning: bool) -> tuple[Dataset, Source]:
    """The events to learn from, with validation pairs as their test split, and the checkpoint's account."""
    if recipe.kind.holds_out_by_seed and not is_tuning:
        drawn = recipe.validation, recipe.seed
        split = readable_part(dataset, recipe).hold_out(*drawn, MOST_VALIDATION)
        return split, Source.of(dataset, HeldOut(), split.arrays).model_copy(update={"drawn": drawn})
    share = share_of(pair_hashes(dataset, dataset.arrays), recipe.validation, MOST_VALIDATION)
    rule = validation = HeldOut(pairs=share)
    if recipe.validation and dataset.test_arrays is None:
        usual = usually_held_out(dataset)
        usual = usual.model_copy(update={"pairs": max(usual.pairs, share)})
        # Where most people come twice, their last moments are half of the table.
        rules = (usual, usual.model_copy(update={"users": 0}), usual.only("pairs"))
        rule = next((one for one in rules if one.rows(dataset).mean() <= _MOST_HELD_OUT), validation)
    later = rule.only("after", "from_year").rows(dataset)
    learned, tested = (
        dataset.arrays.take(rows) for rows in (~rule.rows(dataset), validation.rows(dataset) & ~later)
    )
    return readable_part(dataset.with_split(learned, tested), recipe), Source.of(dataset, rule, learned)


def has_held_out_ratings(split: Dataset) -> bool:
    return bool(split.has_ratings and split.test_arrays and split.test_arrays.rated())


def held_out_rmse(split: Dataset, networks: Sequence[Network], device: torch.device) -> float:
    assert split.test_arrays is not None
    scorer, held_out = Scorer(split, networks, False, device), split.test_arrays.rated()
    return rmse(scorer(scorer.graph.known_pairs(held_out.users, held_out.items)).ratings, held_out.values)


def _ranker(networks: Sequence[Network], mixer: Mixer | None, ranks: bool, dataset: Dataset) -> Ranker:
    return ranker_for(Scorer(dataset, networks, ranks, CPU), mixer)
