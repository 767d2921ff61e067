"""From dense results to the frames that callers get."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from igpl_engine.core.columns import EFFECT, ITEM, POPULARITY, PREDICTED_RATING, RANK, RATING, SCORE, TITLE
from igpl_engine.core.items import attribute_columns
from igpl_engine.films.imdb.people import name_of
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import as_typed
from igpl_engine.recommend.rankers.base import Picks, Ranker
from igpl_engine.recommend.reasons import effects
from igpl_engine.recommend.ties import Path, Ties
from igpl_engine.recommend.wording import Told, in_words, told


def backed_ratings(ranker: Ranker, items: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """NaN for an item that nobody has rated, unless the model can rate it by its facts."""
    is_backed = ranker.rates_cold_items | (ranker.graph.item_degrees[items] > 0)
    return np.where(ranker.dataset.has_ratings & is_backed, ratings, np.nan)


class Frames:
    def __init__(self, ranker: Ranker) -> None:
        self.ranker, self.dataset = ranker, ranker.dataset
        self._names = {column: self.dataset.items[column].array for column in (ITEM, TITLE)}
        self._headers: dict[tuple[str, ...], pd.Index] = {}

    def names(self, items: np.ndarray) -> dict[str, Any]:
        return {column: values.take(items) for column, values in self._names.items()}

    def lists(
        self, lists: Sequence[Picks], reasons_from: Sequence[History] | None = None, offset: int = 0
    ) -> pd.DataFrame:
        return self._frame(self.columns(lists, reasons_from, offset))

    def scored(self, picks: Picks, offset: int = 0) -> pd.DataFrame:
        """A list that is for no person, and so has no predicted ratings."""
        ranks = offset + np.arange(1, len(picks.items) + 1)
        return self._frame({RANK: ranks, **self.names(picks.items), SCORE: picks.scores})

    def together(
        self, picks: Picks, histories: Mapping[str, History], reasons: bool, offset: int = 0
    ) -> pd.DataFrame:
        """A group's list, with each one's predicted rating, and reasons that begin with their names."""
        columns = self.columns([picks], offset=offset)
        if self.dataset.has_ratings:
            own = {
                f"rating for {name}": backed_ratings(
                    self.ranker, picks.items, self.ranker.ratings(history, picks.items)
                )
                for name, history in histories.items()
            }
            columns |= {PREDICTED_RATING: np.min(list(own.values()), 0), **own}
        if reasons:
            each = {name: self.columns([picks], [history]) for name, history in histories.items()}
            for key in [one for one in next(iter(each.values())) if one not in columns]:
                said = [
                    " | ".join(f"{name}: {one[key][row]}" for name, one in each.items() if one[key][row])
                    for row in range(len(picks.items))
                ]
                columns[key] = pd.array(said, "str")
        return pd.DataFrame(columns, copy=False)

    def columns(
        self,
        lists: Sequence[Picks],
        reasons_from: Sequence[History] | None = None,
        offset: int = 0,
        with_ids: bool = False,
    ) -> dict[str, Any]:
        """Lists, one under another. The history behind each adds the columns because and despite.

        `with_ids` adds because_items and despite_items, whose cells are rows of `Recommender.explain`.
        """
        picks = Picks.joined(lists)
        columns = {RANK: offset + np.concatenate([np.arange(1, len(one.items) + 1) for one in lists])}
        columns |= self.names(picks.items)
        if self.dataset.has_ratings:
            columns[PREDICTED_RATING] = backed_ratings(self.ranker, picks.items, picks.ratings)
        columns[SCORE] = picks.scores
        if reasons_from is not None:
            reasons = [
                reason
                for history, one in zip(reasons_from, lists, strict=True)
                for reason in self.reasons(history, one.items)
            ]
            columns["because"] = pd.array([in_words(one.because) for one in reasons], "str")
            columns["despite"] = pd.array([in_words(one.despite) for one in reasons], "str")
            for side in ("because", "despite") if with_ids else ():
                columns[f"{side}_items"] = [getattr(one, side) for one in reasons]
            if POPULARITY in self.dataset.items or attribute_columns(self.dataset.items):
                grounds = [
                    "; ".join(phrases)
                    for history, one in zip(reasons_from, lists, strict=True)
                    for phrases in self.grounds(history, one.items)
                ]
                columns["rests_on"] = pd.array(grounds, "str")
        return columns

    def grounds(self, history: History, items: np.ndarray) -> list[list[str]]:
        return list(map(Ties(self.dataset, history).phrases, items.tolist()))

    def reasons(self, history: History, items: np.ndarray) -> list[Told]:
        ties = Ties(self.dataset, history)

        def of(item: int, rows: np.ndarray, drops: np.ndarray) -> Told:
            table, others = self._effects(history, rows, drops), history.items[rows]
            return told(table, self.dataset.scale, lambda row: ties.are_related(item, others[row]))

        return [of(item, *one) for item, one in zip(items, effects(self.ranker, history, items), strict=True)]

    def explained(self, history: History, items: np.ndarray) -> list[pd.DataFrame]:
        return [self._effects(history, *one) for one in effects(self.ranker, history, items)]

    def ties(self, history: History, item: int) -> pd.DataFrame:
        paths = pd.DataFrame(Ties(self.dataset, history).paths(item), columns=Path._fields)
        liked, between = (paths.pop(column).to_numpy(np.int64) for column in (ITEM, "via_item"))
        ratings = pd.Series(as_typed(history.ratings), history.items)[liked].to_numpy()
        via = {f"via_{key}": np.where(between < 0, "", own) for key, own in self.names(between).items()}
        for column in ("value", "via_value"):
            paths[column] = [name_of(value) or value for value in paths[column]]
        return pd.DataFrame({**self.names(liked), RATING: ratings}).join(paths).assign(**via)

    def _frame(self, columns: dict[str, Any]) -> pd.DataFrame:
        """A fifth of the time that pandas' constructor takes to look through what is known here already."""
        if (names := tuple(columns)) not in self._headers:
            self._headers[names] = pd.Index(names)
        blocks = [
            (values[None] if isinstance(values, np.ndarray) else values, np.array([place]))
            for place, values in enumerate(columns.values())
        ]
        rows = pd.RangeIndex(len(columns[ITEM]))
        return create_dataframe_from_blocks(blocks, rows, self._headers[names].view())

    def _effects(self, history: History, rows: np.ndarray, drops: np.ndarray) -> pd.DataFrame:
        return self._frame(
            {**self.names(history.items[rows]), RATING: as_typed(history.ratings[rows]), EFFECT: drops}
        )
