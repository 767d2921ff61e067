"""igpl models: the shipped models and the user's own."""

from typing import Annotated

import typer
from typer import Argument

from igpl_engine.cli.options import FormatOption
from igpl_engine.cli.output import say, show
from igpl_engine.errors import IgplError

_COLUMNS = ["name", "architecture", "trained_on", "validation_rmse", "validation_ndcg", "path"]

app = typer.Typer()

Own = Annotated[str, Argument(metavar="NAME", help="A model that you trained, as `igpl models` lists it.")]


@app.callback(invoke_without_command=True)
def models(context: typer.Context, format: FormatOption = "table") -> None:
    """List the models, and rename or delete your own."""
    if not context.invoked_subcommand:
        list_cards(format)


@app.command("list")
def list_cards(format: FormatOption = "table") -> None:
    """List the models that --model takes by name."""
    import pandas as pd

    from igpl_engine.networks.library import list_models, read_card

    rows = []
    for name, path in list_models().items():
        try:
            card = read_card(path)
        except IgplError as error:
            say(error.message)
            continue
        figures = (card.validation.get(figure, float("nan")) for figure in ("rmse", "ndcg"))
        rows.append((name, card.design.architecture, card.data.name, *figures, str(path)))
    show(pd.DataFrame(rows, columns=_COLUMNS), format)


@app.command()
def rename(name: Own, new_name: Annotated[str, Argument(metavar="NEW_NAME")]) -> None:
    """Give a model that you trained another name."""
    from igpl_engine.networks.trained import rename_model

    say(f"Renamed {name} to {rename_model(name, new_name)}.")


@app.command()
def delete(name: Own) -> None:
    """Delete a model that you trained."""
    from igpl_engine.networks.trained import delete_model

    delete_model(name)
    say(f"Deleted {name}.")
