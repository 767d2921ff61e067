"""The architectures, by name. Nothing here imports torch."""

from igpl_engine.errors import IgplError
from igpl_engine.networks.architecture import Architecture
from igpl_engine.networks.igpl_plus import IGPL_PLUS
from igpl_engine.networks.own import PREFIX, own_architecture
from igpl_engine.networks.papers import IGMC, IGPL

BUILT_IN = {architecture.name: architecture for architecture in (IGPL_PLUS, IGMC, IGPL)}


def find_architecture(name: str | type) -> Architecture:
    """A built-in one by its name, or the one of a researcher's own class."""
    if isinstance(name, type):
        return own_architecture(name.__name__)
    if not isinstance(name, str):
        raise IgplError(f"Give an architecture's name or a network's class, not a {type(name).__name__}.")
    if name.startswith(PREFIX):
        return own_architecture(name.removeprefix(PREFIX))
    if name not in BUILT_IN:
        raise IgplError(f"There is no architecture {name!r}. Choose {', '.join(BUILT_IN)}.")
    return BUILT_IN[name]
