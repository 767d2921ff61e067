"""What can be said of a listed item besides its score. Nothing here imports torch."""

import pandas as pd

from igpl_engine.core.columns import ITEM, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.films.links import film_columns
from igpl_engine.recommend.requests import find_items


def with_details(frame: pd.DataFrame, dataset: Dataset, links: bool = False) -> pd.DataFrame:
    """A list with the further columns year (where the data has any), imdb_id and, if asked, both links."""
    items = dataset.items.iloc[find_items(dataset, frame[ITEM])].set_axis(frame.index)
    years = {YEAR: items[YEAR]} if dataset.items[YEAR].notna().any() else {}
    return frame.assign(**years | film_columns(dataset, items, links))
