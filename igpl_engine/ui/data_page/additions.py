"""Add ratings, events or item names to the data set in use, after a look at what that will do."""

import streamlit as st

from igpl_engine.core.scales import describe
from igpl_engine.data.library import usable_name
from igpl_engine.data.saved_tables.additions import plan_items, plan_ratings
from igpl_engine.reading.sources import Typed, Upload
from igpl_engine.reading.tables.options import ROLES, TableOptions
from igpl_engine.ui.data_page import history, tabs
from igpl_engine.ui.data_page.fields import answering, forget_answers
from igpl_engine.ui.data_page.preview import correct, correct_names
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, plain, show_error


def show(session: Session) -> None:
    name = session.dataset_name
    if (chosen := session.choices.get("dataset", name)) != name:
        show_error(
            f"The table {chosen} is gone, so nothing can be added to it. It may have been deleted elsewhere."
        )
        st.button(f"Go on with {plain(name)}", on_click=session.choose_dataset, args=(name,))
        return
    rows = "Ratings" if session.dataset.has_ratings else "Events"
    kinds = {False: rows, True: f"Names and new {session.noun}s"}
    is_items = st.radio("What to add", list(kinds), format_func=kinds.__getitem__, horizontal=True)
    with clear_errors():
        (_ask_for_items if is_items else _ask_for_rows)(session)
    if name in session.library:
        history.show(session)


def _ask_for_rows(session: Session) -> None:
    dataset = session.dataset
    if dataset.has_ratings:
        rows, example = "ratings", f", {dataset.scale.high:g}"
        what, rule = f"ratings from {describe(dataset.scale)}", "Of two ratings of a pair, the later counts."
    else:
        rows, example, what, rule = "events", "", "events", "A pair may come any number of times."
    st.markdown(
        f"Add {what} to **{plain(session.dataset_name)}**. They count at once, with no training, even for "
        f"new users and new {session.noun}s. {rule}"
    )
    left, right = st.columns(2)
    file = left.file_uploader(f"Table of new {rows}", key=tabs.form_key("additions"))
    key = tabs.form_key(f"typed-{session.dataset_name}")
    typed = right.text_area(
        f"Or type them: user, item{', rating' * dataset.has_ratings}",
        key=key,
        on_change=forget_answers,
        args=(key, ROLES),
        placeholder=f"new-user, {dataset.item_ids[0]}{example}",
        disabled=file is not None,
        persist_state="session",
    )
    right.caption("The item is its id or its title, in quotes if that has a comma. A date may follow.")
    if file:
        source, key = Upload(file.name, file.getvalue()), f"{file.file_id}-{session.dataset_name}"
    elif typed.strip():
        source = Typed("The typed text", typed.encode())
    else:
        right.button("Preview", help="Type one on each line first.")  # a click sends the typed text
        return
    with answering(key):
        options, preview = correct(source, key, like=dataset)
        if preview.error:
            raise preview.error
        _offer(session, source, key, options, f"Add these {rows}", is_items=False)


def _ask_for_items(session: Session) -> None:
    st.markdown(
        f"Give the {session.noun}s of **{plain(session.dataset_name)}** their names, categories or other "
        f"details. An id that is not known yet becomes a new {session.noun}. A blank cell erases nothing."
    )
    if file := st.file_uploader("Table of ids and names", key=tabs.form_key("more-names")):
        source = Upload(file.name, file.getvalue())
        with answering(file.file_id):
            options = correct_names(source, file.file_id, TableOptions(), session.dataset)
            _offer(session, source, file.file_id, options, "Add these names", is_items=True)


def _offer(
    session: Session, source: Upload, key: str, options: TableOptions, label: str, is_items: bool
) -> None:
    dataset, name, library = session.dataset, session.dataset_name, session.library
    asked = key, hash(source.data), options, name, session.revision
    if st.session_state.get("planned", [None])[0] != asked:  # every click on the page comes through here
        with st.spinner("Reading the whole file…", show_time=True):
            lines = (plan_items if is_items else plan_ratings)(dataset, source, options).lines()
        st.session_state.planned = asked, lines
    st.info("  \n".join(["**What this will do**", *map(plain, st.session_state.planned[1])]))

    is_saved = session.revision is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not is_saved:
            about = "Name for your copy (a built-in data set never changes)"
            own = tabs.form_key(f"copy-of-{name}")
            name = st.text_input(
                about, usable_name(name), 50, own, width=380, persist_state="session"
            ).strip()
        # With this key, a click that was meant for another table of the same name does nothing.
        pressed = st.button(
            label, tabs.form_key(f"add-{session.dataset_name}-{dataset.catalogue}"), type="primary"
        )

    def add() -> tabs.Outcome:
        if not is_saved:
            library.save(name, dataset)
        grown = (library.add_items if is_items else library.add_ratings)(name, source, options)
        report = grown.report.lines() if grown.report else []
        return tabs.Outcome(grown.name, tabs.OVERVIEW, f"Added to {grown.name}.", report)

    if pressed:
        tabs.finish(add, "Adding…")
