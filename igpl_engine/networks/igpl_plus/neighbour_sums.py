"""IGPL+'s message passing on the CPU. `networks.igpl_plus.exchange` holds the same in plain torch."""

import numpy as np

from igpl_engine.runtime.compiler import kernel
from igpl_engine.runtime.lanes import load, repeat, store

MESSAGE = 16  # channels


@kernel
def exchange(
    x: np.ndarray, users: np.ndarray, items: np.ndarray, residuals: np.ndarray, out: np.ndarray
) -> None:
    """Add each end of an edge to the other: half of the channels plainly, half times its residual."""
    halves = np.zeros(3 * MESSAGE // 2, np.float32)
    for channel in range(MESSAGE // 2):
        halves[channel] = halves[MESSAGE + channel] = 1
    plain, weighted = load(halves, 0, MESSAGE), load(halves, MESSAGE // 2, MESSAGE)
    for edge in range(len(residuals)):
        user, item = users[edge] * MESSAGE, items[edge] * MESSAGE
        weight = plain + weighted * repeat(residuals[edge], MESSAGE)
        store(out, user, load(out, user, MESSAGE) + weight * load(x, item, MESSAGE))
        store(out, item, load(out, item, MESSAGE) + weight * load(x, user, MESSAGE))
