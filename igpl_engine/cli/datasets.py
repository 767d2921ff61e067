"""igpl datasets: the named data sets and the user's saved tables."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from igpl_engine.cli import downloads
from igpl_engine.cli.options import (
    Fields,
    FormatOption,
    OverwriteOption,
    open_dataset,
    table_options,
    with_options,
)
from igpl_engine.cli.output import inert, say, show
from igpl_engine.errors import IgplError

app = typer.Typer()

Named = Annotated[str, Argument(metavar="NAME", help="A name that `igpl datasets` lists.")]
Ids = Annotated[list[str], Argument(metavar="ITEM...", help="The items' ids.")]
YesOption = Annotated[bool, Option("--yes", "-y", help="Do not ask first, as is done at a terminal.")]


@app.callback(invoke_without_command=True)
def datasets(context: typer.Context, format: FormatOption = "table") -> None:
    """List or download data sets, and keep tables of your own."""
    if not context.invoked_subcommand:
        list_datasets(format)


@app.command("list")
def list_datasets(format: FormatOption = "table") -> None:
    """List the data sets with their size, last year and terms."""
    import pandas as pd

    from igpl_engine.data.library import Library
    from igpl_engine.datasets.named import listed
    from igpl_engine.films.imdb.copies import IMDB, TERMS, latest_copy

    rows = [
        (one.name, one.ratings, one.last_year, "installed" if one.installed else "not installed", one.terms)
        for one in listed()
    ]
    copy = latest_copy()
    status = "not installed" if not copy else "installed" if copy.has_people else "installed without people"
    rows += [(IMDB, 0, None, status, TERMS)]
    rows += [
        (one.name, one.ratings, None, "unreadable" if one.problem else "saved", one.problem or "Your own.")
        for one in Library().tables()
    ]
    frame = pd.DataFrame(rows, columns=["name", "ratings", "last_year", "status", "terms"])
    show(frame.astype({"last_year": "Int64"}), format)


app.command()(downloads.download)
app.command()(downloads.install)


@app.command()
@with_options(table=table_options)
def save(
    *,
    name: Annotated[str, Argument(metavar="NAME", help="The name that --dataset will take.")],
    source: Annotated[str, Argument(metavar="SOURCE", help="A table's file, or a data set to copy.")],
    items: Annotated[
        bool, Option("--items", help="SOURCE lists items, and the table starts with no events.")
    ] = False,
    overwrite: OverwriteOption = False,
    discard: Annotated[
        bool, Option("--discard", help="With --overwrite, discard what was posted to the old table.")
    ] = False,
    table: Fields,
) -> None:
    """Keep a table under a name, so that its options need no repeating."""
    from igpl_engine.data.library import Library
    from igpl_engine.data.saved_tables.catalogue import load_catalogue
    from igpl_engine.reading.tables.options import TableOptions

    library = Library()
    library.check_name(name, overwrite)
    dataset = load_catalogue(source, TableOptions(**table)) if items else open_dataset(source, table)
    try:
        saved = library.save(name, dataset, overwrite, discard=discard)
    except IgplError as error:
        if error.option != "discard" or not _can_ask(yes=False):
            raise
        typer.confirm(inert(f"{error.message} Discard?"), abort=True, err=True)
        saved = library.save(name, dataset, overwrite, discard=True)
    say(f"Saved as {saved.name}.")


@app.command()
@with_options(table=table_options)
def add(
    *,
    name: Named,
    file: Annotated[str, Argument(metavar="FILE", help="A table of ratings or events.")],
    items: Annotated[bool, Option("--items", help="FILE holds items' names and details instead.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    yes: YesOption = False,
    table: Fields,
) -> None:
    """Add ratings, events or items to a saved table. They take effect with no retraining."""
    from igpl_engine.data.library import Library
    from igpl_engine.reading.tables.options import TableOptions

    library, request = Library(), (name, file, TableOptions(**table))
    asks = _can_ask(yes) and not Path(file).is_fifo()  # a pipe can be read only once
    if dry_run or asks:
        say(*(library.preview_items if items else library.preview_ratings)(*request).lines())
        if dry_run:
            say(f"Nothing was added to {name}.")
            return
        typer.confirm("Add this?", abort=True, err=True)
    dataset = (library.add_items if items else library.add_ratings)(*request)
    if dataset.report and not asks:
        say(*dataset.report.lines())
    say(f"{dataset.name} has {len(dataset.arrays):,} {dataset.row_noun}s and {len(dataset.items):,} items.")


@app.command()
def undo(name: Named) -> None:
    """Take back the latest addition to a saved table."""
    from igpl_engine.data.library import Library

    library = Library()
    say(f"Took back {library.undo(name).description}.")
    say(*(f"The next undo would take back {one.description}." for one in library.additions(name)[:1]))


@app.command()
def export(
    name: Named,
    file: Annotated[str, Argument(metavar="FILE", help="The .csv or .parquet file to write.")],
    items: Annotated[bool, Option("--items", help="Write the items' names and details instead.")] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a saved table's rows to a file."""
    from igpl_engine.data.library import Library

    Library().export(name, file, items=items, overwrite=overwrite)
    say(f"Wrote {file}.")


@app.command()
def hide(name: Named, items: Ids) -> None:
    """Keep items out of every list. Their events still count."""
    from igpl_engine.data.library import Library

    Library().hide_items(name, items)
    say(f"Hid {len(items):,} item(s).")


@app.command("show")
def show_again(name: Named, items: Ids) -> None:
    """Let hidden items into lists again."""
    from igpl_engine.data.library import Library

    Library().hide_items(name, items, hidden=False)
    say(f"Lists can hold {len(items):,} item(s) again.")


@app.command()
def remove(name: Named, items: Ids, yes: YesOption = False) -> None:
    """Delete items from a saved table, with their events."""
    from igpl_engine.data.library import Library

    if _can_ask(yes):
        typer.confirm(f"Delete {len(items):,} item(s) and their events for good?", abort=True, err=True)
    Library().delete_items(name, items)
    say(f"Deleted {len(items):,} item(s).")


@app.command()
def forget(
    name: Named, user: Annotated[str, Argument(metavar="USER", help="The user's id.")], yes: YesOption = False
) -> None:
    """Delete one user from a saved table, the copies kept for undo and the caches."""
    from igpl_engine.data.library import Library

    if _can_ask(yes):
        typer.confirm(inert(f"Delete {user!r} for good?"), abort=True, err=True)
    rows = Library().forget_user(name, user)
    say(f"Deleted {user!r} and their {rows:,} row(s)." if rows else f"{name} has no rows of {user!r}.")


@app.command()
def delete(name: Named) -> None:
    """Delete a saved table, with the ratings that were added to it."""
    from igpl_engine.data.library import Library

    Library().delete(name)
    say(f"Deleted {name}.")


def _can_ask(yes: bool) -> bool:
    return not yes and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
