"""The options that steer a list, and how a list is printed."""

import json
import os
import re
import sys
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option
from typer.core import TyperCommand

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
OffsetOption = Annotated[
    int, Option(min=0, max=1_000_000, metavar="N", help="Skip N items, for a later page.")
]

_TITLES_NAMED = 10
_AGAIN = {"yes": True, "only": "only", "no": False}
_NUMBER = r"-?\d+(?:\.\d+)?"
_EXAMPLES = {
    "where": "brand=Acme, brand!=Zed, price=5..20 or price>=5",
    "at_most": "brand=2",
    "boost": "brand=Acme:1.5",
}


def item_options(
    only: Annotated[list[str] | None, text_option("IDS|FILE", "Keep only these items. Repeatable.")] = None,
    without: Annotated[list[str] | None, text_option("IDS|FILE", "Drop these items. Repeatable.")] = None,
    where: Annotated[
        list[str] | None,
        text_option("COLUMN=VALUE", "Keep these, as in brand=Acme, brand!=Zed or price=5..20. Repeatable."),
    ] = None,
    at_most: Annotated[
        list[str] | None,
        text_option("COLUMN=N", "Give one value at most N places, as in brand=2. Repeatable."),
    ] = None,
    boost: Annotated[
        list[str] | None,
        text_option("COLUMN=VALUE:X", "Multiply these items' odds, as in brand=Acme:1.5. Repeatable."),
    ] = None,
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
    again: Annotated[
        Literal["yes", "only", "no"] | None,
        Option(help="Offer what is in the history too, or only that. With no word after it, yes."),
    ] = None,
    whole_series: Annotated[
        bool, Option("--whole-series", help="Give each film of a series a place of its own.")
    ] = False,
    recency: Annotated[float | None, text_option("0..1", "From all-time (0) to recent taste (1).")] = None,
    order_by: Annotated[
        Literal["liking", "rating", "score"] | None,
        Option(help="What orders --only, --rank or the watchlist."),
    ] = None,
) -> None:
    """The other fields of Filters."""


class WithBareAgain(TyperCommand):
    """Typer has no option whose value may be left out, so `--again` alone gets its value here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], ""], strict=False)
        filled = ["--again=yes" if one == "--again" and after not in _AGAIN else one for one, after in pairs]
        return super().parse_args(ctx, filled)


def filter_fields(options: Fields) -> Fields:
    """The options as Filters takes them. A rule may also be given as the JSON that the service takes."""
    fields = dict(options)
    if "again" in fields:
        fields["again"] = _AGAIN[fields["again"]]
    for name, add in (("where", _add_where), ("at_most", _add_at_most), ("boost", _add_boost)):
        rules: Fields = {}
        for text in fields.get(name, ()):
            try:
                rules.update(json.loads(text)) if text.startswith("{") else add(rules, text)
            except (ValueError, TypeError, AttributeError):
                raise IgplError(f"{text!r} cannot be read. Write it as in {_EXAMPLES[name]}.", name) from None
        fields[name] = rules
    return fields


def _add_where(where: Fields, text: str) -> None:
    if not (found := re.fullmatch(r"\s*(.+?)\s*(!=|>=|<=|=)\s*(.+)", text)):
        raise ValueError(text)
    column, sign, value = found.groups()
    condition = where.setdefault(column, {})
    if sign in (">=", "<="):
        condition["min" if sign == ">=" else "max"] = float(value)
    elif sign == "=" and (ends := re.fullmatch(rf"(?P<min>{_NUMBER})?\.\.(?P<max>{_NUMBER})?", value)):
        condition |= {name: float(end) for name, end in ends.groupdict().items() if end}
    else:
        condition.setdefault("any" if sign == "=" else "not", []).extend(value.split("|"))


def _add_at_most(at_most: Fields, text: str) -> None:
    column, most = text.rsplit("=", 1)
    at_most[column.strip()] = int(most)


def _add_boost(boost: Fields, text: str) -> None:
    if not (found := re.fullmatch(r"\s*(.+?)\s*=(.+)[:=](.+)", text)):
        raise ValueError(text)
    boost.setdefault(found[1], {})[found[2]] = float(found[3])


def settle_filters(fields: Fields, dataset: "Dataset", format: ListFormat, links: bool) -> "Filters":
    """Read the lists of items, and refuse what the data cannot serve before the wait for torch."""
    from igpl_engine.films.links import check_has_links
    from igpl_engine.recommend.columns import column_of
    from igpl_engine.recommend.filters import Filters
    from igpl_engine.recommend.rules.general import Where

    if format == "letterboxd" or links:
        check_has_links(dataset)
    named: Fields = {
        name: named_items(fields[name], dataset) for name in ("only", "without") if name in fields
    }
    filters = Filters(**filter_fields(fields) | named)
    for name, value in Where(dataset, filters).unmatched[:_TITLES_NAMED]:
        near = get_close_matches(str(value), map(str, column_of(dataset, name).values[:100_000]), 1)
        say(f"No item has {value!r} in the column {name}." + "".join(f" Perhaps {one!r}?" for one in near))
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
    from igpl_engine.recommend.columns import with_details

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
