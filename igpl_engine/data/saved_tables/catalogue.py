"""The table of a new shop: its items, and no events yet."""

from typing import Any

from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.loading import catalogue_alone, read_names
from igpl_engine.reading.tables.options import TableOptions, with_settings


@public
def load_catalogue(items: TableLike, options: TableOptions | None = None, **settings: Any) -> Dataset:
    """A data set that waits for dated events, and for ratings if it is given their `scale`."""
    options = with_settings(options, settings)
    return catalogue_alone(read_names(items, options), options)
