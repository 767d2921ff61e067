"""The small network that makes one score of a candidate's signals and of its subgraph."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from igpl_engine.networks.dense import through, through_sparse
from igpl_engine.networks.igpl_plus.network import EVIDENCE_WIDTH
from igpl_engine.networks.kernels.dense import SILU

_WIDE, _NARROW = 128, 48
_MOST_CHANGE = 2.0
_UNTRAINED = {"first_guess.guess": 3.0, "trends.forecast": 1.0, "repeats.log_odds": 1.0}
# The likeliest items are always more famous than what a person goes on to like. These terms are not trained,
# so they draw a list's fame and audience towards its history's (Steck, "Calibrated recommendations", 2018).
_CALIBRATION = {"taste.fame_excess": -0.7, "taste.audience_gap": -0.7}


class Mixer(nn.Module):
    """logit = first(signals) + second(signals, subgraph). The first term alone picks the shortlist.

    It reads the named `columns` of the signals. Before any training, it orders items by the first guess, the
    forecast of their popularity and the odds of a repeat.
    """

    untrained: Tensor
    calibration: Tensor

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__()
        self.wide, self.narrow = nn.Linear(len(columns), _WIDE), nn.Linear(_WIDE, _NARROW)
        self.joint = nn.Linear(_NARROW + EVIDENCE_WIDTH, _NARROW)
        self.first_out, self.second_out = nn.Linear(_NARROW, 1, bias=False), nn.Linear(_NARROW, 1, bias=False)
        nn.init.zeros_(self.first_out.weight)
        nn.init.zeros_(self.second_out.weight)
        self._name(columns)

    def reading(self, columns: Sequence[str]) -> "Mixer":
        """The same weights for these columns, in their order. A new column has no weight yet."""
        if tuple(columns) == self.columns:
            return self
        mixer, places = deepcopy(self), {column: place for place, column in enumerate(self.columns)}
        padded = nn.functional.pad(self.wide.weight.detach(), (0, 1))
        mixer.wide.weight = nn.Parameter(padded[:, [places.get(column, -1) for column in columns]])
        mixer._name(columns)
        return mixer

    def first(self, features: Tensor, calibrated: bool = True) -> tuple[Tensor, Tensor]:
        """From [..., columns], the logits [...] and the state that `second` takes."""
        wide = through(self.wide, features.flatten(0, -2), SILU)
        state = through(self.narrow, wide, SILU).unflatten(0, features.shape[:-1])
        direct = self.untrained + self.calibration if calibrated else self.untrained
        return features @ direct + 3 * self.first_out(state)[..., 0], state

    def first_of_rows(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`first` for a list: torch's own steps would take as long as the layers, and wake its threads."""
        state = through_sparse(self.narrow, through_sparse(self.wide, features, SILU), SILU)
        direct = self.untrained.numpy() + self.calibration.numpy()
        return features @ direct + state @ (3 * self.first_out.weight.numpy(force=True)[0]), state

    def second(self, state: Tensor, evidence: Tensor) -> Tensor:
        """What the subgraph network's `evidence` adds to the logits."""
        change = self.second_out(silu(self.joint(torch.cat([state, evidence], -1))))[..., 0]
        return _MOST_CHANGE * change.tanh()

    def _name(self, columns: Sequence[str]) -> None:
        self.columns = tuple(columns)
        for name, known in (("untrained", _UNTRAINED), ("calibration", _CALIBRATION)):
            weights = torch.tensor([known.get(column, 0.0) for column in columns])
            self.register_buffer(name, weights, persistent=False)
