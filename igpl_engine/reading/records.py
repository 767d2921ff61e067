"""JSON and JSON Lines, with a column for each key. Nested keys are joined, as in "movie.ids.imdb"."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeGuard

import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TITLE, USER
from igpl_engine.errors import IgplError
from igpl_engine.reading.headings import names_things, suggestion
from igpl_engine.reading.raw import MAX_COLUMNS, check_rows
from igpl_engine.reading.sources import Source

MAX_DOCUMENT_BYTES = 200_000_000
_LOOKED_AT, _DEEPEST = 1_000, 10
_LONGEST_TEXT = 2_000  # of a review, say, which is never used
# Numbers stay as they were written, so that a long id keeps every digit.
_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def is_json_lines(first: bytes) -> bool:
    line, _, rest = first.lstrip().partition(b"\n")
    return line.rstrip().endswith((b"}", b"]")) and rest.lstrip().startswith(line[:1])


def read_json_lines(source: Source, blocks: Iterable[bytes], unnest: bool) -> pd.DataFrame:
    frames, number, rest = [], 0, b""
    for block in blocks:
        *lines, rest = (rest + block).split(b"\n")
        if rest.rstrip().endswith((b"}", b"]")):
            lines, rest = [*lines, rest], b""
        records = [_decode(source, line, at) for at, line in enumerate(lines, number) if line.strip()]
        frames.append(_frame(source, records, unnest))
        check_rows(source.name, number := number + len(lines))
        source.check_size(len(rest), MAX_DOCUMENT_BYTES)
    if rest.strip():
        frames.append(_frame(source, [_decode(source, rest, number)], unnest))
    _check_keys(source, {key for frame in frames for key in frame.columns})
    return pd.concat(frames, ignore_index=True)


def read_records(source: Source, batches: Iterable[list[dict]]) -> pd.DataFrame:
    """Nested records from another format."""
    return pd.concat(
        [_frame(source, batch, True) for batch in batches] or [pd.DataFrame()], ignore_index=True
    )


def read_json(source: Source, blocks: Iterable[bytes], unnest: bool) -> dict[str, pd.DataFrame]:
    """A document's lists of records, by their keys. It may also be one list, columns, or one record."""
    data = bytearray()
    for block in blocks:
        data += block
        source.check_size(len(data), MAX_DOCUMENT_BYTES)
    document = _decode(source, bytes(data), 0)
    if isinstance(document, list):
        return {"": _frame(source, document, unnest)}
    if unnest and _is_keyed_by_user(document):
        users = [{USER: user, "items": _as_list(items)} for user, items in document.items()]
        return {"": _frame(source, users, unnest)}
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if tables := {key: rows for key, rows in lists.items() if rows and isinstance(rows[0], dict | list)}:
        names = document.get("columns")  # pandas writes them beside the rows
        frames = {key: _frame(source, rows, unnest) for key, rows in tables.items()}
        return {
            key: frame.set_axis(names, axis=1) if key == "data" and _are_names(names, frame) else frame
            for key, frame in frames.items()
        }
    columns = {key: dict(enumerate(value)) if key in lists else value for key, value in document.items()}
    if len(columns) < 2 or not all(isinstance(column, dict) for column in columns.values()):
        return {"": _frame(source, [document], unnest)}
    rows: dict[Any, dict[str, Any]] = {}
    for key, column in columns.items():
        for label, value in column.items():
            rows.setdefault(label, {})[key] = value
    return {"": _frame(source, list(rows.values()), unnest)}


def _is_keyed_by_user(document: dict[str, Any]) -> bool:
    """As in {"ann": ["7", "9"]}, {"ann": {"7": 4.5}} or {"ann": [{"item": "7"}]}."""
    parts = list(islice(document.values(), _LOOKED_AT))
    if len(parts) < 2 or {type(part) for part in document.values()} not in ({list}, {dict}):
        return False
    if isinstance(parts[0], dict):  # a table's columns, or its records, would all have the same keys
        is_flat = not any(isinstance(value, dict | list) for part in parts for value in part.values())
        return is_flat and len(set(map(tuple, parts))) > 1 and not _name_a_user(parts)
    members = [member for part in parts for member in part]
    if _are_records(members):  # and not a few lists of different things, such as users and products
        is_alike = len({next(iter(member), None) for member in members}) == 1
        return len(parts) > 3 and is_alike and not _name_a_user(members[:_LOOKED_AT])
    return len(set(map(len, parts))) > 1 and not any(isinstance(member, dict | list) for member in members)


