"""The igpl command. Each command imports the engine only when it runs, so help and mistakes are quick."""

import gc
import io
import sys
from collections.abc import Sequence

import typer

from igpl_engine.cli import (
    datasets,
    evaluate,
    experiment,
    items,
    launch,
    models,
    predict,
    recommend,
    serve,
    train,
)
from igpl_engine.cli.output import MISTAKE, say
from igpl_engine.cli.steering import WithBareAgain
from igpl_engine.errors import IgplError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.callback(invoke_without_command=True)(launch.launch)
app.command(cls=WithBareAgain)(recommend.recommend)
app.command()(items.similar)
app.command()(items.bought_together)
app.command()(items.audience)
app.command()(items.starters)
app.command()(predict.predict)
app.command()(serve.serve)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(experiment.experiment)
app.add_typer(models.app, name="models")
app.add_typer(datasets.app, name="datasets")


def run(arguments: Sequence[str] | None = None) -> int:
    """Carry out one command line, and return its exit status."""
    try:
        app(arguments, prog_name="igpl")
    except IgplError as error:
        say(f"Error: {_worded(error, sys.argv[1:] if arguments is None else arguments)}")
        return MISTAKE
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _worded(error: IgplError, arguments: Sequence[str]) -> str:
    """The message, with its option as the flag that the command in these arguments has for it, if any."""
    command = typer.main.get_command(app)
    for word in arguments:
        command = getattr(command, "commands", {}).get(word, command)
    flags = [max(one.opts, key=len) for one in command.params if one.name == error.option]
    return f"{error.message} (option: {flags[0]})" if flags and flags[0].startswith("-") else error.message


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected result is the same file in every locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Importing torch makes a million lasting objects. The collector would walk them again and again
    # as they are made, and once more at exit.
    gc.set_threshold(200_000)
    status = run()
    gc.freeze()
    sys.exit(status)
