"""A subgraph as a pyvis page that needs no network: users on the left, items on the right."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyvis
from pyvis.network import Network

from igpl_engine.core.columns import EFFECT, ITEM, RATING, TITLE, USER
from igpl_engine.recommend.influence import THE_ITEM, THE_USER, Part
from igpl_engine.ui.plots import theme

# pyvis's own template loads a style sheet from another host, and may show tooltips as HTML.
_TEMPLATES = [
    Path(__file__).with_name("templates"),
    Path(pyvis.__file__).with_name("templates") / "lib/vis-9.1.2",
]
_TOP, _ROW, _APART, _LEAST_MIDDLE, _LEGEND = 46, 29, 46, 90, 56  # pixels
_LONGEST_NAME, _LONGEST_TOOLTIP = 80, 300
_OTHERS = "#6F7682"


def subgraph_page(part: Part, *, labels: bool = False, items: str = "items", what_if: str = "") -> str:
    """A whole HTML page. `labels` writes each node's label in it, and `items` is what to call them.

    `what_if` says how the history differs from the real one.
    """
    whole, nodes = part.whole, part.nodes
    heights, height = _heights(nodes)
    network = Network(height=f"{height}px", directed=True)  # undirected edges take quadratic time to add
    network.set_template_dir(_TEMPLATES, "subgraph.html")
    on_paths = {
        edge
        for path in part.paths
        for edge in ((THE_USER, path.item), (path.person, path.item), (path.person, THE_ITEM))
    }
    prominent = {THE_USER, THE_ITEM, *(row for edge in on_paths for row in edge)}
    names = {row: theme.shortened(title, _LONGEST_TOOLTIP) for row, title in nodes[TITLE].items()}

    for row, node in nodes.to_dict("index").items():
        network.add_node(
            row,
            title="\n".join([names[row], *_facts(node, names[THE_USER], items, labels, whole.has_ratings)]),
            name=theme.shortened(names[row], _LONGEST_NAME),
            side=int(node["kind"] == ITEM),
            x=0,
            y=heights[row],
            bold=row in prominent,
            **_look(node, labels),
        )
    edges = part.edges.assign(colour=theme.edge_colours(part.edges[RATING].to_numpy(), whole))
    faint = min(0.55, max(0.1, 30 / max(len(edges), 1)))
    # The edges to notice come last, so they are drawn on top.
    ends = sorted(edges.itertuples(index=False, name=None), key=lambda edge: _weight(edge[:2], on_paths))
    for user, item, rating, colour in ends:
        width, opacity = ((1, faint), (1.6, 0.75), (4.5, 1))[_weight((user, item), on_paths)]
        network.add_edge(
            user,
            item,
            arrows="",
            width=width,
            color={"color": colour, "opacity": opacity},
            title=f"{names[user]} rated {names[item]}: {rating:g}"
            if whole.has_ratings
            else f"{names[user]} had {names[item]}",
        )
    predicted = "" if pd.isna(whole.predicted_rating) else f"Predicted rating: {whole.predicted_rating:.2f}. "
    network.heading = {
        "title": f"{names[THE_USER]} and {names[THE_ITEM]}" + (" (hypothetical)" if what_if else ""),
        "what_if": what_if,
        "has_ratings": whole.has_ratings,
        "summary": predicted + part.coverage(items),
        "sides": ["People", items],
        "low": f"{whole.scale.low:g}",
        "high": f"{whole.scale.high:g}",
        "colours": theme.RATING_COLOURS,
        "target": theme.GREEN,
        "paths": bool(part.paths),
        "labels": labels,
    }
    return network.generate_html()


def frame_height(part: Part) -> int:
    """The pixels that its page should be given inside another."""
    return _heights(part.nodes)[1] + _LEGEND


def _heights(nodes: pd.DataFrame) -> tuple[dict[int, float], int]:
    """The user heads the left column and the item ends the right one, so a path reads downwards as a Z."""
    others = nodes.drop([THE_USER, THE_ITEM])
    columns = [others.index[others["kind"] == kind].tolist() for kind in (USER, ITEM)]
    middle = max(_ROW * (max(map(len, columns)) - 1), _LEAST_MIDDLE)
    heights: dict[int, float] = {THE_USER: _TOP, THE_ITEM: _TOP + middle + _APART}
    for rows, start in zip(columns, (_TOP + _APART, _TOP), strict=True):
        if len(rows) == 1:
            heights[rows[0]] = start + middle / 2
        else:
            heights |= {row: start + middle * place / (len(rows) - 1) for place, row in enumerate(rows)}
    return heights, _TOP + middle + _APART + _ROW


def _look(node: dict[str, Any], labels: bool) -> dict[str, Any]:
    is_target, is_item = node["hop"] == 0, node["kind"] == ITEM
    return {
        "color": theme.GREEN if is_target else _OTHERS,
        "shape": "square" if is_item else "dot",
        "size": (12 if is_target else 9 if labels else 7) - is_item,
        "label": " ",  # pyvis would write the node's number under it
        "mark": str(node["label"]) if labels else "",
    }


def _facts(node: dict[str, Any], user: str, items: str, labels: bool, has_ratings: bool) -> list[str]:
    facts = []
    if pd.notna(node.get(EFFECT)):
        facts.append(f"Its effect on the score: {node[EFFECT]:+.3f}")
    if pd.notna(node.get("shared")):
        other = "you" if user == "You" else user
        alike = f", and rated {node['alike']:.0f} of them alike" if has_ratings else ""
        facts.append(f"Has {node['shared']:.0f} of the same {items} as {other}{alike}")
    if labels:
        facts.append(
            f"Id {theme.shortened(node['id'], _LONGEST_NAME)}, label {node['label']}, hop {node['hop']}"
        )
    return facts


def _weight(edge: tuple[int, ...], on_paths: set[tuple[int, int]]) -> int:
    """2 for an edge on a path, 1 for another that touches a target, and 0 for the rest."""
    return 2 if edge in on_paths else int(edge[0] == THE_USER or edge[1] == THE_ITEM)
