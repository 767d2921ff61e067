"""The small network that makes one score of a candidate's signals and of its subgraph."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from igpl_engine.networks.dense import through
from igpl_engine.networks.igpl_plus.network import EVIDENCE_WIDTH
from igpl_engine.networks.kernels.dense import SILU
from igpl_engine.signals.facts import FORECAST
from igpl_engine.signals.features import GUESS, SPREAD
from igpl_engine.signals.scaling import FEATURES

_WIDE, _NARROW = 128, 48
_MOST_CHANGE = 2.0


class Mixer(nn.Module):
    """logit = first(signals) + second(signals, subgraph). The first term alone picks the shortlist.

    Before any training, it orders items by the first guess and the forecast of their popularity.
    """

    def __init__(self) -> None:
        super().__init__()
        self.wide, self.narrow = nn.Linear(FEATURES, _WIDE), nn.Linear(_WIDE, _NARROW)
        self.joint = nn.Linear(_NARROW + EVIDENCE_WIDTH, _NARROW)
        self.first_out, self.second_out = nn.Linear(_NARROW, 1, bias=False), nn.Linear(_NARROW, 1, bias=False)
        nn.init.zeros_(self.first_out.weight)
        nn.init.zeros_(self.second_out.weight)

    def first(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """From [..., FEATURES], the logits [...] and the state that `second` takes."""
        wide = through(self.wide, features.flatten(0, -2), SILU)
        state = through(self.narrow, wide, SILU).unflatten(0, features.shape[:-1])
        untrained = 3 * features[..., GUESS] + features[..., SPREAD + FORECAST]
        return untrained + 3 * self.first_out(state)[..., 0], state

    def second(self, state: Tensor, evidence: Tensor) -> Tensor:
        """What the subgraph network's `evidence` adds to the logits."""
        change = self.second_out(silu(self.joint(torch.cat([state, evidence], -1))))[..., 0]
        return _MOST_CHANGE * change.tanh()
