"""Add ratings to the data set in use."""

import streamlit as st

from igpl_engine.data.library import usable_name
from igpl_engine.datasets.additions import add_ratings
from igpl_engine.reading.sources import Upload
from igpl_engine.ui.data_page import tabs
from igpl_engine.ui.data_page.preview import answering, correct
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain


def show(session: Session) -> None:
    dataset, name = session.dataset, session.dataset_name
    st.markdown(
        f"Add ratings from {dataset.scale.low:g} to {dataset.scale.high:g} to **{plain(name)}**. They count "
        f"at once, with no training, even for new users and new {session.noun}s. A new rating of a pair "
        "replaces the old one."
    )
    left, right = st.columns(2)
    file = left.file_uploader("Table of new ratings", key=tabs.form_key("additions"))
    typed = right.text_area(
        "Or type them: user id, item id, rating",
        key=tabs.form_key("typed"),
        placeholder=f"new-user, {dataset.item_ids[0]}, {dataset.scale.high:g}",
        disabled=file is not None,
    )
    if file is None and not typed.strip():
        right.button("Preview", help="Type one rating on each line first.")  # a click sends the typed text
        return

    source = Upload(file.name, file.getvalue()) if file else Upload("The typed text", typed.encode())
    key = file.file_id if file else f"typed-{hash(typed)}"
    with answering(key):
        options, preview = correct(source, key, like=dataset)
        if preview.error:
            raise preview.error
        is_saved = name in session.library
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if not is_saved:
                label = "Name for your copy (a built-in data set never changes)"
                name = st.text_input(label, usable_name(name), 50, width=380).strip()
            pressed = st.button("Add these ratings", type="primary")
        if pressed:
            with st.spinner("Adding…", show_time=True):
                if is_saved:
                    grown = session.library.add_ratings(name, source, options)
                else:
                    grown = session.library.save(name, add_ratings(dataset, source, options))
            report = grown.report.lines() if grown.report else []
            tabs.switch_to(
                session, grown.name, tabs.OVERVIEW, f"The ratings are now in {grown.name}.", report
            )
