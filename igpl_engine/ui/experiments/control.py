"""Start an experiment as a background job, and follow it."""

import streamlit as st

from igpl_engine.experiments.plans import EXPERIMENTS
from igpl_engine.experiments.runs import own_name, read_records, remove_records
from igpl_engine.experiments.summary import dataset_label
from igpl_engine.methods.registry import method_label
from igpl_engine.runtime.jobs import Job, list_jobs, start_job
from igpl_engine.ui.experiments.results import results_folder
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain, show_error

_WORK = "igpl_engine.experiments.runner:experiment_job"
_WITHDRAWN = "experiment-with-removed-runs"
_SIZES = {
    "Quick": "Shorter training and fewer lists, for a rough picture in minutes.",
    "Full": "The whole protocol, which can take hours. You may close the page meanwhile.",
}


def show_control(session: Session, name: str) -> None:
    st.subheader("Run it yourself", anchor=False)
    if not session.may_train:
        st.caption(
            "Training is turned off for visitors. The owner can allow it with `IGPL_ALLOW_TRAINING=1`."
        )
        return
    latest = _latest_job(session)
    outcome = latest and latest.outcome()
    if latest and outcome and outcome.state == "running":
        _follow(latest)
        return
    _offer(session, name)
    is_shown = latest and st.session_state.get(_WITHDRAWN) != latest.folder.name
    if latest and outcome and is_shown and latest.request["arguments"]["experiment"] == name:
        if outcome.result:
            where = plain(dataset_label(latest.request["arguments"]["dataset"]))
            chart = "its model's chart" if name == "transfer" else f"the chart of {where}"
            st.success(
                f"Finished {counted(outcome.result['runs'], 'run')} on {where}. Each is in {chart} above."
            )
            _name_skipped(outcome.result.get("skipped", []))
        elif outcome.state == "cancelled":
            st.info("Stopped. Finished runs are kept, and running it again goes on from there.")
        else:
            show_error(outcome.message)
    _offer_removal(session, name)


def _name_skipped(reasons: list[str]) -> None:
    if reasons:
        st.caption(plain(" ".join(reasons)))


def _offer_removal(session: Session, name: str) -> None:
    folder = results_folder(session)
    runs = {f"{one.run}{', quick' * one.run.quick}": one.run for one in read_records(folder, name)}
    if not runs:
        return
    with st.expander(f"Your runs ({len(runs)})"):
        chosen = st.multiselect("Runs to remove", runs, placeholder="Choose runs to take out of the charts")
        if st.button("Remove", icon=":material/delete:", disabled=not chosen):
            remove_records(folder, [runs[one] for one in chosen])
            if job := finished_run(session, name):
                st.session_state[_WITHDRAWN] = job.folder.name
            st.rerun()


def _latest_job(session: Session) -> Job | None:
    return next((job for job in list_jobs(session.jobs_dir) if job.request["work"] == _WORK), None)


def finished_run(session: Session, name: str) -> Job | None:
    """The job whose end `show_control` announces, and to which the charts should therefore turn."""
    job = _latest_job(session)
    return job if job and job.request["arguments"]["experiment"] == name and job.outcome().result else None


def _offer(session: Session, name: str) -> None:
    st.caption("It runs on the data set chosen in the sidebar.")
    from igpl_engine.experiments.runner import runnable  # it loads the shipped model, and so torch

    experiment, dataset = EXPERIMENTS[name], session.dataset
    with st.spinner("Checking what can run on this data…"):
        able, reasons = dataset.prepared.get((runnable, name), lambda: runnable(name, dataset))
    if not able:
        st.info(plain(" ".join([*reasons, "Choose another data set to run this experiment."])))
        return
    usual = [method for method in able if method in experiment.methods]
    methods = st.pills("Methods", able, selection_mode="multi", default=usual, format_func=method_label)
    _name_skipped(reasons)
    size = st.radio("Size", _SIZES, captions=list(_SIZES.values()))
    label = f"Run on {plain(dataset_label(session.dataset_name))}"
    if st.button(label, type="primary", icon=":material/play_arrow:", disabled=not methods):
        arguments = {
            "experiment": name,
            "dataset": session.dataset_name,
            "label": own_name(dataset),
            "library": str(session.library.root),
            "methods": methods,
            "quick": size == "Quick",
            "device": session.device,
            "folder": str(results_folder(session)),
        }
        start_job(session.jobs_dir, _WORK, arguments)
        st.rerun()


@st.fragment(run_every=1)
def _follow(job: Job) -> None:
    """The whole page is drawn again whenever a run finishes, so the chart fills as the job goes."""
    step = (job.progress() or [{"run": "Starting", "done": 0, "total": 0, "fraction": 0}])[-1]
    seen = st.session_state.setdefault("experiment-runs-drawn", step["done"])
    st.session_state["experiment-runs-drawn"] = step["done"]
    if seen != step["done"] or job.outcome().state != "running":
        st.rerun()
    title = EXPERIMENTS[job.request["arguments"]["experiment"]].title
    count = f" ({step['done']} of {step['total']} finished)" if step["total"] else ""
    done = (step["done"] + step["fraction"]) / max(step["total"], 1)
    st.progress(min(done, 1.0), f"{title}: {plain(step['run'])}{count}")
    st.button("Stop", icon=":material/stop:", on_click=job.cancel, disabled=job.is_cancelled())
