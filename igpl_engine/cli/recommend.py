"""igpl recommend: a list for one person, for a group, or for every user of a data set."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    FormatOption,
    ModelOption,
    OverwriteOption,
    open_dataset,
    open_recommender,
    table_options,
    text_option,
    with_options,
)
from igpl_engine.cli.output import INTERRUPTED, progress, say, show
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_FOR_ONE = "--reasons and --exact are for one person's list. Leave them out for a group."


def filter_options(
    only: Annotated[list[str] | None, text_option("ID", "Keep only such items. Repeatable.")] = None,
    without: Annotated[list[str] | None, text_option("ID", "Drop this item. Repeatable.")] = None,
    genres: Annotated[
        list[str] | None, text_option("NAME", "Keep this genre. Repeatable.", "--genre")
    ] = None,
    without_genres: Annotated[
        list[str] | None, text_option("NAME", "Drop this genre. Repeatable.", "--without-genre")
    ] = None,
    from_year: Annotated[int | None, text_option("YEAR", "Keep items of this year or later.")] = None,
    to_year: Annotated[int | None, text_option("YEAR", "Keep items of this year or earlier.")] = None,
    min_ratings: Annotated[int | None, text_option("N", "Keep items with at least N ratings.")] = None,
    discovery: Annotated[float | None, text_option("0..1", "From well known (0) to hidden gems (1).")] = None,
    watchlist: Annotated[
        Literal["include", "only", "exclude"] | None, Option(help="What to do with the watchlist's items.")
    ] = None,
) -> None:
    """The fields of Filters."""


def file_options(
    seen: Annotated[list[str] | None, text_option("FILE", "A list of titles that you have seen.")] = None,
    wanted: Annotated[list[str] | None, text_option("FILE", "A list of titles that you want to see.")] = None,
    one_person: Annotated[bool, Option("--one-person", help="Read every FILE as one person's.")] = False,
    person: Annotated[str | None, text_option("NAME", "Whose rows to read, as of a Netflix account.")] = None,
    file_scale: Annotated[str | None, text_option("LOW..HIGH", "The scale that FILE is rated on.")] = None,
    file_encoding: Annotated[str | None, text_option("NAME", "FILE's encoding, such as cp1251.")] = None,
    all_rows: Annotated[bool, Option("--all-rows", help="Name every row of FILE that is not used.")] = False,
) -> None:
    """The fields of people.FileOptions."""


@with_options(steering=filter_options, reading=file_options, table=table_options)
def recommend(
    *,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE", help="A site's export, or a list of title,rating or item,rating."),
    ] = None,
    users: Annotated[list[str] | None, text_option("ID", "A user of the data set.", "--user")] = None,
    profiles: Annotated[
        list[str] | None, text_option("NAME", "A profile saved in the app.", "--profile")
    ] = None,
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    n: Annotated[int, Option("-n", min=1, max=1_000_000, metavar="N", help="The list's length.")] = 10,
    format: FormatOption = "table",
    reasons: Annotated[bool, Option("--reasons", help="Name the ratings for and against each item.")] = False,
    exact: Annotated[bool, Option("--exact", help="Score every item instead of a shortlist.")] = False,
    steering: Fields,
    reading: Fields,
    all_users: Annotated[bool, Option("--all-users", help="Write every user's list to --out.")] = False,
    out: Annotated[Path | None, text_option("FILE", "A .parquet or .csv file for --all-users.")] = None,
    overwrite: OverwriteOption = False,
    ray: Annotated[str | None, text_option("ADDRESS", "Run --all-users on this Ray cluster.")] = None,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """Recommend from someone's ratings. Several people get one list for all of them."""
    files, users, profiles = files or [], users or [], profiles or []
    has_files = bool(files or reading.get("seen") or reading.get("wanted"))
    count = has_files + len(users) + len(profiles)
    if all_users and (count or not out):
        raise IgplError("--all-users takes --out FILE, and no ratings file, --user or --profile.")
    if not all_users and (out or ray):
        raise IgplError("--out and --ray go with --all-users. To keep one list, use --format csv > FILE.")
    if not (all_users or count):
        raise IgplError(
            "Say whom the list is for: a FILE of ratings, --user ID, --profile NAME or --all-users."
        )
    if count > 1 and (reasons or exact):
        raise IgplError(_FOR_ONE)
    if has_files and not os.path.exists(dataset or ""):  # noqa: PTH110 (it never raises)
        for name in {
            "scale",
            "encoding",
        } & table.keys():  # with no table to describe, they can only be FILE's
            reading.setdefault(f"file_{name}", table.pop(name))

    from igpl_engine.cli.people import FileOptions, gather_people
    from igpl_engine.recommend.batch import check_request
    from igpl_engine.recommend.filters import Catalogue, Filters

    filters = Filters(**steering)
    if out:
        check_request(out, filters, overwrite, ray)
    data = open_dataset(dataset, table)
    Catalogue(data.items).passing(filters)  # refuses an unknown genre before the wait for torch
    people = gather_people(data, files, users, profiles, FileOptions(**reading))
    if len(people) > 1 and (reasons or exact):  # only the files' contents say how many people they are
        raise IgplError(_FOR_ONE)
    recommender = open_recommender(data, model, device)
    settings: Fields = {"filters": filters, "exact": exact, "reasons": reasons}
    if out:
        _write_all(recommender, out, settings | {"n": n, "overwrite": overwrite, "ray": ray})
        return
    if len(people) > 1:
        frame = recommender.recommend_together(people, n, filters=filters)
    else:
        (who,) = people.values()
        frame = recommender.recommend(who, n, **settings)
    if len(frame) < n:
        say(f"Only {len(frame):,} item(s) are left to recommend. Loosen the filters for more.")
    show(frame, format)


def _write_all(recommender: "Recommender", out: Path, settings: Fields) -> None:
    from igpl_engine.recommend.batch import recommend_all

    try:
        with progress("Recommending", " users") as on_progress:
            result = recommend_all(recommender, out, on_progress=on_progress, **settings)
    except KeyboardInterrupt:
        say("Stopped. The finished lists are kept, and the same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
    resumed = f" {result.resumed:,} of them were done by an earlier run." if result.resumed else ""
    say(f"Wrote {result.rows:,} rows for {result.users:,} users to {out}.{resumed}")
