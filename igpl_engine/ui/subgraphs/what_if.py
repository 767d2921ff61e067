"""Try a history with one event changed, and save nothing."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM
from igpl_engine.profiles.profile import Profile
from igpl_engine.ui.picker import labels_of
from igpl_engine.ui.session import Session


class WhatIf(NamedTuple):
    profile: Profile
    item: str
    words: str  # what differs from the saved one


def ask_what_if(
    session: Session, name: str, profile: Profile, target: str, reasons: pd.DataFrame
) -> WhatIf | None:
    """Gives None while all is as it was saved."""
    dataset = session.dataset
    items = [item for item in dict.fromkeys([*reasons[ITEM], *profile.ratings]) if item != target]
    if not items:
        st.caption(
            f"{session.words.give} another {session.noun} on the Recommend page, and you can change it here."
        )
        return None
    names = labels_of(dataset, items)
    scope = f"what-if-{name}-{dataset.name}-{target}"
    row = st.container(horizontal=True, gap="medium")
    item = row.selectbox(f"**What if** this {session.noun}", items, format_func=names.__getitem__, key=scope)
    rating = saved = profile.ratings.get(item)
    key, scale = f"{scope}-{item}-{saved}", dataset.scale
    if saved is not None:
        bounds, step = (
            (float(scale.low), float(scale.high)),
            float(scale.step or (scale.high - scale.low) / 100),
        )
        is_off = st.session_state.get(f"{key}-gone", False)
        rating = row.slider("had a rating of", *bounds, float(saved), step, "%g", key=key, disabled=is_off)
    label = "or " * (saved is not None) + "were not in the history? :gray[Nothing is saved.]"
    is_gone = st.checkbox(label, key=f"{key}-gone")
    if is_gone:
        return WhatIf(
            _without(profile, item), item, f"Hypothetical: as if {names[item]} were not in the history."
        )
    if rating is None or rating == saved:
        return None
    changed = replace(profile, ratings=profile.ratings | {item: min(max(rating, scale.low), scale.high)})
    return WhatIf(
        changed, item, f"Hypothetical: as if {names[item]} had a rating of {rating:g}, and not {saved:g}."
    )


def _without(profile: Profile, item: str) -> Profile:
    ratings = {other: value for other, value in profile.ratings.items() if other != item}
    seen, liked = profile.seen - {item}, profile.liked - {item}
    return replace(profile, ratings=ratings, seen=seen, liked=liked)
