"""How far several lists agree."""

from collections.abc import Sequence, Set

import plotly.graph_objects as go

from igpl_engine.ui.plots import theme


def overlap_chart(lists: Sequence[tuple[str, Set[str]]]) -> go.Figure:
    """A grid of how many items each two named lists share."""
    names = [theme.chart_text(name) for name in theme.told_apart([name for name, _ in lists], 18)]
    shared = [[len(one & other) for _, other in lists] for _, one in lists]
    cells = go.Heatmap(
        z=shared,
        text=[[f"{one} and {other}" for other in names] for one in names],
        texttemplate="%{z}",
        textfont={"size": 15, "color": "#10151C"},
        hovertemplate="%{text} share %{z}<extra></extra>",
        colorscale=["#E3EEF8", theme.SKY],
        zmin=0,
        zmax=max(1, *map(max, shared)),
        showscale=False,
        xgap=3,
        ygap=3,
    )
    axis = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False, "ticks": ""}
    figure = theme.styled(go.Figure(cells), 50 + 44 * len(names))
    return figure.update_xaxes(side="top", **axis).update_yaxes(autorange="reversed", **axis)
