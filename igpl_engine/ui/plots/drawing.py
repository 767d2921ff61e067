"""Two columns of nodes as a pyvis page that needs no network: people on the left, items on the right."""

from pathlib import Path
from typing import Any, NamedTuple

import pyvis
from pyvis.network import Network

from igpl_engine.core.dataset import Scale
from igpl_engine.ui.plots import theme

# pyvis's own template loads a style sheet from another host, and may show tooltips as HTML.
_TEMPLATES = [
    Path(__file__).with_name("templates"),
    Path(pyvis.__file__).with_name("templates") / "lib/vis-9.1.2",
]
_TOP, _ROW, _APART, _LEAST_MIDDLE, _LEGEND = 46, 29, 46, 90, 56  # pixels
_LONGEST_NAME = 80
OTHERS = "#6F7682"
FAINT, PLAIN, STRONG = range(3)


class Node(NamedTuple):
    name: str
    is_item: bool
    tooltip: str
    is_bold: bool = True
    mark: str = ""  # written inside it


class Edge(NamedTuple):
    person: int
    item: int
    colour: str
    tooltip: str
    weight: int = STRONG


class Drawing(NamedTuple):
    page: str  # a whole HTML page
    height: int  # the pixels that it should be given inside another


def draw(nodes: dict[int, Node], edges: list[Edge], scale: Scale, **texts: Any) -> Drawing:
    """The first two nodes are the user and the item. `texts` go to the template."""
    heights, height = _heights(nodes)
    network = Network(height=f"{height}px", directed=True)  # undirected edges take quadratic time to add
    network.set_template_dir(_TEMPLATES, "subgraph.html")
    for place, (key, node) in enumerate(nodes.items()):
        network.add_node(
            key,
            title=node.tooltip,
            name=theme.shortened(node.name, _LONGEST_NAME),
            side=int(node.is_item),
            x=0,
            y=heights[key],
            bold=node.is_bold,
            color=theme.GREEN if place < 2 else OTHERS,
            shape="square" if node.is_item else "dot",
            size=(12 if place < 2 else 9 if node.mark else 7) - node.is_item,
            label=" ",  # pyvis would write the node's number under it
            mark=node.mark,
        )
    faint = min(0.55, max(0.1, 30 / max(len(edges), 1)))
    for edge in sorted(edges, key=lambda edge: edge.weight):  # the last are drawn on top
        width, opacity = ((1, faint), (1.6, 0.75), (4.5, 1))[edge.weight]
        colour = {"color": edge.colour, "opacity": opacity}
        network.add_edge(edge.person, edge.item, arrows="", width=width, color=colour, title=edge.tooltip)
    legend = {"low": f"{scale.low:g}", "high": f"{scale.high:g}", "colours": theme.RATING_COLOURS}
    network.heading = texts | legend | {"target": theme.GREEN}
    return Drawing(network.generate_html(), height + _LEGEND)


def _heights(nodes: dict[int, Node]) -> tuple[dict[int, float], int]:
    """The user heads the left column and the item ends the right one, so a path reads downwards as a Z."""
    user, item, *others = nodes
    columns = [[key for key in others if nodes[key].is_item == side] for side in (False, True)]
    middle = max(_ROW * (max(map(len, columns)) - 1), _LEAST_MIDDLE)
    heights: dict[int, float] = {user: _TOP, item: _TOP + middle + _APART}
    for keys, start in zip(columns, (_TOP + _APART, _TOP), strict=True):
        if len(keys) == 1:
            heights[keys[0]] = start + middle / 2
        else:
            heights |= {key: start + middle * place / (len(keys) - 1) for place, key in enumerate(keys)}
    return heights, _TOP + middle + _APART + _ROW
