"""IGPL+'s lists: signals pick a shortlist, the network reads its subgraphs, and the mixer joins the two."""

from collections.abc import Collection, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch

from igpl_engine.core.selection import best_of, mask_of
from igpl_engine.core.watching import OnProgress
from igpl_engine.graph.baskets import by_basket
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.scorer import Scorer
from igpl_engine.networks.upgrades import SIGNALS_OF_0_2_0
from igpl_engine.recommend.rankers.base import SUBGRAPH, TYPICAL, Picks, Ranker
from igpl_engine.runtime.workers import on_worker, share_out
from igpl_engine.signals.fact_ratings import FactRatings, fact_ratings_of, needs_facts
from igpl_engine.signals.facts import FORECAST
from igpl_engine.signals.families.first_guess import REFERENCES
from igpl_engine.signals.families.taste import Taste
from igpl_engine.signals.query import Query
from igpl_engine.signals.signals import Signals, columns_of, families_of
from igpl_engine.signals.store import Preparation

_SPARE_PLACES = 26  # on the shortlist, beyond the list's own
_MANY_EVENTS = 5_000_000
_TRIES, _TRIES_IN_A_LONG_HISTORY = 40, 16
_AT_ONCE = 20_000  # items
_ORDERS = 32  # in which the families are added up for a breakdown; each is also taken backwards


class Signalled(NamedTuple):
    """Items with the mixer's first term: the log of each one's chance, against the reference items."""

    items: np.ndarray
    scores: np.ndarray
    state: np.ndarray

    def take(self, rows: np.ndarray) -> "Signalled":
        return Signalled(self.items[rows], self.scores[rows], self.state[rows])


