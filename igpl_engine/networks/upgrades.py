"""Checkpoints and recipes of earlier formats, as today's. Nothing here imports torch."""

from collections.abc import Mapping
from typing import Any

from igpl_engine.core.columns import GENRES

_PAPERS = {"hops", "edge_dropout", "layer", "aggregation", "readout", "rating_penalty"}
_IGPL_PLUS = {"rounds", "width", "likeness", "degrees", "votes", "signals", "ranking_rows", "list_examples"}
_READ = {"igpl": _PAPERS, "igmc": _PAPERS, "igpl-plus": _IGPL_PLUS}
_READ_BY_OWN = {"hops", "edge_dropout"}

# The columns that a mixer of 0.2.0 reads, in its order. A name with a star has a column for each view.
_VIEWS = "all liked disliked by_weight rare_first lately just_now last"
_STANDINGS = "reach1 reach2 reach4 pull close_pull band1 band2 band3 neighbours_size"
_SIGNALS = f"""
walks walk* close closest agreeing close_lately close_just_now close_liking agreeing_liking close_late
nearest_items near* nearer* nearest* back*; ease sharp* smooth*
spectrum band1* band2* band3* band4* angle* narrow*; factors fitted*
transitions next* after* before* around*; attributes tags* words*; first_guess guess of_neighbours
nearest_items best; spectrum best_angle; nearest_items linked; attributes lift; walks shared_users
spectrum mean_angle; own_items weight*; popularity size fame quality liked_share crowd depth returns age
trends mean_time forecast fast_trend slow_trend; ease plain; factors plain; nearest_items best_plain
spectrum best_angle_plain; nearest_items linked_plain; walks shared_users_plain
attributes lift_plain tags_plain words_plain; transitions after_plain_just_now; nearest_items plain_last
spectrum narrow_plain_last; popularity over_typical over_history over_references is_cold; ease is_fitted
popularity crowd_gap age_gap; trends fame_step time_step time_gap age_gap heat
history_shape length size references_size cold_share likes dislikes has_weights; walks closest_user
attributes has_tags; history_shape has_order newest_share; trends forecast_gain forecast_hits staleness
standing {_STANDINGS} {" ".join(f"history_{kind}" for kind in _STANDINGS.split())}"""
SIGNALS_OF_0_2_0 = tuple(
    f"{family}.{name.replace('*', f'_{view}')}"
    for family, *names in map(str.split, _SIGNALS.strip().replace(";", "\n").splitlines())
    for name in names
    for view in (_VIEWS.split() if "*" in name else [""])
)


def without_ignored(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Up to 0.2.0, a design or a recipe also held the settings of other architectures, to no effect."""
    ignored = (_PAPERS | _IGPL_PLUS) - _READ.get(settings["architecture"], _READ_BY_OWN)
    return {name: value for name, value in settings.items() if name not in ignored}


def upgraded_card(card: dict[str, Any]) -> dict[str, Any]:
    if card["format_version"] >= 3:
        return card
    shape = dict(card["shape"])
    shape["features"] = [{"column": GENRES, "value": genre} for genre in shape.pop("genres")]
    return card | {
        "format_version": 3,
        "design": without_ignored(card["design"]),
        "recipe": without_ignored(card["recipe"]),
        "shape": shape,
        "signals": SIGNALS_OF_0_2_0 if card.get("mixes") else (),
    }


def upgraded_name(tensor: str) -> str:
    return tensor.replace(".from_genres.", ".from_features.")
