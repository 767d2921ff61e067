"""The mixer's loss: each wanted item against the unwanted ones, and a price on what would be disliked."""

import math
from collections.abc import Sequence
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.igpl_plus.network import RATING_IN_EVIDENCE
from igpl_engine.training.mixer.examples import READ, ROWS, Examples
from igpl_engine.training.recipe import Schedule
from igpl_engine.training.state import RunState
from igpl_engine.training.steps import Share, run_steps

BATCH = 64
_WEIGHT_DECAY = 0.1
_SHARES, _GROUPS_IN_A_SHARE = 2, 8
_DISLIKED_BELOW, _PRICE_OF_DISLIKE = -0.9, 2.0  # a predicted rating in deviations from the mean


class ListObjective:
    side_by_side, rating_unit, steps_per_epoch = True, 0.0, 1

    def __init__(self, mixer: Mixer, groups: Sequence[Examples], seed: int) -> None:
        self.mixer, self.groups, self.seed = mixer, [*map(_by_wanted_items, groups)], seed
        sizes = np.array([len(group.weights) for group in groups])
        self.chances = sizes / sizes.sum()

    def shares(self, step: int) -> tuple[list[Share], list[Share]]:
        return [], [partial(self._loss, [self.seed, step, share]) for share in range(_SHARES)]

    def _loss(self, seed: list[int]) -> Tensor:
        rng, parts = np.random.default_rng(seed), []
        for group in rng.choice(len(self.groups), _GROUPS_IN_A_SHARE, p=self.chances):
            rows = rng.integers(len(self.groups[group].weights), size=BATCH // _SHARES // _GROUPS_IN_A_SHARE)
            parts.append([column[rows] for column in self.groups[group]])
        batch = (torch.from_numpy(np.concatenate(column)).float() for column in zip(*parts, strict=True))
        return list_loss(self.mixer, *batch) / _SHARES


def _by_wanted_items(group: Examples) -> Examples:
    """Every hit counts in a list, so a history with many wanted items weighs more within its group."""
    weights = group.weights * (group.gains * np.exp(group.stands_for)).sum(1) ** 0.7
    return group._replace(weights=weights * (group.weights.mean() / weights.mean()))


def list_loss(
    mixer: Mixer, features: Tensor, evidence: Tensor, gains: Tensor, stands_for: Tensor, weights: Tensor
) -> Tensor:
    """The mean of two losses: that of the first term alone, which picks the shortlist, and that of both."""
    first, state = mixer.first(features, calibrated=False)
    is_read = evidence[..., RATING_IN_EVIDENCE] != 0
    change = mixer.second(state[:, :READ], evidence) * is_read if is_read.any() else first[:, :READ] * 0
    logits = torch.stack([first, first + functional.pad(change, (0, ROWS - READ))])
    unwanted = (logits + stands_for - 30 * (gains > 0)).logsumexp(2, keepdim=True)
    gains = gains * stands_for.exp()
    missed = (functional.softplus(unwanted - logits) * gains).sum(2) / (gains.sum(1) + 1e-6)
    dislike = functional.relu(_DISLIKED_BELOW - evidence[..., RATING_IN_EVIDENCE])
    disliked = ((logits + stands_for)[..., :READ].softmax(2) * dislike).sum(2)
    return (weights * missed + _PRICE_OF_DISLIKE * disliked).mean(0).sum() / weights.sum().clamp(min=1)


def fit_mixer(
    mixer: Mixer,
    groups: Sequence[Examples],
    steps: int,
    learning_rate: float,
    seed: int,
    seconds: float = math.inf,
    on_step: OnStep = unwatched,
) -> Mixer:
    """A trained copy of the mixer. Its steps of BATCH examples are fewer if the seconds run out."""
    schedule = Schedule(
        epochs=1,
        min_steps=steps,
        minutes=seconds / 60 if math.isfinite(seconds) else None,
        learning_rate=learning_rate,
        weight_decay=_WEIGHT_DECAY,
        gradient_limit=1,
    )
    state = RunState(deepcopy(mixer), schedule, "")
    run_steps(
        state, ListObjective(state.network, groups, seed), on_progress=lambda now: on_step(now.fraction)
    )
    return state.finished_networks()[-1]
