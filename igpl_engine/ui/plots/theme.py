"""The look that every chart shares. Its colours read on light and dark pages alike, so it needs no switch."""

import html
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from igpl_engine.core.dataset import Scale

if TYPE_CHECKING:
    from igpl_engine.recommend.subgraph import Subgraph

# After Okabe and Ito, whose colours stay apart under each common kind of colour blindness.
BLUE, ORANGE, GREEN, PINK = "#2B83C6", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, YELLOW, GREY = "#56B4E9", "#D55E00", "#C9B826", "#8C929C"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY)
GRID = "rgba(140, 146, 156, 0.22)"
CLEAR = "rgba(0, 0, 0, 0)"

# From the lowest rating to the highest. Warm against blue, never red against green.
RATING_COLOURS = ("#D1490B", "#EE9B3A", "#B9B4A8", "#6DB4E3", "#1B6FD1")

# For `st.plotly_chart(config=...)`: the toolbar covers titles on a phone, and its logo links to another host.
CONFIG = {"displaylogo": False, "displayModeBar": False}


def styled(figure: go.Figure, height: int = 320) -> go.Figure:
    """Give a figure the shared look. It has no background and no text colour, so the page's show through."""
    figure.update_layout(
        height=height,
        colorway=PALETTE,
        paper_bgcolor=CLEAR,
        plot_bgcolor=CLEAR,
        margin={"l": 8, "r": 8, "t": 28, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None},
        hoverlabel={"namelength": -1},
        dragmode=False,  # so that a finger scrolls the page
    )
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True}
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def chart_text(text: object, most: int | None = None) -> str:
    """Someone's text for a label or tooltip, where Plotly would read tags and %{fields}."""
    plain = str(text) if most is None else shortened(str(text), most)
    return html.escape(plain, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def told_apart(names: list[str], most: int) -> list[str]:
    """Names cut in the middle, as they often differ only at the end. Any that then look alike stay whole."""
    start = most // 3
    cut = [name if len(name) <= most else f"{name[:start]}…{name[start + 1 - most :]}" for name in names]
    return [short if cut.count(short) == 1 else name for name, short in zip(names, cut, strict=True)]


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def edge_colours(ratings: np.ndarray, subgraph: "Subgraph") -> list[str]:
    return rating_colours(ratings, subgraph.scale) if subgraph.has_ratings else [BLUE] * len(ratings)


def rating_colours(ratings: np.ndarray | list[float], scale: Scale) -> list[str]:
    """The colour of each rating, as #rrggbb."""
    stops = np.linspace(scale.low, scale.high, len(RATING_COLOURS))
    channels = np.array([hex_to_rgb(colour) for colour in RATING_COLOURS]).T
    mixed = np.column_stack([np.interp(ratings, stops, channel) for channel in channels])
    return ["#{:02X}{:02X}{:02X}".format(*row) for row in mixed.round().astype(int).tolist()]
