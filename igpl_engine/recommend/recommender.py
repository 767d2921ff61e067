"""Lists, predictions, reasons and subgraphs: frames out, text ids in."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from igpl_engine.core.columns import EFFECT, ITEM, PREDICTED_RATING, RANK, RATING, SCORE, TITLE, USER
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.enclosing import extract_one
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.graph.rating_graph import History, as_typed
from igpl_engine.networks.calibration import scorer_for
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.levels import rating_levels
from igpl_engine.networks.model import Model
from igpl_engine.networks.scorer import OnProgress
from igpl_engine.networks.workers import choose_device
from igpl_engine.reading.ids import find_ids
from igpl_engine.recommend.filters import Catalogue, Filters
from igpl_engine.recommend.people import Person, Who, find_items, find_person
from igpl_engine.recommend.ranker import Ranker
from igpl_engine.recommend.reasons import effects
from igpl_engine.recommend.subgraph import NEW_USER_ID, Subgraph, list_edges, name_nodes

_GROUP_CANDIDATES = 10  # from each person's own list, for each place on the group's
_REASONS_SHOWN = 3


class Recommender:
    """A model on a data set. No call changes it, so threads and visitors can share one.

    `who` is a dict from item id to rating, a Profile, or the id of a user in the data set.
    `neighbours` is how many of the most similar users a list is drawn from on a large data set.
    """

    def __init__(
        self,
        dataset: Dataset,
        model: Model | None = None,
        device: str = "auto",
        neighbours: int = NEIGHBOURHOOD,
    ) -> None:
        if not isinstance(dataset, Dataset) or not isinstance(model, Model | None):
            raise IgplError("A Recommender takes the results of load_dataset and load_model, in that order.")
        _check_count("neighbours", neighbours)
        self.dataset, self.model = dataset, model or load_model()
        self.ranker = Ranker(scorer_for(dataset, self.model, choose_device(device)), neighbours)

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
        person, filters = find_person(self.dataset, who), filters or Filters()
        items, scores = self.ranker.top(
            person.history, self.allowed([person], filters), n, filters.discovery, exact
        )
        frame = self._list(items, self.ranker.ratings(person.history, items), scores)
        if not reasons:
            return frame
        explained = self._explain(person.history, items)
        return frame.assign(
            because=[_in_words(table[table[EFFECT] > 0]) for table in explained],
            despite=[_in_words(table[table[EFFECT] < 0][::-1]) for table in explained],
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
        group, filters = [find_person(self.dataset, who) for who in people.values()], filters or Filters()
        histories = [person.history for person in group if len(person.history.items)]
        if not histories:
            raise IgplError("Nobody in this group has rated anything yet. Add some ratings first.")
        allowed, wanted = self.allowed(group, filters), _GROUP_CANDIDATES * n
        items = np.unique(
            np.hstack([self.ranker.top(one, allowed, wanted, filters.discovery)[0] for one in histories])
        )
        ratings = np.array([self.ranker.ratings(person.history, items) for person in group])
        own = np.array(self.ranker.scores([(one, items) for one in histories]))
        own -= self.ranker.fame(filters.discovery)[items]
        standing = (own - own.max(1, keepdims=True, initial=-np.inf)).min(0)
        disliked = ratings.min(0) < self.ranker.graph.adjacency.mean
        scores = standing + disliked * (standing.min(initial=0) - 1)
        order = np.argsort(-scores, kind="stable")[:n]
        each = {f"rating for {name}": row[order] for name, row in zip(people, ratings, strict=True)}
        return self._list(items[order], ratings.min(0)[order], scores[order]).assign(**each)

    def score(self, who: Who, items: Iterable[str]) -> pd.DataFrame:
        """Any items, in the given order: item, title, predicted_rating, score.

        A rated item's own rating is hidden.
        """
        history = find_person(self.dataset, who).history
        rows = find_items(self.dataset, [items] if isinstance(items, str) else items)
        (scores,) = self.ranker.scores([(history, rows)])
        return self._list(rows, self.ranker.ratings(history, rows), scores).drop(columns=RANK)

    def predict(self, pairs: pd.DataFrame, on_progress: OnProgress | None = None) -> pd.DataFrame:
        """The same rows plus predicted_rating. An unknown user gets the item's damped mean."""
        if not isinstance(pairs, pd.DataFrame) or not {USER, ITEM} <= set(pairs.columns):
            raise IgplError("Give the pairs as a data frame with the columns user and item.")
        users = find_ids(self.dataset.user_ids, pairs[USER])
        items = find_ids(self.dataset.item_ids, pairs[ITEM])
        scores = self.ranker.scorer(self.ranker.graph.known_pairs(users, items), on_progress=on_progress)
        return pairs.assign(**{PREDICTED_RATING: scores.ratings})

    def explain(self, who: Who, item: str) -> pd.DataFrame:
        """The person's ratings by their effect, largest first: item, title, rating, effect.

        The effect is exactly how far the item's score drops without that rating. Of a long history, only
        the ratings likeliest to matter are tried and listed.
        """
        return self.explain_many(who, [item])[0]

    def explain_many(self, who: Who, items: Iterable[str]) -> list[pd.DataFrame]:
        """`explain` for each item, in one batch."""
        return self._explain(find_person(self.dataset, who).history, find_items(self.dataset, items))

    def subgraph(self, who: Who, item: str) -> Subgraph:
        """The enclosing subgraph that the pair's score is read from."""
        history, target = find_person(self.dataset, who).history, find_items(self.dataset, [item])
        graph, overlay, users = self.ranker.surroundings(history)
        reach = self.model.networks[0].reach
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
            float(self.ranker.ratings(history, target)[0]),
            self._true_rating(history, target[0]),
        )

    def allowed(self, people: list[Person], filters: Filters) -> np.ndarray:
        """A mask of the items that may be offered to all of these people."""
        degrees, listed = self.ranker.graph.item_degrees, np.concatenate([one.watchlist for one in people])
        if filters.watchlist == "only":  # a person's own picks need no crowd behind them
            mask = np.isin(np.arange(len(degrees)), listed) & (degrees >= (filters.min_ratings or 0))
        else:
            mask = degrees >= (filters.min_ratings or self.ranker.enough_ratings(filters.discovery))
            mask[listed] &= filters.watchlist == "include"
        mask[np.concatenate([one.unwanted for one in people])] = False
        return mask & self.catalogue.passing(filters)

    def _list(self, items: np.ndarray, ratings: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
        ranks = np.arange(1, len(items) + 1)
        return pd.DataFrame({RANK: ranks, **self._names(items), PREDICTED_RATING: ratings, SCORE: scores})

    def _names(self, items: np.ndarray) -> dict[str, object]:
        return {column: self.dataset.items[column].array.take(items) for column in (ITEM, TITLE)}

    def _explain(self, history: History, items: np.ndarray) -> list[pd.DataFrame]:
        history = self.ranker.scorer.readable(history)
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
        return float(known[0]) if len(known) else None


def _in_words(table: pd.DataFrame) -> str:
    shown = table.head(_REASONS_SHOWN)
    return "; ".join(
        f"{title} ({rating:g})" for title, rating in zip(shown[TITLE], shown[RATING], strict=True)
    )


def _check_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise IgplError(f"{name} must be a whole number of 1 or more, not {value!r}.")
