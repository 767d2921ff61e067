"""How long work tells its caller how far it is. Either kind of function may raise, to stop the work."""

from collections.abc import Callable

OnProgress = Callable[[int, int], object]  # done, total
OnStep = Callable[[float], object]  # the share that is done


def unwatched(share: float) -> None:
    """For work whose progress nobody follows."""
