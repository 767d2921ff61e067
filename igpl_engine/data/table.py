"""A look at the start of a table, before it is loaded."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.columns import RATING
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import settle_scale, spanned_scale, suspected_unrated
from igpl_engine.errors import IgplError
from igpl_engine.reading.item_lists import ListsTable
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.matrices import MatrixTable
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.files import EventsFile, find_files, open_items
from igpl_engine.reading.tables.items_file import best_items_file
from igpl_engine.reading.tables.layout import plain_layout
from igpl_engine.reading.tables.memory import with_remembered
from igpl_engine.reading.tables.options import IDS, NAME_ROLES, ROLES, TableOptions
from igpl_engine.reading.tables.rows import read_events

_ROWS = 20


@dataclass(frozen=True, eq=False)
class TablePreview:
    """What the reader makes of a table's first rows, as far as it gets."""

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # text, under the names that the options take
    roles: dict[str, str] = field(default_factory=dict)  # the column of each role that was found
    order_assumed: bool = False
    is_matrix: bool = False  # `rows` then has a row for each of its cells, or for each item of its lists
    scale: Scale | None = None  # without the suspected value; None with no ratings
    suspected_unrated: float | None = None
    notes: tuple[str, ...] = ()
    start: Dataset | None = None  # the first rows, as they are read
    error: IgplError | None = None  # what loading would raise, with these options

    @property
    def problem(self) -> str | None:
        return self.error and str(self.error)  # type: ignore[return-value]


@public
def preview_table(
    source: TableLike, options: TableOptions | None = None, like: Dataset | None = None
) -> TablePreview:
    """Look at the start of a table. A fault in it comes back as `problem`, beside whatever could be read.

    With `like`, the table is looked at as an addition to that data set.
    """
    options = with_remembered(options or TableOptions(), like.reading if like else {})
    preview = TablePreview()
    try:
        events = EventsFile(find_files(source), options, like, only_start=True)
        table = events.table
        preview = _shown(
            table, plain_layout(table), ()
        )  # so that the rows show even if the roles are in doubt
        layout = events.layout(options)
        preview = _shown(table, layout, ROLES)
        dataset = read_events(table, layout, options, like, batches=1)
        roles = {
            role: layout.names[position - 1]
            for role, position in dataset.reading["columns"].items()
            if role in ROLES
        }
        preview = replace(
            preview, roles=roles, start=dataset, notes=dataset.report.notes if dataset.report else ()
        )
        values, declared = dataset.arrays.values, options.declared_scale()
        if not np.isnan(values).all():
            marker = None if declared or like else suspected_unrated(values)
            scale = spanned_scale(values[values != marker], declared)
            preview = replace(preview, scale=scale, suspected_unrated=marker)
            if like is None:
                settle_scale(values, declared)
    except IgplError as error:
        return replace(preview, error=error)
    return preview


def preview_names(source: TableLike, options: TableOptions, like: Dataset | None) -> TablePreview:
    """Look at the start of a table of items, which is to describe those of `like`."""
    try:
        file = best_items_file(open_items(find_files(source).events, options, like), options, like)
        return _shown(file.table, file.layout, NAME_ROLES)
    except IgplError as error:
        return TablePreview(error=error)


def _shown(table: RawTable, layout: Layout, roles: tuple[str, ...]) -> TablePreview:
    width = len(layout.names)
    rows = [(row + [""] * width)[:width] for row in table.head[layout.start :][:_ROWS]]
    return TablePreview(
        pd.DataFrame(rows, columns=list(layout.names), dtype="str"),
        {role: layout.names[layout.roles[role]] for role in roles if role in layout.roles},
        bool({*layout.assumed} & {*IDS, RATING}),
        isinstance(table, MatrixTable | ListsTable),
    )
