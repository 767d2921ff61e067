"""The sidebar: the profile, data set, model and device, and retraining."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import streamlit as st

from igpl_engine.data.profile_store import LONGEST_NAME
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.trained import delete_model, rename_model
from igpl_engine.ui.retraining import show_retraining, validation_words
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, plain

_MODEL_HELP = {
    True: "IGPL+ orders your list by what you will pick and like. IGMC and IGPL, the published networks, "
    "order it by predicted rating. The figures below are RMSE and NDCG@10, on data held out from training.",
    False: "IGPL+ orders a list by what you will pick next. IGMC and IGPL cannot read this kind of data. "
    "The figure below is NDCG@10, on events held out from training.",
}


def show_sidebar(session: Session) -> None:
    widget, devices = session.choices.widget, session.devices
    with st.sidebar:
        if not session.is_owner:
            st.caption(
                "You are a guest here.",
                help="What you save is yours alone, and only this browser finds it. If this is your app, "
                "open the link in its terminal, which leads to the owner's profiles instead.",
            )
        with clear_errors():
            _show_profile(session)
        st.selectbox(
            "Data set",
            session.dataset_names,
            help="Whose histories the network reads. Add more on the Data page.",
            **widget("dataset", session.dataset_name),
        )
    with suppress(IgplError):  # the page says so
        session.dataset  # noqa: B018  (so that its spinner is on the page)
    with st.sidebar:
        with st.container(gap="xxsmall"), suppress(IgplError):  # the page that uses a damaged model says so
            _show_model(session)
            st.caption(plain(validation_words(session.card(), session.has_ratings)))
        st.selectbox("Device", devices, format_func=devices.__getitem__, **widget("device", session.device))
        show_retraining(session)


def _show_profile(session: Session) -> None:
    store, profiles, current = session.store, session.profiles, session.profile_id
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        chosen = session.choices.widget("profile_id", current, labels=profiles)
        st.selectbox("Profile", profiles, format_func=profiles.__getitem__, **chosen)
        with _menu("profiles") as is_open:
            if not is_open:
                return
            key, name = f"profile-{current}", session.profile_name
            if (
                _name_form("new-profile", "A new profile", "", "Create", partial(_create_profile, session))
                or _name_form(key, "This profile's name", name, "Rename", partial(store.rename, current))
                or _delete_form(key, f"{name} and all that it holds", partial(store.delete, current))
            ):
                _close("profiles")


def _create_profile(session: Session, name: str) -> None:
    session.choose_profile(session.store.create(name))


def _show_model(session: Session) -> None:
    name, folder = session.model_name, session.models_dir

    def rename(new_name: str) -> None:
        session.choices.set(model=rename_model(name, new_name, folder))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        about, chosen = _MODEL_HELP[session.has_ratings], session.choices.widget("model", name)
        st.selectbox("Model", session.models, format_func=session.model_label, help=about, **chosen)
        if name in ARCHITECTURES:
            return
        with _menu("models") as is_open:
            if is_open and (
                _name_form(f"model-{name}", "This model's name", name, "Rename", rename)
                or _delete_form(f"model-{name}", name, partial(delete_model, name, folder))
            ):
                _close("models")


@contextmanager
def _menu(key: str) -> Iterator[bool]:
    if st.session_state.pop(f"close-{key}", False):
        st.session_state[key] = False
    menu = st.popover("Edit", key=key, on_change="rerun")
    with menu:
        yield bool(menu.open)


def _close(key: str) -> None:
    st.session_state[f"close-{key}"] = True
    st.rerun()


def _name_form(key: str, label: str, name: str, verb: str, act: Callable[[str], object]) -> bool:
    """Whether it was done. Each has a form of its own, so that Enter does what the field is for."""
    with st.form(f"{key}-form", border=False), clear_errors():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            typed = st.text_input(label, name, LONGEST_NAME, f"{key}-name")
            is_pressed = st.form_submit_button(verb)
        if is_pressed:
            act(typed)
            return True
    return False


def _delete_form(key: str, what: str, delete: Callable[[], object]) -> bool:
    is_sure = st.checkbox(f"Delete {plain(what)}", key=f"{key}-sure")
    with clear_errors():
        if is_sure and st.button("Delete for good", key=f"{key}-delete", icon=":material/delete:"):
            delete()
            return True
    return False
