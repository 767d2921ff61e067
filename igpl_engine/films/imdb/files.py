"""IMDb's five files, read a block at a time into one table of the titles that people have voted on."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from igpl_engine.core.columns import (
    AVERAGE_RATING,
    CAST,
    DIRECTORS,
    GENRES,
    IMDB_ID,
    POPULARITY,
    RUNTIME,
    TITLE,
    WRITERS,
    YEAR,
)
from igpl_engine.errors import IgplError
from igpl_engine.films.imdb import people
from igpl_engine.reading.sources import Source, unpacking

ADDRESS = "https://datasets.imdbws.com"
RATINGS, BASICS, CREW = "title.ratings.tsv.gz", "title.basics.tsv.gz", "title.crew.tsv.gz"
PRINCIPALS, NAMES = "title.principals.tsv.gz", "name.basics.tsv.gz"
FILES = (RATINGS, BASICS, CREW, PRINCIPALS, NAMES)
KIND, ORIGINAL_TITLE = "kind", "original_title"
_ID, _PERSON = "tconst", "nconst"
_BASICS = (
    _ID,
    "titleType",
    "primaryTitle",
    "originalTitle",
    "isAdult",
    "startYear",
    "runtimeMinutes",
    "genres",
)
_NEVER_FILMS = pa.array(["tvEpisode", "videoGame"])
_ON_SCREEN = pa.array(["actor", "actress", "self"])
_FEWEST_VOTES = 25
_BLOCK, _LONGEST_LINE = 1 << 23, 1 << 20  # bytes
_UNFINISHED_DOWNLOADS = (".part", ".crdownload", ".download")
_BROKEN_SHARE = 0.01

OnFile = Callable[[int, int], object]  # files read, and in all
_Keep = Callable[[pa.Table], pa.Table]  # what is kept of a block of rows


def find_files(members: Mapping[str, Source]) -> dict[str, Source]:
    """The `FILES` among others, as a browser may leave them: unpacked, or numbered as a second copy.

    The two large files of people may be left out.
    """
    found = {}
    for file in FILES:
        stem = file.removesuffix(".tsv.gz")
        copies = [
            one for key, one in members.items() if stem in key and not key.endswith(_UNFINISHED_DOWNLOADS)
        ]
        if copies:
            found[file] = max(copies, key=lambda one: one.path.stat().st_mtime if one.path else 0)
    if missing := [file for file in (RATINGS, BASICS, CREW) if file not in found]:
        raise IgplError(f"IMDb's {' and '.join(missing)} must be among the files. Get them from {ADDRESS}.")
    return found


def read_titles(files: Mapping[str, Source], on_file: OnFile | None = None) -> pd.DataFrame:
    """Every title with some votes that is no episode, game or adult title. Genres keep IMDb's names."""

    def read(file: str, wanted: tuple[str, ...], keep: _Keep) -> pd.DataFrame:
        if on_file:
            on_file(FILES.index(file), len(FILES))
        with unpacking(files[file].name):  # Arrow's complaints are ValueErrors too
            return pa.concat_tables(map(keep, _tables(files[file].unpacked(), list(wanted)))).to_pandas()

    votes = _by_id(read(RATINGS, (_ID, "averageRating", "numVotes"), _voted))
    with_votes = _among(votes.index, _ID)
    titles = _by_id(read(BASICS, _BASICS, lambda rows: with_votes(rows.filter(_may_be_a_film(rows)))))
    if titles.empty:
        both = f"{files[BASICS].name} and {files[RATINGS].name}"
        raise IgplError(f"{both} have no film in common. Get them from {ADDRESS}.")
    votes, kept = votes.reindex(titles.index), titles.index

    crew = _by_id(read(CREW, (_ID, DIRECTORS, WRITERS), _among(kept, _ID))).reindex(kept)
    roles = {role: people.leading(_listed_credits(crew[role])) for role in (DIRECTORS, WRITERS)}
    if PRINCIPALS in files:
        cast = read(PRINCIPALS, (_ID, "ordering", _PERSON, "category"), lambda rows: _cast(rows, kept))
        roles[CAST] = people.leading(cast.sort_values("ordering", kind="stable").drop(columns="ordering"))
    renown, names = people.votes_by_person(roles, votes["numVotes"].to_numpy()), pd.Series(dtype="str")
    if NAMES in files:
        names = _by_id(read(NAMES, (_PERSON, "primaryName"), _among(renown.index, _PERSON)))["primaryName"]
    labelled = people.labels(renown, names)

    columns = {
        IMDB_ID: titles[_ID],
        KIND: titles["titleType"],
        TITLE: titles["primaryTitle"],
        ORIGINAL_TITLE: titles["originalTitle"].fillna(titles["primaryTitle"]),
        YEAR: _whole(titles["startYear"]),
        GENRES: titles["genres"].fillna("").str.replace(",", "|"),
        RUNTIME: _whole(titles["runtimeMinutes"]).astype("Float64"),
        POPULARITY: votes["numVotes"].astype("Float64"),
        AVERAGE_RATING: votes["averageRating"].astype("Float64"),
    }
    made_by = {role: people.as_column(credits, labelled, len(kept)) for role, credits in roles.items()}
    return pd.DataFrame(columns).reset_index(drop=True).assign(**made_by)


