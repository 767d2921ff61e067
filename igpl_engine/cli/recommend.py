"""igpl recommend: a list for one person, for a group, or for every user of a data set."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    ModelOption,
    OverwriteOption,
    open_dataset,
    open_recommender,
    table_options,
    text_option,
    with_options,
)
from igpl_engine.cli.output import INTERRUPTED, progress, say
from igpl_engine.cli.steering import (
    LinksOption,
    ListFormatOption,
    OffsetOption,
    filter_fields,
    item_options,
    named_items,
    person_options,
    say_if_short,
    settle_filters,
    show_list,
)
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_FOR_ONE = "--how-well is for one person. Leave it out for a group."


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


@with_options(steering=item_options, taste=person_options, reading=file_options, table=table_options)
def recommend(
    *,
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE", help="A site's export, a list of title,rating, or item ids from the oldest on."
        ),
    ] = None,
    users: Annotated[list[str] | None, text_option("ID", "A user of the data set.", "--user")] = None,
    profiles: Annotated[
        list[str] | None, text_option("NAME", "A profile saved in the app.", "--profile")
    ] = None,
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    n: Annotated[
        int | None, Option("-n", min=1, max=1_000_000, metavar="N", help="The list's length. [default: 10]")
    ] = None,
    offset: OffsetOption = 0,
    format: ListFormatOption = "table",
    links: LinksOption = False,
    reasons: Annotated[bool, Option("--reasons", help="Name what speaks for and against each item.")] = False,
    exact: Annotated[bool, Option("--exact", help="Score every item instead of a shortlist.")] = False,
    rank: Annotated[str | None, text_option("FILE|IDS", "Put this whole list in the person's order.")] = None,
    how_well: Annotated[bool, Option("--how-well", help="Also say how well the person is known.")] = False,
    steering: Fields,
    taste: Fields,
    reading: Fields,
    all_users: Annotated[bool, Option("--all-users", help="Write every user's list to --out.")] = False,
    out: Annotated[Path | None, text_option("FILE", "A .parquet or .csv file for --all-users.")] = None,
    overwrite: OverwriteOption = False,
    ray: Annotated[str | None, text_option("ADDRESS", "Run --all-users on this Ray cluster.")] = None,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """Recommend from someone's history. Several people get one list for all of them."""
    files, users, profiles = files or [], users or [], profiles or []
    has_files = bool(files or reading.get("seen") or reading.get("wanted"))
    count = has_files + len(users) + len(profiles)
    if all_users and (count or not out):
        raise IgplError("--all-users takes --out FILE, and no FILE, --user or --profile.")
    if all_users and (rank or how_well or links or offset or format == "letterboxd"):
        raise IgplError("--rank, --how-well, --links, --offset and Letterboxd's format are for one list.")
    if not all_users and (out or ray):
        raise IgplError("--out and --ray go with --all-users. To keep one list, use --format csv > FILE.")
    if not (all_users or count):
        raise IgplError("Say whom the list is for: a FILE, --user ID, --profile NAME or --all-users.")
    if count > 1 and how_well:
        raise IgplError(_FOR_ONE)
    if has_files and not os.path.exists(dataset or ""):  # noqa: PTH110 (it never raises)
        # With no table to describe, these can only be FILE's.
        for name in {"scale", "encoding"} & table.keys():
            reading.setdefault(f"file_{name}", table.pop(name))

    from igpl_engine.cli.people import FileOptions, gather_people
    from igpl_engine.recommend.batch import check_request
    from igpl_engine.recommend.filters import Filters

    filters = Filters(**filter_fields(steering | taste))  # a mistake shows before the data is read
    if out:
        check_request(out, filters, overwrite, ray)
    data = open_dataset(dataset, table)
    filters = settle_filters(steering | taste, data, format, links)
    people = gather_people(data, files, users, profiles, FileOptions(**reading))
    if len(people) > 1 and how_well:  # only reading them shows whether several files are one person's
        raise IgplError(_FOR_ONE)
    listed = named_items([rank], data) if rank else []
    if rank and not listed:
        raise IgplError(f"Nothing in {rank} matches the data set {data.name}.")
    recommender, n = open_recommender(data, model, device, lists=True), n or len(listed) or 10
    settings: Fields = {"filters": filters, "exact": exact, "reasons": reasons}
    if out:
        _write_all(recommender, out, settings | {"n": n, "overwrite": overwrite, "ray": ray})
        return
    who, *others = people.values()
    if how_well:
        say(*recommender.how_well(who).lines())
    if others:
        settings["filters"] = filters.ranking(listed, data.has_ratings) if rank else filters
        frame = recommender.recommend_together(people, n, offset=offset, **settings)
    elif rank:
        frame = recommender.rank(who, listed, filters=filters, reasons=reasons)[offset : offset + n]
    else:
        frame = recommender.recommend(who, n, offset=offset, **settings)
    say_if_short(frame, n, filters)
    show_list(frame, data, format, links)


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
