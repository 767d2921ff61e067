"""Other libraries' recommenders, for comparison."""

import time
import warnings
from contextlib import redirect_stderr
from io import StringIO

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset, RatingArrays

_BURN_IN = 5


def myfm_errors(split: Dataset, iterations: int = 300) -> list[tuple[float, float]]:
    """Seconds and test RMSE after each Gibbs sample of myFM's SVD++ both ways, at rank 10."""
    with warnings.catch_warnings(action="ignore"):
        import myfm
    train, test = split.arrays, split.test_arrays
    assert test is not None
    rated = _matrix(split, np.ones(len(train)))
    sides = [_with_identity(rated), _with_identity(rated.T.tocsr())]

    def blocks(ratings: RatingArrays) -> list[object]:
        return [
            myfm.RelationBlock(ids, side)
            for ids, side in zip((ratings.users, ratings.items), sides, strict=True)
        ]

    test_blocks, empty = blocks(test), sparse.csr_matrix((len(test), 0))
    total, curve = np.zeros(len(test)), []

    def record(sample: int, machine: "myfm.FM", *_: object) -> tuple[bool, None]:
        if sample >= _BURN_IN:
            total[:] += machine.predict_score(empty, test_blocks)
            mean = (total / (sample - _BURN_IN + 1)).clip(split.scale.low, split.scale.high)
            curve.append((time.perf_counter() - began, float(np.sqrt(np.mean((mean - test.values) ** 2)))))
        return False, None

    groups = [*rated.shape, *rated.shape[::-1]]
    began = time.perf_counter()
    with redirect_stderr(StringIO()):  # its progress bar
        myfm.MyFMRegressor(10).fit(
            None,
            train.values,
            blocks(train),
            n_iter=iterations,
            n_kept_samples=1,
            group_shapes=groups,
            callback=record,
        )
    return curve


def _matrix(dataset: Dataset, values: np.ndarray) -> sparse.csr_matrix:
    shape = len(dataset.user_ids), len(dataset.items)
    return sparse.csr_matrix((values, (dataset.arrays.users, dataset.arrays.items)), shape)


def _with_identity(rated: sparse.csr_matrix) -> sparse.csr_matrix:
    scaled = sparse.diags(np.maximum(rated.getnnz(1), 1) ** -0.5) @ rated
    return sparse.hstack([sparse.identity(rated.shape[0]), scaled], "csr")
