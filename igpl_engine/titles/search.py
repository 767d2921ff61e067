"""Search of a catalogue as a person types."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sized
from threading import Thread

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import attribute_columns, renown
from igpl_engine.core.prepared import derived
from igpl_engine.titles import spelling as titles
from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.names import Name, name_of

_LONGEST_QUERY, _MOST_WORDS = 200, 10
_ODDS_OF_A_BEGINNING, _ODDS_OF_AN_ARTICLE = 0.05, 0.2
_TELLING = 6  # letters, from which a text is in few enough lines to check them one by one


def search(dataset: Dataset, query: str, limit: int = 10) -> pd.DataFrame:
    """The rows of `dataset.items` that best fit the query; among equal fits, the best known first.

    A whole title fits best, then words in their order, words in any order, parts of words, and last
    of all misspelt words. A person or a brand fits next after a title's words in their order. An empty
    query gives the best known.
    """
    rows = _index_of(dataset).find(query.strip()[:_LONGEST_QUERY], limit)
    return dataset.items.iloc[rows].reset_index(drop=True)


def best_known(dataset: Dataset, title: str) -> str | None:
    """The id of the best-known item of this name, which is what a person means by a bare title.

    "Dune: Part One" is called Dune too. Other titles that begin so, or have an article that was left out,
    must be far better known: "Star Wars" is A New Hope, and "Batman" is not The Batman.
    """
    matcher, key = matcher_for(dataset), name_of(title, is_alias=False).key
    table, article = matcher.index.names, titles.article(title)
    known = renown(dataset.items, np.bincount(dataset.arrays.items, minlength=len(dataset.items)))

    def odds(name: Name) -> float:
        fit = 1 if name.key in (key, key + "1") else _ODDS_OF_A_BEGINNING
        return (
            (1 + known[name.row]) * fit * (1 if titles.article(name.text) == article else _ODDS_OF_AN_ARTICLE)
        )

    fitting = [
        name
        for name in (*table.called(key), *table.with_part(key))
        if name.key.startswith(key) and article in ("", titles.article(name.text))
    ]
    return matcher.items[max(fitting, key=odds).row] if fitting else None


def prepare_search(dataset: Dataset) -> None:
    """Build the index in the background, so that the first search is as quick as the rest."""
    dataset.prepared.get(prepare_search, Thread(target=_index_of, args=[dataset], daemon=True).start)


@derived
def _index_of(dataset: Dataset) -> "_Index":
    return _Index(dataset)


class _Index:
    """One text with a line for each item, the best known first, so that a scan can stop at its limit."""

    def __init__(self, dataset: Dataset) -> None:
        matcher = matcher_for(dataset)
        names = matcher.index.names
        keys = names.keys[: len(matcher.items)]
        for row, key in zip(names.rows[len(keys) :], names.keys[len(keys) :], strict=True):
            keys[row] += "|" + key
        self.rows = np.argsort(-matcher.fame, kind="stable").tolist()
        folded, years = titles.fold_all(matcher.titles), matcher.years
        self.lines = _Lines(
            f" {folded[row]} {years[row] or ''} | {names.spelt[row]} |{keys[row]}|" for row in self.rows
        )
        written = (matcher.titles[row] for row in self.rows)
        # "Parasite (Gisaengchung)" is called Parasite as exactly as a film with no second name is.
        self.titles = _Lines(f"|{title}|{title.partition(' (')[0]}|" for title in written)
        self.attributes = _Lines(_attributes(dataset.items).take(self.rows))
        self.vocabulary = [word for word in {*" ".join(folded).split(), *names.vocabulary} if word.isalpha()]
        self.vocabulary.sort()

    def find(self, query: str, limit: int) -> list[int]:
        found: dict[int, None] = {}
        for line in self._fits(query, found):
            found[self.rows[line]] = None
            if len(found) >= limit:
                break
        return list(found)[:limit]

    def _fits(self, query: str, found: Sized) -> Iterator[int]:
        typed, plain = titles.fold(query).split(), titles.words(query)
        if not typed:
            yield from self.titles.with_all([query])
            return
        yield from self.titles.with_all([f"|{query}|"])
        in_order = " " + " ".join(typed)
        for lines, texts in (
            (self.lines, [f"|{''.join(plain)}|"]),
            (self.lines, [in_order]),
            (self.attributes, [in_order + " "]),
            (self.lines, [f" {word}" for word in typed]),
            (self.lines, [f" {word} " for word in plain]),
            (self.attributes, [in_order]),
            (self.lines, typed),
            (self.lines, ["".join(plain)]),
        ):
            yield from lines.with_all(texts)
        for slips in 1, 2:
            if slips > 1 and found:
                break
            yield from self.lines.with_one_of_each(
                [self._spellings(word, slips) for word in plain[:_MOST_WORDS]]
            )

    def _spellings(self, word: str, slips: int) -> list[str]:
        """The start of a word, or the whole words within a few slips of it."""
        slips = min(slips, (len(word) - 1) // 3) if word.isalpha() else 0
        near = (
            process.extract(word, self.vocabulary, scorer=OSA.distance, score_cutoff=slips, limit=30)
            if slips
            else []
        )
        return [f" {word}", *(f" {other} " for other, _, _ in near)]


def _attributes(items: pd.DataFrame) -> pa.Array:
    """Each item's people, brand and so on, as in " ridley scott | sigourney weaver "."""
    lines = pa.array([""] * len(items), pa.large_string())
    space, bar = pa.scalar(" ", lines.type), pa.scalar(" | ", lines.type)
    for column in attribute_columns(items):
        cells = pa.chunked_array(pa.array(items[column].fillna(""), lines.type)).combine_chunks()
        lists = pc.split_pattern(cells, "|")
        values = lists.flatten().dictionary_encode()
        folded = pa.array(titles.fold_all(values.dictionary.to_pylist()), lines.type).take(values.indices)
        joined = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, folded), bar)
        lines = pc.binary_join_element_wise(lines, joined, pa.scalar("|", lines.type), space)
    return lines


class _Lines:
    """Lines in one buffer, in which a plain text is found at the speed of memory."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = pa.array(lines, pa.large_string())
        _, starts, text = self._lines.buffers()
        self._starts, self._text = np.frombuffer(starts, np.int64).tolist(), text.to_pybytes()

    def with_all(self, texts: list[str]) -> Iterator[int]:
        first, *others = sorted(
            dict.fromkeys(text.encode(errors="replace") for text in texts), key=len, reverse=True
        )
        if others and len(first) < _TELLING:
            yield from self.with_one_of_each([[text] for text in texts])
            return
        place = 0
        while 0 <= (place := self._text.find(first, place)) < len(self._text):
            line = bisect_right(self._starts, place) - 1
            whole = self._text[self._starts[line] : (place := self._starts[line + 1])]
            if first in whole and all(map(whole.__contains__, others)):
                yield line

    def with_one_of_each(self, choices: list[list[str]]) -> list[int]:
        """The lines that hold a text of every choice. The texts are letters, digits and spaces."""
        left, lines = np.arange(len(self._lines)), self._lines
        for pattern in dict.fromkeys(map("|".join, sorted(choices, key=lambda texts: -len(texts[0])))):
            kept = pc.match_substring_regex(lines, pattern)
            left, lines = left[kept.to_numpy(zero_copy_only=False)], lines.filter(kept)
        return left.tolist()
