"""Name a user of the data set. There can be too many to list, so the id is typed."""

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError


def pick_user(dataset: Dataset, key: str, default: str) -> str:
    user = st.text_input("User id", default, key=f"{key}-{dataset.name}").strip()
    if user not in dataset.user_ids:
        examples = ", ".join(dataset.user_ids[:3])
        raise IgplError(f"There is no user {user[:60]!r} in {dataset.name}. Type an id such as {examples}.")
    return user
