"""A subgraph as a small picture without names, to be seen beside others."""

import numpy as np
import plotly.graph_objects as go

from igpl_engine.core.columns import ITEM, RATING, TITLE, USER
from igpl_engine.recommend.influence import THE_ITEM, THE_USER, Part
from igpl_engine.ui.plots import theme

_SHADES = 20  # Plotly needs a trace for each colour of line


def thumbnail(part: Part) -> go.Figure:
    """Users left and items right, laid out like the full drawing, with edges coloured by rating."""
    nodes, edges, scale = part.nodes, part.edges, part.whole.scale
    is_item, is_target = nodes["kind"] == ITEM, nodes["hop"] == 0
    columns = nodes[~is_target].groupby("kind")
    depth = (columns.cumcount() + 0.5) / columns["id"].transform("size") * 0.88 + 0.12 * ~is_item
    depth[THE_USER], depth[THE_ITEM] = 0.0, 1.0

    step = max(scale.step or 0, (scale.high - scale.low) / _SHADES)
    shades = scale.low + ((edges[RATING] - scale.low) / step).round() * step
    is_spoke = (edges[USER] == THE_USER) | (edges[ITEM] == THE_ITEM)
    figure = go.Figure()
    for (spoke, shade), some in edges.groupby([is_spoke, shades]):
        ends = [depth.loc[some[USER]], depth.loc[some[ITEM]], np.full(len(some), np.nan)]
        figure.add_scatter(
            x=np.tile([0, 1, np.nan], len(some)),
            y=np.column_stack(ends).ravel(),
            mode="lines",
            line={
                "color": theme.edge_colours(np.array([shade]), part.whole)[0],
                "width": 1.6 if spoke else 0.7,
            },
            opacity=0.95 if spoke else 0.35,
            hoverinfo="skip",
        )
    figure.add_scatter(
        x=is_item.astype(int),
        y=depth.loc[nodes.index],
        mode="markers",
        marker={
            "color": np.where(is_target, theme.GREEN, theme.GREY),
            "size": np.where(is_target, 13, 6),
            "symbol": np.where(is_item, "square", "circle"),
            "line": {"width": 0},
            "opacity": 1,
        },
        hovertext=[theme.chart_text(title, 30) for title in nodes[TITLE]],
        hoverinfo="text",
    )
    theme.styled(figure, 200).update_layout(showlegend=False, margin={"l": 0, "r": 0, "t": 0, "b": 0})
    return figure.update_xaxes(visible=False, range=[-0.1, 1.1]).update_yaxes(
        visible=False, range=[1.06, -0.06]
    )
