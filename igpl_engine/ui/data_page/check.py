"""Whether to trust the chosen model on the chosen data set."""

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

import igpl_engine as igpl
from igpl_engine.core.dataset import Dataset
from igpl_engine.evaluation.tasks import TASKS
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain

if TYPE_CHECKING:
    from igpl_engine.evaluation.evaluate import Answer, Evaluation

_UNASKED = 2_000_000  # events; a larger graph is slow to build again without the hidden ones
_BEST_SUITED = "usual"
_MEASURES = {
    "ndcg": (
        "List quality",
        "NDCG@10: 1 if what was hidden heads each list, and 0 if it is never in the ten.",
    ),
    "rmse": ("Rating error", "RMSE: how far off a predicted rating typically is."),
}
_BADGES = {
    "better": ":green-badge[Ahead of the simple rivals]",
    "level": ":blue-badge[Level with the simple rivals]",
    "worse": ":orange-badge[Behind a simple rival]",
    "none": ":gray-badge[No verdict]",
}


def show(session: Session) -> None:
    model = plain(session.model_label(session.model_name))
    st.markdown(
        f"Can **{model}** be trusted on **{plain(session.dataset_name)}**? Some events that it never learned "
        "from are hidden, and its guesses at them are set beside those of simpler methods."
    )
    splits = _splits(session.dataset)
    split = next(iter(splits))
    if len(splits) > 1:
        split = str(st.pills("Hide", splits, default=split, format_func=splits.__getitem__, required=True))
    if (evaluation := _evaluation(session, split)) is None:
        return
    if evaluation.advice:
        {"better": st.success, "level": st.info}.get(evaluation.outcome, st.warning)(_summary(evaluation))
    for answer in evaluation.tasks.values():
        with st.container(border=True):
            _show_answer(answer)
    for note in evaluation.notes:
        st.caption(plain(note))
    st.caption(
        "A rival's settings are chosen on a part of the other events. A verdict compares the methods list by "
        "list, so it can be clear where their intervals overlap."
    )


def _summary(evaluation: "Evaluation") -> str:
    behind = [TASKS[name].title.lower() for name, one in evaluation.tasks.items() if one.outcome == "worse"]
    return f"A simple rival beats the model at: {', '.join(behind)}. " * bool(behind) + evaluation.advice


def _show_answer(answer: "Answer") -> None:
    task = TASKS[answer.task]
    st.subheader(task.title, anchor=False)
    st.markdown(f"{task.question} {_BADGES[answer.outcome]}")
    st.markdown(plain(answer.verdict))
    hints = {
        "ndcg": f"How near the top of a list of ten it puts {task.hidden}. Higher is better.",
        "rmse": "How far its predicted ratings are from the hidden ones. Lower is better.",
    }
    metrics = [metric for metric in _MEASURES if (answer.table["metric"] == metric).any()]
    for column, metric in zip(st.columns(len(metrics) or 1), metrics, strict=False):
        heading, about = _MEASURES[metric]
        column.markdown(f"**{heading}**", help=about)
        column.caption(hints[metric])
        column.table(
            _in_words(answer.table[answer.table["metric"] == metric]), border="horizontal", hide_index=True
        )
    st.caption(answer.basis)


def _splits(dataset: Dataset) -> dict[str, str]:
    events = dataset.arrays
    offered = (
        ("test", "The test split", dataset.test_arrays),
        (_BEST_SUITED, "What suits each question", not dataset.test_arrays),
        ("random", "Random pairs", dataset.test_arrays or events.timestamps is not None),
        ("time", "All after one moment", dataset.has_dates),
        ("last", "Each user's last events", events.timestamps is not None),
    )
    return {name: label for name, label, is_possible in offered if is_possible}


def _in_words(rows: pd.DataFrame) -> pd.DataFrame:
    spans = [f"{row.low:.3f} to {row.high:.3f}" if pd.notna(row.low) else "–" for row in rows.itertuples()]
    values = rows["value"].map("{:.3f}".format)
    return pd.DataFrame({"Method": rows["method"].map(plain), "Value": values, "95% interval": spans})


def _evaluation(session: Session, split: str) -> "Evaluation | None":
    dataset, model = session.dataset, session.recommender.model
    made: dict[tuple[str, str], Evaluation] = dataset.prepared.get(_evaluation, dict)
    key = model.card.weights_hash, split
    if key not in made:
        place = st.empty()
        is_quick = model.card.ranks and len(dataset.arrays) <= _UNASKED
        if not is_quick and not place.button("Run the check", type="primary", help="It can take minutes."):
            return None
        try:
            made[key] = igpl.evaluate(
                dataset,
                model,
                split=None if split == _BEST_SUITED else split,
                device=session.device,
                on_progress=lambda done, total: place.progress(done / total, "Judging each method…"),
            )
        finally:
            place.empty()
    return made[key]
