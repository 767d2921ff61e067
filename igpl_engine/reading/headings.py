"""The one vocabulary: which heading names which role, in tables, files of item names and profiles."""

import re
import unicodedata

from igpl_engine.core.columns import (
    AVERAGE_RATING,
    BASKET,
    GENRES,
    IMDB_ID,
    ITEM,
    POPULARITY,
    RATING,
    RUNTIME,
    TIMESTAMP,
    TITLE,
    USER,
    WEIGHT,
    YEAR,
)

EVENT = "event"
ORDER = "order"
ORIGINAL_TITLE = "original_title"
MEDIUM = "medium"
LIST = "list"
SEEN = "seen"
SCALE = "scale"
CATALOGUE = "catalogue"

_PEOPLE = (
    "user|customer|reviewer|member|person|rater|client|reader|listener|viewer|visitor|account|profile|buyer|"
    "shopper|player|household|kunden?|nutzer|benutzer|utilisateur|usuario|cliente|utente|klant"
)
_THINGS = (
    "item|movie|film|product|book|anime|joke|song|track|artist|album|game|business|article|recipe|show|"
    "artikel|produkt|produit|producto|produto|prodotto|articulo"
)
_BASKETS = "order|invoice|basket|transaction|receipt|cart|bestell(ung)?|rechnungs?|auftrags?|commande|pedido"
_KEY = "(ids?|idx|no|nr|number|nummer|key|code)"
_REMARK = re.compile(r":(token|float)(_seq)?$|(?<=.)[(\[/].*|\bout of\b.*|\s-?\d+\s*(?:[-–]|to)\s*\d+$", re.S)

# For each role, the names that it goes by. An earlier pattern wins, so TMDB's "Your Rating" beats its
# "Rating", which is the community's. An earlier role gets a heading that two roles share.
HEADINGS = {
    USER: [
        f"user{_KEY}",
        f"({_PEOPLE}){_KEY}|uid",
        "user",
        _PEOPLE + "|username",
        f"({_PEOPLE})?email",
        f"({_PEOPLE})name",
    ],
    ITEM: [
        f"item{_KEY}",
        f"({_THINGS}){_KEY}|iid|isbn(10|13)?|(parent)?asin|(lineitem)?sku|stockcode",
        "item",
        _THINGS,
    ],
    RATING: [
        "(user|your|my)(rating|score)|yourated",
        "ratings?",
        f"({_THINGS}|review|star|overall)(rating|score)|ratings?(value|stars|\\d+|outof\\d+)",
        "score|stars|overall|bewertung|sterne|puntuacion|valoracion",
        "rate|grade|vote|mark|points|note|nota|voto",
    ],
    TIMESTAMP: [
        "watched(date|at|on)|datewatched",
        "timestamp(ms)?|unix(review)?time",
        "(rating|review|order|invoice|purchase|event|transaction)?(date|datetime)|daterated|"
        "(rat|creat|purchas|play|view)edat|datum|fecha",
        "(rating|review|order|purchase|event)?time(stamp)?|ts|zeit",
    ],
    WEIGHT: [
        "(lineitem)?quantity|qty|menge|anzahl|quantite|cantidad",
        "(play|listen|view|click|purchase|visit)(s|counts?)|(num|n)(plays|views|clicks|purchases)|counts?|"
        "(hours|minutes)played|playtime(forever)?|hours|frequency|units",
        "weight|clicked|purchased|bought",
    ],
    EVENT: ["(event|action|behaviou?r|interaction)(type|name|kind)?", "type|kind|activity"],
    BASKET: [f"({_BASKETS})(ids?|key)", f"({_BASKETS})({_KEY}|name|ref(erence)?)", "invoice|basket|receipt"],
    ORDER: ["order|position|seq|sequence|step", f"order{_KEY}"],
    IMDB_ID: ["t?const|imdbid", f"(({_THINGS})?ids)?imdb"],
    TITLE: [
        f"({_THINGS})?title",
        f"({_THINGS})name|titlename|lineitemname",
        "titles|titel|titre|titulo|titolo|bezeichnung|artikelbezeichnung",
        f"name|nom|nombre|nome|{_THINGS}|films|movies|pelicula|filme",
        f"({_THINGS})?description|beschreibung",
    ],
    ORIGINAL_TITLE: ["originaltitle"],
    YEAR: [
        f"(release|publication|{_THINGS})?year|year(of(release|publication)|released)|jahr|annee|ann?o|jaar",
        "released|releasedate",
    ],
    GENRES: ["genres?", f"({_THINGS})?categor(y|ies)(name|code)?|kategorie|categori[ea]|warengruppe"],
    POPULARITY: ["popularity", "members|(num)?votes|(vote|ratings?|reviews?)count|numratings|sales|sold"],
    AVERAGE_RATING: [
        "(average|avg|mean)(user|review|star)?(rating|score|vote|stars)|(rating|vote|review)s?(average|avg)",
        f"({_THINGS}|imdb|reviews?|star|customer|user)(rating|score)|rating|stars|bewertung",
        "score",
    ],
    RUNTIME: ["runtime(minutes|mins)?"],
    MEDIUM: ["titletype", "type"],
    LIST: ["list", "status|shelf"],
    SEEN: ["seen|watched"],
    SCALE: ["scale"],
    CATALOGUE: ["catalogue"],
}
# These words have other meanings too ("Note" is a rating in French and German), so the cells must agree.
VAGUE = {RATING: HEADINGS[RATING][-1]} | {
    role: "|".join(HEADINGS[role]) for role in (WEIGHT, ORDER, AVERAGE_RATING)
}
# A heading that is none of those names may still hint at a role by its words, as "user_pseudo_id" does.
HINT = 10  # the rank of the first hint; the names come before it
_KEY_WORD = "(ids?|uuid|guid|key|code|no|nr|number|hash|ref|token|uri)"
_HINTS = {
    USER: [
        rf"\b({_PEOPLE})s? (\w+ )?{_KEY_WORD}$",
        r"\be ?mail( address)?$",
        rf"\b({_PEOPLE}|billing) (\w+ )?name$",
        rf"\b(anonymous|cookie|device|session|visit) ?{_KEY_WORD}$|^session$",
    ],
    ITEM: [rf"\b({_THINGS}|prod|variant|variation)s? {_KEY_WORD}$", r"\b(sku|ean|upc|gtin|barcode)$"],
    TIMESTAMP: [r"\b(timestamp|datetime|time|date|ts|at)\b"],
    WEIGHT: [r"\b(qty|quantity)\b"],
    BASKET: [rf"\b({_BASKETS})s? {_KEY_WORD}$"],
    TITLE: [r"\b(name|title)$", r"\bdesc(ription)?$"],
}
NEVER_A_RATING = re.compile(
    r"rank|position|^n[or]$|^$|runtime|minutes|length|date|time|average|imdb|tmdb|votes|count|id$|year|"
    r"price|preis|prix|cost|amount|total|revenue|basket|session|invoice|store|index|unnamed|split|fold|^age$|"
    r"^order|^seq|^step$"
)


