"""The one step loop. It takes any module and any objective."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import chain
from typing import Protocol

import torch
from torch import Tensor

from igpl_engine.errors import IgplError
from igpl_engine.networks.network import Gradient
from igpl_engine.runtime.cores import thread_count
from igpl_engine.runtime.devices import memory_explained
from igpl_engine.runtime.workers import begin, on_worker
from igpl_engine.training.progress import Progress
from igpl_engine.training.state import RunState

_VALIDATIONS = 8  # in a run, when someone is watching
_REPORT_SECONDS, _SAVE_SECONDS = 0.5, 20.0


# A share of one step's loss, or that share's gradient if it has a quicker way to it than autograd.
# Shares are summed, so they can run on separate threads.
Share = Callable[[], Tensor | Gradient]


class Objective(Protocol):
    steps_per_epoch: int
    rating_unit: float  # the network's unit of rating, on the data's scale
    side_by_side: bool  # False runs the shares one after another, on the caller's thread

    def shares(self, step: int) -> tuple[Sequence[Share], Sequence[Share]]:
        """The shares of the mean squared rating error, and those of the rest of the loss.

        They must depend on the seed and the step alone, so that a run can resume exactly. They are
        asked for while earlier steps are still running.
        """


@memory_explained()
def run_steps(
    state: RunState,
    objective: Objective,
    validate: Callable[[], float] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> None:
    """Descend until the recipe's steps or minutes are used up. `validate` gives a held-out RMSE."""
    recipe, per_epoch = state.recipe, objective.steps_per_epoch
    steps = max(math.ceil(recipe.epochs * per_epoch), recipe.min_steps)
    snapshot_steps = {epoch * per_epoch for epoch in recipe.averaged_epochs} - {steps}

    def fraction() -> float:
        return min(max(state.step / steps, state.seconds / (60 * (recipe.minutes or math.inf))), 1.0)

    def start(shares: Iterable[Share]) -> list[Callable[[], Gradient]]:
        work = [partial(_gradient_of, state, share) for share in shares]
        return [begin(one).result if objective.side_by_side else one for one in work]

    # A GPU's steps are queued, and never waited for. Meanwhile, each core extracts for a step to come.
    is_queued = not state.weights.is_cpu
    ahead = thread_count() if is_queued else 1
    upcoming = deque(objective.shares(state.step + later) for later in range(ahead))
    if not state.buffers:  # compiles kernels outside the budget, but would move a batch norm's statistics
        for finish in start(chain(*upcoming[0])):
            finish()
    began = time.perf_counter() - state.seconds
    reported = kept = state.seconds
    errors: list[float | Tensor] = []
    reported_step = state.step
    validated = int(fraction() * _VALIDATIONS)
    while fraction() < 1:
        state.stop_if_asked(should_stop)
        rating_shares, other_shares = upcoming.popleft()
        running = start(chain(rating_shares, other_shares))
        upcoming.append(objective.shares(state.step + ahead))
        gradients = [finish() for finish in running]
        descend = partial(_descend, state, gradients, recipe.rate_at(fraction(), state.step / per_epoch))
        descend() if is_queued else on_worker(descend)
        if state.step in snapshot_steps:
            state.snapshots.append(state.weights.clone())

        errors += (gradient.loss for gradient in gradients[: len(rating_shares)])
        state.seconds = time.perf_counter() - began
        due = int(fraction() * _VALIDATIONS) > validated
        if not due and state.seconds - reported < _REPORT_SECONDS:
            continue
        error = float(sum(errors)) / (state.step - reported_step)
        if is_queued:
            _check_finite(state, error + float(state.weights.sum()))
        if on_progress:
            figures = math.sqrt(error) * objective.rating_unit, validate() if due and validate else None
            on_progress(Progress(state.step, state.step / per_epoch, fraction(), state.seconds, *figures))
        errors, reported, reported_step = [], state.seconds, state.step
        validated = int(fraction() * _VALIDATIONS)
        if state.seconds - kept > _SAVE_SECONDS:
            state.save_if_possible()
            kept = state.seconds
    state.save_if_possible()
    state.stop_if_asked(should_stop)


def _gradient_of(state: RunState, share: Share) -> Gradient:
    loss = share()
    if isinstance(loss, Gradient):
        return loss
    parts = torch.autograd.grad(loss, state.parameters, materialize_grads=True)
    return Gradient(
        loss.item() if loss.is_cpu else loss.detach(), torch.cat([part.flatten() for part in parts])
    )


def _descend(state: RunState, shares: Sequence[Gradient], learning_rate: float) -> None:
    losses, vectors = zip(*shares, strict=True)
    gradient, limit = reduce(Tensor.add_, vectors), state.recipe.gradient_limit
    if gradient.is_cpu:
        norm = gradient.dot(gradient).sqrt().item()
        _check_finite(state, sum(losses) + norm)
        gradient = gradient * (limit / norm) if limit and norm > limit else gradient
    elif limit:
        gradient *= (limit / gradient.norm()).clamp_(max=1)
    state.update(gradient, learning_rate)


def _check_finite(state: RunState, total: float) -> None:
    if not math.isfinite(total):
        raise IgplError(
            f"Training stopped at step {state.step + 1}: the loss is no longer a number (NaN or infinite). "
            f"Try a learning rate below {state.recipe.learning_rate:g}."
        )
