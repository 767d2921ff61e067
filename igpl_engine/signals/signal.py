"""What a family of signals is. Nothing here imports torch."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, ClassVar, Self, cast

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    from igpl_engine.signals.query import Query

# One column, with a value for each item or one for all of them, or several columns side by side.
Block = np.ndarray | np.floating | float
NO_ITEMS = np.empty(0, np.int32)

defined: dict[str, type["Signal"]] = {}  # by name, so that a checkpoint finds the families that it lists


class Signal:
    """A family of numbers that say how well an item suits a history. The mixer learns what they are worth.

    A subclass has a `name` and `columns`, works out what it needs of a data set in `prepare`, and gives the
    columns' values in `features`. Threads share it, so nothing but `prepare` may change it.
    """

    name: ClassVar[str]
    columns: ClassVar[Sequence[str]]
    about: ClassVar[str] = ""  # what a high value means, in a few plain words
    timely: ClassVar[Sequence[str]] = ()  # the columns that fade out as the list's recency goes to 0
    is_scaled: ClassVar[bool] = False  # if not, each column is divided by its typical size for the history
    uses_torch = False  # if so it is asked on a worker, where torch keeps to one thread

    def __init_subclass__(cls) -> None:
        name, columns = vars(cls).get("name"), getattr(cls, "columns", None)
        if not (isinstance(name, str) and name and "." not in name):
            raise IgplError(f'{cls.__name__} needs a name with no dot in it, as in name = "price".')
        if not (isinstance(columns, list | tuple) and columns and len(set(columns)) == len(columns)):
            raise IgplError(f'{cls.__name__} needs names for its columns, as in columns = ["gap", "sale"].')
        defined[name] = cls

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """The family, prepared for this data set."""

        def prepared() -> Signal:
            signal = cls()
            signal.prepare(dataset)
            return signal

        return cast(Self, dataset.prepared.get(cast(Hashable, cls), prepared))

    def prepare(self, dataset: Dataset) -> None:
        """Called once for each data set."""

    def features(self, query: "Query", items: np.ndarray) -> Sequence[Block] | np.ndarray:
        """An array [items, columns], or a list of its columns. `items` are rows of `dataset.items`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method features(query, items).")

    def candidates(
        self, query: "Query", allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        """Some of the `allowed` items (a mask) that this family finds and the first guess may miss.

        The first guess brings `count`. `penalty` is what each item's score is going to lose.
        """
        return NO_ITEMS
