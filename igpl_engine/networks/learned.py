"""A model's memory of the pairs that it learned from, so that it is never judged on them.

It is a few Bloom filters of hashed ids. A filter never misses a pair that was put in. It also claims some
others, at random, which costs an evaluation a few test pairs and biases nothing.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from igpl_engine.core.dataset import NO_TIME, Dataset, RatingArrays, pair_keys
from igpl_engine.core.hashing import id_hashes, mix, pair_hashes
from igpl_engine.datasets.named import BUNDLED, NAMED, load_named
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import Card

# A filter has 16 bits a key up to 1 MiB, stays at that size down to 2 bits a key, and ends at 8 MiB.
_ROOMY, _TIGHT = 16, 2
_SMALLEST, _USUAL, _LARGEST = 2**15, 2**23, 2**26  # bits
_MOST_FILTERS, _MOST_PROBES = 16, 8
_CHUNK, _SAMPLE = 1_000_000, 200_000  # events
_MOST_BY_CHANCE = 0.3  # the share of pairs that two unrelated tables with numbered ids may have in common
_HEADER = struct.Struct("<BI")  # a filter's probes and bytes
_SHIPPED_FIRST = ("883f7e4c5fdc7e5a", "471cbe22f02ba721", "1434d425db26cfdc")  # the weights of 0.1.0's models
_MOST_VALIDATED_FIRST = 5000


class _Filter(NamedTuple):
    bits: np.ndarray  # uint8, eight to a byte
    probes: int

    @property
    def fill(self) -> float:
        return float(np.bitwise_count(self.bits).mean() / 8)

    def places(self, keys: np.ndarray, probe: int) -> np.ndarray:
        places = keys + np.uint64(probe) * (keys >> np.uint64(32) | np.uint64(1))
        return (places % np.uint64(8 * len(self.bits))).astype(np.intp)

    def holds(self, keys: np.ndarray) -> np.ndarray:
        rows, found = np.arange(len(keys)), np.zeros(len(keys), bool)
        for probe in range(self.probes):
            places = self.places(keys[rows], probe)
            rows = rows[self.bits[places >> 3] >> (places & 7) & 1 == 1]
        found[rows] = True
        return found

    def adding(self, chunks: Sequence[np.ndarray]) -> "_Filter":
        bits = np.unpackbits(self.bits, bitorder="little")
        for keys in chunks:
            for probe in range(self.probes):
                bits[self.places(keys, probe)] = 1
        return _Filter(np.packbits(bits, bitorder="little"), self.probes)


@dataclass(frozen=True, eq=False)
class LearnedPairs:
    filters: tuple[_Filter, ...] = ()
    complete: bool = True  # False where some earlier training left no account of its pairs

    def with_events(self, *datasets: Dataset) -> Self:
        """This memory and all events of these data sets, without their test splits."""
        chunks = [
            keys[~self._holds(keys)]
            for dataset in datasets
            for rows in _chunks(dataset.arrays)
            for keys in _keys(dataset, rows)
        ]
        count, filters = sum(map(len, chunks)), list(self.filters)
        if not count:
            return self
        fills = [one.fill + count * one.probes / (8 * len(one.bits)) for one in filters]
        is_full = len(filters) == _MOST_FILTERS or 8 * sum(len(one.bits) for one in filters) > _LARGEST
        if is_full or min(fills, default=1) < 0.5:
            roomiest = int(np.argmin(fills))
            filters[roomiest] = filters[roomiest].adding(chunks)
        else:
            size = min(max(_ROOMY * count, _SMALLEST), max(_USUAL, min(_TIGHT * count, _LARGEST)))
            probes = int(np.clip(round(np.log(2) * size / count), 1, _MOST_PROBES))
            filters.append(_Filter(np.zeros(size // 8, np.uint8), probes).adding(chunks))
        return replace(self, filters=tuple(filters))

    def holds(self, dataset: Dataset, events: RatingArrays) -> np.ndarray:
        """Which of these events of the data set may have been learned. The others certainly were not."""
        found = [np.array([*map(self._holds, _keys(dataset, rows))]).any(0) for rows in _chunks(events)]
        return np.concatenate(found or [np.zeros(0, bool)])

    def concerning(self, dataset: Dataset, events: RatingArrays) -> Self:
        """Only the filters that know more of these events than they would by chance."""
        overlaps = self._overlaps(dataset, events)
        return replace(
            self, filters=tuple(one for one, share in zip(self.filters, overlaps, strict=True) if share)
        )

    def overlap(self, dataset: Dataset, events: RatingArrays) -> float:
        """About what share of these events was learned; 0 where chance explains all that is found."""
        return min(sum(self._overlaps(dataset, events)), 1.0)

    def to_bytes(self) -> bytes:
        parts = (_HEADER.pack(one.probes, len(one.bits)) + one.bits.tobytes() for one in self.filters)
        body = bytes([self.complete]) + b"".join(parts)
        return zlib.crc32(body).to_bytes(4) + body

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Raises ValueError where they are damaged."""
        if len(content) < 5 or zlib.crc32(content[4:]) != int.from_bytes(content[:4]):
            raise ValueError("the memory of learned pairs is damaged")
        filters, start = list[_Filter](), 5
        while start + _HEADER.size < len(content):
            probes, size = _HEADER.unpack_from(content, start)
            if not size or len(filters) == _MOST_FILTERS:
                raise ValueError("the memory of learned pairs is damaged")
            filters.append(_Filter(np.frombuffer(content, np.uint8, size, start + _HEADER.size), probes))
            start += _HEADER.size + size
        return cls(tuple(filters), bool(content[4]))

    def _holds(self, keys: np.ndarray) -> np.ndarray:
        return np.any([np.zeros(len(keys), bool), *(one.holds(keys) for one in self.filters)], 0)

    def _overlaps(self, dataset: Dataset, events: RatingArrays) -> list[float]:
        """Compare the events with made-up ones: the same users and times, with the items shuffled."""
        if not self.filters or not len(events):
            return [0.0] * len(self.filters)
        rng = np.random.default_rng(0)
        real = events.take(rng.choice(len(events), min(len(events), _SAMPLE), replace=False))
        real = real.take(np.unique(pair_keys(real), return_index=True)[1])
        made_up = replace(real, items=rng.permutation(real.items))
        unmoved = float(np.isin(pair_keys(made_up), pair_keys(real)).mean())
        sides = list(zip(_keys(dataset, real), _keys(dataset, made_up), strict=True))
        return [max(_excess(one, *keys, unmoved) for keys in sides) for one in self.filters]


