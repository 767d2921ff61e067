"""Episodes as the numbers that the mixer learns from."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from igpl_engine.networks.igpl_plus.network import EVIDENCE_WIDTH
from igpl_engine.recommend.rankers.mixed import MixedRanker
from igpl_engine.runtime.workers import share_out
from igpl_engine.signals.families.first_guess import REFERENCES
from igpl_engine.training.mixer.episodes import Episode

ROWS, READ = 64, 24  # an example's candidates, and how many of them, the first, have their subgraph read
_READ_AT_RANDOM = 4  # so that the mixer also knows subgraphs from far down the list
_MOST_WANTED = 14  # among the other rows
_NO_ROW = -30.0
_JUDGED_PLACES = 20


class Examples(NamedTuple):
    features: np.ndarray  # float16 [examples, ROWS, columns]
    evidence: np.ndarray  # float16 [examples, READ, EVIDENCE_WIDTH]
    gains: np.ndarray  # float32 [examples, ROWS]: 1 for a wanted item
    stands_for: np.ndarray  # float32 [examples, ROWS]: the log of how many candidates a row was drawn from
    weights: np.ndarray  # float32 [examples]


def make_examples(ranker: MixedRanker, episodes: Sequence[Episode], read: bool = True) -> Examples | None:
    """One for each episode whose candidates hold a wanted item. Without `read`, the evidence is blank."""
    ranker.ready()
    make = partial(_example, ranker, read and ranker.reads_subgraphs)
    made = [one for one in share_out(make, list(enumerate(episodes))) if one]
    return Examples(*map(np.stack, zip(*made, strict=True))) if made else None


def _example(ranker: MixedRanker, read: bool, numbered: tuple[int, Episode]) -> Examples | None:
    (seed, episode), signals = numbered, ranker.signals
    rng, query = np.random.default_rng(seed), signals.query(episode.history)
    allowed = np.ones(len(signals.index.degrees), bool) if episode.among is None else episode.among.copy()
    allowed[episode.history.items] &= episode.offers_own and signals.index.has_repeats
    gain_of = np.zeros(len(allowed), np.float32)
    gain_of[episode.wanted] = allowed[episode.wanted]
    items = signals.candidates(query, allowed, REFERENCES)
    if not gain_of[items].any():
        return None
    features, rows = signals.features(query, items)
    order = np.argsort(-ranker.mixer.first_of_rows(features)[0][rows], kind="stable")
    chosen, stands_for = _draw_rows(order, gain_of[items], rng)
    example = Examples(
        np.zeros((ROWS, features.shape[1]), np.float16),
        np.zeros((READ, EVIDENCE_WIDTH), np.float16),
        np.zeros(ROWS, np.float32),
        np.full(ROWS, _NO_ROW, np.float32),
        # A list's NDCG moves most where its candidates hold a large share of what could be found.
        np.array(min(gain_of[items].sum() / np.clip(gain_of.sum(), 1, _JUDGED_PLACES), 1) ** 0.7, np.float32),
    )
    example.features[: len(chosen)], example.gains[: len(chosen)] = (
        features[rows[chosen]],
        gain_of[items[chosen]],
    )
    example.stands_for[: len(chosen)] = stands_for
    if read:
        pairs = ranker.graph.overlay_pairs([(episode.history, items[chosen[:READ]])])
        example.evidence[: len(chosen)] = ranker.scorer(pairs).evidence
    return example


def _draw_rows(
    order: np.ndarray, gains: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The best candidates and a sample of the rest, each drawn with a chance that falls as 1 / its place."""
    if len(order) <= ROWS:
        return order, np.zeros(len(order))
    best = READ - _READ_AT_RANDOM
    read = np.concatenate([np.arange(best), rng.choice(np.arange(best, len(order)), _READ_AT_RANDOM, False)])
    rest = np.setdiff1d(np.arange(len(order)), read, assume_unique=True)
    is_wanted = gains[order[rest]] > 0
    wanted, others = rng.permutation(rest[is_wanted])[:_MOST_WANTED], rest[~is_wanted]
    priorities = 1 / (others * rng.random(len(others)) + 1e-12)
    drawn = np.argsort(-priorities)[: ROWS - READ - len(wanted) + 1]
    cut, drawn = (
        (priorities[drawn[-1]], others[drawn[:-1]]) if len(drawn) < len(others) else (0, others[drawn[1:]])
    )
    counts = [
        np.ones(READ),
        np.full(len(wanted), is_wanted.sum() / max(len(wanted), 1)),
        np.maximum(cut * drawn, 1),
    ]
    return order[np.concatenate([read, wanted, drawn])], np.log(np.concatenate(counts))
