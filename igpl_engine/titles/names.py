"""Every name of every item of a catalogue, by its spelling-proof key."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.titles import spelling

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
_FEW = 50  # names, for which a call to Arrow costs more than it saves


class Name(NamedTuple):
    row: int
    text: str
    words: tuple[str, ...]
    key: str
    is_alias: bool


def name_of(text: str, is_alias: bool) -> Name:
    """A name that is no item's."""
    words = spelling.words(text)
    return Name(-1, text, words, "".join(words) or text.strip(), is_alias)


class NameTable:
    """Plain lists, with each item's own title at its row and the aliases after them.

    An object for each name would take a second to make, so one is made only for a name that is looked up.
    """

    def __init__(self, titles: list[str], years: list[int | None]) -> None:
        self.years, self._texts, self.rows = list(years), list(titles), list(range(len(titles)))
        for row, title in enumerate(titles):
            if "(" in title or "[" in title:
                if years[row] is None:
                    title, self.years[row] = spelling.split_year(title)
                self._texts[row], *aliases = spelling.names(title)
                self._texts += aliases
                self.rows += [row] * len(aliases)
        self.spelt = spelling.spell_all(self._texts)
        self.keys = [
            words.replace(" ", "") or text.strip()
            for words, text in zip(self.spelt, self._texts, strict=True)
        ]

    def called(self, key: str) -> list[Name]:
        return self._names(self._by_key.places(key) if key else [])

    def with_part(self, key: str) -> list[Name]:
        return self._names(self._parts[1][place] for place in self._parts[0].places(key))

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(" ".join(self.spelt).split())

    @cached_property
    def keys_by_year(self) -> dict[int | None, list[str]]:
        return _grouped((self.years[row], key) for row, key in zip(self.rows, self.keys, strict=True) if key)

    @cached_property
    def keys_by_end(self) -> dict[str, list[str]]:
        return _grouped((end, key) for key in dict.fromkeys(self.keys) if key for end in ends(key))

    @cached_property
    def _by_key(self) -> "_Places":
        return _Places(self.keys)

    @cached_property
    def _parts(self) -> tuple["_Places", list[int]]:
        """The keys of all parts, and the place of each one's name."""
        has_parts = pc.match_substring_regex(pa.array(self._texts, pa.string()), spelling.MAY_HAVE_PARTS)
        places = pc.indices_nonzero(has_parts).to_pylist()
        keys = part_keys([self._texts[place] for place in places])
        owners = [place for place, own in zip(places, keys, strict=True) for _ in own]
        return _Places([key for own in keys for key in own]), owners

    def _names(self, places: Iterable[int]) -> list[Name]:
        return [
            Name(
                self.rows[at],
                self._texts[at],
                tuple(self.spelt[at].split()),
                self.keys[at],
                at != self.rows[at],
            )
            for at in places
        ]


class _Places:
    """Where each key is in a list. Most are there once, and get no list of their own."""

    def __init__(self, keys: list[str]) -> None:
        self._last = {key: place for place, key in enumerate(keys)}
        self._earlier = _grouped((key, place) for place, key in enumerate(keys) if self._last[key] != place)

    def places(self, key: str) -> list[int]:
        return [*self._earlier.get(key, ()), self._last[key]] if key in self._last else []


def ends(key: str) -> tuple[str, str]:
    """A slip seldom changes both ends of a title, so only keys that share one need comparing."""
    return key[:2] + "…", "…" + key[-2:]


def part_keys(texts: list[str]) -> list[tuple[str, ...]]:
    """For each name, the keys of its beginnings and endings, cut at a colon, a dash or a possessive."""
    pieces: list[str] = []
    counts = []
    for text in texts:
        parts = spelling.parts(text)[:6]
        own = [" ".join(side) for cut in range(1, len(parts)) for side in (parts[:cut], parts[cut:])]
        own += spelling.without_maker(text)
        pieces += own
        counts.append(len(own))
    spelt = spelling.spell_all(pieces) if len(pieces) > _FEW else ["".join(spelling.words(p)) for p in pieces]
    keys = (words.replace(" ", "") for words in spelt)
    return [tuple(filter(None, dict.fromkeys(islice(keys, count)))) for count in counts]


def _grouped(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
