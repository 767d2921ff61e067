"""Try a history with one event changed, and save nothing."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, TITLE
from igpl_engine.profiles.profile import Profile
from igpl_engine.ui.session import Session


class WhatIf(NamedTuple):
    profile: Profile
    words: str  # what differs from the saved one


def ask_what_if(
    session: Session, name: str, profile: Profile, target: str, reasons: pd.DataFrame
) -> WhatIf | None:
    """Gives None while all is as it was saved."""
    dataset = session.dataset
    st.markdown("**What if…**")
    items = [item for item in dict.fromkeys([*reasons[ITEM], *profile.ratings]) if item != target]
    if not items:
        st.caption(
            f"{session.words.give} another {session.noun} on the Recommend page, and you can change it here."
        )
        return None
    titles = dataset.items[TITLE].take(dataset.item_ids.get_indexer(items))
    names = {
        item: f"{title} · {item}" if is_twin else title
        for item, title, is_twin in zip(items, titles, titles.duplicated(keep=False), strict=True)
    }
    scope = f"what-if-{name}-{dataset.name}-{target}"
    item = st.selectbox(f"this {session.noun}", items, format_func=names.__getitem__, key=scope)
    rating = saved = profile.ratings.get(item)
    key, scale = f"{scope}-{item}-{saved}", dataset.scale
    if saved is not None:
        bounds, step = (
            (float(scale.low), float(scale.high)),
            float(scale.step or (scale.high - scale.low) / 100),
        )
        is_off = st.session_state.get(f"{key}-gone", False)
        rating = st.slider("had a rating of", *bounds, float(saved), step, "%g", key=key, disabled=is_off)
    is_gone = st.checkbox("or " * (saved is not None) + "were not in the history", key=f"{key}-gone")
    st.caption("Nothing is saved.")
    if is_gone:
        return WhatIf(_without(profile, item), f"Hypothetical: as if {names[item]} were not in the history.")
    if rating is None or rating == saved:
        return None
    changed = replace(profile, ratings=profile.ratings | {item: min(max(rating, scale.low), scale.high)})
    return WhatIf(changed, f"Hypothetical: as if {names[item]} were rated {rating:g}, and not {saved:g}.")


def _without(profile: Profile, item: str) -> Profile:
    """The item is still not offered, so that the list can be compared with the real one."""
    ratings = {other: value for other, value in profile.ratings.items() if other != item}
    seen, liked = profile.seen - {item}, profile.liked - {item}
    return replace(profile, ratings=ratings, seen=seen, liked=liked, dismissed=profile.dismissed | {item})
