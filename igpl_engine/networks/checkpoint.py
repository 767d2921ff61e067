"""Open a checkpoint as a model."""

import os
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load

from igpl_engine.arguments import public
from igpl_engine.core.learned import Learned
from igpl_engine.data.old_memory import LEARNED_KEY, OldMemory
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import DEFAULT_MODEL
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.library import damaged, find_model, read_card
from igpl_engine.networks.model import Model, all_weights, weights_hash
from igpl_engine.networks.network import build_network
from igpl_engine.networks.upgrades import upgraded_name
from igpl_engine.signals.signals import families_of


@public
def load_model(name: str | os.PathLike[str] = DEFAULT_MODEL, network: type | None = None) -> Model:
    """A shipped model ("igpl-plus", "igmc", "igpl"), one that you trained by its name, or a checkpoint.

    A checkpoint holds no code, so one of a network of your own needs that `network`'s class.
    """
    path = find_model(name)
    card = read_card(path)
    networks = tuple(build_network(card.design, card.shape, network) for _ in range(card.members))
    families_of(card.signals)  # refuses a signal that is not defined
    mixer = Mixer(card.signals) if card.mixes else None
    try:
        tensors = {upgraded_name(name): value for name, value in load(path.read_bytes()).items()}
        memory = tensors.pop(LEARNED_KEY, None)
        learned = _read_learned(path) if memory is None else OldMemory.from_bytes(memory.numpy().tobytes())
        all_weights(networks, mixer).load_state_dict(tensors)
    except (SafetensorError, OSError, ValueError):
        raise damaged(path) from None
    except RuntimeError as error:
        if networks[0].own_class:
            raise IgplError(f"{path.name} was saved from a class with other layers. {error}") from None
        raise damaged(path) from None
    if weights_hash(networks, mixer) != card.weights_hash:
        raise damaged(path)
    return Model(card, networks, learned, mixer)


def _read_learned(path: Path) -> Learned | None:
    with safe_open(path, "numpy") as file:
        stored = file.metadata().get(LEARNED_KEY)
    try:
        return None if stored is None else Learned.model_validate_json(stored)
    except IgplError:
        raise damaged(path) from None
