"""IMDb's three files, read a block at a time into one table of the titles that people have voted on."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from igpl_engine.core.columns import DIRECTORS, GENRES, IMDB_ID, POPULARITY, RUNTIME, TITLE, YEAR
from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import Source, unpacking

ADDRESS = "https://datasets.imdbws.com"
FILES = ("title.ratings.tsv.gz", "title.basics.tsv.gz", "title.crew.tsv.gz")
KIND, ORIGINAL_TITLE = "kind", "original_title"
_ID = "tconst"
_BASICS = ("titleType", "primaryTitle", "originalTitle", "isAdult", "startYear", "runtimeMinutes", "genres")
_NEVER_FILMS = pa.array(["tvEpisode", "videoGame"])
_FEWEST_VOTES = 25
_BLOCK, _LONGEST_LINE = 1 << 23, 1 << 20  # bytes
_MOST_UNPACKED = 5_000_000_000  # the largest unpacks to about a fifth of this
_UNFINISHED_DOWNLOADS = (".part", ".crdownload", ".download")
_BROKEN_SHARE = 0.01

OnFile = Callable[[int, int], object]  # files read, and in all


def find_files(members: Mapping[str, Source]) -> list[Source]:
    """The `FILES` among others, as a browser may leave them: unpacked, or numbered as a second copy."""
    found = {}
    for file in FILES:
        stem = file.removesuffix(".tsv.gz")
        copies = [
            one for key, one in members.items() if stem in key and not key.endswith(_UNFINISHED_DOWNLOADS)
        ]
        if copies:
            found[file] = max(copies, key=lambda one: one.path.stat().st_mtime if one.path else 0)
    if missing := [file for file in FILES if file not in found]:
        raise IgplError(f"IMDb's {' and '.join(missing)} must be among the files. Get them from {ADDRESS}.")
    return list(found.values())


def read_titles(ratings: Source, basics: Source, crew: Source, on_file: OnFile | None = None) -> pd.DataFrame:
    """Every title with some votes that is no episode, game or adult title. Genres keep IMDb's names."""
    report = on_file or (lambda *_: None)
    report(0, len(FILES))
    votes = _read(ratings, ("numVotes",), lambda rows: rows.filter(_has_votes(rows)))
    report(1, len(FILES))
    voted = _among(votes.index)
    titles = _read(basics, _BASICS, lambda rows: voted(rows.filter(_may_be_a_film(rows))))
    if titles.empty:
        raise IgplError(f"{basics.name} and {ratings.name} have no film in common. Get them from {ADDRESS}.")
    report(2, len(FILES))
    directors = _read(crew, ("directors",), _among(titles.index))["directors"].reindex(titles.index)
    columns = {
        IMDB_ID: titles[_ID],
        KIND: titles["titleType"],
        TITLE: titles["primaryTitle"],
        ORIGINAL_TITLE: titles["originalTitle"].fillna(titles["primaryTitle"]),
        YEAR: _whole(titles["startYear"]),
        GENRES: titles["genres"].fillna("").str.replace(",", "|"),
        RUNTIME: _whole(titles["runtimeMinutes"]).astype("Float64"),
        POPULARITY: _whole(votes["numVotes"].reindex(titles.index)).astype("Float64"),
        DIRECTORS: directors.fillna("").str.replace(",", "|"),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def _has_votes(rows: pa.Table) -> pa.ChunkedArray:
    return pc.greater_equal(rows["numVotes"].cast(pa.int64()), _FEWEST_VOTES)


def _may_be_a_film(rows: pa.Table) -> pa.ChunkedArray:
    is_wanted = pc.and_(pc.equal(rows["isAdult"], "0"), pc.is_valid(rows["primaryTitle"]))
    return pc.and_not(is_wanted, pc.is_in(rows["titleType"], _NEVER_FILMS))


def _among(numbers: pd.Index) -> Callable[[pa.Table], pa.Table]:
    """An index keeps its hash table from one block to the next, which Arrow's `is_in` does not."""
    return lambda rows: rows.filter(numbers.get_indexer(_numbers(rows)) >= 0)


def _numbers(rows: pa.Table) -> pd.Index:
    return pd.Index(pc.utf8_ltrim(rows[_ID], "t").cast(pa.int64()).fill_null(-1).to_numpy())


def _whole(cells: pd.Series) -> pd.Series:
    return cells.where(cells.str.fullmatch(r"[0-9]{1,9}")).astype("int64[pyarrow]").astype("Int64")


def _read(source: Source, wanted: tuple[str, ...], keep: Callable[[pa.Table], pa.Table]) -> pd.DataFrame:
    """The ids and these columns of the rows that `keep` lets through, as text, indexed by the id's number."""
    with unpacking(source.name):  # Arrow's complaints are ValueErrors too
        rows = pa.concat_tables(keep(block) for block in _tables(source.unpacked(), [_ID, *wanted]))
        frame = rows.to_pandas().set_index(_numbers(rows))
    return frame[~frame.index.duplicated()]


def _tables(source: Source, wanted: list[str]) -> Iterator[pa.Table]:
    broken = rows = 0

    def skip(_: object) -> str:
        nonlocal broken
        broken += 1
        return "skip"

    # Nothing is quoted, and a title may begin with a quotation mark. Only \N is missing: "NA" is a film.
    parse = pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False, invalid_row_handler=skip)
    convert = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(wanted, pa.string()),
        include_columns=wanted,
        null_values=["\\N"],
        strings_can_be_null=True,
    )
    with source.open() as stream:
        names = stream.readline(_LONGEST_LINE).decode("utf-8-sig", "replace").strip().split("\t")
        if missing := [name for name in wanted if name not in names]:
            raise IgplError(f"{source.name} lacks IMDb's column {missing[0]}. Get the file from {ADDRESS}.")
        read = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=_BLOCK + _LONGEST_LINE, column_names=names
        )
        while block := stream.read(_BLOCK) + stream.readline(_LONGEST_LINE):
            source.check_size(stream.tell(), _MOST_UNPACKED)
            if not block.endswith(b"\n") and block.rpartition(b"\n")[2].count(b"\t") < len(names) - 1:
                raise ValueError("it ends within a row")
            table = pyarrow.csv.read_csv(pa.BufferReader(block), read, parse, convert)
            rows += len(table)
            if broken > 10 + _BROKEN_SHARE * rows:
                raise ValueError("many rows have too few or too many cells")
            yield table
    if not rows:
        raise ValueError("it has no rows")
