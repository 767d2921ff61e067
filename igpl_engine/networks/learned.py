"""What a model learned from, whichever release saved it."""

from contextlib import suppress
from typing import TYPE_CHECKING

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.held_out import HeldOut
from igpl_engine.core.learned import Learned, Source
from igpl_engine.data.old_memory import OldMemory, source_in_card
from igpl_engine.datasets.named import BUNDLED, NAMED, load_named
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model

Memory = Learned | OldMemory
_SHIPPED_FIRST = ("883f7e4c5fdc7e5a", "471cbe22f02ba721", "1434d425db26cfdc")  # the weights of 0.1.0's models


def learned_by(model: "Model", dataset: Dataset) -> Memory:
    """A checkpoint of 0.1.0 has only its data's fingerprint, which `dataset` or a named one must have."""
    if model.learned is not None:
        return model.learned
    card, own = model.card, source_in_card(model.card.model_dump())
    if dataset.fingerprint != own.fingerprint and own.name in NAMED:
        with suppress(IgplError):  # not installed
            dataset = load_named(own.name)
    is_at_hand = dataset.fingerprint == own.fingerprint
    sources = [Source.of(dataset, HeldOut()).model_copy(update={"drawn": own.drawn}) if is_at_hand else own]
    if card.started_from in _SHIPPED_FIRST:
        sources.append(Source.of(load_named(BUNDLED), HeldOut()))
    return Learned(
        sources=tuple(sources), complete=is_at_hand and card.started_from in (None, *_SHIPPED_FIRST)
    )


def inherited(start: "Model | None", dataset: Dataset) -> Learned:
    """What a model that is trained on from `start` has learned before it begins."""
    if start is None:
        return Learned()
    memory = learned_by(start, dataset)
    return memory.as_learned(start.card.model_dump(), dataset) if isinstance(memory, OldMemory) else memory
