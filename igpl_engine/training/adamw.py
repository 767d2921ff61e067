"""The optimiser's step on the CPU, in one pass over the weights. `training.state` has it in plain torch."""

import numpy as np

from igpl_engine.runtime.compiler import kernel

BETAS, EPSILON = (0.9, 0.999), 1e-8
f32 = np.float32


@kernel
def adamw(
    weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, decay: float, step: int
) -> None:
    means, squares = moments[0], moments[1]
    kept, size = f32(1 - rate * decay), f32(rate / (1 - BETAS[0] ** step))
    unbias = f32(1 / (1 - BETAS[1] ** step))
    for at in range(len(weights)):
        mean = means[at] + (gradient[at] - means[at]) * f32(1 - BETAS[0])
        square = squares[at] * f32(BETAS[1]) + gradient[at] * gradient[at] * f32(1 - BETAS[1])
        means[at], squares[at] = mean, square
        weights[at] = weights[at] * kept - size * mean / (np.sqrt(square * unbias) + f32(EPSILON))
