"""igpl datasets download, and igpl datasets install."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

from igpl_engine.cli.output import progress, say
from igpl_engine.errors import IgplError

PrepareOption = Annotated[
    bool, Option(help="Work out what lists on `films` need now, and not at its first list.")
]


def download(
    names: Annotated[
        list[str],
        Argument(metavar="NAME...", help="Names that `igpl datasets` lists. `films` gets ml-32m and imdb."),
    ],
    prepare: PrepareOption = True,
) -> None:
    """Download named data sets or IMDb's films. Run it again to go on after a cut, or to refresh IMDb's."""
    from igpl_engine.datasets.downloads.getting import find_download
    from igpl_engine.recommend.updating import spelled_out

    wanted: dict[str, list[str]] = {}
    for one in map(find_download, spelled_out(names)):
        if one.is_needed:
            size = f", about {one.megabytes:,} MB" if one.megabytes else ""
            say(f"Downloading {one.name}{size}. {one.terms}")
            wanted[one.name] = []
        else:
            say(f"{one.name} is installed already.")
    if wanted:
        _update(wanted, prepare)


def install(
    name: Annotated[str, Argument(metavar="NAME", help="A name that `igpl datasets` lists.")],
    files: Annotated[list[str], Argument(metavar="FILE...", help="Its zip, its folder or its files.")],
    prepare: PrepareOption = True,
) -> None:
    """Install a named data set or IMDb's films from files that you fetched yourself."""
    from igpl_engine.recommend.updating import spelled_out

    if len(parts := spelled_out([name])) > 1:
        raise IgplError(f"{name} is made of {' and '.join(parts)}. Install each of those by its own name.")
    _update({parts[0]: files}, prepare)


def _update(wanted: Mapping[str, Sequence[str]], prepare: bool) -> None:
    from igpl_engine.datasets.downloads.getting import find_download
    from igpl_engine.films.imdb.copies import CREDIT, IMDB, latest_copy
    from igpl_engine.films.imdb.files import NAMES, PRINCIPALS
    from igpl_engine.recommend.updating import Step, update
    from igpl_engine.runtime.paths import data_dir

    labels = {"fetch": "{}", "install": "Checking {}", "prepare": "Preparing {}"}
    bars: dict[tuple[str, str], Callable[[int, int | None], None]] = {}

    def on_step(step: Step) -> None:
        if step[:2] not in bars:
            stack.close()
            is_bytes, label = step.stage == "fetch", labels[step.stage].format(step.name)
            if not is_bytes:
                say(f"{label}…")
            bar = progress(label, "B" if is_bytes else "step", unit_scale=is_bytes)
            bars[step[:2]] = stack.enter_context(bar)
        bars[step[:2]](step.done, step.total)

    with ExitStack() as stack:
        failures = update(wanted, on_step, prepare)
    for name in (name for name in wanted if name not in failures):
        say(f"{name} is installed in {data_dir() / name}.", *([CREDIT] if name == IMDB else []))
        if name == IMDB and (copy := latest_copy()) and not copy.has_people:
            say(f"Add {PRINCIPALS} and {NAMES} for casts and names, which fit new films to a taste.")
    for name in (name for name in failures if not wanted[name]):
        addresses = find_download(name).addresses
        failures[name] += (
            f" Try again, or get {' and '.join(addresses)} in a browser and run "
            f"`igpl datasets install {name} {'FOLDER' if len(addresses) > 1 else 'FILE'}`."
        )
    if failures:
        raise IgplError(" ".join(failures.values()))
