"""What sets a catalogue of films apart from any other, as data. No score depends on it."""

from typing import NamedTuple

from igpl_engine.core.dataset import Dataset

SERIES, PEOPLE = "series", "people"
_EXAMPLE_FILMS = b"""title,year,rating (0.5-5)
Alien,1979,5
Blade Runner,1982,5
2001: A Space Odyssey,1968,4.5
Fargo,1996,4.5
The Shining,1980,4
Brazil,1985,4.5
Spirited Away,2001,5
Memento,2000,4
Pretty Woman,1990,2
Batman Forever,1995,1
"""


class Kind(NamedTuple):
    noun: str = "item"
    genres: str = "categories"
    columns: tuple[str, ...] = ()  # that rules may name, besides those of `Dataset.items`
    is_on_film_sites: bool = False  # so it has links, posters and a list for Letterboxd
    exports: str = ""  # the sites from which a person may bring a history
    list_file: str = "a file"
    pasted: str = "Names or ids"
    pasted_example: str | None = None
    example_ratings: bytes = b""


ITEMS = Kind()
FILMS = Kind(
    noun="film",
    genres="genres",
    columns=(SERIES, PEOPLE),
    is_on_film_sites=True,
    exports="Letterboxd, IMDb, Trakt, Simkl, Netflix, MovieLens, TMDB or Criticker",
    list_file="a list exported from Letterboxd or IMDb",
    pasted="Titles",
    pasted_example="Heat (1995)\nParis, Texas\nSpirited Away",
    example_ratings=_EXAMPLE_FILMS,
)


def kind_of(dataset: Dataset) -> Kind:
    return FILMS if dataset.is_films else ITEMS
