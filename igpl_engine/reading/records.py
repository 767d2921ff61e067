"""JSON and JSON Lines, with a column for each key. Nested keys are joined, as in "movie.ids.imdb"."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from igpl_engine.errors import IgplError
from igpl_engine.reading.raw import MAX_COLUMNS, check_rows
from igpl_engine.reading.sources import Source

MAX_DOCUMENT_BYTES = 200_000_000
_LONGEST_TEXT = 2_000  # of a review, say, which is never used
# Numbers stay as they were written, so that a long id keeps every digit.
_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def is_json_lines(first: bytes) -> bool:
    line, _, rest = first.lstrip().partition(b"\n")
    return line.rstrip().endswith((b"}", b"]")) and rest.lstrip().startswith(line[:1])


def read_json_lines(source: Source, blocks: Iterable[bytes]) -> pd.DataFrame:
    frames, number, rest = [], 0, b""
    for block in blocks:
        *lines, rest = (rest + block).split(b"\n")
        if rest.rstrip().endswith((b"}", b"]")):
            lines, rest = [*lines, rest], b""
        records = [_decode(source, line, at) for at, line in enumerate(lines, number) if line.strip()]
        frames.append(_frame(source, records))
        check_rows(source.name, number := number + len(lines))
        source.check_size(len(rest), MAX_DOCUMENT_BYTES)
    if rest.strip():
        frames.append(_frame(source, [_decode(source, rest, number)]))
    _check_keys(source, {key for frame in frames for key in frame.columns})
    return pd.concat(frames, ignore_index=True)


def read_json(source: Source, blocks: Iterable[bytes]) -> dict[str, pd.DataFrame]:
    """A document's lists of records, by their keys. It may also be one list, columns, or one record."""
    data = bytearray()
    for block in blocks:
        data += block
        source.check_size(len(data), MAX_DOCUMENT_BYTES)
    document = _decode(source, bytes(data), 0)
    if isinstance(document, list):
        return {"": _frame(source, document)}
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if tables := {key: rows for key, rows in lists.items() if rows and isinstance(rows[0], dict | list)}:
        names = document.get("columns")  # pandas writes them beside the rows
        frames = {key: _frame(source, rows) for key, rows in tables.items()}
        return {
            key: frame.set_axis(names, axis=1) if key == "data" and _are_names(names, frame) else frame
            for key, frame in frames.items()
        }
    columns = {key: dict(enumerate(value)) if key in lists else value for key, value in document.items()}
    if not all(isinstance(column, dict) for column in columns.values()):
        return {"": _frame(source, [document])}
    rows: dict[Any, dict[str, Any]] = {}
    for key, column in columns.items():
        for label, value in column.items():
            rows.setdefault(label, {})[key] = value
    return {"": _frame(source, list(rows.values()))}


def _decode(source: Source, text: bytes, lines_before: int) -> Any:
    try:
        return _parse(text.decode())
    except (json.JSONDecodeError, RecursionError) as error:
        raise IgplError(
            f"{source.name} is JSON that is cut short or broken on line "
            f"{lines_before + getattr(error, 'lineno', 1):,}. Export it again, or save it as CSV."
        ) from error


def _frame(source: Source, records: list[Any]) -> pd.DataFrame:
    if not all(isinstance(record, dict | list) for record in records):
        raise IgplError(f'{source.name} is JSON, but not a list of records such as {{"item": "7", ...}}.')
    rows = [dict(_fields(record)) for record in records]
    _check_keys(source, {key for row in rows for key in row})
    return pd.DataFrame(rows, dtype="str")


def _fields(record: dict | list, prefix: str = "") -> Iterator[tuple[str | int, str | None]]:
    for key, value in record.items() if isinstance(record, dict) else enumerate(record):
        if isinstance(value, dict):
            if prefix.count(".") < 5:
                yield from _fields(value, f"{prefix}{key}.")
            continue
        if isinstance(value, list):
            value = "|".join(part for part in value if isinstance(part, str))
        text = None if value is None else str(value)[:_LONGEST_TEXT].encode(errors="replace").decode()
        yield (f"{prefix}{key}" if prefix else key), text


def _are_names(names: Any, frame: pd.DataFrame) -> bool:
    return isinstance(names, list) and len(names) == frame.shape[1]


def _check_keys(source: Source, keys: set[Any]) -> None:
    if len(keys) > MAX_COLUMNS // 20:
        raise IgplError(f"{source.name} is JSON with too many keys. Give one record for each rating.")
