"""How far to follow IGPL+ away from the damped biases, on data that it was not trained on.

Agreement between two people says less in some data than in MovieLens, and there the network overshoots.
"""

import numpy as np
import pandas as pd
import torch

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.networks.model import Model
from igpl_engine.networks.network import CORRECTION, RATING
from igpl_engine.networks.scorer import Scorer

_SAMPLE, _SAMPLE_OF_LARGE = 4000, 1000
_FEWEST_RATINGS = 2000  # with fewer, one rating could sway its own prediction
_CLEAR_BELOW = 0.85  # a factor nearer to 1 is within the sample's noise
_PRIOR = 8.0  # the pull towards full trust, in squared corrections: about 130 ratings' worth


def scorer_for(dataset: Dataset, model: Model, device: torch.device) -> Scorer:
    """The model on this data. IGPL and IGMC transfer as their papers have them, unchanged."""
    scorer, data = Scorer(dataset, model.networks, model.card.ranks, device), model.card.data
    is_own = data.ratings == len(dataset.arrays) and data.fingerprint == dataset.fingerprint
    if (
        CORRECTION in model.networks[0].outputs
        and dataset.has_ratings
        and scorer.graph.n_ratings >= _FEWEST_RATINGS
        and not is_own
    ):
        size = _SAMPLE_OF_LARGE if scorer.graph.most_raters > NEIGHBOURHOOD else _SAMPLE
        scorer.trust = _fit_trust(scorer, _sample(dataset, size))
    return scorer


def _fit_trust(scorer: Scorer, known: RatingArrays) -> float:
    """The least-squares share of the corrections. Each rating is hidden from its own subgraph."""
    output = scorer.outputs(scorer.graph.known_pairs(known.users, known.items), scorer.graph)
    offset, slope = scorer.networks[0].rating_units(scorer.graph)
    errors, corrections = (known.values - offset) / slope - output[RATING], output[CORRECTION]
    trust = float(1 + errors @ corrections / (corrections @ corrections + _PRIOR))
    return max(trust, 0.0) if trust < _CLEAR_BELOW else 1.0


def _sample(dataset: Dataset, size: int) -> RatingArrays:
    """About `size` ratings, drawn by their ids, so row order is ignored and new rows change little."""
    arrays = dataset.arrays.rated()
    user_keys, item_keys = (
        pd.util.hash_array(ids.to_numpy(object), categorize=False).astype(np.uint32)
        for ids in (dataset.user_ids, dataset.item_ids)
    )
    keys = user_keys[arrays.users] + item_keys[arrays.items]
    return arrays.take(np.flatnonzero(keys < size / len(arrays) * 2**32))
