"""IGPL+'s lists: signals pick a shortlist, the network reads its subgraphs, and the mixer joins the two."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from igpl_engine.graph.history import History
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.rankers.base import Picks, Ranker
from igpl_engine.runtime.workers import on_worker, share_out
from igpl_engine.signals.cache import signals_of
from igpl_engine.signals.influence import likely_influence
from igpl_engine.signals.reading import REFERENCES, Reading, Signals, best_of

# Places on the shortlist beyond the list's own. A subgraph changes more where it has ratings to read.
_SPARE_PLACES = {True: 26, False: 8}
_MANY_EVENTS = 5_000_000
_TRIES, _TRIES_IN_A_LONG_HISTORY = 40, 16
_AT_ONCE = 20_000  # items


class Signalled(NamedTuple):
    """Items with the mixer's first term: the log of each one's chance, against the reference items."""

    items: np.ndarray
    scores: np.ndarray
    state: Tensor

    def take(self, rows: np.ndarray) -> "Signalled":
        return Signalled(self.items[rows], self.scores[rows], self.state[torch.from_numpy(rows)])


class MixedRanker(Ranker):
    def __init__(self, scorer: Scorer, mixer: Mixer, signals: Callable[[], Signals] | None = None) -> None:
        super().__init__(scorer)
        self._signals, self.mixer = signals, mixer
        self.shares_tries = len(self.dataset.arrays) > _MANY_EVENTS

    @cached_property
    def signals(self) -> Signals:
        """Worked out on first use, as predicted ratings need none."""
        return self._signals() if self._signals else signals_of(self.dataset)

    def ready(self) -> None:
        _ = self.signals

    def judge(self, history: History, items: np.ndarray) -> Picks:
        hidden = self._hidden(history, items)
        requests = [(history.take(history.items != item), np.array([item])) for item in items[hidden]]
        others = items[~hidden]
        requests += [(history, others[at : at + _AT_ONCE]) for at in range(0, len(others), _AT_ONCE)]
        picks = Picks.joined([self._finish(one, self._first(one, some)) for one, some in requests])
        return picks.take(np.argsort(np.argsort(~hidden, kind="stable")))

    def scores(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[np.ndarray]:
        self.ready()
        return share_out(lambda request: self.judge(*request).scores, requests)

    def reads(self, history: History, items: np.ndarray) -> np.ndarray:
        return (history.items != items[:, None]) | self.signals.has_repeats

    def tries(self, length: int) -> int:
        return _TRIES if length <= _TRIES and not self.shares_tries else _TRIES_IN_A_LONG_HISTORY

    def estimated_influence(self, history: History, items: np.ndarray) -> np.ndarray:
        return likely_influence(self.signals, history, items)

    def shortlisted(self, history: History, allowed: np.ndarray, n: int, penalty: np.ndarray | None) -> Picks:
        places = n + max(_SPARE_PLACES[self.dataset.has_ratings], n // 3)
        own = history.items[allowed[history.items]]
        own = own[self._hidden(history, own)]
        if len(own):
            allowed = allowed.copy()
            allowed[own] = False

        def shortlist() -> Signalled:
            reading = Reading(self.signals, history)
            count = max(REFERENCES, 3 * places) * (1 if penalty is None else 2)
            first = self.signalled(reading, reading.candidates(allowed, count, penalty))
            return first.take(
                best_of(first.scores - (0 if penalty is None else penalty[first.items]), places)
            )

        picks = self._finish(history, on_worker(shortlist))
        if not len(own):
            return picks
        return Picks.joined([picks, self.judge(history, own[best_of(self.signals.prior[own], places)])])

    @torch.inference_mode()
    def signalled(self, reading: Reading, items: np.ndarray) -> Signalled:
        features, rows = reading.features(items)
        logits, state = self.mixer.first(torch.from_numpy(features))
        total = logits[: len(reading.references)].logsumexp(0) if len(reading.references) else 0
        return Signalled(items, (logits - total).numpy()[rows], state[torch.from_numpy(rows)])

    def _first(self, history: History, items: np.ndarray) -> Signalled:
        return on_worker(lambda: self.signalled(Reading(self.signals, history), items))

    def _finish(self, history: History, first: Signalled) -> Picks:
        if not len(first.items):
            return Picks.joined([])
        read = self.scorer(self.graph.overlay_pairs([(history, first.items)]))
        change = on_worker(lambda: self._second(first.state, read.evidence))
        return Picks(first.items, first.scores.astype(np.float64) + change, read.ratings)

    @torch.inference_mode()
    def _second(self, state: Tensor, evidence: np.ndarray) -> np.ndarray:
        return self.mixer.second(state, torch.from_numpy(evidence).float()).numpy()

    def _hidden(self, history: History, items: np.ndarray) -> np.ndarray:
        """Unless the data shows people coming back to items, an item is judged as if it were new to them."""
        return np.isin(items, history.items) & (not self.signals.has_repeats)
