"""Search of a catalogue as a person types."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from igpl_engine.core.columns import TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.titles import spelling as titles

_LONGEST_QUERY = 200
_indexes: WeakKeyDictionary[Dataset, "_Index"] = WeakKeyDictionary()


def search(dataset: Dataset, query: str, limit: int = 10) -> pd.DataFrame:
    """The rows of `dataset.items` that best fit the query; among equal fits, the most rated first.

    A whole title fits best, then words in their order, words in any order, parts of words, and last
    of all misspelt words. An empty query gives the most rated items.
    """
    if dataset not in _indexes:
        _indexes[dataset] = _Index(dataset)
    rows = _indexes[dataset].find(query.strip()[:_LONGEST_QUERY], limit)
    return dataset.items.iloc[rows].reset_index(drop=True)


class _Index:
    """One line of text for each item, most rated first, which Arrow scans in a few milliseconds."""

    def __init__(self, dataset: Dataset) -> None:
        counts = np.bincount(dataset.arrays.items, minlength=len(dataset.items))
        self.rows = np.argsort(-counts, kind="stable")
        items = dataset.items.iloc[self.rows]
        years = items[YEAR].astype("string").fillna("").tolist()
        self.titles = pa.array(items[TITLE].tolist(), pa.string())
        self.lines = pa.array(map(_line, items[TITLE].tolist(), years), pa.string())

    @cached_property
    def vocabulary(self) -> list[str]:
        found = pc.unique(pc.list_flatten(pc.split_pattern(self.lines, " "))).to_pylist()
        return [word for word in found if word.isalpha()]

    def find(self, query: str, limit: int) -> np.ndarray:
        typed = titles.fold(query).split()
        if not typed:
            return self.rows[_holds(self.titles, query)][:limit]
        plain = titles.words(query)
        key = "".join(plain)
        phrase = " " + " ".join(typed)
        fits = (
            lambda: pc.equal(self.titles, query).to_numpy(zero_copy_only=False),
            lambda: _holds(self.lines, f"|{key}|"),
            lambda: _holds(self.lines, phrase),
            lambda: self._with_all([f" {word}" for word in typed]),
            lambda: self._with_all([f" {word} " for word in plain]),
            lambda: self._with_all(typed) | _holds(self.lines, key),
            lambda: self._with_all([self._spellings(word, 1) for word in plain]),
            lambda: self._with_all([self._spellings(word, 2) for word in plain]),
        )
        found: dict[int, None] = {}
        for fit in fits:
            found |= dict.fromkeys(self.rows[fit()][:limit].tolist())
            if len(found) >= limit:
                break
        return np.array(list(found)[:limit], int)

    def _with_all(self, patterns: list[str]) -> np.ndarray:
        """Which lines hold every pattern. Each is looked for only in the lines that are left."""
        left = np.arange(len(self.lines))
        lines = self.lines
        for pattern in sorted(patterns, key=len, reverse=True):
            kept = pc.match_substring_regex(lines, pattern)
            left, lines = left[kept.to_numpy(zero_copy_only=False)], lines.filter(kept)
        mask = np.zeros(len(self.lines), bool)
        mask[left] = True
        return mask

    def _spellings(self, word: str, slips: int) -> str:
        """A pattern for words that start like this one or lie within a few slips of it."""
        slips = min(slips, (len(word) - 1) // 3) if word.isalpha() else 0
        near = process.extract(word, self.vocabulary, scorer=OSA.distance, score_cutoff=slips, limit=30)
        return " (?:" + "|".join([word, *(f"{other} " for other, _, _ in near)]) + ")"


def _line(title: str, year: str) -> str:
    spelt = [titles.words(name) for name in titles.names(title)]
    keys = "|".join(map("".join, spelt))
    return f" {titles.fold(title)} {year} | {' '.join(spelt[0])} |{keys}|"


def _holds(lines: pa.Array, text: str) -> np.ndarray:
    return pc.match_substring(lines, text).to_numpy(zero_copy_only=False)
