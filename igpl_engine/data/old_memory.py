"""The memory of learned pairs in a checkpoint of 0.2.0, which can tell what a named person bought.

It is a few Bloom filters of hashed ids. It is still read, never written, and `forget` replaces it.
"""

import json
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.hashing import pair_hashes
from igpl_engine.core.held_out import HeldOut
from igpl_engine.core.learned import BY_CHANCE, MOST_VALIDATION, Learned, Source
from igpl_engine.datasets.named import BUNDLED, load_named
from igpl_engine.runtime.writing import write_whole

CARD_KEY, LEARNED_KEY = "igpl", "learned"  # in a checkpoint's metadata; the old memory is a tensor of bytes
_CHECKPOINTS = (
    "models/*.safetensors",
    "models/unfinished/*.finished",
    "unfinished/*.finished",
    "cache/experiments/*.safetensors",
)
_HEADER = struct.Struct("<BI")  # a filter's probes and bytes
_MOST_FILTERS, _MOST_ASKED = 16, 200_000
_SURE_SHARE = 0.9  # of the pairs that such a run held out, whose exact bound it did not store


class _Filter(NamedTuple):
    bits: np.ndarray  # uint8, eight to a byte
    probes: int

    def holds(self, keys: np.ndarray) -> np.ndarray:
        rows, found = np.arange(len(keys)), np.zeros(len(keys), bool)
        for probe in range(self.probes):
            places = keys[rows] + np.uint64(probe) * (keys[rows] >> np.uint64(32) | np.uint64(1))
            places = (places % np.uint64(8 * len(self.bits))).astype(np.intp)
            rows = rows[self.bits[places >> 3] >> (places & 7) & 1 == 1]
        found[rows] = True
        return found

    def share(self, keys: np.ndarray) -> float:
        """Of these keys, beyond those that it would claim by chance."""
        claimed = float(np.bitwise_count(self.bits).mean() / 8) ** self.probes
        return 1.0 if claimed > 0.99 else float(self.holds(keys).mean() - claimed) / (1 - claimed)


@dataclass(frozen=True, eq=False)
class OldMemory:
    """It answers the same questions as `Learned`."""

    filters: tuple[_Filter, ...]
    complete: bool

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

    def holds(self, dataset: Dataset, events: RatingArrays) -> np.ndarray:
        keys = pair_hashes(dataset, events)
        return np.any([np.zeros(len(keys), bool), *(one.holds(keys) for one in self.filters)], 0)

    def may_know(self, dataset: Dataset) -> np.ndarray:
        is_known = self.share_known(dataset) > 0
        return self.holds(dataset, dataset.arrays) if is_known else np.zeros(len(dataset.arrays), bool)

    def share_known(self, dataset: Dataset) -> float:
        return self.overlap(dataset, dataset.arrays)

    def overlap(self, dataset: Dataset, events: RatingArrays) -> float:
        keys = pair_hashes(dataset, events.take(slice(0, None, len(events) // _MOST_ASKED + 1)))
        share = sum(one.share(keys) for one in self.filters) if len(keys) else 0
        return min(share, 1.0) if share > BY_CHANCE else 0.0

    def as_learned(self, card: dict[str, Any], *datasets: Dataset) -> Learned:
        """Today's account: of the card's own table, and of whichever of these the memory knows."""
        own, sources = source_in_card(card), []
        for dataset in (*datasets, load_named(BUNDLED)):
            if (rows := self.may_know(dataset)).any():
                source = Source.of(dataset, own.held_out, dataset.arrays.take(rows))
                is_own = dataset.fingerprint == own.fingerprint
                changes = {"drawn": own.drawn} if is_own else {"fingerprint": ""}
                sources.append(source.model_copy(update=changes))
        if all(source.name != own.name for source in sources):
            sources.append(own)
        return Learned(sources=tuple(sources), complete=self.complete)


def source_in_card(card: dict[str, Any]) -> Source:
    """All that the card of a checkpoint of 0.1.0 or 0.2.0 says about its data."""
    data, recipe = card["data"], card["recipe"]
    names, share = {"name": data["name"], "fingerprint": data["fingerprint"]}, recipe.get("validation", 0)
    if card["product_version"] == "0.1.0" or recipe["architecture"] in ("igpl", "igmc"):
        return Source(**names, drawn=(share, recipe.get("seed", 0)))
    pairs = min(share, _SURE_SHARE * MOST_VALIDATION / max(data["ratings"], 1))
    return Source(**names, held_out=HeldOut(pairs=pairs))


def forget_in_checkpoints(home: Path, dataset: Dataset, user: str) -> None:
    """Replace the memory of each checkpoint in this IGPL_HOME that knows this table or this user.

    The weights stay as they are.
    """
    theirs = dataset.arrays.take(dataset.arrays.users == dataset.user_ids.get_indexer([user])[0])
    for path in (path for pattern in _CHECKPOINTS for path in home.glob(pattern)):
        with suppress(
            SafetensorError, FileNotFoundError, ValueError, KeyError, TypeError
        ):  # not a checkpoint
            with safe_open(path, "numpy") as file:
                if LEARNED_KEY not in file.keys():  # noqa: SIM118
                    continue
                card = file.metadata()[CARD_KEY]
            tensors = safetensors.numpy.load(path.read_bytes())
            memory = OldMemory.from_bytes(tensors.pop(LEARNED_KEY).tobytes())
            if memory.share_known(dataset) or memory.holds(dataset, theirs).any():
                learned = memory.as_learned(json.loads(card), dataset).model_dump_json()
                write_whole(path, safetensors.numpy.save(tensors, {CARD_KEY: card, LEARNED_KEY: learned}))
