"""How numba kernels are compiled and cached, and the helpers that they share."""
