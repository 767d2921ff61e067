"""The lists of the methods that are no network."""

import numpy as np
import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, RANK, TITLE
from igpl_engine.core.dataset import Dataset
from igpl_engine.evaluation.cases import list_cases
from igpl_engine.evaluation.splits import at_random
from igpl_engine.evaluation.tuning import best_settings, with_settings
from igpl_engine.methods.method import LISTS, Method, Query
from igpl_engine.methods.registry import baselines_for
from igpl_engine.recommend.people import Person

_VALIDATION_USERS = 300


def offered(dataset: Dataset) -> dict[str, Method]:
    """The baselines that can list on this data, each in a form that is soon ready."""
    return {method.name: method for method in baselines_for(dataset) if LISTS in method.outputs}


def fitted(dataset: Dataset, name: str) -> Method:
    return dataset.prepared.get((fitted, name), lambda: _fit(dataset, name))


def _fit(dataset: Dataset, name: str) -> Method:
    method = offered(dataset)[name]
    with st.spinner("Fitting a baseline…"):
        cases = list_cases(at_random(dataset), _VALIDATION_USERS) if method.choices(dataset) else None
        ready = with_settings(method, *best_settings(method, [cases])).fitted(dataset)
    ready.dataset = dataset
    return ready


def list_of(method: Method, person: Person) -> pd.DataFrame:
    dataset = method.dataset
    allowed = np.bincount(dataset.arrays.items, None, len(dataset.items)) > 0
    (listed,) = method.top(
        [Query(person.history, np.append(person.history.items, person.dismissed))], allowed
    )
    return dataset.items.iloc[listed.items][[ITEM, TITLE]].assign(**{RANK: np.arange(len(listed.items)) + 1})
