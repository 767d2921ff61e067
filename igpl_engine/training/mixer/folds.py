"""The graphs and episodes on which a mixer is trained and judged for one data set."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import id_hashes, lowest
from igpl_engine.graph.baskets import by_basket
from igpl_engine.graph.events import events_of
from igpl_engine.signals.tokens import attribute_flags
from igpl_engine.training.mixer.episodes import LATER, NEW, Episode, Mix, among_cold, draw_episodes
from igpl_engine.training.mixer.samples import earliest, thinned, with_cold_items

_MOST_EVENTS = (
    1_500_000  # in the graphs of one turn through the mixes; above it, a sample of the users serves
)
_ENOUGH_USERS, _EPISODES_OF_FEW = 10_000, 5000  # with fewer users, some of them give several episodes
_JUDGED_SHARE, MOST_JUDGED = 0.2, 3000  # of the users; their episodes
_MOST_FOLDS = 12
_STEP_BACK = 0.92
_MANY_COLD, _MADE_COLD = 0.05, 0.12  # shares of the items


class Fold(NamedTuple):
    graph: Dataset  # without the hidden events
    learned: list[Episode]
    judged: list[Episode]  # of other users than the learned ones, or of a later moment


def mixes_for(dataset: Dataset) -> list[Mix]:
    """The episodes that suit how this data will be asked. People who rate mostly bring no order."""
    has_repeats = len(events_of(dataset).pairs) < len(dataset.arrays)
    baskets = [] if by_basket(dataset) is None else [Mix(basket=0.15)]
    timeless = Mix(split=0.6, newcomer=0.25) if dataset.has_ratings else Mix(split=0.92, newcomer=0.04)
    if dataset.arrays.timestamps is None:
        return [timeless, *baskets]
    ordered = Mix(split=0.06, newcomer=0.01, last=0.85, walker=0.08 * (len(dataset.user_ids) < _ENOUGH_USERS))
    if dataset.has_ratings:
        ordered = Mix(split=0.45, newcomer=0.2, last=0.3, walker=0.05)
    elif has_repeats:
        ordered = Mix(split=0.04, newcomer=0.01, last=0.2, walker=0.2)
    if not dataset.has_dates:
        return [ordered, *baskets]
    return [Mix(later=0.07), *baskets, ordered, Mix(later=0.2)]


def folds_of(dataset: Dataset, episodes: int, seed: int, is_judged: bool) -> Iterator[Fold]:
    """The mixes in turn, again and again, each with other events hidden and at most so many `episodes`.

    A moment has its fashions, which the mixer would learn by heart. So each turn goes further back, and the
    latest moment comes first, in a fold that is only judged.
    """
    rng, mixes = np.random.default_rng([seed, 3]), mixes_for(dataset)
    # An item with no events can never be a hidden one, so it would only teach that new items are unwanted.
    # Some of the others lose their events instead.
    offered = events_of(dataset).item_counts > 0
    has_cold = 1 - offered.mean() > _MANY_COLD and any(
        one.nnz for one in attribute_flags(dataset.items).values()
    )
    sources = {False: dataset, True: by_basket(dataset)}
    latest = [mixes[0]] if is_judged and mixes[0].later else []
    for number, mix in enumerate([*latest, *islice(cycle(mixes), _MOST_FOLDS)], -len(latest)):
        source = sources[bool(mix.basket)] or dataset
        if (share := _MOST_EVENTS / min(len(mixes), 2.5) / len(source.arrays)) < 1:
            source = thinned(source, rng, users=share)
        n_users = int(np.count_nonzero(np.bincount(source.arrays.users)))
        if mix.later or (mix.basket and source.has_dates):
            source = earliest(source, _STEP_BACK ** (number // len(mixes) + bool(latest and mix.later)))
        graph, drawn = draw_episodes(
            source, mix, min(int(1.25 * episodes), 2 * n_users + _EPISODES_OF_FEW), rng
        )
        if mix.last > 0.5 and len(mixes) == 1:  # the next fold then hides each user's last event but one
            sources[False] = graph
        drawn = [one._replace(among=offered) for one in drawn]
        if has_cold and not mix.basket:
            graph = with_cold_items(graph, rng, _MADE_COLD)
            cold = offered & (events_of(graph).item_counts == 0)
            drawn[::5] = [among_cold(one, cold) for one in drawn[::5]]
        if number < 0:  # a task of its own, or gains on timeless lists would hide a loss on these
            drawn = [one._replace(task=LATER) if one.task == NEW else one for one in drawn]
        judged_share = _JUDGED_SHARE if mix.basket else min(_JUDGED_SHARE, MOST_JUDGED / max(n_users, 1))
        is_kept_out = lowest(id_hashes(source)[0], number < 0 if mix.later else judged_share * is_judged)
        if (learned := [one for one in drawn if not is_kept_out[one.user]]) or number < 0:
            yield Fold(graph, learned[:episodes], [one for one in drawn if is_kept_out[one.user]][:episodes])