def learned_by(card: Card, stored: LearnedPairs | None, dataset: Dataset) -> LearnedPairs:
    """A checkpoint's memory. One of version 1 has none, so its training data is looked for instead.

    That is `dataset` or a named data set, and is known by its fingerprint.
    """
    if stored is not None:
        return stored
    memory = LearnedPairs(complete=card.started_from in (None, *_SHIPPED_FIRST))
    if card.started_from in _SHIPPED_FIRST:
        memory = memory.with_events(load_named(BUNDLED))
    if dataset.fingerprint != card.data.fingerprint and card.data.name in NAMED:
        with suppress(IgplError):  # not installed
            dataset = load_named(card.data.name)
    if dataset.fingerprint != card.data.fingerprint:
        return replace(memory, complete=False)
    held_out = card.recipe.get("validation", 0), card.recipe.get("seed", 0), _MOST_VALIDATED_FIRST
    return memory.with_events(dataset.hold_out(*held_out))


def _excess(memory: _Filter, real: np.ndarray, made_up: np.ndarray, unmoved: float) -> float:
    """`unmoved` is the share of the made-up pairs that are real too. In a dense table that is most."""
    found, claimed = memory.holds(real).mean(), memory.fill**memory.probes
    if claimed > 0.99:
        return 1.0
    chance, samples = claimed, float(len(real))
    if unmoved < 0.5:
        others = (memory.holds(made_up).mean() - unmoved * found) / (1 - unmoved)
        chance = np.clip(others, claimed, claimed + _MOST_BY_CHANCE * (1 - claimed))
        samples *= (1 - unmoved) / 2
    is_beyond_chance = found > min(chance + 4 * np.sqrt(chance * (1 - chance) / samples), 0.999)
    return float((found - chance) / (1 - chance)) if is_beyond_chance else 0.0


def _keys(dataset: Dataset, events: RatingArrays) -> list[np.ndarray]:
    """Each event by its pair and, where times are exact, by its item and moment.

    The second finds a person again in another edition of the data, where users have other ids.
    """
    keys, times = [pair_hashes(dataset, events)], events.timestamps
    if times is not None and not dataset.times_are_order and (times[times != NO_TIME] % 60).any():
        moments = mix(id_hashes(dataset)[1][events.items] + mix(times.astype(np.uint64)))
        keys.append(np.where(times == NO_TIME, keys[0], moments))
    return keys


def _chunks(events: RatingArrays) -> Iterator[RatingArrays]:
    for start in range(0, len(events), _CHUNK):
        yield events.take(np.arange(start, min(start + _CHUNK, len(events))))
