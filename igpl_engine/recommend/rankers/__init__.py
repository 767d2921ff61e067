"""From a history to scores: one ranker for a model with a mixer, and one for a subgraph network alone."""

from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.scorer import Scorer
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
    return (
        MixedRanker(scorer, mixer, preparation) if mixer else SubgraphRanker(scorer, neighbours, preparation)
    )
