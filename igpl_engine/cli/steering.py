"""The options that steer a list, and how a list is printed."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from igpl_engine.cli.options import Fields, text_option
from igpl_engine.cli.output import say, show
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    import pandas as pd

    from igpl_engine.core.dataset import Dataset
    from igpl_engine.recommend.filters import Filters

ListFormat = Literal["table", "csv", "json", "letterboxd"]
ListFormatOption = Annotated[ListFormat, Option(help="How the list is printed. Letterboxd imports the last.")]
LengthOption = Annotated[int, Option("-n", min=1, max=1_000_000, metavar="N", help="The list's length.")]
LinksOption = Annotated[bool, Option("--links", help="Add each film's address on Letterboxd and IMDb.")]

_TITLES_NAMED = 10


def item_options(
    only: Annotated[list[str] | None, text_option("IDS|FILE", "Keep only these items. Repeatable.")] = None,
    without: Annotated[list[str] | None, text_option("IDS|FILE", "Drop these items. Repeatable.")] = None,
    genres: Annotated[
        list[str] | None, text_option("NAME", "Keep this genre. Repeatable.", "--genre")
    ] = None,
    without_genres: Annotated[
        list[str] | None, text_option("NAME", "Drop this genre. Repeatable.", "--without-genre")
    ] = None,
    from_year: Annotated[int | None, text_option("YEAR", "Keep items of this year or later.")] = None,
    to_year: Annotated[int | None, text_option("YEAR", "Keep items of this year or earlier.")] = None,
    new_releases: Annotated[
        bool, Option("--new-releases", help="Keep items of the catalogue's last two years.")
    ] = False,
    min_runtime: Annotated[int | None, text_option("MINUTES", "Keep items at least this long.")] = None,
    max_runtime: Annotated[int | None, text_option("MINUTES", "Keep items at most this long.")] = None,
    min_ratings: Annotated[int | None, text_option("N", "Keep items with at least N users.")] = None,
) -> None:
    """The fields of Filters that concern the items alone."""


def person_options(
    discovery: Annotated[float | None, text_option("0..1", "From well known (0) to hidden gems (1).")] = None,
    watchlist: Annotated[
        Literal["include", "only", "exclude"] | None, Option(help="What to do with the watchlist's items.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Offer what is in the history, too.")] = False,
    whole_series: Annotated[
        bool, Option("--whole-series", help="Give each film of a series a place of its own.")
    ] = False,
    recency: Annotated[float | None, text_option("0..1", "From all-time (0) to recent taste (1).")] = None,
) -> None:
    """The other fields of Filters."""


def settle_filters(fields: Fields, dataset: "Dataset", format: ListFormat, links: bool) -> "Filters":
    """Read the lists of items, and refuse what the data cannot serve before the wait for torch."""
    from igpl_engine.recommend.filters import Catalogue, Filters

    if (format == "letterboxd" or links) and not dataset.is_films:
        raise IgplError(f"Letterboxd and IMDb are for films, and {dataset.name} is not known to hold films.")
    named: Fields = {
        name: named_items(fields[name], dataset) for name in ("only", "without") if name in fields
    }
    filters = Filters(**fields | named)
    Catalogue(dataset.items).passing(filters)
    return filters


def named_items(values: list[str], dataset: "Dataset") -> list[str]:
    """Each value is an id, a file of ids or titles, or ids with commas between. The unknown are named."""
    from igpl_engine.profiles.lists import read_list
    from igpl_engine.recommend.requests import look_up, skipped_in_words

    items = []
    for value in values:
        if value in dataset.item_ids:
            items.append(value)
        elif os.path.exists(value):  # noqa: PTH110 (it never raises)
            listed = read_list(value, dataset)
            items += listed.items
            if missing := listed.missing:
                more = f" and {len(missing) - _TITLES_NAMED:,} more" * (len(missing) > _TITLES_NAMED)
                say(f"{value}: skipped, with no sure match: {'; '.join(missing[:_TITLES_NAMED])}{more}.")
        else:
            found = look_up(dataset, value.split(","))
            items += dataset.item_ids[found.known].tolist()
            if found.unknown:
                say(f"{skipped_in_words(found.unknown)} Nor is there a file of that name.")
    return items


def say_if_short(frame: "pd.DataFrame", n: int, filters: "Filters") -> None:
    if len(frame) < n:
        advice = " Loosen the filters for more." if filters.narrows else ""
        say(f"Only {len(frame):,} item(s) are left to recommend.{advice}")


def show_list(frame: "pd.DataFrame", dataset: "Dataset", format: ListFormat, links: bool = False) -> None:
    from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE, YEAR
    from igpl_engine.data.profile_export import letterboxd_csv
    from igpl_engine.recommend.details import with_details

    if format == "letterboxd":
        sys.stdout.write(letterboxd_csv(frame[ITEM], dataset))
        sys.stdout.flush()
        return
    frame = with_details(frame, dataset, links)
    if format == "table":  # for people; programs find the new columns last
        if YEAR in frame:
            frame.insert(frame.columns.get_loc(TITLE) + 1, YEAR, frame.pop(YEAR))
        if IMDB_ID in frame and frame[IMDB_ID].isna().all():
            del frame[IMDB_ID]
    show(frame, format)
