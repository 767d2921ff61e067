"""The one owner of what is worked out from a data set: its id maps, its graph, its signals and so on."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import RLock
from typing import Any, Protocol, TypeVar

Part = TypeVar("Part")


class Prepared:
    """Each part is built once, however many threads ask, and goes when its data set does."""

    def __init__(self) -> None:
        self._parts: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, RLock] = {}

    def get(self, key: Hashable, build: Callable[[], Part]) -> Part:
        if key not in self._parts:
            with self._locks.setdefault(key, RLock()):
                if key not in self._parts:
                    self._parts[key] = build()
        return self._parts[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Another process gets the data set alone, and works out only the parts that it needs."""
        return Prepared, ()


class _Owner(Protocol):
    @property
    def prepared(self) -> Prepared: ...


Owner = TypeVar("Owner", bound=_Owner)


def derived(build: Callable[[Owner], Part]) -> Callable[[Owner], Part]:
    """Keep the result of a function of a data set in that data set's `prepared`."""

    @wraps(build)
    def once(dataset: Owner) -> Part:
        return dataset.prepared.get(build, lambda: build(dataset))

    return once
