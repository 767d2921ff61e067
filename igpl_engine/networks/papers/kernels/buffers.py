"""Matrices that start on a cache line. NumPy's do not, and a vector across two lines costs double."""

import numpy as np

from igpl_engine.runtime.compiler import kernel


@kernel
def aligned(rows: int, columns: int, zeroed: bool) -> np.ndarray:
    room = np.empty(rows * columns + 16, np.float32)
    for at in range(len(room) * zeroed):
        room[at] = 0
    start = (64 - np.int64(room.ctypes.data) % 64) // 4
    return room[start : start + rows * columns].reshape(rows, columns)
