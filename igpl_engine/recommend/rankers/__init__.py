"""From a history to scores: a ranker for a model with a mixer, for a network alone, and for no events."""

from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.rankers.attributes_only import AttributeRanker
from igpl_engine.recommend.rankers.base import Ranker
from igpl_engine.recommend.rankers.mixed import MixedRanker
from igpl_engine.recommend.rankers.subgraph_only import SubgraphRanker
from igpl_engine.signals.store import Preparation


def ranker_for(
    scorer: Scorer,
    mixer: Mixer | None,
    neighbours: int = NEIGHBOURHOOD,
    preparation: Preparation | None = None,
) -> Ranker:
    if not len(scorer.dataset.arrays):
        return AttributeRanker(scorer, preparation)
    return (
        MixedRanker(scorer, mixer, preparation) if mixer else SubgraphRanker(scorer, neighbours, preparation)
    )
