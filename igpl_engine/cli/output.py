"""Results go to standard output; reports and progress go to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd
    from tqdm import tqdm

Format = Literal["table", "csv", "json"]
MISTAKE, INTERRUPTED = 2, 130  # exit statuses

# What a terminal would act on: control characters, and the marks that reverse the direction of text.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ROWS_AT_ONCE = 50_000
_NO_LIMIT = 10**6
_QUIET_SECONDS, _LOG_SECONDS = 1.0, 10.0


def inert(text: str) -> str:
    """One line that a terminal only shows: an escape character becomes the letters \\x1b."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(*lines: str) -> None:
    for line in lines:
        print(inert(line), file=sys.stderr, flush=True)


def show(frame: "pd.DataFrame", format: Format = "table") -> None:
    """Print a result. A table rounds its numbers; CSV and JSON keep every digit."""
    for text in {"table": _as_table, "csv": _as_csv, "json": _as_json}[format](frame):
        sys.stdout.write("\n".join(map(inert, text.split("\n"))) if sys.stdout.isatty() else text)
    sys.stdout.flush()  # here a closed pipe ends the command quietly, which it would not at exit


def progress_bar(label: str, **settings: Any) -> "tqdm":
    """A bar that appears only if the work lasts, and that writes seldom when it goes to a log."""
    from tqdm import tqdm

    live = sys.stderr.isatty()
    pace = {"delay": _QUIET_SECONDS, "mininterval": 0.1 if live else _LOG_SECONDS, "miniters": 0}
    return tqdm(desc=inert(label), leave=not live, **pace, **settings)


@contextmanager
def progress(label: str, unit: str, **settings: Any) -> Iterator[Callable[[int, int | None], None]]:
    """A callback of (done, total) that moves a bar."""
    with progress_bar(label, unit=unit, **settings) as bar:

        def move(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield move


@cache
def announce_compiling() -> None:
    """From now on, say so if a kernel has to be compiled, so that the wait does not look like a hang."""
    from numba.core import event

    from igpl_engine.runtime.precompile import compile_ahead

    class Notice(event.Listener):
        given = False

        def on_start(self, _: object) -> None:
            if not self.given:
                self.given = True
                say("Compiling the graph kernels. This can take a minute, and later runs skip it.")
                compile_ahead()

        def on_end(self, _: object) -> None:
            """Nothing more needs saying."""

    event.register("numba:compile", Notice())


def _slices(frame: "pd.DataFrame") -> Iterator[tuple[bool, "pd.DataFrame"]]:
    """A bounded number of rows at a time, and whether they are the first."""
    for start in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
        yield start == 0, frame.iloc[start : start + _ROWS_AT_ONCE]


def _as_csv(frame: "pd.DataFrame") -> Iterator[str]:
    from igpl_engine.data.export import to_csv

    return (to_csv(rows, header=first) for first, rows in _slices(frame))


def _as_json(frame: "pd.DataFrame") -> Iterator[str]:
    yield "["
    for first, rows in _slices(frame):
        records = rows.astype(object).where(rows.notna(), None).to_dict("records")
        lines = ",\n".join(json.dumps(record, ensure_ascii=False, default=str) for record in records)
        yield f"{'' if first else ','}\n{lines}"
    yield "\n]\n"


def _as_table(frame: "pd.DataFrame") -> Iterator[str]:
    """Long cells wrap on a terminal. Elsewhere each row is one line."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text  # a plain string would be read as markup

    table, columns = Table(box=None, pad_edge=False), []
    for name, values in frame.items():
        is_number = values.dtype.kind in "iuf"
        table.add_column(
            Text(inert(str(name))),
            justify="right" if is_number else "left",
            overflow="fold",
            no_wrap=is_number,
        )
        spell = "{:.3f}".format if values.dtype.kind == "f" else str
        cells = zip(values, values.isna(), strict=True)
        columns.append([Text("" if missing else inert(spell(value))) for value, missing in cells])
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else _NO_LIMIT)
    for line in console.render_lines(table, pad=False):
        yield "".join(segment.text for segment in line).rstrip() + "\n"
