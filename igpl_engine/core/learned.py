"""Which tables a model learned from, and what it held out of each, so that it is judged on nothing else.

A table is known again by a sketch, whatever its name, its order or the rows added since. Each of the table's
pairs votes +1 or -1 on one bit of the sketch, and noise is added before the votes are counted. Thousands of
pairs together show in the bits. A single one does not: the noise makes the sketch differentially private.
"""

from base64 import b64decode, b64encode
from typing import Self

import numpy as np
import pandas as pd
from pydantic import field_validator

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.hashing import mix, pair_hashes
from igpl_engine.core.held_out import HeldOut
from igpl_engine.settings import Settings

MOST_VALIDATION = 5000
BY_CHANCE = 0.3  # the share of pairs that two unrelated tables with numbered ids may have in common
_BITS = 2**14
_NOISE = 4.0  # in votes: a pair agrees with its bit at most 60% of the time, and any other pair 50%
_CLEAR_ERRORS = 4.0
_MOST_ASKED = 1_000_000  # events


class Source(Settings):
    """One table that a model learned from."""

    name: str
    fingerprint: str
    held_out: HeldOut = HeldOut()
    drawn: tuple[float, int] | None = None  # the share and seed of a `Dataset.hold_out` that was left out
    pairs: int = 0  # in the sketch
    sketch: str = ""  # base64; empty where only the table's name and fingerprint are known

    @classmethod
    def of(cls, dataset: Dataset, held_out: HeldOut, learned: RatingArrays | None = None) -> Self:
        """`learned` are the events that training saw: by default, all that are not held out."""
        learned = dataset.arrays.take(~held_out.rows(dataset)) if learned is None else learned
        if held_out.after is None and dataset.has_dates and learned.timestamps is not None and len(learned):
            held_out = held_out.model_copy(update={"after": int(learned.timestamps.max())})
        keys = pd.unique(pair_hashes(dataset, learned))
        # The seed is stored nowhere, and it takes every one of the pairs to work it out.
        noise = np.random.default_rng(int(mix(keys, 1).sum())).normal(0, _NOISE, _BITS)
        sketch = b64encode(np.packbits(_votes(keys) + noise > 0).tobytes()).decode()
        return cls(
            name=dataset.name,
            fingerprint=dataset.fingerprint,
            held_out=held_out,
            pairs=len(keys),
            sketch=sketch,
        )

    @field_validator("sketch")
    @classmethod
    def _is_whole(cls, sketch: str) -> str:
        if sketch and len(b64decode(sketch)) != _BITS // 8:
            raise ValueError("the sketch is cut short")
        return sketch

    def overlap(self, dataset: Dataset, events: RatingArrays) -> float:
        """About what share of these events' pairs was learned; 0 where chance could explain it."""
        if not self.sketch or not len(events):
            return 0.0
        keys = pd.unique(pair_hashes(dataset, events.take(slice(0, None, len(events) // _MOST_ASKED + 1))))
        votes, bits = _votes(keys), np.unpackbits(np.frombuffer(b64decode(self.sketch), np.uint8))
        agreement = votes @ (2.0 * bits - 1)
        for_each_pair = np.sqrt(2 / np.pi / (self.pairs / _BITS + _NOISE**2))
        share = agreement / for_each_pair / len(keys)
        is_clear = share > BY_CHANCE and agreement > _CLEAR_ERRORS * np.linalg.norm(votes)
        return min(float(share), 1.0) if is_clear else 0.0

    def learned_rows(self, dataset: Dataset) -> tuple[np.ndarray, float]:
        """A mask of the events that may have been learned, and about what share of those was."""
        rows = ~self.held_out.rows(dataset)
        if dataset.fingerprint == self.fingerprint:
            if self.drawn:
                rows &= ~dataset.drawn_rows(*self.drawn, MOST_VALIDATION)
            return rows, 1.0
        share = self.overlap(dataset, dataset.arrays.take(rows)) if self.sketch else dataset.name == self.name
        return rows & bool(share), float(share)


class Learned(Settings):
    """A model's sources, with those of the models that it started from."""

    sources: tuple[Source, ...] = ()
    complete: bool = True  # False where some earlier training left no account of its data

    def may_know(self, dataset: Dataset) -> np.ndarray:
        """A mask of the data set's events. The others were held out, or the table is new to the model."""
        masks = (source.learned_rows(dataset)[0] for source in self.sources)
        return np.any([np.zeros(len(dataset.arrays), bool), *masks], 0)

    def share_known(self, dataset: Dataset) -> float:
        """About what share of the data set's events was learned."""
        found = (source.learned_rows(dataset) for source in self.sources)
        return max((float(rows.mean()) * share for rows, share in found if share), default=0.0)

    def overlap(self, dataset: Dataset, events: RatingArrays) -> float:
        """The same for events that need not be in the data set, such as its test split."""
        return max((source.overlap(dataset, events) for source in self.sources), default=0.0)

    def adding(self, source: Source, dataset: Dataset) -> Self:
        """A table that is learned from again and again keeps one source, if it has only grown."""
        kept = []
        for earlier in self.sources:
            rows, share = earlier.learned_rows(dataset) if earlier.name == source.name else (None, 0)
            if rows is not None and share and not earlier.drawn and 0 < earlier.pairs <= source.pairs:
                source = source.model_copy(update={"held_out": source.held_out.shared_with(earlier.held_out)})
            else:
                kept.append(earlier)
        return self.model_copy(update={"sources": (*kept, source)})


def _votes(keys: np.ndarray) -> np.ndarray:
    keys = mix(keys)  # what is held out goes by the plain hash
    signs = 2.0 * (keys >> np.uint64(63)) - 1
    return np.bincount((keys % np.uint64(_BITS)).astype(np.intp), signs, _BITS)
