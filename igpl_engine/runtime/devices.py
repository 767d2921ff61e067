"""Which work goes to a GPU."""

import warnings
from functools import cache

import torch

from igpl_engine.errors import IgplError

CPU = torch.device("cpu")


@cache
def usable_gpus() -> tuple[str, ...]:
    """The GPUs that this torch can run on. It may see a card that is too old for its kernels."""
    with warnings.catch_warnings(action="ignore"):
        found = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        return tuple(name for name in found if _can_run(name))


def choose_device(name: str | torch.device = "auto", gains: bool = False) -> torch.device:
    """The named device. "auto" is a GPU only for work that `gains` by one."""
    name = "cuda:0" if name == "cuda" else str(name)
    if name == "cpu" or (name == "auto" and not (gains and usable_gpus())):
        return CPU
    if name != "auto" and name not in usable_gpus():
        choices = ", ".join(["auto", "cpu", *usable_gpus()])
        raise IgplError(
            f"There is no device {name!r} that this torch can use. Choose from {choices}.", "device"
        )
    return torch.device(usable_gpus()[0] if name == "auto" else name)


def _can_run(name: str) -> bool:
    try:
        return (torch.ones(2, device=name) + 1).sum().item() == 4
    except (RuntimeError, AssertionError):  # the latter from a build without CUDA
        return False
