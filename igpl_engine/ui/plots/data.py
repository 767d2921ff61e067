"""Charts of a data set's summary."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from igpl_engine.core.columns import RANK, RATING, TIMESTAMP
from igpl_engine.core.dataset import Scale
from igpl_engine.datasets.summary import COUNT, MOST_REPEATS, TIMES, Tail
from igpl_engine.ui.plots import theme

_HEIGHT = 260
_DATE_FORMATS = {"hour": "%e %b %Y, %H:00", "day": "%e %b %Y", "month": "%B %Y", "year": "%Y"}


def distribution_chart(distribution: pd.DataFrame, scale: Scale) -> go.Figure:
    ratings, counts = distribution[RATING], distribution[COUNT]
    about = "" if scale.step else "about "
    bars = go.Bar(
        x=ratings,
        y=counts,
        marker_color=theme.rating_colours(ratings.to_numpy(), scale),
        customdata=counts / counts.sum(),
        hovertemplate=f"Rated {about}%{{x:.4~g}}: %{{y:,}} (%{{customdata:.1%}})<extra></extra>",
    )
    figure = theme.styled(go.Figure(bars), _HEIGHT).update_layout(bargap=0.12)
    ticks = ratings if len(ratings) <= 11 else None
    return figure.update_xaxes(title="Rating", tickvals=ticks).update_yaxes(title="Ratings given")


def repeats_chart(repeats: pd.DataFrame) -> go.Figure:
    bars = go.Bar(
        x=[f"{times}{'+' * (times == MOST_REPEATS)}" for times in repeats[TIMES]],
        y=repeats[COUNT],
        marker_color=theme.BLUE,
        hovertemplate="%{x} event(s): %{y:,} pair(s)<extra></extra>",
    )
    figure = theme.styled(go.Figure(bars), _HEIGHT).update_layout(bargap=0.12)
    return figure.update_xaxes(title="Events of one pair", type="category").update_yaxes(title="Pairs")


def tail_chart(tail: Tail, things: str, row: str) -> go.Figure:
    """How many ratings or events each of the `things` has, from the busiest down, on logarithmic axes."""
    line = go.Scatter(
        x=tail.curve[RANK],
        y=tail.curve[COUNT],
        mode="lines" if tail.size > 30 else "lines+markers",
        line={"color": theme.BLUE, "width": 2.5},
        hovertemplate=f"Number %{{x:,}}: %{{y:,}} {row}(s)<extra></extra>",
    )
    figure = theme.styled(go.Figure(line), _HEIGHT)
    figure.update_xaxes(title=f"{things.capitalize()}, most {row}s first", **_log_axis(tail.curve[RANK]))
    return figure.update_yaxes(title=f"{row.capitalize()}s", **_log_axis(tail.curve[COUNT]))


def time_chart(over_time: pd.DataFrame, period: str, row: str) -> go.Figure:
    bars = go.Bar(
        x=over_time[TIMESTAMP],
        y=over_time[COUNT],
        marker={"color": theme.BLUE, "line": {"width": 0}},
        hovertemplate=f"%{{x|{_DATE_FORMATS[period]}}}: %{{y:,}}<extra></extra>",
    )
    figure = theme.styled(go.Figure(bars), _HEIGHT).update_layout(bargap=0 if len(over_time) > 60 else 0.12)
    if len(over_time) == 1:  # Plotly would otherwise count the milliseconds around it
        figure.update_xaxes(tickvals=over_time[TIMESTAMP], tickformat=_DATE_FORMATS[period])
    return figure.update_yaxes(title=f"{row.capitalize()}s each {period}")


def heat_map(ratings: pd.DataFrame, scale: Scale | None) -> go.Figure:
    """Items in rows and users in columns. With no scale, the cells count events. NaN is left empty."""
    colours = theme.RATING_COLOURS if scale else theme.RATING_COLOURS[-2:]
    scale = scale or Scale(1, max(2, ratings.max(axis=None)))
    titles = [theme.chart_text(title, 80) for title in ratings.index]
    users = [theme.chart_text(user, 40) for user in ratings.columns]
    cells = go.Heatmap(
        z=ratings.to_numpy(),
        text=[[f"{title}<br>User {user}" for user in users] for title in titles],
        hovertemplate="%{text}: %{z}<extra></extra>",
        hoverongaps=False,
        colorscale=list(colours),
        zmin=scale.low,
        zmax=scale.high,
        xgap=2,
        ygap=2,
        colorbar={
            "orientation": "h",
            "thickness": 8,
            "lenmode": "pixels",
            "len": 160,
            "x": 1,
            "xanchor": "right",
        },
    )
    figure = theme.styled(go.Figure(cells), max(240, 80 + 20 * len(titles)))
    figure.update_xaxes(visible=False)
    # Rows go by position, because two items can share a title.
    return figure.update_yaxes(
        tickvals=np.arange(len(titles)),
        ticktext=[theme.chart_text(title, 24) for title in ratings.index],
        autorange="reversed",
        ticks="",
        showgrid=False,
    )


def _log_axis(values: pd.Series) -> dict[str, object]:
    powers = 10 ** np.arange(len(str(values.max())))
    ticks = powers if values.max() > 500 * values.min() else np.outer(powers, [1, 2, 5]).ravel()
    return {"type": "log", "tickvals": ticks, "tickformat": "~s"}
