"""Past imports: what each gave, and undoing, redoing and correcting it."""

from datetime import UTC, datetime, timedelta
from functools import partial

import streamlit as st

from igpl_engine.core.columns import TITLE
from igpl_engine.core.scales import describe
from igpl_engine.data.profile_store import Import
from igpl_engine.ui.recommend.imports.actions import button, guarded
from igpl_engine.ui.recommend.imports.upload import last_batch, option_field
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain

_IN_FULL = 3


def show_history(session: Session) -> None:
    imports = session.store.imports(session.profile_id, with_undone=True)
    for past in imports[:_IN_FULL]:
        _show_import(session, past, is_latest=past is imports[0])
    if earlier := imports[_IN_FULL:]:
        panel = st.expander(counted(len(earlier), "earlier import"), key="earlier-imports", on_change="rerun")
        with panel:
            for past in earlier if panel.open else ():
                _show_import(session, past, is_latest=False)


def _show_import(session: Session, past: Import, is_latest: bool) -> None:
    store, profile = session.store, session.profile_id
    with st.container(border=True, gap="xsmall", key=f"import-{past.id}"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"**{plain(past.file or past.source)}** :gray[{_when(past)}]", width="stretch")
            undo, redo = (
                partial(change, profile, past.id) for change in (store.undo_import, store.redo_import)
            )
            with st.container(horizontal=True, gap="xsmall", width="content"):
                button("Undo import", f"undo-{past.id}", undo, icon=":material/undo:", disabled=past.undone)
                button("Redo", f"redo-{past.id}", redo, icon=":material/redo:", disabled=not past.undone)
        if past.undone:
            st.caption(f"Undone. Its {counted(past.rows, 'row')} can be put back.")
            with st.popover("Erase", icon=":material/delete:", type="tertiary"):
                erase = partial(store.delete_import, profile, past.id)
                button("Erase these rows for good", f"erase-{past.id}", erase)
            return
        own = store.load_import(profile, session.dataset, past.id)
        st.markdown(plain(own.summary()))
        batch = last_batch(session)
        with st.container(horizontal=True):
            if own.scale and session.dataset.has_ratings:
                with st.container() if is_latest else st.popover("Scale", type="tertiary"):
                    _show_scale(session, past, describe(own.scale))
            if batch.import_id == past.id and not batch.problem and not "".join(own.report[TITLE]).isascii():
                option_field(session, batch, "encoding", "Encoding, if titles look garbled")


def _show_scale(session: Session, past: Import, scale: str) -> None:
    key = f"scale-{past.id}-{scale}"

    def rescale() -> None:
        if typed := st.session_state[key].strip():
            st.session_state[key] = ""
            session.store.rescale_import(session.profile_id, past.id, typed)
            if last_batch(session).import_id == past.id:
                last_batch(session).options["scale"] = typed

    label = f"This file's scale, if not {scale}"
    st.text_input(label, max_chars=40, key=key, on_change=guarded(rescale), placeholder="Such as 1-10")


def _when(past: Import) -> str:
    local = datetime.fromtimestamp(past.time, UTC) - timedelta(minutes=st.context.timezone_offset or 0)
    return f"{local.day} {local:%b %Y, %H:%M}"
