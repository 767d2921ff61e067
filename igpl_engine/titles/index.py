"""Match a title and year as another site spells them, without falling for sequels and remakes."""

from collections.abc import Container, Iterator, Sequence
from enum import IntEnum

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from igpl_engine.titles import spelling as titles
from igpl_engine.titles.names import Name, NameTable, ends, name_of, part_keys

_CANDIDATES = 5
_FAR_BETTER_KNOWN = 5  # times as famous as the next film of the same name
_LOOSE_FITS = 50  # about one row in this many gives a film under another year or spelling
_WELL_KNOWN = 10_000  # films. In a catalogue no larger, chance neighbours are rare.
_SIMILAR, _VERY_SIMILAR = 80, 90  # of 100
_LONG = 12  # letters, from which two films are seldom called alike by chance
_FILLERS = frozenset({"the", "a", "an", "and", "of", "in", "on", "to", "movie", "film", "3d"})


class _Fit(IntEnum):
    """The evidence for an item, strongest first. What is DOUBTFUL, a person has to confirm."""

    TITLE = 0
    ALIAS = 1
    VARIANT = 2
    NEXT_YEAR = 3
    PART = 4
    DOUBTFUL = 5


class TitleIndex:
    """The rules of matching. `fame` is each item's number of ratings or votes.

    Among 100,000 titles every short one has near neighbours, so a loose fit needs a long title or a
    well-known film.
    """

    def __init__(self, item_titles: list[str], years: list[int | None], fame: Sequence[float]) -> None:
        self.names = NameTable(item_titles, years)
        self._fame = fame
        ranked = sorted(fame, reverse=True) or [0]
        self._famous = max(ranked[len(ranked) // 10], 2)
        self._well_known = ranked[_WELL_KNOWN] if len(ranked) > _WELL_KNOWN else -1

    def find(
        self, spellings: list[str], year: int | None, without: Container[int | None] = ()
    ) -> tuple[list[int], bool]:
        """The likeliest rows, best first, and whether the first is sure."""
        texts = [text for spelling in dict.fromkeys(spellings) if spelling for text in titles.names(spelling)]
        wanted = [name_of(text, place > 0) for place, text in enumerate(texts[:4])]
        fits: dict[int, _Fit] = {}
        for rule in (self._same_name, self._shared_part, self._similar_name):
            for name in wanted:
                for row, fit in rule(name, year):
                    if row not in without:
                        fits[row] = min(fit, fits.get(row, fit))
            if fits and min(fits.values()) <= _Fit.ALIAS:
                break
        rows = sorted(fits, key=lambda row: (fits[row], -self._fame[row]))[:_CANDIDATES]
        if not rows or fits[rows[0]] >= _Fit.DOUBTFUL:
            return rows, False
        best, fame = rows[0], max(self._fame[rows[0]], 1)
        loose = [row for row in rows if fits[best] < fits[row] < _Fit.DOUBTFUL and self._is_famous(row)]
        if loose:
            rival = max(loose, key=self._fame.__getitem__)
            # A hit under the next year is likelier than its exact but unknown namesake.
            odds = self._fame[rival] / fame / _LOOSE_FITS
            if odds > 1:
                return [rival, *(row for row in rows if row != rival)], odds > 2 * _FAR_BETTER_KNOWN
        if len(rows) == 1 or fits[best] < fits[rows[1]]:
            return rows, True
        far_better_known = fame >= _FAR_BETTER_KNOWN * max(self._fame[rows[1]], 1)
        return rows, far_better_known and fits[best] <= _Fit.ALIAS

    def names_of(self, row: int, spellings: list[str]) -> list[Name]:
        """The item's names that are among these spellings."""
        keys = (name_of(text, False).key for one in spellings if one for text in titles.names(one))
        return [name for key in keys for name in self.names.called(key) if name.row == row]

    def is_misspelling(self, row: int, title: str) -> bool:
        """Whether the title, which fits the item, has a word that the item's own title lacks."""
        return not self.names_of(row, [title]) and not set(titles.words(title)) <= set(
            self.names.spelt[row].split()
        )

    def is_well_known(self, row: int) -> bool:
        return self._fame[row] > self._well_known

    def _is_famous(self, row: int) -> bool:
        return self._fame[row] >= self._famous

    def _gap(self, row: int, year: int | None) -> int | None:
        other = self.names.years[row]
        return None if year is None or other is None else abs(year - other)

    def _same_name(self, wanted: Name, year: int | None) -> Iterator[tuple[int, _Fit]]:
        namesakes = self.names.called(wanted.key)
        is_rare = len(namesakes) == 1 and (len(wanted.words) > 1 or len(wanted.key) > 6)
        for name in namesakes:
            gap = self._gap(name.row, year)
            is_respelt = len(name.words) == 1 and name.text.isdigit() != wanted.text.isdigit()  # "9", "Nine"
            plain = _Fit.ALIAS if name.is_alias or wanted.is_alias or is_respelt else _Fit.TITLE
            ours, theirs = titles.article(wanted.text), titles.article(name.text)
            is_likely = is_rare or len(name.key) >= _LONG or self.is_well_known(name.row)
            if gap is None:
                # People leave an article out, but "The Batman" is not "Batman".
                fit = plain if year is None or len(namesakes) == 1 else _Fit.DOUBTFUL
                yield name.row, fit if ours in ("", theirs) else _Fit.DOUBTFUL
            elif gap == 0:
                yield name.row, plain if ours == theirs else _Fit.ALIAS if is_likely else _Fit.DOUBTFUL
            elif gap == 1:
                # Sites date a film by its premiere or by its release.
                is_same = ours == theirs or len(name.words) > 1
                yield name.row, _Fit.NEXT_YEAR if is_same and is_likely else _Fit.DOUBTFUL
            elif gap <= 3 and is_likely and (ours == theirs or len(name.words) > 1):
                yield name.row, _Fit.DOUBTFUL

    def _shared_part(self, wanted: Name, year: int | None) -> Iterator[tuple[int, _Fit]]:
        """One title is the other with a series name, a subtitle or a maker's name added."""
        shorter = [name for part in part_keys([wanted.text])[0] for name in self.names.called(part)]
        for name in (*self.names.with_part(wanted.key), *shorter):
            gap, is_famous = self._gap(name.row, year), self._is_famous(name.row)
            shortest = min(len(name.words), len(wanted.words))
            is_telling = self.is_well_known(name.row) or shortest > 1
            if gap is None:
                # "The Empire Strikes Back" needs no year, while "Star Wars" begins many titles.
                ends_so = name.words[-len(wanted.words) :] == wanted.words
                sure = is_famous and len(wanted.words) > 2 and ends_so
            else:
                # A famous title with a subtitle added is a tie-in or a making-of, as a rule.
                is_tie_in = is_famous and wanted.words[: len(name.words)] == name.words
                # One word is the end of many titles, and two are the start of a spin-off's.
                is_enough = shortest > 2 or (self.is_well_known(name.row) and len(name.words) > 1)
                sure = gap == 0 and is_enough and not is_tie_in
            if gap == 0 or year is None or (gap in (1, None) and is_telling):
                is_sure = sure and not (name.is_alias or wanted.is_alias)
                yield name.row, _Fit.PART if is_sure else _Fit.DOUBTFUL

    def _similar_name(self, wanted: Name, year: int | None) -> Iterator[tuple[int, _Fit]]:
        key = "".join(wanted.words)
        is_misspelt = not self.names.vocabulary.issuperset(wanted.words)
        if year is None:
            pools = [(self.names.keys_by_end.get(end, []), _SIMILAR) for end in ends(key)]
        else:
            near = {year: 50, year - 1: _VERY_SIMILAR, year + 1: _VERY_SIMILAR, None: _VERY_SIMILAR}
            pools = [(self.names.keys_by_year.get(other, []), cutoff) for other, cutoff in near.items()]
        for pool, cutoff in pools:
            alike = process.extract(key, pool, scorer=fuzz.ratio, score_cutoff=cutoff, limit=_CANDIDATES)
            for other, score, _ in alike:
                for name in self.names.called(other) if other != key else ():
                    gap, well_known = self._gap(name.row, year), self.is_well_known(name.row)
                    is_long = gap == 0 and len(key) >= _LONG
                    may_be_slip = year is None or (well_known and (is_misspelt or is_long))
                    is_near = score >= (_SIMILAR if may_be_slip else _VERY_SIMILAR)
                    if gap == 0 and (fit := _likeness_in_one_year(wanted, name, is_near, well_known)):
                        yield name.row, fit
                    elif gap is None and self._is_typo(wanted, name):
                        yield name.row, _Fit.VARIANT
                    elif gap in (None, 1) and is_near and _numbers(wanted.words) == _numbers(name.words):
                        yield name.row, _Fit.DOUBTFUL

    def _is_typo(self, wanted: Name, name: Name) -> bool:
        """With no year to go by, only a slip inside a long title that leaves a word of no other title."""
        if len(wanted.words) != len(name.words) or len(name.key) < _LONG or len(name.words) < 2:
            return False
        slips = [
            (ours, theirs) for ours, theirs in zip(wanted.words, name.words, strict=True) if ours != theirs
        ]
        return all(
            len(theirs) > 4
            and (ours + theirs).isalpha()
            and ours not in self.names.vocabulary
            and ours[0] == theirs[0]
            and not ours.startswith(theirs)
            and OSA.distance(ours, theirs) == 1
            for ours, theirs in slips
        )


def _likeness_in_one_year(wanted: Name, name: Name, is_near: bool, well_known: bool) -> _Fit | None:
    ours, theirs = (tuple(word for word in n.words if word not in _FILLERS) for n in (wanted, name))
    short, long = sorted((ours, theirs), key=len)
    if not short:
        return None
    letters = len("".join(short))
    if _numbers(ours) == _numbers(theirs):
        slips = min(letters // 8, 2) if well_known or letters >= _LONG else 0
        if OSA.distance("".join(ours), "".join(theirs)) <= slips:
            return _Fit.VARIANT
    elif long == (*short, "1") or (len(short) > 2 and short == tuple(w for w in long if not w.isdigit())):
        return _Fit.PART  # one site numbers the films of a series and the other does not
    elif _numbers(ours) and _numbers(theirs) and len(_numbers(ours)) == len(_numbers(theirs)):
        is_near = is_near and well_known  # two films of a series, as a rule
    is_within = set(short) <= set(long) and (len(short) > 1 or (well_known and short == ours))
    return _Fit.DOUBTFUL if is_near or is_within else None


def _numbers(words: tuple[str, ...]) -> list[str]:
    return [word for word in words if not word.isalpha()]
