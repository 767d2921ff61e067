"""Lists, predictions, reasons and subgraphs: frames out, text ids in."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from igpl_engine.arguments import public_methods
from igpl_engine.core.columns import ITEM, PREDICTED_RATING, RANK, SCORE, USER
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.watching import OnProgress
from igpl_engine.errors import IgplError
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.networks.calibration import scorer_for
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.model import Model
from igpl_engine.reading.ids import find_ids
from igpl_engine.recommend.details import with_details
from igpl_engine.recommend.filters import Filters, checked_filters
from igpl_engine.recommend.frames import Frames, backed_ratings
from igpl_engine.recommend.lists.audience import likely_users
from igpl_engine.recommend.lists.choosing import Chooser, Offer
from igpl_engine.recommend.lists.group import group_picks
from igpl_engine.recommend.newcomers.first_to_rate import first_to_rate_frame
from igpl_engine.recommend.newcomers.knowing import Knowing, how_well
from igpl_engine.recommend.people import Person, Who, find_person
from igpl_engine.recommend.rankers import ranker_for
from igpl_engine.recommend.requests import check_count, find_items, id_list, reporting
from igpl_engine.recommend.subgraph import NEW_USER_ID, Subgraph
from igpl_engine.recommend.surroundings import subgraph_around
from igpl_engine.runtime.devices import choose_device
from igpl_engine.signals.cache import signals_of
from igpl_engine.signals.influence import similar_to
from igpl_engine.signals.reading import best_of


@public_methods
class Recommender:
    """A model on a data set. No call changes it, so threads and visitors can share one.

    `who` is a dict from item id to rating, a list of item ids from the oldest on, a Profile, an Activity, or
    the id of a user in the data set. Unknown ids in it or in the filters are skipped, with a warning, and
    listed in the frame's `attrs["unknown"]`. With no ratings in the data, no frame has predicted_rating.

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
        check_count("neighbours", neighbours)
        self.dataset, self.model = dataset, model or load_model()
        self._signals = partial(signals_of, dataset, device, on_progress, cache)
        self.ranker = ranker_for(
            scorer_for(dataset, self.model, choose_device(device)),
            self.model.mixer,
            neighbours,
            self._signals,
        )
        self.chooser, self.frames = Chooser(self.ranker), Frames(self.ranker)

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
        check_count("n", n)
        offer, person = self.offer(filters), self._person(who, filters)
        frame = self.frames.lists([offer.top(person, n, exact)], [person.history] if reasons else None)
        return reporting(frame, person.unknown + offer.unknown)

    def recommend_together(
        self, people: Mapping[str, Who], n: int = 10, *, filters: Filters | None = None
    ) -> pd.DataFrame:
        """A list that none of the named people has seen, and that nobody should hate.

        An item's score is its lowest standing with any of them, and predicted_rating the lowest of their
        predicted ratings; a column "rating for NAME" gives each one's. Items that someone is predicted to
        rate below the data set's mean come last.
        """
        check_count("n", n)
        if not isinstance(people, Mapping):
            raise IgplError('Give the people by name, as in {"Ann": her_ratings, "Bob": his_ratings}.')
        offer, group = self.offer(filters), [self._person(who, filters) for who in people.values()]
        picks, ratings = group_picks(offer, group, n)
        frame = self.frames.lists([picks])
        if self.dataset.has_ratings:
            for name, row in zip(people, ratings, strict=True):
                frame[f"rating for {name}"] = backed_ratings(self.ranker, picks.items, row)
        return reporting(frame, sum((one.unknown for one in group), ()) + offer.unknown)

    def rank(
        self, who: Who, items: Iterable[str], *, filters: Filters | None = None, reasons: bool = False
    ) -> pd.DataFrame:
        """Your own list in this person's order, with the columns of `recommend`.

        What they have met or dismissed stays in it, and a rated item's own rating is hidden.
        """
        only = tuple(id_list(items))
        offer, person = self.offer(filters, only=only, again=True, discovery=0), self._person(who, filters)
        picks = offer.top(person._replace(dismissed=person.dismissed[:0]), len(only), exact=True)
        frame = self.frames.lists([picks], [person.history] if reasons else None)
        return reporting(frame, person.unknown + offer.unknown)

    def score(self, who: Who, items: Iterable[str], *, filters: Filters | None = None) -> pd.DataFrame:
        """Any items, in the given order: item, title, predicted_rating, score.

        A rated item's own rating is hidden. Of the `filters`, only the recency matters.
        """
        person = self._person(who, filters)
        picks = self.ranker.judge(person.history, find_items(self.dataset, items))
        return reporting(self.frames.lists([picks]).drop(columns=RANK), person.unknown)

    def similar(self, item: str, n: int = 10, *, filters: Filters | None = None) -> pd.DataFrame:
        """The items most like this one, by who met them and by their attributes: rank, item, title, score."""
        check_count("n", n)
        rows, offer = find_items(self.dataset, [item]), self.offer(filters, whole_series=True)
        others = np.flatnonzero(offer.allowed([self._person({}, None)._replace(dismissed=rows)], n))
        scores = self._likeness(rows[0]).astype(np.float64)
        others = others[best_of(scores[others], n)]
        others = others[np.argsort(-scores[others], kind="stable")]
        columns = {RANK: np.arange(1, len(others) + 1), **self.frames.names(others), SCORE: scores[others]}
        return reporting(pd.DataFrame(columns), offer.unknown)

    def likely_users(self, item: str, n: int = 10, *, again: bool = False) -> pd.DataFrame:
        """The users of the data set who are likeliest to want this item: rank, user, score.

        Those who have met it already are left out, unless `again`.
        """
        check_count("n", n)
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
        if not isinstance(pairs, pd.DataFrame) or any(list(pairs).count(one) != 1 for one in (USER, ITEM)):
            raise IgplError("Give the pairs as a data frame with the columns user and item, once each.")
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
        person = self._person(who, filters)
        tables = self.frames.explained(person.history, find_items(self.dataset, items))
        return [reporting(table, person.unknown) for table in tables]

    def grounds(self, who: Who, items: Iterable[str]) -> list[list[str]]:
        """For each item that nobody has met, phrases that say what its place rests on."""
        return self.frames.grounds(self._person(who, None).history, find_items(self.dataset, items))

    def subgraph(self, who: Who, item: str) -> Subgraph:
        """The enclosing subgraph that the pair's score is read from."""
        history, (target,) = self._person(who, None).history, find_items(self.dataset, [item])
        name = NEW_USER_ID if history.user < 0 else self.dataset.user_ids[history.user]
        return subgraph_around(self.ranker, self.model, history, target, name)

    def how_well(self, who: Who) -> Knowing:
        """Hide each fifth of a history in turn, and compare our guesses at it with the crowd's."""
        return how_well(self.offer(None, whole_series=True), self._person(who, None))

    def first_to_rate(self, n: int = 10) -> pd.DataFrame:
        """Well-known items that tell most about someone new, in the order to ask: rank, item, title."""
        check_count("n", n)
        return first_to_rate_frame(self.dataset, n)

    def with_details(self, frame: pd.DataFrame, links: bool = False) -> pd.DataFrame:
        """A list with the further columns year and, for films, imdb_id. `links` adds letterboxd and imdb."""
        if not isinstance(frame, pd.DataFrame) or ITEM not in frame:
            raise IgplError("Give a list as `recommend` returns it: a data frame with the column item.")
        return with_details(frame, self.dataset, links)

    def offer(self, filters: Filters | None, **changes: object) -> Offer:
        """The items that pass these filters, for code that works in dense ids."""
        filters = checked_filters(filters)
        return Offer(self.chooser, filters.model_copy(update=changes) if changes else filters)

    def ready(self) -> Self:
        """Work out the data set's signals now, or read them from the cache, and not at the first list."""
        self.ranker.ready()
        _ = self.chooser.series
        return self

    def _person(self, who: Who, filters: Filters | None) -> Person:
        return find_person(self.dataset, who, checked_filters(filters).recency)

    def _likeness(self, item: int) -> np.ndarray:
        return similar_to(self._signals(), item)