def _voted(rows: pa.Table) -> pa.Table:
    rows = rows.cast(pa.schema({_ID: pa.string(), "averageRating": pa.float64(), "numVotes": pa.int64()}))
    return rows.filter(pc.greater_equal(rows["numVotes"], _FEWEST_VOTES))


def _may_be_a_film(rows: pa.Table) -> pa.ChunkedArray:
    is_wanted = pc.and_(pc.equal(rows["isAdult"], "0"), pc.is_valid(rows["primaryTitle"]))
    return pc.and_not(is_wanted, pc.is_in(rows["titleType"], _NEVER_FILMS))


def _listed_credits(cells: pd.Series) -> pd.DataFrame:
    """From a cell such as "nm0000001,nm0000002" for each title."""
    lists = pc.extract_regex(pa.array(cells), r"^(?P<ids>nm[0-9]{1,9}(?:,nm[0-9]{1,9})*)$")
    lists = pc.split_pattern(pc.struct_field(lists, "ids"), ",")
    rows, ids = pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists)
    return pd.DataFrame({people.TITLE_ROW: rows, people.PERSON: _numbers(ids)})


def _cast(rows: pa.Table, titles: pd.Index) -> pa.Table:
    places = titles.get_indexer(_numbers(rows[_ID]))
    rows = rows.append_column(people.TITLE_ROW, pa.array(places, pa.int32())).filter(places >= 0)
    rows = rows.filter(pc.and_(pc.is_in(rows["category"], _ON_SCREEN), pc.is_valid(rows[_PERSON])))
    persons = pa.array(_numbers(rows[_PERSON]), pa.int32())
    billing = rows["ordering"].cast(pa.int32())
    return pa.table({people.TITLE_ROW: rows[people.TITLE_ROW], people.PERSON: persons, "ordering": billing})


def _among(numbers: pd.Index, column: str) -> _Keep:
    """An index keeps its hash table from one block to the next, which Arrow's `is_in` does not."""
    return lambda rows: rows.filter(numbers.get_indexer(_numbers(rows[column])) >= 0)


def _numbers(ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The 114709 of "tt0114709"."""
    return pc.ascii_ltrim(ids, "tnm").cast(pa.int64()).fill_null(-1).to_numpy()


def _by_id(frame: pd.DataFrame) -> pd.DataFrame:
    """Indexed by the number of the id in the first column, with each id once."""
    frame = frame.set_index(_numbers(pa.array(frame.iloc[:, 0])))
    return frame[~frame.index.duplicated()]


def _whole(cells: pd.Series) -> pd.Series:
    return cells.where(cells.str.fullmatch(r"[0-9]{1,9}")).astype("int64[pyarrow]").astype("Int64")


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
            source.check_size(stream.tell())
            if not block.endswith(b"\n") and block.rpartition(b"\n")[2].count(b"\t") < len(names) - 1:
                raise ValueError("it ends within a row")
            table = pyarrow.csv.read_csv(pa.BufferReader(block), read, parse, convert)
            rows += len(table)
            if broken > 10 + _BROKEN_SHARE * rows:
                raise ValueError("many rows have too few or too many cells")
            yield table
    if not rows:
        raise ValueError("it has no rows")
