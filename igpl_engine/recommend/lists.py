"""The one path from people and filters to a list, in dense ids.

The command, the app, the service, every user's lists, the evaluator and the validation gate all call it.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from igpl_engine.core.liking import is_liked
from igpl_engine.core.selection import best_of
from igpl_engine.errors import IgplError
from igpl_engine.graph.history import History
from igpl_engine.recommend.filters import NO_FILTERS, Filters
from igpl_engine.recommend.people import Person, usual_recency
from igpl_engine.recommend.rankers.base import Picks, Ranker
from igpl_engine.recommend.rules import Untaken, allowed_by, rules_for
from igpl_engine.recommend.rules.base import Draft, Rule
from igpl_engine.recommend.rules.general import Where
from igpl_engine.recommend.rules.personal import NoDislikes
from igpl_engine.runtime.workers import share_out

_FROM_EACH_MEMBER = 3  # items of each person's own list that are tried for each of a group's candidates
_TELLING_SHARE = 1 / 3  # of a history: with so many ratings under "liked", predicted ratings need no help
_WEIGHT_OF_FIT = 0.3  # more than this orders real people's ratings worse
_NOTHING = Picks.joined([])

# Given a mask of the allowed items and a count, at least that many of the best of them, in any order.
Best = Callable[[np.ndarray, int], Picks]


class ListMaker:
    """Lists under some filters, for whoever asks. Threads can share one.

    Without `ruled`, only the filters on items apply, as the papers' benchmarks have it.
    """

    def __init__(self, ranker: Ranker, filters: Filters = NO_FILTERS, ruled: bool = True) -> None:
        self.ranker, self.dataset, self.filters = ranker, ranker.dataset, filters
        where = Where(self.dataset, filters, ranker.hidden)
        self.passing, self.unknown = where.passing, where.unknown
        self.rules: list[Rule] = (
            rules_for(self.dataset, filters, self.passing, ranker.enough_ratings()) if ruled else [Untaken()]
        )
        penalties = [rule.penalty for rule in self.rules if rule.penalty is not None]
        self._penalty = np.sum(penalties, 0) if penalties else None
        if filters.order_by in ("liking", "rating") and not (
            filters.names_items and self.dataset.has_ratings
        ):
            raise IgplError("Predicted ratings can order only named items, on data with ratings.", "order_by")
        # What is on a watchlist is chosen already, so the chance of choosing it says little.
        usual = "liking" if filters.watchlist == "only" and self.dataset.has_ratings else "score"
        self._order = filters.order_by or usual
        self.by_rating = self._order != "score"
        self._unit = ranker.rating_unit if self.by_rating or not ranker.scorer.ranks else 1.0

    def top(
        self, person: Person, n: int, exact: bool = False, offset: int = 0, among: np.ndarray | None = None
    ) -> Picks:
        """`n` items after the first `offset`, best first. `among` is a mask of the candidates."""
        best = partial(self._best, person.history, exact)
        return self._page(self.rules, [person], best, n, offset, among)

    def tops(
        self, queries: Sequence[tuple[History, np.ndarray]], allowed: np.ndarray, n: int, exact: bool = False
    ) -> list[Picks]:
        """`top` for bare histories, each with the items that are barred to it, a core taking whole lists."""

        def top(query: tuple[History, np.ndarray]) -> Picks:
            history, among, recency = query[0], allowed.copy(), self.filters.recency
            among[query[1]] = False
            recency = usual_recency(self.dataset, history) if recency is None else recency
            return self.top(Person(history._replace(recency=recency)), n, exact, among=among)

        self.ranker.ready()
        return share_out(top, queries)

    def together(self, people: Sequence[Person], n: int, exact: bool = False, offset: int = 0) -> Picks:
        """By least misery: an item's score and predicted rating are the lowest that anyone gives it."""
        histories, rules = [one.history for one in people if len(one.history.items)], self.rules
        if not histories:
            raise IgplError("Nobody in this group has a history yet. Add some of what they like first.")
        if self.dataset.has_ratings and not self.by_rating:
            rules = [*rules, NoDislikes(self.dataset.scale, self.ranker.graph.adjacency.mean)]

        def best(allowed: np.ndarray, count: int) -> Picks:
            items, count = np.flatnonzero(allowed), _FROM_EACH_MEMBER * count
            if len(items) > count * len(histories) and not (exact or self.by_rating):
                own = (self.ranker.top(one, allowed, count, self._penalty).items for one in histories)
                items = np.unique(np.concatenate(list(own)))
            each = [self._changed(rules, one, self._judged(one, items)) for one in histories]
            scores, ratings = [one.scores for one in each], [one.ratings for one in each]
            return Picks(items, np.min(scores, 0), np.fmin.reduce(ratings))

        return self._page(rules, people, best, n, offset)

    def by_likeness(self, likeness: np.ndarray, item: int, n: int, offset: int = 0) -> Picks:
        """The other items in the order of their `likeness` to this one, which a boost multiplies."""
        scores = likeness.astype(np.float64)
        if self._penalty is not None:
            scores *= np.exp(-self._penalty.clip(-300, 300) * np.sign(scores))

        def best(allowed: np.ndarray, count: int) -> Picks:
            items = np.flatnonzero(allowed)
            items = items[best_of(scores[items], count)]
            return Picks(items, scores[items], np.full(len(items), np.nan))

        nobody = Person(History(_NOTHING.items, _NOTHING.ratings), dismissed=np.array([item]))
        return self._page(self.rules, [nobody], best, n, offset)

    def breakdown(self, history: History, item: int) -> dict[str, float]:
        """The parts of an item's score in a list: the ranker's, then each rule's that changes scores."""
        items, is_personal = np.array([item]), self.ranker.is_personal(history)
        if self.by_rating and is_personal:
            score, fit = self._rated(history, items).scores[0], self._fit(history, items)[0]
            parts = {"predicted rating": float(score - fit)} | ({"fit": float(fit)} if fit else {})
        else:
            parts = self.ranker.breakdown(history, item)
        has_ratings = is_personal and self.dataset.has_ratings
        ratings = self.ranker.ratings(history, items) if has_ratings else np.full(1, np.nan)
        for rule in self.rules:
            if rule.penalty is not None:
                parts[rule.name] = 0.0 - float(rule.penalty[item]) * (self._unit if is_personal else 1.0)
            if is_personal and (change := rule.change(history, ratings)) is not None:
                parts[rule.name] = 0.0 + float(change[0]) * self._unit
        return parts

    def _page(
        self,
        rules: Sequence[Rule],
        people: Sequence[Person],
        best: Best,
        n: int,
        offset: int,
        among: np.ndarray | None = None,
    ) -> Picks:
        """A shortlist depends on the length asked for, so a longer list may not begin as a shorter one does.

        Hence the list is made in blocks of n, n, 2n, 4n... items, each from what the earlier ones left, and
        its pages never overlap or skip an item, whichever is asked for.
        """
        among = self.passing if among is None else among & self.passing
        depth, listed, end = max(rule.depth for rule in rules), _NOTHING, n
        while len(listed.items) < offset + n:
            end = end if len(listed.items) < end else 2 * end
            draft = Draft(people, listed.items, end - len(listed.items))
            allowed = allowed_by(rules, draft, among)
            if not allowed.any():
                break
            picks = best(allowed, depth * draft.wanted)
            picks = picks.take(np.lexsort((picks.items, -picks.scores)))
            for rule in rules:
                if (kept := rule.keep(picks.items, draft)) is not None:
                    picks = picks.take(kept)
            if not len(picks.items):
                break
            listed = Picks.joined([listed, picks.take(slice(draft.wanted))])
        page = listed.take(slice(offset, offset + n))
        return page.take(np.argsort(-page.scores, kind="stable"))

    def _best(self, history: History, exact: bool, allowed: np.ndarray, count: int) -> Picks:
        if not self.ranker.is_personal(history):
            return self.ranker.top(history, allowed, count, self._penalty)
        if self.by_rating:
            picks = self._judged(history, np.flatnonzero(allowed))
        else:
            picks = self.ranker.top(history, allowed, count, self._penalty, exact)
        return self._changed(self.rules, history, picks)

    def _rated(self, history: History, items: np.ndarray) -> Picks:
        """An item with no predicted rating is ordered as the lowest rating."""
        ratings = self.ranker.ratings(history, items).astype(np.float64)
        scores = np.nan_to_num(ratings, nan=self.dataset.scale.low) + self._fit(history, items)
        return Picks(items, scores, ratings)

    def _fit(self, history: History, items: np.ndarray) -> np.ndarray:
        """What the score adds to a predicted rating, for a history that is nearly all favourites.

        Such ratings do not say what the person would rate low, so the predictions follow the crowd's.
        """
        lack = 1 - (1 - is_liked(history.ratings, self.dataset.scale).mean()) / _TELLING_SHARE
        if lack <= 0 or self._order != "liking" or not self.ranker.scorer.ranks:
            return np.zeros(len(items))
        (scores,) = self.ranker.scores([(history, items)])
        return lack * _WEIGHT_OF_FIT * self._unit * scores.astype(np.float64)

    def _judged(self, history: History, items: np.ndarray) -> Picks:
        picks = (self._rated if self.by_rating else self.ranker.judge)(history, items)
        if self._penalty is None:
            return picks
        return picks._replace(scores=picks.scores - self._unit * self._penalty[items])

    def _changed(self, rules: Sequence[Rule], history: History, picks: Picks) -> Picks:
        for rule in rules:
            if (change := rule.change(history, picks.ratings)) is not None:
                picks = picks._replace(scores=picks.scores + self._unit * change)
        return picks