def _name_a_user(records: list[dict]) -> bool:
    keys = {str(key) for record in records for key, _ in _fields(record)}
    return any(suggestion(key, USER) is not None for key in keys)


def _as_list(items: dict | list) -> list:
    return (
        items if isinstance(items, list) else [{ITEM: item, RATING: value} for item, value in items.items()]
    )


def _decode(source: Source, text: bytes, lines_before: int) -> Any:
    try:
        return _parse(text.decode())
    except (json.JSONDecodeError, RecursionError) as error:
        raise IgplError(
            f"{source.name} is JSON that is cut short or broken on line "
            f"{lines_before + getattr(error, 'lineno', 1):,}. Export it again, or save it as CSV."
        ) from error


def _frame(source: Source, records: list[Any], unnest: bool) -> pd.DataFrame:
    if not all(isinstance(record, dict | list) for record in records):
        raise IgplError(f'{source.name} is JSON, but not a list of records such as {{"item": "7", ...}}.')
    path = _path_to_items(records[:_LOOKED_AT]) if unnest else []
    rows = [row for record in records for row in _rows(record, path or [])]
    _check_keys(source, {key for row in rows for key in row})
    return pd.DataFrame(rows, dtype="str")


def _path_to_items(records: list[Any], prefix: str = "") -> list[str] | None:
    """The keys of the lists, one inside another, whose members name an item. None if nothing does."""
    fields = [field for record in records for field in _fields(record, prefix)]
    keys = {key for key, _ in fields if isinstance(key, str)}
    if any(suggestion(key, ITEM) is not None for key in keys):
        return []
    lists: dict[str, list[Any]] = {}
    for key, value in fields:
        if _are_records(value) and str(key).count(".") < _DEEPEST:
            lists.setdefault(str(key), []).extend(value)
    # Orders hold lists of taxes and discounts too, so one whose name says items or events comes first.
    for key in sorted(lists, key=lambda key: (not names_things(key.rpartition(".")[2]), -len(lists[key]))):
        if (path := _path_to_items(lists[key][:_LOOKED_AT], f"{key}.")) is not None:
            return [key, *path]
    named = [key for key in lists if names_things(key.rpartition(".")[2])]
    has_title = any((rank := suggestion(key, TITLE)) is not None and rank < 3 for key in keys)
    return (
        None
        if prefix or has_title or not lists
        else [(named or sorted(lists, key=lambda key: -len(lists[key])))[0]]
    )


def _rows(record: dict | list, path: list[str], prefix: str = "") -> Iterator[dict[str | int, str | None]]:
    """The record as a row or, along a path, as one for each member of its list."""
    fields = dict(_fields(record, prefix))
    members = fields.pop(path[0], None) if path else None
    row = {key: _text(value) for key, value in fields.items()}
    if not _are_records(members):
        yield row
        return
    for member in members:
        yield from (row | inner for inner in _rows(member, path[1:], f"{path[0]}."))


def _are_records(value: Any) -> TypeGuard[list[dict]]:
    return isinstance(value, list) and bool(value) and all(isinstance(member, dict) for member in value)


def _fields(record: dict | list, prefix: str = "") -> Iterator[tuple[str | int, Any]]:
    for key, value in record.items() if isinstance(record, dict) else enumerate(record):
        if not isinstance(value, dict):
            yield (f"{prefix}{key}" if prefix else key), value
        elif prefix.count(".") < _DEEPEST:
            yield from _fields(value, f"{prefix}{key}.")


def _text(value: Any) -> str | None:
    if isinstance(value, list):  # whole, as it may be a user's items
        return "|".join(part for part in value if isinstance(part, str)).encode(errors="replace").decode()
    return None if value is None else str(value)[:_LONGEST_TEXT].encode(errors="replace").decode()


def _are_names(names: Any, frame: pd.DataFrame) -> bool:
    return isinstance(names, list) and len(names) == frame.shape[1]


def _check_keys(source: Source, keys: set[Any]) -> None:
    if len(keys) > MAX_COLUMNS // 20:
        raise IgplError(f"{source.name} is JSON with too many keys. Give one record for each rating.")