def plain_heading(heading: str) -> str:
    """Without case, accents, punctuation or remarks: "User-ID:token" is "userid", "Note (1-5)" is "note"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", _REMARK.sub("", heading[:200].casefold())))


def suggestion(name: str, role: str) -> float | None:
    """How well a column's name suggests a role, from 0 for its usual name. None if it does not."""
    whole, last = plain_heading(name), plain_heading(name.rpartition(".")[2])
    for rank, pattern in enumerate(HEADINGS[role]):
        if re.fullmatch(pattern, whole):
            return rank
        if re.fullmatch(pattern, last):  # a nested key, as in "items.item_id"
            return rank + 0.5
    words = _words(name)
    return next(
        (rank for rank, hint in enumerate(_HINTS.get(role, ()), HINT) if re.search(hint, words)), None
    )


def is_key(name: str) -> bool:
    """Whether a column's name says that it holds ids or codes, of whatever."""
    return bool(
        re.search(rf"\b({_KEY_WORD}|\wid|sku|ean|upc|gtin|barcode|asin|isbn ?\d*|zip)$", _words(name))
    )


def names_things(name: str) -> bool:
    """Whether a name starts with a word for items, as a sheet "Products" or a column "product_type" does."""
    return bool(re.match(rf"(line )?({_THINGS})[se]?\b", _words(name)))


def lists_items(name: str) -> bool:
    return bool(
        re.search(
            rf"\b({_THINGS}|sku)(s| ids| (id )?(list|seq|sequence))$|^(history|sequence)$", _words(name)
        )
    )


def _words(name: str) -> str:
    """ "userPseudo_ID" is "user pseudo id", and "id_order" is "order id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _REMARK.sub("", name[:200]))
    words = re.findall(r"[^\W_]+", spaced.casefold())
    return " ".join([*words[1:], "id"] if words[:1] == ["id"] else words)


def names_role(heading: str, *roles: str) -> bool:
    """Whether a plain heading is a name for any of these roles."""
    return any(re.fullmatch(pattern, heading) for role in roles for pattern in HEADINGS[role])
