"""The table of a new shop: its items, and no events yet."""

from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from igpl_engine.arguments import public
from igpl_engine.core.columns import ITEM
from igpl_engine.core.dataset import HAS_RATINGS, STARS, Dataset, RatingArrays
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.event_kinds import HAS_KINDS
from igpl_engine.reading.tables.item_names import describe_items
from igpl_engine.reading.tables.loading import read_names
from igpl_engine.reading.tables.options import TableOptions, with_settings


@public
def load_catalogue(items: TableLike, options: TableOptions | None = None, **settings: Any) -> Dataset:
    """A data set that waits for dated events, and for ratings if it is given their `scale`."""
    options = with_settings(options, settings)
    names, scale = read_names(items, options), options.declared_scale()
    ids, nobody = pd.Index(names[ITEM]), np.empty(0, np.int32)
    digest = xxh3_64_hexdigest("\n".join(ids).encode())
    return Dataset(
        "catalogue",
        pd.Index([], dtype="str"),
        describe_items(ids, names),
        RatingArrays(nobody, nobody, np.empty(0), np.empty(0, np.int64)),
        scale or STARS,
        catalogue=f"table-{digest}",
        reading={
            HAS_RATINGS: scale is not None,
            HAS_KINDS: True,
            "event_weights": options.weights_of_events(),
        },
    )
