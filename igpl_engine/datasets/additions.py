"""New ratings for a data set that exists already."""

from dataclasses import replace

import numpy as np

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import spanned_scale, suspected_unrated
from igpl_engine.data.table import read_unsettled
from igpl_engine.datasets.table_options import TableOptions
from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import TableLike


def add_ratings(dataset: Dataset, ratings: TableLike, options: TableOptions | None = None) -> Dataset:
    """A new data set with these ratings too. Its `report` accounts for their rows."""
    new = read_unsettled(ratings, options or TableOptions())
    joined = dataset.with_ratings(new)
    guessed = dataset.report is not None and dataset.report.scale_guessed
    scale = _scale_for(joined.arrays.values, new.arrays.values, dataset.scale, guessed)
    note = (
        f"Added {len(joined.user_ids) - len(dataset.user_ids):,} new user(s) and "
        f"{len(joined.items) - len(dataset.items):,} new item(s), and replaced "
        f"{len(dataset.arrays) + len(new.arrays) - len(joined.arrays):,} earlier rating(s)."
    )
    report = new.report and replace(new.report, notes=(*new.report.notes, note), scale_guessed=guessed)
    return replace(joined, scale=scale, report=report)


def _scale_for(values: np.ndarray, added: np.ndarray, scale: Scale, guessed: bool) -> Scale:
    """A scale that was only read off the earlier ratings may grow a little. A known one may not."""
    slack = scale.high - scale.low if guessed else 0
    outside = added[(added < scale.low - slack) | (added > scale.high + slack)].tolist()
    beyond = added[(added < scale.low) | (added > scale.high)]
    if len(beyond) and (marker := suspected_unrated(values)) in beyond:
        outside.append(marker)
    if outside:
        raise IgplError(
            f"The new rating {outside[0]:g} is outside the scale of {scale.low:g} to {scale.high:g}. "
            'Correct it or, if it means "not rated", say so.',
            "unrated",
        )
    if not guessed:
        return scale
    return spanned_scale(
        values, Scale(min(scale.low, float(added.min())), max(scale.high, float(added.max())))
    )
