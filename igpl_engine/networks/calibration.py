"""How far to follow IGPL+ on data that it was not trained on, and how far a factorisation of that data.

Agreement between two people says less in some data than in MovieLens, and there the network overshoots.
In other data, such as a survey, it says more than one subgraph can show.
"""

import numpy as np
import pandas as pd
import torch

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.hashing import lowest, pair_hashes
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.graph.rating_graph import graph_rows
from igpl_engine.networks.factorisation.blend import Factorisation, factors_without
from igpl_engine.networks.factorisation.factors import passes_for
from igpl_engine.networks.model import Model
from igpl_engine.networks.network import CORRECTION, RATING
from igpl_engine.networks.scorer import Blend, Scorer

_SAMPLE, _SAMPLE_OF_LARGE = 4000, 1000
_FEWEST_RATINGS = 2000  # with fewer, one rating could sway its own prediction
_SURELY_SOME = 50  # ratings: a range of hashes that should hold so many is not empty by chance
_CLEAR_BELOW = 0.85  # a factor nearer to 1 is within the sample's noise
_PRIOR = 8.0  # the pull towards the network alone, in squared corrections: about 130 ratings' worth
_MOST_LEFT_OUT = 1 / 8  # without more of the ratings, the factorisation would look worse than it is
_CLEAR_ERRORS = 2.0  # standard errors


def scorer_for(dataset: Dataset, model: Model, device: torch.device) -> Scorer:
    """The model on this data. IGPL and IGMC transfer as their papers have them, unchanged."""
    scorer, data = Scorer(dataset, model.networks, model.card.ranks, device), model.card.data
    is_correctable = CORRECTION in model.networks[0].outputs and dataset.has_ratings
    if not is_correctable or scorer.graph.n_ratings < _FEWEST_RATINGS:
        return scorer
    size = _SAMPLE_OF_LARGE if scorer.graph.most_raters > NEIGHBOURHOOD else _SAMPLE
    if model.card.mixes and passes_for(scorer.graph):
        if not _grew_up_on(dataset, model):
            scorer.trust, scorer.blend = _fit_blend(scorer, size)
    elif data.ratings != len(dataset.arrays) or data.fingerprint != dataset.fingerprint:
        scorer.trust = _trust(*_errors(scorer, _sample(dataset, size)))
    return scorer


def _grew_up_on(dataset: Dataset, model: Model) -> bool:
    """Whether the model learned most of this data from the start. A short tuning does not count."""
    if model.card.started_from or model.learned is None:
        return False
    return model.learned.share_known(dataset) > 0.5


def _errors(scorer: Scorer, known: RatingArrays) -> tuple[np.ndarray, np.ndarray]:
    """The network's errors and corrections, in its own units. Each rating is hidden from its own subgraph."""
    output = scorer.outputs(scorer.graph.known_pairs(known.users, known.items), scorer.graph)
    offset, slope = scorer.networks[0].rating_units(scorer.graph)
    return (known.values - offset) / slope - output[RATING], output[CORRECTION]


def _trust(errors: np.ndarray, corrections: np.ndarray) -> float:
    """The least-squares share of the corrections."""
    trust = float(1 + errors @ corrections / (corrections @ corrections + _PRIOR))
    return max(trust, 0.0) if trust < _CLEAR_BELOW else 1.0


def _fit_blend(scorer: Scorer, size: int) -> tuple[float, Blend | None]:
    """The trust and, if a factorisation clearly mends the errors that are left, its ridge blend."""
    dataset, graph = scorer.dataset, scorer.graph
    rows = graph_rows(dataset)
    hashes = pair_hashes(dataset, rows)
    if not lowest(hashes, _SURELY_SOME / len(rows)).any():  # the lowest are held out, as in an evaluation
        hashes = ~hashes
    sampled = lowest(hashes, size / len(rows))
    left_out = sampled & lowest(hashes, _MOST_LEFT_OUT)
    errors, corrections = _errors(scorer, rows.take(sampled))
    trust = _trust(errors, corrections)

    known, unseen = rows.take(left_out), left_out[sampled]
    errors, corrections = (errors + (1 - trust) * corrections)[unseen], corrections[unseen]
    pairs, slope = graph.known_pairs(known.users, known.items), scorer.networks[0].rating_units(graph)[1]
    gaps = errors - (known.values - factors_without(dataset, left_out)(pairs)) / slope
    terms = Blend.terms(pairs, corrections, gaps)
    inverse = np.linalg.inv(terms.T @ terms + _PRIOR * np.eye(2))
    weights = inverse @ terms.T @ errors
    noise = np.mean((errors - terms @ weights) ** 2)
    is_clear = weights[1] > _CLEAR_ERRORS * np.sqrt(noise * inverse[1, 1])
    return trust, Blend(weights, Factorisation(dataset)) if is_clear else None


def _sample(dataset: Dataset, size: int) -> RatingArrays:
    """About `size` ratings, drawn by their ids, so row order is ignored and new rows change little.

    The predictions of stored checkpoints depend on this very draw.
    """
    arrays = dataset.arrays.rated()
    user_keys, item_keys = (
        pd.util.hash_array(ids.to_numpy(object), categorize=False).astype(np.uint32)
        for ids in (dataset.user_ids, dataset.item_ids)
    )
    keys = user_keys[arrays.users] + item_keys[arrays.items]
    return arrays.take(np.flatnonzero(keys < size / len(arrays) * 2**32))
