"""Lists, predictions, reasons and subgraphs: frames out, text ids in."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from igpl_engine.compiling.devices import choose_device
from igpl_engine.core.columns import EFFECT, ITEM, PREDICTED_RATING, RANK, RATING, SCORE, TITLE, USER
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.enclosing import extract_one
from igpl_engine.graph.history import History
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.graph.rating_graph import as_typed
from igpl_engine.networks.calibration import scorer_for
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.levels import rating_levels
from igpl_engine.networks.model import Model
from igpl_engine.networks.scorer import OnProgress
from igpl_engine.reading.ids import find_ids
from igpl_engine.recommend.audience import likely_users
from igpl_engine.recommend.fame import fame_handicap, fewest_events
from igpl_engine.recommend.filters import Catalogue, Filters
from igpl_engine.recommend.mixed_ranker import ranker_for
from igpl_engine.recommend.people import Person, Who, find_items, find_person
from igpl_engine.recommend.ranker import Picks
from igpl_engine.recommend.reasons import effects
from igpl_engine.recommend.subgraph import NEW_USER_ID, Subgraph, list_edges, name_nodes
from igpl_engine.recommend.wording import in_words, told
from igpl_engine.signals.cache import signals_of
from igpl_engine.signals.influence import similar_to
from igpl_engine.signals.reading import best_of

_GROUP_CANDIDATES = 10  # from each person's own list, for each place on the group's


class Recommender:
    """A model on a data set. No call changes it, so threads and visitors can share one.

    `who` is a dict from item id to rating, a list of item ids from the oldest on, a Profile, or the id of
    a user in the data set. Where the data has no ratings, no frame has the column predicted_rating.

    `on_progress` hears how far the data set's signals are, when they are first worked out, and `cache` keeps
    them on disk. A model with no signals draws a list from the `neighbours` most similar users on large data.
    """

    def __init__(
        self,
        dataset: Dataset,
        model: Model | None = None,
        device: str = "auto",
        neighbours: int = NEIGHBOURHOOD,
        *,
        on_progress: OnProgress | None = None,
        cache: bool = True,
    ) -> None:
        if not isinstance(dataset, Dataset) or not isinstance(model, Model | None):
            raise IgplError("A Recommender takes the results of load_dataset and load_model, in that order.")
        _check_count("neighbours", neighbours)
        self.dataset, self.model = dataset, model or load_model()
        self._signals = partial(signals_of, dataset, device, on_progress, cache)
        self.ranker = ranker_for(
            scorer_for(dataset, self.model, choose_device(device)),
            self.model.mixer,
            neighbours,
            self._signals,
        )

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.dataset.items)

    def recommend(
        self,
        who: Who,
        n: int = 10,
        *,
        exact: bool = False,
        filters: Filters | None = None,
        reasons: bool = False,
    ) -> pd.DataFrame:
        """The best `n` items: rank, item, title, predicted_rating, score. With no ratings, the most liked.

        `exact` scores every item instead of a shortlist. `reasons` adds the columns because and despite.
        """
        _check_count("n", n)
        filters = filters or Filters()
        person, handicap = self._person(who, filters), fame_handicap(self.ranker, filters.discovery)
        picks = self.ranker.top(person.history, self.allowed([person], filters), n, handicap, exact)
        frame, items = self._list(picks), picks.items
        if not reasons:
            return frame
        said = [told(table, self.dataset.scale) for table in self._explain(person.history, items)]
        return frame.assign(
            because=[in_words(one.because) for one in said], despite=[in_words(one.despite) for one in said]
        )

    def recommend_together(
        self, people: Mapping[str, Who], n: int = 10, *, filters: Filters | None = None
    ) -> pd.DataFrame:
        """A list that none of the named people has seen, and that nobody should hate.

        An item's score is its lowest standing with any of them, and predicted_rating the lowest of their
        predicted ratings; a column "rating for NAME" gives each one's. Items that someone is predicted to
        rate below the data set's mean come last.
        """
        _check_count("n", n)
        filters = filters or Filters()
        group, handicap = (
            [self._person(who, filters) for who in people.values()],
            fame_handicap(self.ranker, filters.discovery),
        )
        histories = [person.history for person in group if len(person.history.items)]
        if not histories:
            raise IgplError("Nobody in this group has rated anything yet. Add some ratings first.")
        allowed, wanted = self.allowed(group, filters), _GROUP_CANDIDATES * n
        items = np.unique(
            np.hstack([self.ranker.top(one, allowed, wanted, handicap).items for one in histories])
        )
        judged = [
            self.ranker.handicapped(self.ranker.judge(person.history, items), handicap) for person in group
        ]
        ratings = np.array([picks.ratings for picks in judged])
        own = np.array(
            [picks.scores for picks, one in zip(judged, group, strict=True) if len(one.history.items)]
        )
        standing = (own - own.max(1, keepdims=True, initial=-np.inf)).min(0)
        disliked = self.dataset.has_ratings & (ratings.min(0) < self.ranker.graph.adjacency.mean)
        scores = standing + disliked * (standing.min(initial=0) - 1)
        order = np.argsort(-scores, kind="stable")[:n]
        frame = self._list(Picks(items, scores, ratings.min(0)).take(order))
        each = {
            f"rating for {name}": self._backed(items, row)[order]
            for name, row in zip(people, ratings, strict=True)
        }
        return frame.assign(**each) if self.dataset.has_ratings else frame

    def score(self, who: Who, items: Iterable[str], *, filters: Filters | None = None) -> pd.DataFrame:
        """Any items, in the given order: item, title, predicted_rating, score.

        A rated item's own rating is hidden. Of the `filters`, only the recency matters.
        """
        rows = find_items(self.dataset, [items] if isinstance(items, str) else items)
        return self._list(self.ranker.judge(self._person(who, filters).history, rows)).drop(columns=RANK)

    def similar(self, item: str, n: int = 10, *, filters: Filters | None = None) -> pd.DataFrame:
        """The items most like this one, by who met them and by their attributes: rank, item, title, score."""
        _check_count("n", n)
        (row,) = find_items(self.dataset, [item])
        nobody = self._person({}, None)._replace(dismissed=np.array([row]))
        others, scores = np.flatnonzero(self.allowed([nobody], filters or Filters())), self._likeness(row)
        others = others[best_of(scores[others], n)]
        others = others[np.argsort(-scores[others], kind="stable")]
        ranks = np.arange(1, len(others) + 1)
        return pd.DataFrame({RANK: ranks, **self._names(others), SCORE: scores[others].astype(np.float64)})

    def likely_users(self, item: str, n: int = 10, *, again: bool = False) -> pd.DataFrame:
        """The users of the data set who are likeliest to want this item: rank, user, score.

        Those who have met it already are left out, unless `again`.
        """
        _check_count("n", n)
        (row,) = find_items(self.dataset, [item])
        users, scores = likely_users(self.ranker, self._likeness(row), row, n, again)
        return pd.DataFrame(
            {RANK: np.arange(1, len(users) + 1), USER: self.dataset.user_ids[users], SCORE: scores}
        )

    def predict(self, pairs: pd.DataFrame, on_progress: OnProgress | None = None) -> pd.DataFrame:
        """The same rows plus predicted_rating. An unknown user gets the item's damped mean."""
        if not self.dataset.has_ratings:
            raise IgplError(
                f"{self.dataset.name} has no ratings, so none can be predicted. Ask for lists instead."
            )
        if not isinstance(pairs, pd.DataFrame) or not {USER, ITEM} <= set(pairs.columns):
            raise IgplError("Give the pairs as a data frame with the columns user and item.")
        users = find_ids(self.dataset.user_ids, pairs[USER])
        items = find_ids(self.dataset.item_ids, pairs[ITEM])
        scores = self.ranker.scorer(self.ranker.graph.known_pairs(users, items), on_progress=on_progress)
        return pairs.assign(**{PREDICTED_RATING: scores.ratings})

    def explain(self, who: Who, item: str, *, filters: Filters | None = None) -> pd.DataFrame:
        """The person's events by their effect, largest first: item, title, rating, effect.

        The effect is exactly how far the item's score drops without that event, whose rating is NaN if it
        has none. Of a long history, only the events likeliest to matter are tried and listed.
        """
        return self.explain_many(who, [item], filters=filters)[0]

    def explain_many(
        self, who: Who, items: Iterable[str], *, filters: Filters | None = None
    ) -> list[pd.DataFrame]:
        """`explain` for each item, in one batch."""
        return self._explain(self._person(who, filters).history, find_items(self.dataset, items))

    def subgraph(self, who: Who, item: str) -> Subgraph:
        """The enclosing subgraph that the pair's score is read from."""
        history, target = find_person(self.dataset, who).history, find_items(self.dataset, [item])
        graph, overlay, users = self.ranker.surroundings(history)
        reach = self.model.networks[0].reach_in(graph)
        enclosure = extract_one(graph.adjacency, graph.overlay_pairs([(overlay, target)]), 0, reach, 0)
        nodes = np.where(enclosure.labels % 2, enclosure.nodes - graph.n_users, enclosure.nodes)
        if users is not None:
            is_other_user = (enclosure.labels % 2 == 0) & (enclosure.labels > 0)
            nodes[is_other_user] = users[nodes[is_other_user]]
        return Subgraph(
            name_nodes(enclosure, self.dataset, nodes, who if isinstance(who, str) else NEW_USER_ID),
            list_edges(enclosure),
            self.dataset.scale,
            reach.hops,
            rating_levels(self.dataset),
            float(self._backed(target, self.ranker.ratings(history, target))[0]),
            self._true_rating(history, target[0]),
            self.dataset.has_ratings,
        )

    def allowed(self, people: list[Person], filters: Filters) -> np.ndarray:
        """A mask of the items that may be offered to all of these people."""
        counts, listed = self.ranker.events.item_counts, np.concatenate([one.watchlist for one in people])
        if filters.watchlist == "only":  # a person's own picks need no crowd behind them
            mask = np.isin(np.arange(len(counts)), listed) & (counts >= (filters.min_ratings or 0))
        else:
            mask = counts >= (filters.min_ratings or fewest_events(self.ranker, filters.discovery))
            mask[listed] &= filters.watchlist == "include"
        for person in people:
            mask[person.history.items] &= filters.again
            mask[person.dismissed] = False
        return mask & self.catalogue.passing(filters)

    def ready(self) -> Self:
        """Work out the data set's signals now, or read them from the cache, and not at the first list."""
        self.ranker.ready()
        return self

    def _person(self, who: Who, filters: Filters | None) -> Person:
        return find_person(self.dataset, who, filters.recency if filters else None)

    def _likeness(self, item: int) -> np.ndarray:
        return similar_to(self._signals(), item)

    def _list(self, picks: Picks) -> pd.DataFrame:
        ratings = (
            {PREDICTED_RATING: self._backed(picks.items, picks.ratings)} if self.dataset.has_ratings else {}
        )
        ranks = np.arange(1, len(picks.items) + 1)
        return pd.DataFrame({RANK: ranks, **self._names(picks.items), **ratings, SCORE: picks.scores})

    def _backed(self, items: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        """An item that nobody has rated gets no predicted rating."""
        return np.where(
            self.dataset.has_ratings & (self.ranker.graph.item_degrees[items] > 0), ratings, np.nan
        )

    def _names(self, items: np.ndarray) -> dict[str, object]:
        return {column: self.dataset.items[column].array.take(items) for column in (ITEM, TITLE)}

    def _explain(self, history: History, items: np.ndarray) -> list[pd.DataFrame]:
        return [
            pd.DataFrame(
                {**self._names(history.items[rows]), RATING: as_typed(history.ratings[rows]), EFFECT: drops}
            )
            for rows, drops in effects(self.ranker, history, items)
        ]

    def _true_rating(self, history: History, item: int) -> float | None:
        known, test = as_typed(history.ratings[history.items == item]), self.dataset.test_arrays
        if test and not len(known):
            known = test.values[(test.users == history.user) & (test.items == item)]
        return float(known[0]) if len(known) and not np.isnan(known[0]) else None


def _check_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise IgplError(f"{name} must be a whole number of 1 or more, not {value!r}.")
