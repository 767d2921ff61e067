"""Name a user of the data set. There can be too many to list, so the id is typed."""

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.session import Session


def ask_for_user(session: Session, choice: str = "user", default: str | None = None) -> None:
    """A field whose text is remembered for each data set, under the name `choice`."""
    name = scoped(choice, session.dataset_name)
    st.text_input("User id", max_chars=1000, **session.choices.widget(name, _typed(session, choice, default)))


def chosen_user(session: Session, choice: str = "user", default: str | None = None) -> str:
    dataset, user = session.dataset, _typed(session, choice, default).strip()
    if user not in dataset.user_ids:
        examples = ", ".join(dataset.user_ids[:3])
        raise IgplError(f"There is no user {user[:60]!r} in {dataset.name}. Type an id such as {examples}.")
    return user


def pick_user(session: Session, choice: str = "user", default: str | None = None) -> str:
    ask_for_user(session, choice, default)
    return chosen_user(session, choice, default)


def _typed(session: Session, choice: str, default: str | None) -> str:
    dataset = session.dataset
    first = default or dataset.user_ids[dataset.arrays.users[0]]
    return session.choices.get(scoped(choice, session.dataset_name), first)