class MixedRanker(Ranker):
    def __init__(self, scorer: Scorer, mixer: Mixer, preparation: Preparation | None = None) -> None:
        super().__init__(scorer, preparation)
        self.families = families_of(mixer.columns)
        self.mixer = mixer.reading(columns_of(self.families))
        # With no ratings to read, a subgraph takes most of a list's time and adds next to nothing.
        self.reads_subgraphs = self.dataset.has_ratings or mixer.columns == SIGNALS_OF_0_2_0
        self.rates_cold_items = Taste in self.families
        self.shares_tries = len(self.dataset.arrays) > _MANY_EVENTS
        self._family_of = np.repeat(range(len(self.families)), [len(one.columns) for one in self.families])
        self._columns_off = np.empty(0, np.intp)

    @cached_property
    def signals(self) -> Signals:
        """Worked out on first use, as predicted ratings need none."""
        return Signals(self.dataset, self.families, self.preparation)

    @cached_property
    def _basket_signals(self) -> Signals:
        baskets = by_basket(self.dataset)
        return self.signals if baskets is None else Signals(baskets, self.families, self.preparation)

    @cached_property
    def _fact_ratings(self) -> FactRatings | None:
        with self.preparation.in_use():
            return fact_ratings_of(self.dataset) if self.rates_cold_items else None

    def ready(self, for_baskets: bool = False) -> None:
        _ = self._basket_signals if for_baskets else (self.signals, self._fact_ratings)

    @property
    def parts(self) -> dict[str, str]:
        families = {one.name: one.about or one.name for one in self.families}
        return families | (super().parts if self.reads_subgraphs else {})

    def without(self, parts: Collection[str]) -> Self:
        """A family that is off gives every item what it gives the references on average."""
        self._check_parts(parts)
        self.ready()
        other, off = copy(self), [place for place, one in enumerate(self.families) if one.name in parts]
        other._columns_off = np.union1d(self._columns_off, np.flatnonzero(np.isin(self._family_of, off)))
        other.reads_subgraphs &= SUBGRAPH not in parts
        return other

    def judge(self, history: History, items: np.ndarray) -> Picks:
        (picks,) = self._judged([(history, items)])
        return picks._replace(ratings=self._with_facts(history, items, picks.ratings))

    def _judged(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[Picks]:
        """The subgraphs of all the requests are read in one batch."""
        self.ready(any(history.is_basket for history, _ in requests))
        parts, places, start = list[tuple[History, np.ndarray]](), [], 0
        for history, items in requests:
            hidden = self._hidden(history, items)
            others = items[~hidden]
            parts += [(history.take(history.items != item), np.array([item])) for item in items[hidden]]
            parts += [(history, others[at : at + _AT_ONCE]) for at in range(0, len(others), _AT_ONCE)]
            places.append(start + np.argsort(np.argsort(~hidden, kind="stable")))
            start += len(items)
        firsts = share_out(lambda part: self._signalled(self._query(part[0]), part[1]), parts)
        picks = self._finish([history for history, _ in parts], firsts) if parts else Picks.joined([])
        return [picks.take(rows) for rows in places]

    def ratings(self, history: History, items: np.ndarray) -> np.ndarray:
        return self._with_facts(history, items, super().ratings(history, items))

    def predict(
        self, users: np.ndarray, items: np.ndarray, on_progress: OnProgress | None = None
    ) -> np.ndarray:
        ratings = super().predict(users, items, on_progress)
        rows = np.flatnonzero((users >= 0) & (items >= 0))
        rows = rows[needs_facts(self.dataset)[items[rows]]] if self.rates_cold_items else rows[:0]
        for user, some in pd.Series(rows).groupby(users[rows]):
            ratings[some] = self._with_facts(self.events.history(user), items[some], ratings[some])
        return ratings

    def scores(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[np.ndarray]:
        return [picks.scores for picks in self._judged(requests)]

    def reads(self, history: History, items: np.ndarray) -> np.ndarray:
        return (history.items != items[:, None]) | self._signals_for(history).index.has_repeats

    def tries(self, length: int) -> int:
        return _TRIES if length <= _TRIES and not self.shares_tries else _TRIES_IN_A_LONG_HISTORY

    def estimated_influence(self, history: History, items: np.ndarray) -> np.ndarray:
        return self.likeness.estimated_influence(history, items)

    def shortlisted(self, history: History, allowed: np.ndarray, n: int, penalty: np.ndarray | None) -> Picks:
        places = n + max(_SPARE_PLACES, n // 3) * self.reads_subgraphs
        signals, own = self._signals_for(history), history.items[allowed[history.items]]
        own = own[self._hidden(history, own)]
        if len(own):
            allowed = allowed.copy()
            allowed[own] = False

        def shortlist() -> Signalled:
            query, count = self._query(history), max(REFERENCES, 4 * n) * (1 if penalty is None else 2)
            first = self._signalled(query, signals.candidates(query, allowed, count, penalty))
            return first.take(
                best_of(first.scores - (0 if penalty is None else penalty[first.items]), places)
            )

        # Waking a worker takes a good part of a list's time.
        picks = self._finish([history], [on_worker(shortlist) if signals.uses_torch else shortlist()])
        picks = picks._replace(ratings=self._with_facts(history, picks.items, picks.ratings))
        if not len(own):
            return picks
        return Picks.joined(
            [picks, self.judge(history, own[best_of(signals.first_guess.prior[own], places)])]
        )

    def features(self, history: History, items: np.ndarray) -> pd.DataFrame:
        self.ready(history.is_basket)
        hidden, found = self._hidden(history, items), np.empty((len(items), len(self.mixer.columns)))
        for rows in [np.flatnonzero(~hidden), *np.flatnonzero(hidden)[:, None]]:
            shown = history.take(~np.isin(history.items, items[rows][hidden[rows]]))
            features, places = self._features(self._query(shown), items[rows])
            found[rows] = features[places]
        return pd.DataFrame(found, columns=list(self.mixer.columns))

    def _breakdown(self, history: History, item: int) -> dict[str, float]:
        """Shapley values: from a typical reference to the item, each family's signals are put in, in turn."""
        items = np.array([item])
        if self._hidden(history, items)[0]:
            history = history.take(history.items != item)
        self.ready(history.is_basket)
        query = self._query(history)
        features, rows = on_worker(lambda: self._features(query, items))
        first, own = self._mixed(query, items, features, rows), features[rows[0]]
        typical, count = _mean_of(features[: len(query.references)]), len(self.families)
        turns = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_ORDERS, 1)), axis=1)
        turns = np.concatenate([turns, count - 1 - turns])  # [orders, families]: when each is put in
        is_in = turns[:, None, self._family_of] < np.arange(count + 1)[:, None]
        mixtures = np.where(is_in, own, typical).reshape(-1, len(own))
        logits = self.mixer.first_of_rows(mixtures)[0].reshape(len(turns), -1)
        shares = np.take_along_axis(np.diff(logits.astype(np.float64)), turns, 1).mean(0)
        differs = np.bincount(self._family_of, abs(own - typical) > 1e-5) > 0
        parts = {self.families[place].name: float(shares[place]) for place in np.flatnonzero(differs)}
        parts = {TYPICAL: float(first.scores[0]) - sum(parts.values())} | parts
        if self.reads_subgraphs:
            parts[SUBGRAPH] = float(self._finish([history], [first]).scores[0] - first.scores[0])
        return parts

    def _with_facts(self, history: History, items: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        return self._fact_ratings.blended(history, items, ratings) if self._fact_ratings else ratings

    def _popularity(self, lately: bool) -> np.ndarray:
        """The forecast knows how long this table's fashions last. An item's first user makes none."""
        if not (lately and (index := self.signals.index).has_dates):
            return super()._popularity(lately)
        coming = np.log1p((index.degrees - 1).clip(0) * np.exp(index.facts[:, FORECAST]))
        return np.where(index.degrees > 0, np.log(2) + coming, super()._popularity(lately))

    def _signals_for(self, history: History) -> Signals:
        return self._basket_signals if history.is_basket else self.signals

    def _query(self, history: History) -> Query:
        return self._signals_for(history).query(
            history._replace(user=NEW_USER) if history.is_basket else history
        )

    def _features(self, query: Query, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features, rows = self._signals_for(query.history).features(query, items)
        if len(off := self._columns_off):
            features[:, off] = _mean_of(features[: len(query.references), off])
        return features, rows

    def _signalled(self, query: Query, items: np.ndarray) -> Signalled:
        return self._mixed(query, items, *self._features(query, items))

    def _mixed(self, query: Query, items: np.ndarray, features: np.ndarray, rows: np.ndarray) -> Signalled:
        logits, state = self.mixer.first_of_rows(features)
        references = logits[: len(query.references)]
        total = np.logaddexp.reduce(references, dtype=np.float64) if len(references) else 0
        return Signalled(items, logits[rows] - np.float32(total), state[rows])

    def _finish(self, histories: Sequence[History], firsts: Sequence[Signalled]) -> Picks:
        """Each history's items, one after another, with what their subgraphs say."""
        items = np.concatenate([one.items for one in firsts])
        scores = np.concatenate([one.scores for one in firsts], dtype=np.float64)
        if not (len(items) and (self.reads_subgraphs or self.dataset.has_ratings)):
            return Picks(items, scores, np.full(len(items), np.nan))
        requests = [(history, one.items) for history, one in zip(histories, firsts, strict=True)]
        read = self.scorer(self.graph.overlay_pairs(requests))
        if self.reads_subgraphs:
            states = np.concatenate([one.state for one in firsts])
            scores += on_worker(lambda: self._second(states, read.evidence))
        return Picks(items, scores, read.ratings)

    @torch.inference_mode()
    def _second(self, states: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        return self.mixer.second(torch.from_numpy(states), torch.from_numpy(evidence).float()).numpy()

    def _hidden(self, history: History, items: np.ndarray) -> np.ndarray:
        """Unless the data shows people coming back to items, an item is judged as if it were new to them."""
        is_own = mask_of(history.items, len(self.dataset.items))[items]
        return is_own & (not self._signals_for(history).index.has_repeats)


def _mean_of(rows: np.ndarray) -> np.ndarray:
    return rows.sum(0) / max(len(rows), 1)
