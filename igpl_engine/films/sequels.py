"""Which film follows which, as far as titles, years, genres, people and audiences tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import inf, log1p
from typing import NamedTuple

from igpl_engine.titles.spelling import fold, names, parts

_ARTICLES = ("the ", "a ", "an ")
_JOINING = frozenset({"the", "a", "of", "and", "in", "to"})
_COUNTER = r"(?:part|pt|vol|volume|chapter|episode)"
_NUMBERED = re.compile(
    rf"(.+?) (?:{_COUNTER} (?:\d+|[ivx]+|one|two|three|four|five|deux)"
    r"|[1-9]|ii|iii|iv|vi{1,3}|ix|[vx]$)(?: |$)"
)
_AND_THE = re.compile(r"(\S+ .+?) and the ")
_AGAIN = re.compile(
    r"(?:(?:return|revenge|son|bride) (?:of|to)(?: the)?|another) (.+)"
    r"|(.+?) (?:returns?|rises|again|too|forever|begins|reloaded|resurrections?|strikes (?:back|again))"
)
_FEWEST_LETTERS = 3
_RARE, _RARE_SHARE = 6, 0.002  # a word may be a name if no more titles than either of these hold it
_MOST_TRIED = 40  # earlier films, for each key
_SAME_TEAM = 2  # people. One star is in many films whose titles begin alike.
_YEARS_FOR_A_FACTOR_OF_E = 6  # of renown, in choosing among namesakes


class Clue(NamedTuple):
    """How far a kind of shared title can be trusted."""

    alike: float  # the share of their genres that two films must have in common, unless their audiences tell
    years: int  # the longest gap between them
    people: int  # how many they must share, where the people of both are known


NUMBER, SUBTITLE, LONGER_TITLE = Clue(0.15, 45, 0), Clue(0.33, 36, 0), Clue(0.5, 14, 1)
RARE_WORD, ANY_WORD = Clue(inf, 10, 1), Clue(inf, 20, 3)


class Film(NamedTuple):
    title: str
    year: int
    genres: frozenset[str]
    renown: float
    people: frozenset[str] = frozenset()  # empty unless its cast is known


class Link(NamedTuple):
    earlier: int
    is_numbered: bool


def find_links(films: list[Film], shares_audience: Callable[[int, int], bool]) -> dict[int, Link]:
    """For each film that follows another, a link to that one. Films come in order of release.

    `shares_audience(earlier, later)` says whether most who saw the later film saw the earlier one.
    """
    titles = [[_Title.of(name) for name in names(film.title)[:2]] for film in films]
    uses = Counter(word for own in titles for word in set(own[0].whole.split()))
    most_uses = max(_RARE, _RARE_SHARE * len(films))
    rare = {word for word, count in uses.items() if count <= most_uses and len(word) > _FEWEST_LETTERS}

    def follows(first: int, second: int, clue: Clue) -> bool:
        one, other = films[first], films[second]
        in_both, has_people = len(one.people & other.people), bool(one.people and other.people)
        if has_people and in_both < clue.people:
            return False
        if titles[first][0].whole == titles[second][0].whole:
            return False
        if other.year - one.year > clue.years and in_both < _SAME_TEAM + clue.people:
            return False
        if ("Documentary" in one.genres) != ("Documentary" in other.genres):  # a film about a film
            return False
        if not (shared := one.genres & other.genres):
            return clue is NUMBER and not (one.genres and other.genres)
        says_little = clue is LONGER_TITLE and shared <= {"Drama", "Documentary"}
        is_alike = len(shared) >= clue.alike * len(one.genres | other.genres) and not says_little
        return is_alike or in_both >= _SAME_TEAM or shares_audience(first, second)

    earlier: dict[str, list[int]] = defaultdict(list)  # by their whole titles, their stems, and "^name"
    links = {}
    for place in range(len(films)):
        name, _, rest = titles[place][0].whole.partition(" ")
        is_a_name = name in rare and not rest.startswith("of ")  # not the Lord of "Lord of War"
        keys = [f"^{name}"] if is_a_name or (films[place].people and name not in _JOINING) else []
        clues = [pair for title in titles[place] for pair in title.clues(rare)]
        clues += [(key, RARE_WORD if is_a_name else ANY_WORD) for key in keys]
        for key, clue in clues:
            tried = earlier.get(key, [])[-_MOST_TRIED:]
            if clue is ANY_WORD:  # most titles begin as some other does, so this is the quick way out
                tried = [one for one in tried if not films[one].people.isdisjoint(films[place].people)]
            fitting = [one for one in tried if follows(one, place, clue)]
            if fitting:
                best = max(fitting, key=lambda other: _standing(films[other]))
                links[place] = Link(best, clue is NUMBER)
                break
        for key in {*keys, *(key for title in titles[place] for key in (title.whole, title.stem))}:
            earlier[key].append(place)
    return links


class _Title(NamedTuple):
    whole: str
    stem: str  # what comes before a number or a subtitle
    is_numbered: bool

    @staticmethod
    def of(name: str) -> "_Title":
        whole = _plain(name)
        head = _plain(parts(name)[0]) if ":" in name or " - " in name else whole
        if found := _NUMBERED.match(whole) or _NUMBERED.match(head):
            return _Title(whole, min(found[1], head, key=len), True)
        found = _AND_THE.match(head) if " and the " in head else None
        return _Title(whole, found[1] if found else head, False)

    def clues(self, rare: set[str]) -> Iterator[tuple[str, Clue]]:
        """The keys under which an earlier film of its series may be found, the surest first."""
        if self.stem != self.whole:
            yield self.stem, NUMBER if self.is_numbered else SUBTITLE
        if found := _AGAIN.fullmatch(self.stem):
            yield found[1] or found[2], SUBTITLE
        words = self.whole.split() or [""]
        for length in range(len(words) - 1, 1, -1):
            for some in (words[:length], words[-length:]):
                if some[-1] not in _JOINING:
                    yield " ".join(some), LONGER_TITLE
        yield from ((word, RARE_WORD) for word in (words[0].removesuffix("s"), words[-1]) if word in rare)


def _plain(name: str) -> str:
    text = fold(name)
    return text.partition(" ")[2] if text.startswith(_ARTICLES) else text


def _standing(film: Film) -> float:
    return log1p(film.renown) + film.year / _YEARS_FOR_A_FACTOR_OF_E
