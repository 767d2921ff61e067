"""What is popular lately, and how an item's time suits that of a history's latest items."""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.popularity import recent_counts
from igpl_engine.signals.facts import AGE, FAME, FORECAST, MEAN_TIME, SIZE, time_quantiles
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.store import stored
from igpl_engine.signals.views import (
    JUST_NOW,
    LAST,
)

_HALF_LIVES = (1, 4, 30)  # days


class Charts(NamedTuple):
    values: np.ndarray  # [items, 4]: recent counts against the largest, and the place in the forecast


class Trends(Signal):
    name, about, is_scaled = "trends", "It is popular lately", True
    columns = timely = (
        *("mean_time", "forecast", "fast_trend", "slow_trend"),
        *("fame_step", "time_step", "time_gap", "age_gap", "heat"),
        *("forecast_gain", "forecast_hits", "staleness"),
        *("past_day", "past_days", "past_month", "forecast_place"),
    )

    def prepare(self, dataset: Dataset) -> None:
        self.index = index_of(dataset)
        self.charts = charts_of(dataset).values if self.index.has_dates else None

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        if not query.recency:
            return []
        index, times = self.index, query.history.times
        known, hits = index.facts[items], min(6 * index.forecast_hits, 2)
        steps = 0.7 * query.view_totals[LAST] * (known - query.facts[JUST_NOW])
        heat = known[:, SIZE] + known[:, FORECAST]
        heat = 0.7 * hits * (heat - heat[: len(query.references)].max(initial=0) + 4).clip(0, 5)
        staleness = 0.0
        if index.has_dates and times is not None and len(times) and query.history.is_dated:
            staleness = float(np.sqrt(1 - time_quantiles(index.calendar, times.max())))
        return [
            known[:, MEAN_TIME:],
            *(
                steps[:, FAME],
                2 * steps[:, MEAN_TIME],
                2 * abs(steps[:, MEAN_TIME]),
                abs(steps[:, AGE]),
                heat,
            ),
            index.has_dates * (0.5 + min(index.forecast_gain, 1.5)),
            hits,
            staleness,
            np.zeros((1, 4)) if self.charts is None else self.charts[items],
        ]


@stored
def charts_of(dataset: Dataset) -> Charts:
    """They count for more on a table whose forecast has hit more often."""
    index, counts = index_of(dataset), [recent_counts(dataset, days) for days in _HALF_LIVES]
    places = np.argsort(np.argsort(-index.facts[:, SIZE] - index.facts[:, FORECAST], kind="stable"))
    shares = np.column_stack([*(some / (some.max() + 1e-30) for some in counts), 1 / (places + 1)])
    return Charts((np.log1p(100 * shares) * (0.3 + min(3 * index.forecast_hits, 1)) / 1.5).astype(np.float32))
