"""The options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from igpl_engine.cli.output import Format, announce_compiling, progress, say

if TYPE_CHECKING:
    from igpl_engine.core.dataset import Dataset
    from igpl_engine.networks.model import Model
    from igpl_engine.recommend.recommender import Recommender

Command = Callable[..., None]
Fields = dict[str, Any]

DEFAULT_MODEL = "igpl-plus"  # spelled out, as importing the networks' own constant would slow --help


def text_option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


DatasetOption = Annotated[
    str | None,
    text_option("NAME|PATH", "A named data set, a saved table or a table's file. [default: bundled]"),
]
ModelOption = Annotated[str, Option(metavar="NAME|PATH", help="A name from `igpl models`, or a checkpoint.")]
DeviceOption = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]
FormatOption = Annotated[Format, Option(help="How the result is printed.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace what is already there.")]


def table_options(
    columns: Annotated[str | None, text_option("ROLES", "A table's columns, as item,user,-,rating.")] = None,
    user: Annotated[str | None, text_option("NAME", "A table's column of users.", "--user-column")] = None,
    item: Annotated[str | None, text_option("NAME", "A table's column of items.", "--item-column")] = None,
    rating: Annotated[
        str | None, text_option("NAME", "Its ratings, or - for none.", "--rating-column")
    ] = None,
    timestamp: Annotated[
        str | None, text_option("NAME", "Its column of times.", "--timestamp-column")
    ] = None,
    weight: Annotated[str | None, text_option("NAME", "Its quantities or counts.", "--weight-column")] = None,
    event: Annotated[str | None, text_option("NAME", "Its kinds of event.", "--event-column")] = None,
    order: Annotated[str | None, text_option("NAME", "Its order, with no times.", "--order-column")] = None,
    basket: Annotated[str | None, text_option("NAME", "Its orders' ids.", "--basket-column")] = None,
    title: Annotated[str | None, text_option("NAME", "Its column of item names.", "--title-column")] = None,
    event_weights: Annotated[str | None, text_option("WEIGHTS", "Such as view=1,purchase=5.")] = None,
    scale: Annotated[str | None, text_option("LOW..HIGH", "Its lowest and highest rating.")] = None,
    unrated: Annotated[str | None, text_option("NUMBER", 'Its value that means "not rated".')] = None,
    guest: Annotated[str | None, text_option("ID", "The id that all its guests share, or -.")] = None,
    decimal: Annotated[str | None, text_option("MARK", "Its decimal mark: a point or a comma.")] = None,
    dates: Annotated[str | None, text_option("ORDER", "Its dates: day-first or month-first.")] = None,
    sheet: Annotated[str | None, text_option("NAME", "Its sheet, in a workbook.")] = None,
    encoding: Annotated[str | None, text_option("NAME", "Its text's encoding, such as cp1251.")] = None,
    item_names: Annotated[str | None, text_option("FILE", "A table of its items' names and so on.")] = None,
    names_columns: Annotated[str | None, text_option("ROLES", "That one's columns, as item,-,title.")] = None,
) -> None:
    """The fields of TableOptions."""


def with_options(**groups: Callable[..., None]) -> Callable[[Command], Command]:
    """Put a group's options in the place of a command's parameter, which receives those given as a dict."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def gathering(**values: Any) -> None:
            for name, fields in members.items():
                values[name] = {field: value for field in fields if (value := values.pop(field)) is not None}
            command(**values)

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in members.get(name, {name: own}).values()
        ]
        vars(gathering)["__signature__"] = inspect.Signature(parameters)
        gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return gathering

    return decorate


def open_dataset(source: str | None, table: Fields) -> "Dataset":
    """Load a data set, and report what became of the rows of a user's table."""
    from igpl_engine.data.loading import load_dataset

    dataset = load_dataset(source, **table)
    if dataset.report:
        sizes = (
            f"{len(dataset.arrays.rated()):,} ratings from {dataset.scale.low:g} to {dataset.scale.high:g}"
        )
        sizes = sizes if dataset.has_ratings else f"{len(dataset.arrays):,} events with no ratings"
        say(f"{dataset.name}: {sizes}. {' '.join(dataset.report.lines())}")
    return dataset


def open_model(name: str) -> "Model":
    """Load a model. This is where torch is imported, so a command calls it after its other checks."""
    from igpl_engine.networks.library import find_model, read_card

    read_card(find_model(name))
    from igpl_engine.networks.checkpoint import load_model

    announce_compiling()
    return load_model(name)


def open_recommender(dataset: "Dataset", model: str, device: str, lists: bool = False) -> "Recommender":
    """For `lists`, the signals are worked out now, with progress."""
    loaded = open_model(model)
    from igpl_engine.recommend.recommender import Recommender

    with progress("Working out the signals", " steps") as on_progress:
        recommender = Recommender(dataset, loaded, device, on_progress=on_progress)
        return recommender.ready() if lists else recommender
