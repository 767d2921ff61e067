"""The one way in to a data set, whatever its source."""

import os
from typing import Any

from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.datasets.named import BUNDLED, NAMED, load_named
from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.cache import load_cached
from igpl_engine.reading.tables.options import TableOptions, with_settings


@public
def load_dataset(
    source: TableLike | None = None, options: TableOptions | None = None, **settings: Any
) -> Dataset:
    """Load the bundled data set, a named one, a saved table, or a table from a path, an upload or a frame.

    `settings` are fields of `TableOptions`, as in `load_dataset("anime.csv", unrated=-1)`.
    """
    options = with_settings(options, settings)
    source = BUNDLED if source is None else source
    if not isinstance(source, str):
        return load_cached(source, options)
    is_path = os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111  (these never raise)
    entry, library = NAMED.get(source.casefold()), Library()
    # A table that 0.1.0 saved may have a name that is built in now, such as "films".
    is_named = entry is not None and (entry.installed or not is_path) and source not in library
    if is_named or source in library:
        if given := [name for name, value in vars(options).items() if value is not None]:
            raise IgplError(
                f"The option {given[0]} is for a table's file, and {source} is not one. Leave it out."
            )
        return load_named(source) if is_named else library.open(source)
    if not is_path:
        names = ", ".join([*NAMED, *(table.name for table in library.tables())])
        raise IgplError(f"There is no file or data set {source!r}. Give a table's path, or one of: {names}.")
    return load_cached(source, options)
