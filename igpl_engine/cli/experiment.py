"""igpl experiment"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from igpl_engine.cli.options import (
    DeviceOption,
    Fields,
    FormatOption,
    open_dataset,
    table_options,
    text_option,
    with_options,
)
from igpl_engine.cli.output import announce_compiling, progress_bar, say, show

if TYPE_CHECKING:
    from igpl_engine.experiments.plans import Choice
    from igpl_engine.experiments.runner import Step

_NAMES = (
    "benchmark, sparsity, transfer, new-users, clicks, by-time, next-basket, baskets, sessions, new-items or "
    "ablations."
)
_METHODS = "Such as igpl-plus, igmc, shipped, tuned, scratch, ease, als or most-liked."
_VARIANTS = "A percentage in sparsity, a training set in transfer, or an ablation's name."


@with_options(table=table_options)
def experiment(
    name: Annotated[str, Argument(help=_NAMES)],
    table: Fields,
    dataset: Annotated[
        list[str] | None, text_option("NAME|PATH", "A named data set, a saved table or a table's file.")
    ] = None,
    method: Annotated[list[str] | None, text_option("NAME", _METHODS)] = None,
    model: Annotated[
        str | None, text_option("NAME|PATH", "A checkpoint for the methods shipped and tuned to use instead.")
    ] = None,
    variant: Annotated[list[str] | None, text_option("NAME", _VARIANTS)] = None,
    seed: Annotated[list[int] | None, text_option("N", "A training seed.")] = None,
    fold: Annotated[list[int] | None, text_option("N", "A fold of new-users, from 0 to 4.")] = None,
    quick: Annotated[bool, Option("--quick", help="Train briefly, and judge fewer lists.")] = False,
    shortlist: Annotated[
        bool, Option("--shortlist", help="In new-users, rank the app's shortlist instead of every item.")
    ] = False,
    remove: Annotated[
        bool, Option("--remove", help="Delete the records of the chosen runs instead.")
    ] = False,
    results: Annotated[
        Path | None, text_option("FOLDER", "Where records are kept. [default: IGPL_HOME/experiments]")
    ] = None,
    device: DeviceOption = "auto",
    format: FormatOption = "table",
) -> None:
    """Run an experiment, or go on with a stopped one, and print its figures.

    Repeat --dataset, --method, --variant, --seed or --fold to choose several. Without them, all are run.
    """
    from igpl_engine.experiments.plans import Choice, check_choice
    from igpl_engine.experiments.summary import summarise

    choice = Choice((), method or (), variant or (), seed or (), fold or (), quick, shortlist, model or "")
    check_choice(name, choice)
    if remove:
        say(f"Removed {_remove(name, choice, dataset or (), results)} run(s).")
        return
    datasets = [open_dataset(source, table) for source in dataset or ()]
    from igpl_engine.experiments.runner import run_experiment

    announce_compiling()
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with progress_bar(name, total=1, bar_format=layout, disable=None) as bar:  # a log gets only the lines

        def follow(step: "Step") -> None:
            if step.record:
                bar.clear()
                say(f"{step.done}/{step.total} {step.run}: {step.record.headline}")
            bar.set_description_str(str(step.run), refresh=False)
            bar.n = step.fraction
            bar.update(0)

        records = run_experiment(
            name, choice, datasets=datasets, folder=results, device=device, on_step=follow, on_skip=say
        )
    figures = summarise(records).sort_values("dataset", kind="stable")
    if format == "table":  # without the columns of other experiments
        figures = figures.loc[:, figures.fillna(0).astype(bool).any()].drop(columns="label")
    show(figures, format)


def _remove(name: str, choice: "Choice", datasets: Sequence[str], folder: Path | None) -> int:
    """The data need not exist any more: a table's file goes by its name in the records."""
    from igpl_engine.data.library import usable_name
    from igpl_engine.experiments.runs import own_results, read_records, remove_records

    folder, names = (
        folder or own_results(),
        [*datasets, *(usable_name(Path(one).name.split(".")[0]) for one in datasets)],
    )
    wanted = {
        "dataset": names,
        "method": choice.methods,
        "variant": choice.variants,
        "seed": choice.seeds,
        "fold": choice.folds,
    }
    runs = [
        run
        for run in (record.run for record in read_records(folder, name))
        if (run.quick or not choice.quick)
        and all(not some or getattr(run, key) in some for key, some in wanted.items())
    ]
    return remove_records(folder, runs)
