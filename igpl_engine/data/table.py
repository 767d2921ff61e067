"""A look at the start of a table, before it is loaded."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import settle_scale, spanned_scale, suspected_unrated
from igpl_engine.errors import IgplError
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.matrices import MatrixTable
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.item_names import names_layout, open_names
from igpl_engine.reading.tables.layout import plain_layout, table_layout
from igpl_engine.reading.tables.loading import find_files, open_events, with_remembered
from igpl_engine.reading.tables.options import NAME_ROLES, ROLES, TableOptions
from igpl_engine.reading.tables.rows import read_events

_ROWS = 20


@dataclass(frozen=True, eq=False)
class TablePreview:
    """What the reader makes of a table's first rows, as far as it gets."""

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # text, under the names that the options take
    roles: dict[str, str] = field(default_factory=dict)  # the column of each role that was found
    order_assumed: bool = False
    is_matrix: bool = False  # `rows` then has a row for each of its cells
    scale: Scale | None = None  # without the suspected value; None with no ratings
    suspected_unrated: float | None = None
    notes: tuple[str, ...] = ()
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
    options = with_remembered(options or TableOptions(), like)
    preview = TablePreview()
    try:
        table = open_events(find_files(source), options, only_start=True)
        preview = _shown(
            table, plain_layout(table), ()
        )  # so that the rows show even if the roles are in doubt
        layout = table_layout(table, options, like.reading if like else None)
        preview = _shown(table, layout, ROLES)
        dataset = read_events(table, layout, options, alone=like is None, batches=1)
        roles = {role: layout.names[position - 1] for role, position in dataset.reading["columns"].items()}
        preview = replace(preview, roles=roles, notes=dataset.report.notes if dataset.report else ())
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


def preview_names(source: TableLike, options: TableOptions) -> TablePreview:
    """Look at the start of a table of items."""
    try:
        table = open_names(find_files(source).events, options)
        return _shown(table, names_layout(table, options), NAME_ROLES)
    except IgplError as error:
        return TablePreview(error=error)


def _shown(table: RawTable, layout: Layout, roles: tuple[str, ...]) -> TablePreview:
    width = len(layout.names)
    rows = [(row + [""] * width)[:width] for row in table.head[layout.start :][:_ROWS]]
    return TablePreview(
        pd.DataFrame(rows, columns=list(layout.names), dtype="str"),
        {role: layout.names[layout.roles[role]] for role in roles if role in layout.roles},
        bool(layout.assumed),
        isinstance(table, MatrixTable),
    )
