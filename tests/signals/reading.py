"""A history's signals for every item, to set beside the same thing worked out plainly."""

import numpy as np
import pandas as pd

from igpl_engine.signals.signals import Signals, built_in
from igpl_engine.signals.spectrum import Spectrum
from igpl_engine.signals.store import Preparation
from igpl_engine.signals.views import VIEWS, per_view


def dense(related, width, column=0):
    matrix = np.zeros((len(related.bounds) - 1, width))
    matrix[np.repeat(range(len(matrix)), np.diff(related.bounds)), related.items] = related.values[:, column]
    return matrix


def features_of(dataset, history, device="cpu", is_raw=False):
    """A frame with a row for each item, and the views as [views, items]."""
    signals, n_items = Signals(dataset, (*built_in(), Spectrum), Preparation(device)), len(dataset.items)
    query, views = signals.query(history), np.zeros((VIEWS, n_items))
    views[:, query.items] = query.views.T
    if is_raw:
        query.relative = lambda values, by_view=False: values
    features, rows = signals.features(query, np.arange(n_items))
    return pd.DataFrame(features[rows], columns=signals.columns), views


def raw_signals(dataset, history):
    """A function from a column's name, or that of a signal with a column for each view, to its values."""
    frame, views = features_of(dataset, history, is_raw=True)
    return lambda name: frame[name if name in frame else list(per_view(name))].to_numpy(), views


def close(found, expected):
    assert np.abs(expected).max() > 0
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())
