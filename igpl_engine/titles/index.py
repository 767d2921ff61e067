"""Match a title and year as another site spells them, without falling for sequels and remakes."""

from collections import defaultdict
from collections.abc import Container, Iterator
from enum import IntEnum
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from igpl_engine.titles import spelling as titles

_CANDIDATES = 5
_FAR_BETTER_KNOWN = 5  # times as many ratings as the next film of the same name
_SIMILAR = 80  # of 100
_FILLERS = frozenset({"the", "a", "an", "and", "of", "in", "on", "to", "movie", "film", "3d"})


class _Fit(IntEnum):
    """The evidence for an item, strongest first. What is DOUBTFUL, a person has to confirm."""

    TITLE = 0
    ALIAS = 1
    VARIANT = 2
    NEXT_YEAR = 3
    PART = 4
    DOUBTFUL = 5


class _Name(NamedTuple):
    row: int
    text: str
    words: tuple[str, ...]
    is_alias: bool


class TitleIndex:
    """Every name of every item, by its spelling-proof key and by year."""

    def __init__(self, item_titles: list[str], years: list[int | None], counts: list[int]) -> None:
        self._counts = counts
        self._years = list(years)
        self._by_key: dict[str, list[_Name]] = defaultdict(list)
        self._by_part: dict[str, list[_Name]] = defaultdict(list)
        keys: dict[int | None, dict[str, None]] = defaultdict(dict)
        for row, title in enumerate(item_titles):
            if years[row] is None:
                title, self._years[row] = titles.split_year(title)
            for place, text in enumerate(titles.names(title)):
                name = _Name(row, text, titles.words(text), place > 0)
                key = _key(name.words, text)
                self._by_key[key].append(name)
                keys[self._years[row]][key] = None
                for part in _part_keys(text):
                    self._by_part[part].append(name)
        self._by_key.pop("", None)
        self._keys = {year: [key for key in found if key] for year, found in keys.items()}
        self._by_end: dict[str, list[str]] = defaultdict(list)
        for key in self._by_key:
            for end in _ends(key):
                self._by_end[end].append(key)
        self._vocabulary = {word for found in self._by_key.values() for name in found for word in name.words}
        self._well_known = max(sorted(counts)[len(counts) * 9 // 10], 2)

    def find(
        self, spellings: list[str], year: int | None, without: Container[int] = ()
    ) -> tuple[list[int], bool]:
        """The likeliest rows, best first, and whether the first is sure."""
        texts = [text for spelling in dict.fromkeys(spellings) if spelling for text in titles.names(spelling)]
        wanted = [_Name(-1, text, titles.words(text), place > 0) for place, text in enumerate(texts[:4])]
        fits: dict[int, _Fit] = {}
        for rule in (self._same_name, self._shared_part, self._similar_name):
            for name in wanted:
                for row, fit in rule(name, year):
                    if row not in without:
                        fits[row] = min(fit, fits.get(row, fit))
            if fits and min(fits.values()) <= _Fit.ALIAS:
                break
        rows = sorted(fits, key=lambda row: (fits[row], -self._counts[row]))[:_CANDIDATES]
        if not rows or fits[rows[0]] >= _Fit.DOUBTFUL:
            return rows, False
        if len(rows) == 1 or fits[rows[0]] < fits[rows[1]]:
            return rows, True
        far_better_known = self._counts[rows[0]] >= _FAR_BETTER_KNOWN * max(self._counts[rows[1]], 1)
        return rows, far_better_known and fits[rows[0]] <= _Fit.ALIAS

    def _gap(self, row: int, year: int | None) -> int | None:
        other = self._years[row]
        return None if year is None or other is None else abs(year - other)

    def _same_name(self, wanted: _Name, year: int | None) -> Iterator[tuple[int, _Fit]]:
        for name in self._by_key.get(_key(wanted.words, wanted.text), ()):
            gap = self._gap(name.row, year)
            plain = _Fit.ALIAS if name.is_alias or wanted.is_alias else _Fit.TITLE
            ours, theirs = titles.article(wanted.text), titles.article(name.text)
            if gap is None:
                # People leave an article out, but "The Batman" is not "Batman".
                yield name.row, plain if ours in ("", theirs) else _Fit.DOUBTFUL
            elif gap == 0:
                yield name.row, plain if ours == theirs else _Fit.ALIAS
            elif gap == 1:
                # Sites date a film by its premiere or by its release.
                yield name.row, _Fit.NEXT_YEAR if ours == theirs or len(name.words) > 1 else _Fit.DOUBTFUL
            elif gap <= 3:
                yield name.row, _Fit.DOUBTFUL

    def _shared_part(self, wanted: _Name, year: int | None) -> Iterator[tuple[int, _Fit]]:
        """One title is the other with a series name, a subtitle or a maker's name added."""
        longer = self._by_part.get(_key(wanted.words, wanted.text), ())
        shorter = [name for part in _part_keys(wanted.text) for name in self._by_key.get(part, ())]
        for name in (*longer, *shorter):
            gap = self._gap(name.row, year)
            well_known = self._counts[name.row] >= self._well_known
            if gap is None:
                # "The Empire Strikes Back" needs no year, while "Star Wars" begins many titles.
                sure = (
                    well_known and len(wanted.words) > 2 and name.words[-len(wanted.words) :] == wanted.words
                )
            else:
                # A well-known title with a subtitle added is a tie-in or a making-of, as a rule.
                sure = gap == 0 and not (well_known and wanted.words[: len(name.words)] == name.words)
            if (gap or 0) <= 1:
                yield (
                    name.row,
                    _Fit.PART if sure and not (name.is_alias or wanted.is_alias) else _Fit.DOUBTFUL,
                )

    def _similar_name(self, wanted: _Name, year: int | None) -> Iterator[tuple[int, _Fit]]:
        key = "".join(wanted.words)
        pools = [(self._by_end.get(end, []), _SIMILAR) for end in _ends(key)]
        if year is not None:
            pools.append((self._keys.get(year, []), 50))
        for pool, cutoff in pools:
            for other, score, _ in process.extract(
                key, pool, scorer=fuzz.ratio, score_cutoff=cutoff, limit=_CANDIDATES
            ):
                for name in self._by_key[other] if other != key else ():
                    gap = self._gap(name.row, year)
                    if gap == 0 and (fit := _likeness_in_one_year(wanted, name, score)):
                        yield name.row, fit
                    elif gap is None and self._is_typo(wanted, name):
                        yield name.row, _Fit.VARIANT
                    elif (
                        gap in (None, 1)
                        and score >= _SIMILAR
                        and _numbers(wanted.words) == _numbers(name.words)
                    ):
                        yield name.row, _Fit.DOUBTFUL

    def _is_typo(self, wanted: _Name, name: _Name) -> bool:
        """With no year to go by, only a slip inside a long title that leaves a word of no other title."""
        if len(wanted.words) != len(name.words) or len("".join(name.words)) < 12 or len(name.words) < 2:
            return False
        slips = [
            (ours, theirs) for ours, theirs in zip(wanted.words, name.words, strict=True) if ours != theirs
        ]
        return all(
            len(theirs) > 4
            and (ours + theirs).isalpha()
            and ours not in self._vocabulary
            and ours[0] == theirs[0]
            and not ours.startswith(theirs)
            and OSA.distance(ours, theirs) == 1
            for ours, theirs in slips
        )


def _likeness_in_one_year(wanted: _Name, name: _Name, score: float) -> _Fit | None:
    ours, theirs = (tuple(word for word in n.words if word not in _FILLERS) for n in (wanted, name))
    short, long = sorted((ours, theirs), key=len)
    if not short:
        return None
    if _numbers(ours) == _numbers(theirs):
        slips = min(len("".join(short)) // 8, 2)
        if OSA.distance("".join(ours), "".join(theirs)) <= slips:
            return _Fit.VARIANT
    elif long == (*short, "1") or (len(short) > 2 and short == tuple(w for w in long if not w.isdigit())):
        return _Fit.PART  # one site numbers the films of a series and the other does not
    return _Fit.DOUBTFUL if score >= _SIMILAR or set(short) <= set(long) else None


def _ends(key: str) -> tuple[str, str]:
    """A slip seldom changes both ends of a title, so only keys that share one need comparing."""
    return key[:2] + "…", "…" + key[-2:]


def _numbers(words: tuple[str, ...]) -> list[str]:
    return [word for word in words if not word.isalpha()]


def _key(words: tuple[str, ...], text: str) -> str:
    return "".join(words) or text.strip()


def _part_keys(text: str) -> set[str]:
    """The keys of a name's beginnings and endings, cut at a colon, a dash or a possessive."""
    parts = titles.parts(text)[:6]
    pieces = [" ".join(side) for cut in range(1, len(parts)) for side in (parts[:cut], parts[cut:])]
    return {"".join(titles.words(piece)) for piece in (*pieces, *titles.without_maker(text))} - {""}
