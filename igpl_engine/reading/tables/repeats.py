"""What repeats, returns and kinds of event mean."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.dataset import RatingArrays, pair_keys
from igpl_engine.reading.headings import plain_heading

# The first pattern that a kind's plain name holds gives its weight. A negative one takes earlier rows back.
_WEIGHTS = {
    "refund|return|cancel|retour": -5.0,
    "(remove|delete).*(cart|basket|bag)|(cart|basket)remove": -3.0,
    "unlike|unfav|unsave|remove": -2.0,
    "dislike|impression|skip|hide|ignore|notinterested|thumbs?down": 0.0,
    "purchase|buy|bought|order|transaction|conversion|sale|kauf": 5.0,
    "cart|basket|checkout|addtobag|warenkorb": 3.0,
    "like|fav|wish|save|bookmark|share|collect|comment|follow|thumbs?up": 2.0,
    "view|click|visit|detail|play|listen|watch|read|open|seen|^pv$|^rat(e|ed|ing)$": 1.0,
}


def usual_weight(kind: str) -> float | None:
    return next((weight for pattern, weight in _WEIGHTS.items() if re.search(pattern, kind)), None)


def are_event_kinds(cells: list[str]) -> bool:
    kinds = set(cells)
    known = {kind for kind in kinds if len(kind) < 25 and usual_weight(plain_heading(kind)) is not None}
    return len(kinds) <= 12 and sum(cell in known for cell in cells) > 0.6 * len(cells)


def without_returns(arrays: RatingArrays) -> RatingArrays:
    """A negative weight cancels as much of the pair's latest rows before it, and is itself left out."""
    if arrays.weights is None or not (is_return := arrays.weights < 0).any():
        return arrays
    keys, weights = pair_keys(arrays), arrays.weights.copy()
    rows = np.flatnonzero(pc.is_in(keys, pa.array(keys[is_return])).to_numpy(False) & np.isnan(arrays.values))
    times = np.zeros(len(rows)) if arrays.timestamps is None else arrays.timestamps[rows]
    rows = rows[np.lexsort((is_return[rows], times, keys[rows]))]
    pair = -1
    kept: list[int] = []
    for row, key in zip(rows.tolist(), keys[rows].tolist(), strict=True):
        if key != pair:
            pair, kept = key, []
        if not is_return[row]:
            kept.append(row)
        while weights[row] < 0 and kept:
            taken = min(weights[kept[-1]], -weights[row])
            weights[row] += taken
            weights[kept[-1]] -= taken
            if weights[kept[-1]] <= 0:
                kept.pop()
    return replace(arrays, weights=weights).take(weights > 0)


def one_row_for_each_pair(arrays: RatingArrays) -> RatingArrays:
    """A rating beats a row with none, and then the later wins: by time, or else by place. Weights add up."""
    keys = pair_keys(arrays)
    keys.sort()
    repeated = pa.array(keys[1:][keys[1:] == keys[:-1]])
    del keys
    if not len(repeated):
        return arrays
    rows = np.flatnonzero(pc.is_in(pair_keys(arrays), repeated))
    times = [] if arrays.timestamps is None else [arrays.timestamps[rows]]
    rows = rows[np.lexsort((*times, ~np.isnan(arrays.values[rows])))]
    keys = pair_keys(arrays.take(rows))
    if arrays.weights is not None:
        arrays = replace(arrays, weights=(weights := arrays.weights.copy()))
        weights[rows] = pd.Series(weights[rows]).groupby(keys).transform("sum")
    keep = np.ones(len(arrays), bool)
    keep[rows[pd.Index(keys).duplicated(keep="last")]] = False
    return arrays.take(keep)
