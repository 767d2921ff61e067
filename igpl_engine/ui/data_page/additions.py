"""Add ratings, events or item names to the data set in use, after a look at what that will do."""

import streamlit as st

from igpl_engine.core.scales import describe
from igpl_engine.data.library import usable_name
from igpl_engine.data.saved_tables.additions import plan_items, plan_ratings
from igpl_engine.reading.sources import Upload
from igpl_engine.reading.tables.options import TableOptions
from igpl_engine.ui.data_page import history, tabs
from igpl_engine.ui.data_page.preview import answering, correct, correct_names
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
    roles = "user,item,rating" if dataset.has_ratings else "user,item"
    left, right = st.columns(2)
    file = left.file_uploader(f"Table of new {rows}", key=tabs.form_key("additions"))
    typed = right.text_area(
        f"Or type them: {roles.replace(',', ', ')}",
        key=tabs.form_key("typed"),
        placeholder=f"new-user, {dataset.item_ids[0]}{example}",
        disabled=file is not None,
    )
    right.caption("The item is its id or its title. Put quotes around a title that has a comma.")
    if file:
        source, key, options = Upload(file.name, file.getvalue()), file.file_id, TableOptions()
    elif typed.strip():
        source, key, options = (
            Upload("The typed text", typed.encode()),
            f"typed-{hash(typed)}",
            TableOptions(roles),
        )
    else:
        right.button("Preview", help="Type one on each line first.")  # a click sends the typed text
        return
    with answering(key):
        options, preview = correct(source, key, options, like=dataset)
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
        options = correct_names(source, file.file_id, TableOptions())
        _offer(session, source, file.file_id, options, "Add these names", is_items=True)


def _offer(
    session: Session, source: Upload, key: str, options: TableOptions, label: str, is_items: bool
) -> None:
    dataset, name, library = session.dataset, session.dataset_name, session.library
    asked = key, options, name, session.revision
    if st.session_state.get("planned", [None])[0] != asked:  # every click on the page comes through here
        with st.spinner("Reading the whole file…", show_time=True):
            lines = (plan_items if is_items else plan_ratings)(dataset, source, options).lines()
        st.session_state.planned = asked, lines
    st.info("  \n".join(["**What this will do**", *map(plain, st.session_state.planned[1])]))

    is_saved = session.revision is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not is_saved:
            about = "Name for your copy (a built-in data set never changes)"
            name = st.text_input(about, usable_name(name), 50, width=380).strip()
        # With this key, a click that was meant for another table of the same name does nothing.
        pressed = st.button(label, f"add-{session.dataset_name}-{dataset.catalogue}", type="primary")
    if pressed:
        with st.spinner("Adding…", show_time=True):
            if not is_saved:
                library.save(name, dataset)
            grown = (library.add_items if is_items else library.add_ratings)(name, source, options)
        report = grown.report.lines() if grown.report else []
        tabs.switch_to(session, grown.name, tabs.OVERVIEW, f"Added to {grown.name}.", report)
