"""Which work goes to a GPU. A card is touched only for work that is meant for it.

Running anything on a card, even a test, holds some hundred MB of its memory until the process ends.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import torch

from igpl_engine.errors import IgplError

CPU = torch.device("cpu")

Result = TypeVar("Result")


def visible_gpus() -> list[str]:
    """The cards that torch sees. One may yet be too old for its kernels, or full."""
    with warnings.catch_warnings(action="ignore"):
        return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def choose_device(name: str | torch.device = "auto", gains: bool = False) -> torch.device:
    """The named device. "auto" is a GPU only for work that `gains` by one."""
    name = "cuda:0" if name == "cuda" else str(name)
    if name == "cpu" or (name == "auto" and not gains):
        return CPU
    if name == "auto":
        return torch.device(next(filter(_can_run, visible_gpus()), "cpu"))
    if name not in visible_gpus() or not _can_run(name):
        choices = ", ".join(["auto", "cpu", *(other for other in visible_gpus() if other != name)])
        raise IgplError(
            f"There is no device {name!r} that this torch can use now. Choose from {choices}.", "device"
        )
    return torch.device(name)


def on_best_device(name: str | torch.device, gains: bool, work: Callable[[torch.device], Result]) -> Result:
    """Do the work on the chosen device. Under "auto", the CPU does it again if the card's memory runs out."""
    device = choose_device(name, gains)
    if device == CPU:
        return work(CPU)
    try:
        with suppress(torch.OutOfMemoryError) if name == "auto" else memory_explained():
            return work(device)
    finally:
        torch.cuda.empty_cache()  # or what was freed stays reserved for this process
    return work(CPU)


@contextmanager
def memory_explained() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise IgplError(
            "The GPU is out of memory. Free some, use a smaller cap or batch, or choose the CPU.", "device"
        ) from None


def _can_run(name: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return (torch.ones(2, device=name) + 1).sum().item() == 4
    except (RuntimeError, AssertionError):  # the latter from a build without CUDA
        return False
