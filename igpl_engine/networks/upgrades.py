"""Checkpoints and recipes of earlier formats, as today's. Nothing here imports torch."""

from collections.abc import Mapping
from typing import Any

from igpl_engine.core.columns import GENRES

_PAPERS = {"hops", "edge_dropout", "layer", "aggregation", "readout", "rating_penalty"}
_IGPL_PLUS = {"rounds", "width", "likeness", "degrees", "votes", "signals", "ranking_rows", "list_examples"}
_READ = {"igpl": _PAPERS, "igmc": _PAPERS, "igpl-plus": _IGPL_PLUS}
_READ_BY_OWN = {"hops", "edge_dropout"}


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
    }


def upgraded_name(tensor: str) -> str:
    return tensor.replace(".from_genres.", ".from_features.")
