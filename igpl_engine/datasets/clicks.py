"""The click benchmarks' files, where each line is a user and then their items."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TIMESTAMP, USER


def click_splits(files: list[Path]) -> list[pd.DataFrame]:
    """A training and a test split: two files as they are, or one of sequences, less each one's last item.

    Sessions keep their order, and those of the second file are users of their own.
    """
    if files[0].suffix == ".gz":
        train, test = map(_events, files)
        return [train, test.assign(**{USER: test[USER] + train[USER].max() + 1})]
    if len(files) == 2:
        return [_events(file).drop(columns=TIMESTAMP) for file in files]
    events = _events(*files)
    is_last = ~events[USER].duplicated(keep="last")
    return [events[~is_last], events[is_last]]


def _events(file: Path) -> pd.DataFrame:
    """The timestamp is an item's place in its line."""
    text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    lines = [np.array(line.split(), np.int64) for line in text.splitlines() if line.strip()]
    counts = [len(line) - 1 for line in lines]
    columns = {
        USER: np.repeat([line[0] for line in lines], counts),
        ITEM: np.concatenate([line[1:] for line in lines]),
        RATING: np.nan,
        TIMESTAMP: np.concatenate([np.arange(count) for count in counts]),
    }
    return pd.DataFrame(columns)
