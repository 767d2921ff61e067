"""The sidebar's retraining: its settings, and the job while it runs and after."""

from typing import Any

import streamlit as st

from igpl_engine.networks.architecture import LabelledDesign
from igpl_engine.networks.design import ARCHITECTURES, Card
from igpl_engine.runtime.jobs import Job
from igpl_engine.training.progress import Progress
from igpl_engine.training.recipe import TUNING_MINUTES, Recipe, make_recipe
from igpl_engine.training.retrain import latest_retraining, start_retraining
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, plain, show_error

_BUDGETS = (15, 30, 60, 120, 300, 900, 3600)  # seconds
_START_SECONDS, _START_SECONDS_PER_MILLION = 10, 1.5  # loading before, and validating after
_CURRENT, _SCRATCH = "Current model", "Scratch"
_FIGURES = {"rmse": "rating error (lower is better)", "ndcg": "list quality (higher is better)"}
_SENTENCES = {
    "rmse": "Its predicted ratings there miss by about {:.2f}: lower is better.",
    "ndcg": "Its lists there score {:.2f} for finding what people went on to pick, where 1 is perfect.",
}


def show_retraining(session: Session) -> None:
    job = latest_retraining(session.jobs_dir)
    if job and job.outcome().state == "running":
        _watch(job)
        return
    if job and session.choices.get("dismissed_job") != job.folder.name:
        _show_outcome(session, job)
    panel = st.expander("Retrain", icon=":material/model_training:", key="retrain", on_change="rerun")
    if panel.open:
        with panel, clear_errors():
            if session.may_train:
                _settings(session)
            else:
                st.caption("Training is off on this shared app. Its owner can allow it.")


def validation_words(card: Card, has_ratings: bool) -> str:
    """A model's own validation figures in plain words, with no rating error for data with no ratings."""
    sentences = [
        sentence.format(card.validation[key])
        for key, sentence in _SENTENCES.items()
        if key in card.validation and (has_ratings or key != "rmse")
    ]
    return " ".join([f"Trained on {card.data.name}.", *sentences])


def _settings(session: Session) -> None:
    origin = st.segmented_control("Start from", (_CURRENT, _SCRATCH), default=_CURRENT, required=True)
    start = session.card() if origin == _CURRENT else None
    if start:
        architecture: str = start.design.architecture
    else:
        fitting = [name for name in ARCHITECTURES if name in session.models]
        architecture = st.selectbox("Architecture", fitting, format_func=ARCHITECTURES.__getitem__)
    seconds = st.select_slider("Train for at most", _BUDGETS, round(60 * TUNING_MINUTES), _duration)
    design = start.design if start else None
    with st.popover("More settings", width="stretch"):
        settings = _more_settings(make_recipe(architecture, start=design), start)
    recipe = make_recipe(architecture, settings | {"minutes": seconds / 60}, design)
    overhead = _START_SECONDS + _START_SECONDS_PER_MILLION * len(session.dataset.arrays) / 1e6
    st.caption(
        f"Ready in about {_duration(seconds + overhead)} or less. It learns from "
        f"{plain(session.dataset_name)}, not from your profile, and overwrites nothing."
        + " The result is kept only if it does better on held-out events."
        * bool(start)
    )
    if st.button("Start training", type="primary", width="stretch"):
        checkpoint = session.models[session.model_name] if start else None
        place = session.jobs_dir, session.dataset_name, session.library
        start_retraining(*place, recipe, checkpoint, session.device, session.models_dir)
        st.rerun()


def _more_settings(default: Recipe, start: Card | None) -> dict[str, Any]:
    """Those that differ from the default recipe's."""
    chosen: dict[str, Any] = {
        "epochs": st.number_input("Passes over the data", 0.1, 1000.0, float(default.epochs), 1.0, "%g"),
        "learning_rate": st.number_input("Learning rate", 1e-6, 1.0, default.learning_rate, 5e-4, "%g"),
        "cap": st.number_input(
            "Most neighbours a hop", 1, 10**9, default.cap, 8, help="The cap on a subgraph's size."
        ),
    }
    if start:  # the same seed holds the same ratings out, which the model has then never seen
        chosen["seed"] = start.recipe.get("seed", default.seed)
    else:
        if isinstance(default, LabelledDesign):
            chosen["hops"] = st.number_input("Hops", 1, 3, default.hops, help="How far a subgraph reaches.")
        chosen["seed"] = st.number_input("Seed", 0, 2**31 - 1, default.seed)
    return {name: value for name, value in chosen.items() if value != getattr(default, name)}


@st.fragment(run_every=1)
def _watch(job: Job) -> None:
    if job.outcome().state != "running":
        st.rerun()
    reports = [Progress(**record) for record in job.progress()]
    with st.container(border=True):
        if job.is_cancelled():
            words = "Stopping…"
        elif not reports:
            words = "Getting ready… The first time takes longer."
        else:
            words = f"Training: about {_duration(max(reports[-1].seconds_left, 1))} left"
        st.progress(reports[-1].fraction if reports else 0.0, words)
        _curve(reports)
        st.button("Cancel", on_click=job.cancel, disabled=job.is_cancelled(), width="stretch")
        st.caption("You can go on using the app, or close it.")


def _show_outcome(session: Session, job: Job) -> None:
    outcome, dismissed = job.outcome(), {"dismissed_job": job.folder.name}
    result = outcome.result or {}
    name, table = result.get("model"), job.request["arguments"]["dataset"]
    with st.container(border=True), clear_errors():
        if name in session.all_models:
            st.markdown(f"**{plain(name)}** is ready.")
            card = session.card(name)
            st.caption(plain(_gains(card.validation) or validation_words(card, session.has_ratings)))
            if name not in session.models:
                st.caption(f"It reads ratings, and {plain(session.dataset_name)} has none.")
        elif result.get("unchanged"):
            st.markdown(
                "**Tuning was no better** on held-out events, so nothing was kept. Your model is as it was."
            )
        elif outcome.state == "failed":
            show_error(outcome.message)
        else:
            st.write(
                "Training was cancelled."
                if outcome.state == "cancelled"
                else "Its model was renamed or deleted."
            )
        if caution := result.get("caution"):
            st.warning(caution)
        if name:
            _curve([Progress(**record) for record in job.progress()])
        with st.container(horizontal=True, gap="xsmall"):
            if name in session.models:
                use = dismissed | {"model": name}
                st.button("Use it", type="primary", on_click=session.choices.set, kwargs=use)
            elif name in session.all_models and table in session.dataset_names:
                use = dismissed | {"model": name, "dataset": table}
                st.button(
                    f"Use it on {plain(table)}", type="primary", on_click=session.choices.set, kwargs=use
                )
            st.button("Dismiss", on_click=session.choices.set, kwargs=dismissed)


def _gains(figures: dict[str, float]) -> str:
    moves = [
        f"{words} from {figures[f'{key} before']:.3f} to {figures[key]:.3f}"
        for key, words in _FIGURES.items()
        if f"{key} before" in figures
    ]
    return f"On held-out events: {', and '.join(moves)}." if moves else ""


def _curve(reports: list[Progress]) -> None:
    if any(report.training_rmse is not None for report in reports):
        # The charts load only for those who train.
        from igpl_engine.ui.plots.loss_curve import loss_curve
        from igpl_engine.ui.plots.theme import CONFIG

        st.plotly_chart(loss_curve(reports), config=CONFIG, key="loss-curve")
        st.caption("How far its predicted ratings miss as it learns. Lower is better, and “held out” counts.")


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:.0f} min"
