"""`Dataset.reading`: what was given or guessed about a table's file, so that later files are read alike."""

from dataclasses import replace
from typing import Any

from igpl_engine.reading.layout import Layout
from igpl_engine.reading.tables.options import IDS, Column, TableOptions

Record = dict[str, Any]

ITEMS_FILE = "items_file"  # the key of the record of a file of items
# A later file that shows another order of day and month, encoding or sheet is read by what it shows.
DEFAULTS = ("dates", "encoding", "sheet")
SETTLED = ("unrated", "decimal", "guest")


def record_of(layout: Layout, roles: tuple[str, ...]) -> Record:
    """Where the columns were."""
    columns = {role: at + 1 for role, at in layout.roles.items() if role in roles}
    return {"header": list(layout.headings), "width": len(layout.names), "columns": columns}


def with_remembered(options: TableOptions, record: Record) -> TableOptions:
    """The options, with what they leave open as it was for the earlier file."""
    settled = {name: record.get(name) for name in SETTLED if getattr(options, name) is None}
    weights = (record.get("event_weights") or {}) | options.weights_of_events()
    return replace(options, **settled, event_weights=weights or None)


def completed(record: Record, later: Record) -> Record:
    """The record, with what it left open and a later file has decided."""
    is_open = [name for name in (*DEFAULTS, *SETTLED) if record.get(name) is None]
    decided = {name: later[name] for name in is_open if later.get(name) is not None}
    if weights := later.get("event_weights"):
        decided["event_weights"] = weights | (record.get("event_weights") or {})
    return record | decided


def columns_as_before(
    layout: Layout, chosen: dict[str, Column], earlier: Record, roles: tuple[str, ...]
) -> dict[str, Column]:
    """An earlier file's roles, if this one has its headings or, with no header, its width."""
    header, columns = earlier.get("header", []), earlier.get("columns", {})
    if list(layout.headings) == header and len(layout.names) == earlier.get("width"):
        found: dict[str, Column] = {role: columns.get(role) for role in roles}
    elif header and all(header[columns[role] - 1] in layout.headings for role in IDS if role in columns):
        headings = {role: header[position - 1] for role, position in columns.items()}
        found = {role: layout.headings.index(h) + 1 for role, h in headings.items() if h in layout.headings}
    else:
        return {}
    taken = {at + 1 for role, at in layout.roles.items() if role in chosen}
    return {role: position for role, position in found.items() if position not in taken}
