"""What repeats and returns mean."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.dataset import RatingArrays, pair_keys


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
