"""What sets a catalogue of films apart from any other, as data. No score depends on it."""

from typing import NamedTuple

from igpl_engine.core.dataset import Dataset

SERIES, PEOPLE = "series", "people"


class Kind(NamedTuple):
    noun: str = "item"
    genres: str = "categories"
    columns: tuple[str, ...] = ()  # that rules may name, besides those of `Dataset.items`
    is_on_film_sites: bool = False  # so it has links, posters and a list for Letterboxd
    exports: str = ""  # the sites from which a person may bring a history
    list_file: str = "a file"
    pasted: str = "Names or ids"
    pasted_example: str | None = None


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
)


def kind_of(dataset: Dataset) -> Kind:
    return FILMS if dataset.is_films else ITEMS
