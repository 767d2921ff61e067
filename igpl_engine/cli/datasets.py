"""igpl datasets: the named data sets and the user's saved tables."""

from typing import Annotated

import typer
from typer import Argument

from igpl_engine.cli.options import (
    Fields,
    FormatOption,
    OverwriteOption,
    open_dataset,
    table_options,
    with_options,
)
from igpl_engine.cli.output import progress, say, show

app = typer.Typer()

Named = Annotated[str, Argument(metavar="NAME", help="A name that `igpl datasets` lists.")]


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
    from igpl_engine.datasets.named import NAMED

    rows = [
        (one.name, one.ratings, one.last_year, "installed" if one.installed else "not installed", one.terms)
        for one in NAMED.values()
    ]
    rows += [
        (one.name, one.ratings, None, "unreadable" if one.problem else "saved", one.problem or "Your own.")
        for one in Library().tables()
    ]
    frame = pd.DataFrame(rows, columns=["name", "ratings", "last_year", "status", "terms"])
    show(frame.astype({"last_year": "Int64"}), format)


@app.command()
def download(name: Named) -> None:
    """Download a named data set, check its hash and install it."""
    from igpl_engine.datasets import downloads
    from igpl_engine.datasets.named import find_named

    entry = find_named(name)
    with progress(entry.name, "B", unit_scale=True) as on_progress:
        folder = downloads.download(name, on_progress)
    say(f"{entry.name} is installed in {folder}.", entry.terms)


@app.command()
def install(
    name: Named, file: Annotated[str, Argument(metavar="FILE", help="Its zip, folder or .mat file.")]
) -> None:
    """Install a named data set from a file that you fetched yourself."""
    from igpl_engine.datasets import downloads

    say(f"{name} is installed in {downloads.install(name, file)}.")


@app.command()
@with_options(table=table_options)
def save(
    *,
    name: Annotated[str, Argument(metavar="NAME", help="The name that --dataset will take.")],
    source: Annotated[str, Argument(metavar="SOURCE", help="A table's file, or a data set to copy.")],
    overwrite: OverwriteOption = False,
    table: Fields,
) -> None:
    """Keep a table under a name, so that its options need no repeating."""
    from igpl_engine.data.library import Library

    say(f"Saved as {Library().save(name, open_dataset(source, table), overwrite).name}.")


@app.command()
@with_options(table=table_options)
def add(
    *, name: Named, file: Annotated[str, Argument(metavar="FILE", help="A table of ratings.")], table: Fields
) -> None:
    """Add ratings to a saved table. They take effect with no retraining."""
    from igpl_engine.data.library import Library
    from igpl_engine.datasets.table_options import TableOptions

    dataset = Library().add_ratings(name, file, TableOptions(**table))
    say(*dataset.report.lines() if dataset.report else (), f"{name} has {len(dataset.arrays):,} ratings.")


@app.command()
def delete(name: Named) -> None:
    """Delete a saved table, with the ratings that were added to it."""
    from igpl_engine.data.library import Library

    Library().delete(name)
    say(f"Deleted {name}.")
