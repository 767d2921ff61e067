"""The forms of a title that stay the same however a site or a person spells it."""

import html
import re
import unicodedata
from collections.abc import Callable
from numbers import Integral

import pyarrow as pa
import pyarrow.compute as pc

_ARTICLES = frozenset({"the", "a", "an", "le", "la", "les", "l", "el", "los", "las", "il", "der", "das"})
_TRAILING_ARTICLE = re.compile(
    r"^(.+), (the|an?|l[aeo]s?|l'|el|il|i|gli|un[aeo]?|der|die|das|eine?|de[nt]?|het|en|os?|as)(?=$|:)", re.I
)
_BRACKETS = re.compile(r"\s[(\[]([^()\[\]]*)[)\]]")
_ALSO_KNOWN_AS = re.compile(r"^a\.?k\.?a\.?\s+", re.I)
_YEAR_IN_BRACKETS = re.compile(r"(?<=\S)\s?[(\[]((?:18|19|20)\d\d)(?:[-–]\d{0,4})?[)\]]$")
_BREAK = re.compile(r":\s|\s[-–—]+\s|,? or[,:]? (?=[A-Z])|\.\.\.\s")
_MAKER = re.compile(r"^(?!The |An? )(?:[^\s:]+ ){1,3}?(?:[A-Z]\S*(?:['’]s|s['’])|[Pp]resents:?) (.+)")
_WORD = re.compile(r"[^\W_]+")
_ENTITY = re.compile(r"&#?\w{1,8};")
_MARKS = re.compile("[\u0300-\u036f]")
_ELISION = re.compile(r"^l['’]", re.I)
_FRACTION = re.compile("(?=[²³¼½¾⅓⅔])")
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "’": "", "‘": ""}
)

_NUMBERS = {
    word: str(number)
    for words in (
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty",
        "i ii iii iv v vi vii viii ix x xi xii xiii",
    )
    for number, word in enumerate(words.split(), 1)
}
_SPELLINGS = _NUMBERS | {
    **{"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th", "sixth": "6th"},
    **{"thirty": "30", "forty": "40", "fifty": "50", "sixty": "60", "seventy": "70", "eighty": "80"},
    **{"doctor": "dr", "mister": "mr", "saint": "st", "versus": "vs", "brothers": "bros", "n": "and"},
}
_COUNTERS = frozenset({"part", "pt", "chapter", "volume", "vol", "episode", "no"})

# Names that the quick paths below leave to `fold` and `words`.
_NOT_PLAIN = r"[^ -~]|&.*;"
_ODD_START = r"(?i)^l'|, \S{1,4}(:|$)"
_RESPELT = rf"\b({'|'.join(_SPELLINGS)})\b|\b({'|'.join(_COUNTERS)}) \d"
MAY_HAVE_PARTS = r"[:'’]|[-–—]\s| or|\.\.\.|resents"


def fold(text: str) -> str:
    """Lower-case words with no accents or punctuation, joined by single spaces."""
    if "&" in text and ";" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKD", _FRACTION.sub(" ", text))
        text = _MARKS.sub("", text).casefold().translate(_PLAIN_LETTERS)
    return " ".join(_WORD.findall(text.lower().replace("'", "").replace("&", " and ")))


def words(name: str) -> tuple[str, ...]:
    """The words that tell a name from others: "The Godfather, Part II" gives ("godfather", "2")."""
    kept: list[str] = []
    for word in _article_and_words(name)[1]:
        word = _SPELLINGS.get(word, word)
        if len(kept) > 1 and kept[-1] in _COUNTERS and word.isdigit():
            kept.pop()
        kept.append(word)
    return tuple(kept)


def fold_all(texts: list[str]) -> list[str]:
    """`fold` of each text, several times as fast."""
    column = pa.array(texts, pa.string())
    return _mended(_fold_plain(column), pc.match_substring_regex(column, _NOT_PLAIN), texts, fold)


def spell_all(texts: list[str]) -> list[str]:
    """The `words` of each name, joined by spaces, several times as fast."""
    column = pa.array(texts, pa.string())
    folded = _fold_plain(column)
    is_odd = pc.or_(
        pc.match_substring_regex(column, f"{_NOT_PLAIN}|{_ODD_START}"),
        pc.match_substring_regex(folded, _RESPELT),
    )
    quick = pc.replace_substring_regex(folded, f"^(?:{'|'.join(_ARTICLES)}) ", "", max_replacements=1)
    return _mended(quick, is_odd, texts, lambda text: " ".join(words(text)))


def _fold_plain(column: pa.Array) -> pa.Array:
    column = pc.replace_substring(pc.replace_substring(pc.ascii_lower(column), "'", ""), "&", " and ")
    # A lone space is left as it is, which spares most names any replacement.
    return pc.ascii_trim(pc.replace_substring_regex(column, "[^a-z0-9]{2,}|[^a-z0-9 ]", " "), " ")


def _mended(quick: pa.Array, is_odd: pa.Array, texts: list[str], exact: Callable[[str], str]) -> list[str]:
    results = quick.to_numpy(zero_copy_only=False).tolist()
    for place in pc.indices_nonzero(is_odd).to_pylist():
        results[place] = exact(texts[place])
    return results


def article(name: str) -> str:
    """The leading article that `words` leaves out, if there is one."""
    return _article_and_words(name)[0]


def _article_and_words(name: str) -> tuple[str, list[str]]:
    if ", " in name:
        name = _TRAILING_ARTICLE.sub(r"\2 \1", name)
    plain = fold(_ELISION.sub("l ", name)).split()
    return (plain[0], plain[1:]) if len(plain) > 1 and plain[0] in _ARTICLES else ("", plain)


def names(title: str) -> list[str]:
    """The title without its brackets, then the alias in each pair of them."""
    if "(" not in title and "[" not in title:
        return [title]
    main, *others = _BRACKETS.split(title)
    aliases = [_ALSO_KNOWN_AS.sub("", alias) for alias in others[::2]]
    return [main + "".join(others[1::2]), *aliases]


def parts(name: str) -> list[str]:
    """A name cut at its colons and dashes, into a title and subtitles."""
    return _BREAK.split(name)


def without_maker(name: str) -> list[str]:
    """What follows the maker's name, if there is one, as in "Monty Python's Life of Brian"."""
    return _MAKER.findall(name)


def split_year(title: str) -> tuple[str, int | None]:
    """Take a bracketed year off the end of a title."""
    found = _YEAR_IN_BRACKETS.search(title)
    return (title[: found.start()], int(found[1])) if found else (title, None)


def with_year(title: str, year: object) -> str:
    """The title with its year in brackets, unless that is unknown or there already."""
    return f"{title} ({year})" if isinstance(year, Integral) and f"({year})" not in title else title
