"""igpl predict: ratings for pairs of user and item."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    FormatOption,
    ModelOption,
    open_dataset,
    open_recommender,
    table_options,
    text_option,
    with_options,
)
from igpl_engine.cli.output import progress, say, show
from igpl_engine.core.columns import ITEM, PREDICTED_RATING, USER
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    import pandas as pd

    from igpl_engine.core.dataset import Dataset


@with_options(table=table_options)
def predict(
    *,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A table with a user and an item on each row.")],
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    format: FormatOption = "csv",
    pair_columns: Annotated[str | None, text_option("ROLES", "The columns of PAIRS, as item,-,user.")] = None,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """Add predicted_rating to a table of users and items."""
    rows = read_pairs_file(pairs, pair_columns)
    data = open_dataset(dataset, table)
    is_pair = (rows[USER] != "") & (rows[ITEM] != "")
    if not is_pair.all():
        say(f"{(~is_pair).sum():,} row(s) lack a user or an item, and get no prediction.")
    _report_unknown(rows[is_pair], data)
    recommender = open_recommender(data, model, device)
    with progress("Predicting", " pairs") as on_progress:
        predicted = recommender.predict(rows, on_progress)
    predicted[PREDICTED_RATING] = predicted[PREDICTED_RATING].where(is_pair)
    show(predicted, format)


def read_pairs_file(path: str, columns: str | None = None) -> "pd.DataFrame":
    from igpl_engine.reading.tables.loading import read_pairs
    from igpl_engine.reading.tables.options import TableOptions

    try:
        return read_pairs(path, TableOptions(columns=columns))
    except IgplError as error:  # the other table options describe the data set, and PAIRS has its own
        raise IgplError(
            error.message, "pair_columns" if error.option in (USER, ITEM, "columns") else None
        ) from None


def _report_unknown(rows: "pd.DataFrame", dataset: "Dataset") -> None:
    from igpl_engine.reading.ids import find_ids

    for role, known in ((USER, dataset.user_ids), (ITEM, dataset.item_ids)):
        unknown = rows[role][find_ids(known, rows[role]) < 0]
        if len(unknown):
            say(
                f"In {len(unknown):,} of {len(rows):,} rows the {role} is not in {dataset.name}, such as "
                f"{unknown.iloc[0]!r}, and counts as one with no ratings."
            )
