"""The methods by name: those of this folder's files, and any that a script adds."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TypeVar

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.methods.method import NEW, Method

Maker = TypeVar("Maker", bound=Callable[[], Method])
_makers: dict[str, Callable[[], Method]] = {}


def register(make: Maker) -> Maker:
    """Offer a method under its `name`. It decorates the class, or a function that makes the method."""
    method = make()
    if not (method.name.replace("-", "").isalnum() and method.label):
        raise IgplError(f"{type(method).__name__} needs a label, and a name of letters, digits and hyphens.")
    if not type(method).__module__.startswith(__package__):
        _read_folder()  # so that a script cannot take one of these names first
    if _makers.get(method.name, make).__module__ != make.__module__:
        raise IgplError(f"There is a method named {method.name!r} already. Choose another name.")
    _makers[method.name] = make
    return make


def method_names() -> list[str]:
    _read_folder()
    return sorted(_makers)


def make_method(name: str) -> Method:
    """A method with its default settings."""
    _read_folder()
    if name not in _makers:
        raise IgplError(f"There is no method {name!r}. Choose from {', '.join(method_names())}.", "method")
    return _makers[name]()


def method_label(name: str) -> str:
    """A record may be of a method that only its maker's script knows, which then goes by its name."""
    _read_folder()
    return _makers[name]().label if name in _makers else name


def baselines_for(dataset: Dataset, task: str = NEW) -> list[Method]:
    """The simple rivals at this task that are ready within seconds on this data."""
    rivals = (method for method in map(make_method, method_names()) if task in method.tasks)
    return [ready for method in rivals if (ready := method.within_seconds(dataset))]


@cache
def _read_folder() -> None:
    for file in iter_modules(import_module(__package__).__path__):
        import_module(f"{__package__}.{file.name}")
