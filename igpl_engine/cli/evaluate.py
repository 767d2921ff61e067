"""igpl evaluate: how far a model can be trusted on a data set."""

from typing import Annotated, Literal

from typer import Option

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    FormatOption,
    ModelOption,
    open_dataset,
    open_model,
    table_options,
    text_option,
    with_options,
)
from igpl_engine.cli.output import progress, say, show

_SPLIT = (
    "What is hidden: random pairs, all after one moment in time, each user's last events, or the test split. "
    "[default: test where there is one, else what suits each task]"
)
_TASK = (
    "new (items), again (the next basket), next (click), basket (bought together) or cold (items with no "
    "events). It may be repeated. [default: all that the table supports]"
)


@with_options(table=table_options)
def evaluate(
    *,
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    task: Annotated[list[str] | None, text_option("NAME", _TASK)] = None,
    split: Annotated[Literal["random", "time", "last", "test"] | None, Option(help=_SPLIT)] = None,
    test: Annotated[str | None, text_option("FILE", "A table of test events, like the data set's.")] = None,
    method: Annotated[
        list[str] | None, text_option("NAME", "A further method to set beside the model, such as als.")
    ] = None,
    users: Annotated[
        int | None,
        Option(min=0, metavar="N", help="The most users whose lists are judged. [default: enough]"),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Decides the hidden pairs and the users.")] = 0,
    format: FormatOption = "table",
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """Ask each question that the table supports, and say whether the model is ahead of simple rivals."""
    data, loaded = open_dataset(dataset, table), open_model(model)
    from igpl_engine.evaluation import evaluate as evaluation
    from igpl_engine.evaluation.tasks import TASKS

    with progress("Judging", "%") as on_progress:
        result = evaluation.evaluate(
            data,
            loaded,
            tasks=task or (),
            split=split,
            test=test,
            methods=method or (),
            users=users,
            seed=seed,
            device=device,
            on_progress=on_progress,
        )
    say(*result.notes)
    if format != "table":
        show(result.table, format)
    for name, answer in result.tasks.items():
        say(f"{TASKS[name].title} ({name}): {TASKS[name].question}", answer.basis)
        if format == "table":
            show(answer.table.drop(columns="task"), format)
        say(answer.verdict, "")
    say(*filter(None, [result.advice]))
