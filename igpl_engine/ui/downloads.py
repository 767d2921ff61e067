"""The download job on a page: its progress, how it ended, and files that were fetched by hand."""

from collections.abc import Mapping, Sequence

import streamlit as st

from igpl_engine.datasets.downloads.getting import find_download
from igpl_engine.datasets.named import EDITIONS, FILMS
from igpl_engine.films.imdb.copies import IMDB
from igpl_engine.reading.sources import Upload
from igpl_engine.recommend.updating import Step, latest_update, start_update
from igpl_engine.runtime.jobs import Job
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, plain, show_error

_DISMISSED = "dismissed_download"


def label(name: str) -> str:
    return "IMDb's films" if name == IMDB else name


def is_running() -> bool:
    job = latest_update()
    return job is not None and job.outcome().state == "running"


def job_key(name: str) -> str:
    """A widget's key that changes with each job, so that a form is emptied and closed once it is sent."""
    job = latest_update()
    return f"{name}-{job.folder.name if job else ''}"


def start(session: Session, wanted: Mapping[str, Sequence[Upload]]) -> None:
    """Download these, or install them from their uploads, and draw the page again."""
    if session.may_download:
        start_update(wanted)
    st.rerun()


def show_job(session: Session, name: str | None = None) -> bool:
    """Show the running job, or else its end until that is dismissed. False if there is nothing to show.

    It is shown only if it begins with this download or, with no name, if it changes `films`.
    """
    job = latest_update() if session.may_download else None
    if job is None or not (name == next(iter(job.request["arguments"])) if name else _is_for_films(job)):
        return False
    if job.outcome().state == "running":
        _watch(job)
    elif session.choices.get(_DISMISSED) != job.folder.name:
        _show_end(session, job)
    else:
        return False
    return True


def offer_by_hand(session: Session, name: str, key: str) -> None:
    addresses = find_download(name).addresses
    links = ", ".join(f"[{plain(url.rpartition('/')[2])}](<{url}>)" for url in addresses)
    st.markdown(f"Get {links} in your browser, and drop {'them' if addresses[1:] else 'it'} here.")
    st.code("\n".join(addresses), language=None, wrap_lines=True)
    files = st.file_uploader(
        f"Files of {plain(label(name))}", accept_multiple_files=True, key=job_key(f"file-{key}")
    )
    if st.button("Install", key=f"install-{key}", disabled=not files or is_running()):
        start(session, {name: [Upload(file.name, file.getvalue()) for file in files]})


def _is_for_films(job: Job) -> bool:
    return any(name in (*EDITIONS, IMDB) for name in job.request["arguments"])


@st.fragment(run_every=1)
def _watch(job: Job) -> None:
    try:
        is_over, reports = job.outcome().state != "running", job.progress()
    except FileNotFoundError:  # it ended, and another tab began the next
        is_over = True
    if is_over:
        st.rerun()
    step = Step(**reports[-1]) if reports else Step("fetch", "")
    can_stop = step.stage == "fetch"
    with st.container(border=True, key="download-job", gap="xsmall"):
        words = "Stopping…" if can_stop and job.is_cancelled() else _words(step)
        st.progress(min(step.done / step.total, 1.0) if step.total else 0.0, plain(words))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("You can go on using the app, or close it.", width="stretch")
            if can_stop:
                st.button("Stop", on_click=job.cancel, disabled=job.is_cancelled(), key="stop-download")


def _words(step: Step) -> str:
    if step.stage == "prepare":
        return "Preparing the new catalogue. With 32 million ratings this takes some minutes."
    if step.stage == "install":
        return f"Checking and unpacking {label(step.name)}…"
    if not step.done:
        return "Connecting…"
    total = f" of about {step.total / 1e6:,.0f}" if step.total else ""
    return f"Downloading {label(step.name)}: {step.done / 1e6:,.0f}{total} MB"


def _show_end(session: Session, job: Job) -> None:
    outcome, names = job.outcome(), list(job.request["arguments"])
    failures: dict[str, str] = (outcome.result or {}).get("failures", {})
    landed = [name for name in names if outcome.state == "done" and name not in failures]
    unfinished = [name for name in names if name not in landed and find_download(name).is_needed]
    dismissed = {_DISMISSED: job.folder.name}
    with st.container(border=True, key="download-end", gap="xsmall"), clear_errors():
        if landed:
            st.markdown(f"**Installed: {plain(' and '.join(map(label, landed)))}.**")
        if landed and _is_for_films(job):
            st.caption(f"The data set {FILMS} has the new films, and your ratings are matched to them.")
        if outcome.state == "cancelled":
            st.markdown("The download was stopped. It can go on from where it was.")
        elif outcome.state == "failed":
            show_error(outcome.message)
        for name, message in failures.items():
            show_error(message)
            offer_by_hand(session, name, f"failed-{name}")
        with st.container(horizontal=True, gap="xsmall"):
            fetched = [name for name in unfinished if not job.request["arguments"][name]]
            if fetched and st.button("Go on" if outcome.state == "cancelled" else "Try again"):
                start(session, dict.fromkeys(fetched, ()))
            usable = FILMS if _is_for_films(job) else names[0]
            if (
                landed
                and usable != session.dataset_name
                and st.button(f"Use {plain(usable)}", type="primary")
            ):
                session.choices.set(**dismissed)
                session.choose_dataset(usable)
                st.rerun()
            if st.button("Dismiss", key="dismiss-download"):
                session.choices.set(**dismissed)
                st.rerun()
