"""Whether to trust the chosen model on the chosen data set."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

import igpl_engine as igpl
from igpl_engine.core.dataset import Dataset
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain

if TYPE_CHECKING:
    from igpl_engine.evaluation.evaluate import Evaluation

_UNASKED = 2_000_000  # events; a larger graph is slow to build again without the hidden ones
_MEASURES = {
    "ndcg": ("List quality", "Higher is better.", "NDCG@10: 1 if the hidden favourites head each list."),
    "rmse": ("Rating error", "Lower is better.", "RMSE: how far off a predicted rating typically is."),
}
_evaluations: "WeakKeyDictionary[object, dict[str, Evaluation]]" = (
    WeakKeyDictionary()
)  # by recommender, split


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
    {"better": st.success, "level": st.info}.get(evaluation.outcome, st.warning)(plain(evaluation.verdict))
    metrics = list(_MEASURES)[: 1 + session.dataset.has_ratings]
    for column, metric in zip(st.columns(len(metrics), border=True), metrics, strict=True):
        heading, hint, about = _MEASURES[metric]
        rows = evaluation.table[evaluation.table["metric"] == metric]
        column.subheader(heading, anchor=False, help=about)
        column.caption(hint if len(rows) else "There are too few events to measure this.")
        if len(rows):
            column.table(_in_words(rows), border="horizontal", hide_index=True)
    st.caption(
        f"{evaluation.basis} Each baseline was tuned on a part of the other events. The verdict compares the "
        "methods user by user, so it can be clear where their intervals overlap."
    )


def _splits(dataset: Dataset) -> dict[str, str]:
    offered = (
        ("test", "The test split", dataset.test_arrays),
        ("random", "Random pairs", True),
        ("time", "All after one moment", dataset.has_dates),
        ("last", "Each user's last events", dataset.arrays.timestamps is not None),
    )
    return {name: label for name, label, is_possible in offered if is_possible}


def _in_words(rows: pd.DataFrame) -> pd.DataFrame:
    spans = [f"{row.low:.3f} to {row.high:.3f}" if pd.notna(row.low) else "–" for row in rows.itertuples()]
    values = rows["value"].map("{:.3f}".format)
    return pd.DataFrame({"Method": rows["method"].map(plain), "Value": values, "95% interval": spans})


def _evaluation(session: Session, split: str) -> "Evaluation | None":
    recommender, dataset = session.recommender, session.dataset
    made = _evaluations.setdefault(recommender, {})
    if split not in made:
        place = st.empty()
        is_quick = recommender.model.card.ranks and len(dataset.arrays) <= _UNASKED
        if not is_quick and not place.button("Run the check", type="primary", help="It can take minutes."):
            return None
        try:
            made[split] = igpl.evaluate(
                dataset,
                recommender.model,
                split=split,
                device=session.device,
                on_progress=lambda done, total: place.progress(done / total, "Judging each method…"),
            )
        finally:
            place.empty()
    return made[split]
