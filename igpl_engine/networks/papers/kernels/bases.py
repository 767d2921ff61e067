"""An R-GCN layer's parameters, and the matrix for each relation that they stand for."""

from typing import NamedTuple

import numpy as np

from igpl_engine.networks.papers.kernels.buffers import aligned
from igpl_engine.runtime.compiler import kernel

BASES = 4


class Conv(NamedTuple):
    """The parameters of a layer, or their gradients."""

    weight: np.ndarray  # [BASES, inputs × outputs]
    comp: np.ndarray  # [relations, BASES]
    root: np.ndarray  # [inputs × outputs]
    bias: np.ndarray  # [outputs]


@kernel
def relation_matrices(conv: Conv) -> np.ndarray:
    """[relations + 1, inputs × outputs]: comp @ weight, and then the root."""
    weight, comp, root, _ = conv
    matrices = aligned(len(comp) + 1, len(root), np.bool_(True))
    for relation in range(len(comp)):
        for basis in range(BASES):
            share = comp[relation, basis]
            for at in range(len(root)):
                matrices[relation, at] += share * weight[basis, at]
    for at in range(len(root)):
        matrices[len(comp), at] = root[at]
    return matrices


@kernel
def relation_matrices_backward(conv: Conv, grad: np.ndarray, grads: Conv) -> None:
    """Fill the gradients of weight, comp and root from that of the matrices."""
    weight, comp, root, _ = conv
    grad_weight, grad_comp, grad_root, _ = grads
    for basis in range(BASES):
        for at in range(len(root)):
            grad_weight[basis, at] = 0
        for relation in range(len(comp)):
            share, total = comp[relation, basis], np.float32(0)
            for at in range(len(root)):
                grad_weight[basis, at] += share * grad[relation, at]
                total += grad[relation, at] * weight[basis, at]
            grad_comp[relation, basis] = total
    for at in range(len(root)):
        grad_root[at] = grad[len(comp), at]


@kernel
def penalise(conv: Conv, weight: float, grads: Conv) -> float:
    """weight × Σ ‖W[r + 1] − W[r]‖² over the relations' matrices, and its gradients."""
    matrices, pull, total = relation_matrices(conv), np.float32(2 * weight), np.float32(0)
    grad = aligned(len(matrices), matrices.shape[1], np.bool_(True))
    for relation in range(len(conv.comp) - 1):
        for at in range(matrices.shape[1]):
            step = matrices[relation + 1, at] - matrices[relation, at]
            total += step * step
            grad[relation, at] -= pull * step
            grad[relation + 1, at] = pull * step
    relation_matrices_backward(conv, grad, grads)
    return weight * float(total)
