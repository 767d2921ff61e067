"""The map of taste: grey dots for the catalogue, coloured ones for a history, and numbers for its picks."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from igpl_engine.core.columns import ITEM, RANK, TITLE
from igpl_engine.ui.plots import theme

_NAME_ROOM = np.array([0.62, 0.13])  # the width and height that a name needs, of a map that is 2 by 2
_LONGEST_NAME, _EDGE, _PICK_ROOM, _MANY = 22, 0.75, 0.075, 60


def map_chart(
    catalogue: pd.DataFrame, marked: dict[tuple[str, str], pd.DataFrame], picks: pd.DataFrame, opened: str
) -> go.Figure:
    """Each frame has item, title, x and y, and `picks` a rank too. `marked` is by name and colour."""
    figure = go.Figure()
    picks = _apart(picks, pd.concat(marked.values()))

    def add(items: pd.DataFrame, name: str, marker: dict, **more: object) -> None:
        figure.add_scatter(
            x=items["x"],
            y=items["y"],
            name=name,
            customdata=[[item] for item in items[ITEM]],
            hovertext=[theme.chart_text(title, 80) for title in items[TITLE]],
            hovertemplate="%{hovertext}<extra></extra>",
            marker=marker,
            unselected={"marker": {"opacity": marker.get("opacity", 1)}, "textfont": {"color": "#fff"}},
            **{"mode": "markers"} | more,
        )

    # Plotly gives the pointer to the smaller of two markers, so one that a pick hides would take its clicks.
    gaps = catalogue[["x", "y"]].to_numpy()[:, None] - picks[["x", "y"]].to_numpy()
    in_view = catalogue[(np.linalg.norm(gaps, axis=2) > _PICK_ROOM / 2).all(1)]
    sizes = np.linspace(3.4, 2, len(in_view)) ** 2
    add(in_view, "Well known", {"color": theme.GREY, "size": sizes, "opacity": 0.35, "line_width": 0})
    for (name, colour), items in marked.items():
        add(items, name, {"color": colour, "size": 12 if len(items) < _MANY else 8, "symbol": "diamond"})
    numbers = {
        "mode": "markers+text",
        "text": picks[RANK].tolist(),
        "textfont": {"color": "#fff", "size": 11},
    }
    add(picks, "Picks", {"color": theme.GREEN, "size": 21, "line": {"color": "#fff", "width": 1}}, **numbers)
    for x, y in pd.concat([picks, *marked.values(), catalogue]).pipe(_point_of, opened):
        ring = {"symbol": "circle-open", "size": 30, "color": theme.PINK, "line_width": 3}
        figure.add_scatter(
            x=[x], y=[y], marker=ring, hoverinfo="skip", showlegend=False, unselected_marker_opacity=1
        )
    for title, x, y in _landmarks(catalogue, picks)[[TITLE, "x", "y"]].to_numpy():
        side = "left" if x < -_EDGE else "right" if x > _EDGE else "center"
        text = theme.chart_text(title.partition(" (")[0], _LONGEST_NAME)
        figure.add_annotation(x=x, y=y, text=text, showarrow=False, yshift=11, xanchor=side, font_size=11)
    axis = {"visible": False, "range": [-1.12, 1.12], "fixedrange": True}
    theme.styled(figure, 620).update_layout(hovermode="closest", clickmode="event+select", showlegend=True)
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def _point_of(items: pd.DataFrame, item: str) -> np.ndarray:
    return items.loc[items[ITEM] == item, ["x", "y"]].to_numpy()[:1]


def _apart(picks: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """The picks, each moved along a spiral until it hides no other, and none of a short history."""
    turns = np.arange(200)
    spiral = (0.02 * np.sqrt(turns) * [np.cos(2.4 * turns), np.sin(2.4 * turns)]).T
    taken = history[["x", "y"]].to_numpy()[: _MANY * (len(history) < _MANY)]
    for point in picks[["x", "y"]].to_numpy():
        is_free = (np.linalg.norm((point + spiral)[:, None] - taken, axis=2) > _PICK_ROOM).all(1)
        taken = np.vstack([taken, point + spiral[is_free.argmax()]])
    x, y = taken[len(taken) - len(picks) :].T
    return picks.assign(x=x, y=y)


def _landmarks(catalogue: pd.DataFrame, picks: pd.DataFrame) -> pd.DataFrame:
    """The best-known items whose names cover neither each other nor a pick."""
    points, numbers = catalogue[["x", "y"]].to_numpy(), picks[["x", "y"]].to_numpy()
    named: list[int] = []
    for row, point in enumerate(points):
        covers_a_name = (abs(points[named] - point) < _NAME_ROOM).all(1).any()
        if not (covers_a_name or (abs(numbers - point) < _NAME_ROOM * 0.6).all(1).any()):
            named.append(row)
    return catalogue.iloc[named]
