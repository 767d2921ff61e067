"""The small chart of a training run's error."""

import plotly.graph_objects as go

from igpl_engine.training.progress import Progress
from igpl_engine.ui.plots.theme import BLUE, ORANGE, styled


def loss_curve(reports: list[Progress]) -> go.Figure:
    reports = [report for report in reports if report.training_rmse is not None]
    checked = [report for report in reports if report.validation_rmse is not None]
    figure = go.Figure()
    figure.add_scatter(
        x=[report.seconds for report in reports],
        y=[report.training_rmse for report in reports],
        name="Training",
        mode="lines",
        line={"color": BLUE, "width": 1.5},
    )
    figure.add_scatter(
        x=[report.seconds for report in checked],
        y=[report.validation_rmse for report in checked],
        name="Held out",
        mode="lines+markers",
        line_color=ORANGE,
    )
    styled(figure, 170).update_layout(showlegend=True, legend_font_size=11, legend_itemwidth=30)
    figure.update_xaxes(ticksuffix=" s").update_yaxes(title={"text": "Rating error", "font_size": 11})
    return figure
