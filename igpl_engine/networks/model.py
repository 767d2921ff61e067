"""A trained model: its networks and the card that describes them."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import save
from torch import nn

from igpl_engine.arguments import public
from igpl_engine.core.learned import Learned
from igpl_engine.data.old_memory import CARD_KEY, LEARNED_KEY, OldMemory
from igpl_engine.networks.design import Card
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.network import Network
from igpl_engine.runtime.writing import write_whole


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    card: Card
    networks: tuple[Network, ...]  # on the CPU; their outputs are averaged
    learned: Learned | OldMemory | None = None  # in checkpoints of today, of 0.2.0 and of 0.1.0
    mixer: Mixer | None = None

    def __repr__(self) -> str:
        return f"Model({self.label}, trained on {self.card.data.name!r})"

    @property
    def architecture(self) -> str:
        return self.card.design.architecture

    @property
    def label(self) -> str:
        return self.card.design.kind.label

    @property
    def own_class(self) -> type | None:
        """The researcher's class, in a model of their own network. `train` and `load_model` take it."""
        return self.networks[0].own_class

    @public
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors checkpoint. The file appears whole or not at all."""
        weights = all_weights(self.networks, self.mixer).state_dict()
        tensors = {name: value.contiguous().clone() for name, value in weights.items()}
        metadata, learned = {CARD_KEY: self.card.model_dump_json()}, self.learned
        if isinstance(learned, OldMemory):
            learned = learned.as_learned(self.card.model_dump())
        if learned is not None:
            metadata[LEARNED_KEY] = learned.model_dump_json()
        write_whole(Path(path).expanduser(), save(tensors, metadata))


def all_weights(networks: Sequence[Network], mixer: Mixer | None) -> nn.Module:
    return nn.ModuleList([*networks, mixer] if mixer else networks)


def weights_hash(networks: Sequence[Network], mixer: Mixer | None = None) -> str:
    """safetensors has no checksum, and a flipped byte would otherwise give wrong ratings silently."""
    digest = hashlib.sha256()
    for _, value in sorted(all_weights(networks, mixer).state_dict().items()):
        digest.update(value.numpy().tobytes())
    return digest.hexdigest()[:16]
