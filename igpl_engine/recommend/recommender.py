"""Lists, predictions, reasons and subgraphs: frames out, text ids in."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from igpl_engine.arguments import public_methods
from igpl_engine.core.columns import DIRECTORS, ITEM, PREDICTED_RATING, RANK, SCORE, USER
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.watching import OnProgress
from igpl_engine.errors import IgplError
from igpl_engine.films.series import series_of
from igpl_engine.graph.history import History
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.networks.calibration import scorer_for
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.model import Model
from igpl_engine.reading.ids import find_ids
from igpl_engine.recommend.audience import likely_users
from igpl_engine.recommend.columns import with_details
from igpl_engine.recommend.filters import Filters, checked_filters
from igpl_engine.recommend.first_to_rate import first_to_rate_frame
from igpl_engine.recommend.frames import Frames
from igpl_engine.recommend.influence import with_paths
from igpl_engine.recommend.lists import ListMaker
from igpl_engine.recommend.people import Person, Who, find_person
from igpl_engine.recommend.rankers import ranker_for
from igpl_engine.recommend.requests import check_count, check_page, find_items, id_list, look_up, reporting
from igpl_engine.recommend.self_check import SelfCheck, how_well
from igpl_engine.recommend.subgraph import NEW_USER_ID, Subgraph, subgraph_around
from igpl_engine.recommend.wording import Told
from igpl_engine.runtime.devices import choose_device
from igpl_engine.signals.store import Preparation

_SIMILAR_BY_A_DIRECTOR = 3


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
        self.ranker = ranker_for(
            scorer_for(dataset, self.model, choose_device(device)),
            self.model.mixer,
            neighbours,
            Preparation(device, on_progress, cache),
        )
        self.frames = Frames(self.ranker)
        self.switched_off: tuple[str, ...] = ()

    def recommend(
        self,
        who: Who,
        n: int = 10,
        *,
        exact: bool = False,
        filters: Filters | None = None,
        reasons: bool = False,
        offset: int = 0,
    ) -> pd.DataFrame:
        """The best `n` items: rank, item, title, predicted_rating, score. With no ratings, the most liked.

        `exact` scores every item instead of a shortlist. `reasons` adds the columns because and despite.
        `offset` skips that many items: pages of one length never repeat or miss any.
        """
        check_page(n, offset)
        lists, person = self.lists(filters), self._person(who, filters)
        picks = lists.top(person, n, exact, offset)
        frame = self.frames.lists([picks], [person.history] if reasons else None, offset)
        return reporting(frame, person.unknown + lists.unknown)

    def recommend_together(
        self,
        people: Mapping[str, Who],
        n: int = 10,
        *,
        exact: bool = False,
        filters: Filters | None = None,
        reasons: bool = False,
        offset: int = 0,
    ) -> pd.DataFrame:
        """A list that none of the named people has seen, and that nobody should hate.

        An item's score and predicted_rating are the lowest that any of them gives it, and a column "rating
        for NAME" has each one's. It loses score where someone is predicted to rate it under the data set's
        mean. `reasons` are given by name.
        """
        check_page(n, offset)
        if not isinstance(people, Mapping):
            raise IgplError('Give the people by name, as in {"Ann": her_ratings, "Bob": his_ratings}.')
        lists, group = self.lists(filters), [self._person(who, filters) for who in people.values()]
        histories = {name: person.history for name, person in zip(people, group, strict=True)}
        frame = self.frames.together(lists.together(group, n, exact, offset), histories, reasons, offset)
        return reporting(frame, sum((one.unknown for one in group), ()) + lists.unknown)

    def rank(
        self, who: Who, items: Iterable[str], *, filters: Filters | None = None, reasons: bool = False
    ) -> pd.DataFrame:
        """Your own list in this person's order, with the columns of `recommend`.

        The order is that of the predicted ratings, where the data has ratings. For a history that is nearly
        all favourites, the score counts too. What the person has seen or dismissed stays in it, and a rated
        item's own rating is hidden.
        """
        only, person = id_list(items), self._person(who, filters)
        lists = self.lists(checked_filters(filters).ranking(only, self.dataset.has_ratings))
        picks = lists.top(person._replace(dismissed=person.dismissed[:0]), len(only), exact=True)
        frame = self.frames.lists([picks], [person.history] if reasons else None)
        return reporting(frame, person.unknown + lists.unknown)

    def bought_together(
        self, items: Iterable[str], n: int = 10, *, filters: Filters | None = None, offset: int = 0
    ) -> pd.DataFrame:
        """What is likeliest to join these items in one basket: rank, item, title, score."""
        check_page(n, offset)
        lists, found = self.lists(filters, again=False), look_up(self.dataset, items)
        rows = np.unique(found.known)
        basket = History(rows, np.full(len(rows), np.nan, np.float32), is_basket=True)
        self.ranker.ready(for_baskets=True)
        frame = self.frames.scored(lists.top(Person(basket), n, offset=offset), offset)
        return reporting(frame, found.unknown + lists.unknown)

    def score(self, who: Who, items: Iterable[str], *, filters: Filters | None = None) -> pd.DataFrame:
        """Any items, in the given order: item, title, predicted_rating, score.

        A rated item's own rating is hidden. Of the `filters`, only the recency matters.
        """
        person = self._person(who, filters)
        picks = self.ranker.judge(person.history, find_items(self.dataset, items))
        return reporting(self.frames.lists([picks]).drop(columns=RANK), person.unknown)

    def similar(
        self, item: str, n: int = 10, *, filters: Filters | None = None, offset: int = 0
    ) -> pd.DataFrame:
        """The items most like this one, by their users and their attributes: rank, item, title, score."""
        check_page(n, offset)
        (row,), filters = find_items(self.dataset, [item]), checked_filters(filters)
        at_most = filters.at_most
        if DIRECTORS in self.dataset.items and not (filters.names_items or filters.where):
            at_most = {DIRECTORS: _SIMILAR_BY_A_DIRECTOR} | at_most  # or it would be a filmography
        lists = self.lists(filters, whole_series=True, again=False, at_most=at_most)
        picks = lists.by_likeness(self.ranker.likeness.similar(row), row, n, offset)
        return reporting(self.frames.scored(picks, offset), lists.unknown)

    def likely_users(self, item: str, n: int = 10, *, again: bool = False, offset: int = 0) -> pd.DataFrame:
        """The users of the data set who are likeliest to want this item: rank, user, score.

        Those who have it in their history are left out, unless `again`.
        """
        check_page(n, offset)
        (row,) = find_items(self.dataset, [item])
        users, scores = likely_users(self.ranker, self.ranker.likeness.similar(row), row, n, again, offset)
        return pd.DataFrame(
            {RANK: offset + np.arange(1, len(users) + 1), USER: self.dataset.user_ids[users], SCORE: scores}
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
        return pairs.assign(**{PREDICTED_RATING: self.ranker.predict(users, items, on_progress)})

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

    def reasons(self, who: Who, items: Iterable[str], *, filters: Filters | None = None) -> list[Told]:
        """For each item, the rows of `explain` that a person would agree with: `because` and `despite`."""
        return self.frames.reasons(self._person(who, filters).history, find_items(self.dataset, items))

    def grounds(self, who: Who, items: Iterable[str]) -> list[list[str]]:
        """For each item, phrases that say what it has in common with those that the person liked."""
        return self.frames.grounds(self._person(who, None).history, find_items(self.dataset, items))

    def ties(self, who: Who, item: str) -> pd.DataFrame:
        """The paths from liked items to this one: item, title, rating, and the column and value they share.

        A longer path leads on from that value to via_item and via_title, and from there by via_column and
        via_value. These are empty in a direct one.
        """
        return self.frames.ties(self._person(who, None).history, int(find_items(self.dataset, [item])[0]))

    def breakdown(self, who: Who, item: str, *, filters: Filters | None = None) -> pd.DataFrame:
        """What the item's score in a list with these filters is made of: part, contribution.

        The parts are the model's `parts`, the score of a typical candidate, and the rules that change scores.
        """
        lists, person = self.lists(filters), self._person(who, filters)
        parts = lists.breakdown(person.history, find_items(self.dataset, [item])[0])
        frame = pd.DataFrame({"part": list(parts), "contribution": list(parts.values())})
        return reporting(frame, person.unknown + lists.unknown)

    def signals(self, who: Who, items: Iterable[str], *, filters: Filters | None = None) -> pd.DataFrame:
        """What IGPL+'s mixer reads of these items: item, title, and a column for each signal."""
        person, rows = self._person(who, filters), find_items(self.dataset, items)
        columns = [pd.DataFrame(self.frames.names(rows)), self.ranker.features(person.history, rows)]
        return reporting(pd.concat(columns, axis=1), person.unknown)

    @property
    def parts(self) -> dict[str, str]:
        """The model's families of signals and its subgraph network, each with what it says of an item."""
        return self.ranker.parts

    def without(self, parts: Iterable[str]) -> Self:
        """A recommender with some of the model's `parts` switched off. This one stays as it is."""
        names, other = {parts} if isinstance(parts, str) else set(map(str, parts)), copy(self)
        other.ranker = self.ranker.without(names)
        other.switched_off = tuple(sorted({*self.switched_off, *names}))
        other.frames = Frames(other.ranker)
        return other

    def subgraph(self, who: Who, item: str, *, paths: bool = False) -> Subgraph:
        """The enclosing subgraph that the network reads for the pair.

        If that is a sample, `paths` adds those from the whole graph that lie behind the pair's reasons.
        """
        history, (target,) = self._person(who, None).history, find_items(self.dataset, [item])
        name = NEW_USER_ID if history.user < 0 else self.dataset.user_ids[history.user]
        subgraph = subgraph_around(self.ranker, self.model, history, target, name)
        return with_paths(subgraph, self.dataset, self.explain(who, item)) if paths else subgraph

    def how_well(self, who: Who) -> SelfCheck:
        """Hide each fifth of a history in turn, and compare our guesses at it with the crowd's."""
        return how_well(self.lists(None, whole_series=True), self._person(who, None))

    def first_to_rate(self, n: int = 10) -> pd.DataFrame:
        """Well-known items that tell most about someone new, in the order to ask: rank, item, title."""
        check_count("n", n)
        return first_to_rate_frame(self.dataset, n)

    def with_details(self, frame: pd.DataFrame, links: bool = False) -> pd.DataFrame:
        """A list with the further columns year and, for films, imdb_id. `links` adds letterboxd and imdb."""
        if not isinstance(frame, pd.DataFrame) or ITEM not in frame:
            raise IgplError("Give a list as `recommend` returns it: a data frame with the column item.")
        return with_details(frame, self.dataset, links)

    def lists(self, filters: Filters | None = None, **changes: object) -> ListMaker:
        """The maker of lists under these filters, for code that works in dense ids."""
        filters = checked_filters(filters)
        return ListMaker(self.ranker, filters.model_copy(update=changes) if changes else filters)

    def ready(self) -> Self:
        """Work out the data set's signals now, or read them from the cache, and not at the first list."""
        self.ranker.ready()
        series_of(self.dataset, self.ranker.events.item_counts)
        return self

    def _person(self, who: Who, filters: Filters | None) -> Person:
        return find_person(self.dataset, who, checked_filters(filters).recency)
