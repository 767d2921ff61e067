"""Each half of IGPL+ without the other, to show what it adds to a list. Neither is trained again."""

from dataclasses import dataclass, replace

from igpl_engine.core.dataset import Dataset
from igpl_engine.methods.method import LISTS
from igpl_engine.methods.networks import Checkpoint
from igpl_engine.methods.registry import register

SUBGRAPH = "subgraph"


@dataclass(eq=False)
class _Half(Checkpoint):
    outputs = frozenset({LISTS})

    def obstacle(self, dataset: Dataset) -> str:
        return "needs a checkpoint with signals" if self.checkpoint and not self.checkpoint.mixer else ""


@register
@dataclass(eq=False)
class SubgraphAlone(_Half):
    name, label = "subgraph-alone", "IGPL+, subgraph network alone"

    def fit(self, dataset: Dataset) -> None:
        card = self.start.card.model_copy(update={"mixes": False})
        self._serve(replace(self.start, card=card, mixer=None), dataset)


@register
@dataclass(eq=False)
class SignalsAlone(_Half):
    name, label = "signals-alone", "IGPL+, signals alone"

    def fit(self, dataset: Dataset) -> None:
        super().fit(dataset)
        if SUBGRAPH in self.ranker.parts:
            self.ranker = self.ranker.without([SUBGRAPH])
