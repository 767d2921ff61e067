"""Files in the shape of IMDb's: MovieLens's and Wikipedia's real films among generated titles.

Votes, running times and people are generated, as are the ids of Wikipedia's films.
"""

import gzip
import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.stand_ins.catalogue import WIKIPEDIA, read_catalogue
from igpl_engine.reading.movielens import ML_100K_GENRES, film_items
from igpl_engine.titles.spelling import names, words

_BASICS = "tconst titleType primaryTitle originalTitle isAdult startYear endYear runtimeMinutes genres"
_HEADERS = {
    "title.basics": _BASICS,
    "title.ratings": "tconst averageRating numVotes",
    "title.crew": "tconst directors writers",
    "title.principals": "tconst ordering nconst category job characters",
    "name.basics": "nconst primaryName birthYear deathYear primaryProfession knownForTitles",
}
# Each kind's share of the rows, and the share of those that have votes.
_KINDS = {
    "tvEpisode": (0.775, 0.09),
    "short": (0.09, 0.16),
    "movie": (0.055, 0.38),
    "video": (0.027, 0.18),
    "tvSeries": (0.025, 0.38),
    "tvMovie": (0.013, 0.37),
    "tvMiniSeries": (0.006, 0.33),
    "tvSpecial": (0.005, 0.26),
    "videoGame": (0.004, 0.42),
}
_MOST_ID, _ROWS_AT_ONCE, _POOL = 39_000_000, 500_000, 200_000
_FILMS_A_DIRECTOR = 4
_PEOPLE_A_TITLE, _CREDITS_A_TITLE, _CREDITS_A_FILM = 1.25, 8, 20
_TROUPE = 40  # people, whom directors of one school draw on
_CATEGORIES = pa.array(
    ["actor", "actress"] * 5 + ["director", "writer", "producer", "composer", "editor"] * 2
)
_MISSING = "\\N"


def write_imdb_files(real: Path, folder: Path, n_rows: int, seed: int = 0) -> None:
    """About `n_rows` titles, of which an eighth have votes, with their credits and people."""
    rng = np.random.default_rng(seed)
    films = _real_films(real, rng)
    is_filler = rng.random(_MOST_ID, np.float32) < max(n_rows - len(films), 0) / _MOST_ID
    is_filler[films["id"]] = is_filler[0] = False
    ids, n_people = np.flatnonzero(is_filler), int(n_rows * _PEOPLE_A_TITLE)
    vocabulary = films["title"].str.split().explode().dropna().to_numpy(object)
    pool = pa.array(" ".join(rng.choice(vocabulary, size)) for size in rng.integers(1, 5, _POOL))
    known = pa.Table.from_pandas(films, preserve_index=False)
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(gzip.open(folder / f"{name}.tsv.gz", "wb", compresslevel=1))
            for name in _HEADERS
        }
        for name, file in files.items():
            file.write(_HEADERS[name].replace(" ", "\t").encode() + b"\n")
        bounds = np.linspace(0, _MOST_ID, n_rows // _ROWS_AT_ONCE + 2).astype(int)
        for low, high in itertools.pairwise(bounds):
            filler = _filler(
                ids[slice(*np.searchsorted(ids, [low, high]))], pool, known["genres"], n_people, rng
            )
            here = known.filter(films["id"].between(low, high - 1).to_numpy())
            rows = pa.concat_tables([filler, here.select(filler.column_names).cast(filler.schema)])
            for name, columns in _columns(rows.sort_by("id"), n_people, rng).items():
                files[name].write(_lines(columns))
        for first in range(0, n_people, _ROWS_AT_ONCE):
            numbers = np.arange(first, min(first + _ROWS_AT_ONCE, n_people))
            files["name.basics"].write(_lines(_people(numbers, pa.array(vocabulary), rng)))


def _real_films(real: Path, rng: np.random.Generator) -> pd.DataFrame:
    listed = read_catalogue(real).drop_duplicates("imdbId", ignore_index=True)
    items = film_items(listed["movieId"], listed["title"], listed["genres"])
    aliases = [names(title) for title in items["title"]]
    years = listed["year"].fillna(2015).astype(int)
    # MovieLens counted for too short a time to show a recent film's fame.
    votes = (
        150 * listed["count"] ** 0.75 * 1.35 ** (years - 2016).clip(0) * rng.lognormal(0, 0.6, len(listed))
    )
    known = pd.DataFrame(
        {
            "id": listed["imdbId"],
            "title": [one[0] for one in aliases],
            "original": [one[-1] for one in aliases],
            "year": years,
            "genres": items["genres"].str.replace("Children", "Family").str.replace("|IMAX", ""),
            "votes": votes,
        }
    )
    films = pd.concat([known, _wikipedia_films(real, known, rng)], ignore_index=True)
    genres = films["genres"].str.split("|").str[:3].str.join(",").astype("str")
    school = pd.factorize(genres + (films["year"] // 20).astype("str"))[0]
    place = rng.integers(np.bincount(school)[school] // _FILMS_A_DIRECTOR + 1)
    return films.assign(
        kind="movie",
        adult=0,
        genres=genres.mask(genres == ""),
        minutes=rng.normal(103, 18, len(films)).clip(40).astype(int),
        votes=films["votes"].clip(5, 3e6).astype(int),
        director=pd.factorize(school * len(films) + place, sort=True)[0] + 1,
    )


def _wikipedia_films(real: Path, known: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Those that MovieLens lacks. Their genres are the ones that their first sentence names."""
    films = pd.read_csv(real / WIKIPEDIA, keep_default_na=False).drop_duplicates(["title", "year"])
    had = {
        (words(title), year + gap)
        for title, year in zip(known["title"], known["year"], strict=True)
        for gap in (-1, 0, 1)
    }
    films = films[[(words(title), year) not in had for title, year in films[["title", "year"]].to_numpy()]]
    said = films["extract"].str.split(" directed").str[0].str.lower().str.replace("science fiction", "sci-fi")
    free = np.setdiff1d(np.arange(30_000_000, 30_000_000 + 2 * len(films)), known["id"])
    is_new = films["year"] >= 2023
    return pd.DataFrame(
        {
            "id": free[: len(films)],
            "title": films["title"],
            "original": films["title"],
            "year": films["year"],
            "genres": [
                "|".join(name for name in ML_100K_GENRES if f" {name.lower()} " in one) for one in said
            ],
            "votes": rng.lognormal(np.where(is_new, 8.8, 5), np.where(is_new, 1.8, 1.3)),
        }
    )


def _filler(
    ids: np.ndarray, pool: pa.Array, genres: pa.ChunkedArray, n_people: int, rng: np.random.Generator
) -> pa.Table:
    count, (shares, voted) = len(ids), np.array(list(_KINDS.values())).T
    kinds = rng.choice(len(_KINDS), count, p=shares)
    titles = pool.take(rng.integers(len(pool), size=count))
    columns = {
        "id": ids,
        "kind": pa.array(list(_KINDS)).take(kinds),
        "title": titles,
        "original": titles,
        "adult": (rng.random(count) < 0.03).astype(int),
        "year": (2026 - rng.exponential(17, count)).clip(1894).astype(int),
        "minutes": pa.array(rng.integers(5, 150, count), mask=rng.random(count) < 0.65),
        "genres": genres.take(rng.integers(len(genres), size=count)),
        "votes": pa.array(
            5 + rng.lognormal(3, 1.9, count).clip(max=50_000).astype(int),
            mask=rng.random(count) > voted[kinds],
        ),
        "director": pa.array(rng.integers(n_people, size=count), mask=rng.random(count) < 0.43),
    }
    return pa.table(columns)


def _columns(rows: pa.Table, n_people: int, rng: np.random.Generator) -> dict[str, list[pa.Array]]:
    ids, directors = _prefixed("tt", rows["id"]), _prefixed("nm", rows["director"])
    before = [rows[name] for name in ("kind", "title", "original", "adult", "year")]
    means = pa.array(rng.integers(30, 95, len(rows)) / 10)
    return {
        "title.basics": [ids, *before, pa.nulls(len(rows)), rows["minutes"], rows["genres"]],
        "title.ratings": [column.filter(rows["votes"].is_valid()) for column in (ids, means, rows["votes"])],
        "title.crew": [ids, directors, directors.take(rng.permutation(len(rows)))],
        "title.principals": _principals(rows, ids, n_people, rng),
    }


def _principals(rows: pa.Table, ids: pa.Array, n_people: int, rng: np.random.Generator) -> list[pa.Array]:
    """A film with votes has a full list. Directors with neighbouring ids share people."""
    is_film = pc.and_(rows["votes"].is_valid(), pc.not_equal(rows["kind"], "tvEpisode")).to_numpy()
    sizes = np.where(is_film, _CREDITS_A_FILM, rng.integers(2 * _CREDITS_A_TITLE, size=len(rows)))
    titles = np.repeat(np.arange(len(rows)), sizes)
    places = np.arange(len(titles)) - (sizes.cumsum() - sizes)[titles]
    schools = rows["director"].fill_null(0).to_numpy()
    schools = np.where(schools, schools, rng.integers(n_people, size=len(rows)))
    people = (n_people // 2 + 4 * schools[titles] + rng.integers(_TROUPE, size=len(titles))) % n_people
    parts = pc.binary_join_element_wise('["', rows["title"].take(rng.permutation(titles)), '"]', "")
    parts = pc.if_else(pa.array(places < _CREDITS_A_FILM // 2), parts, None)
    credit = [pa.array(places + 1), _prefixed("nm", pa.array(people)), _CATEGORIES.take(places)]
    return [ids.take(titles), *credit, pa.nulls(len(titles)), parts]


def _people(numbers: np.ndarray, vocabulary: pa.Array, rng: np.random.Generator) -> list[pa.Array]:
    count = len(numbers)
    called = (vocabulary.take(rng.integers(len(vocabulary), size=count)) for _ in range(2))
    known_for = (_prefixed("tt", pa.array(rng.integers(_MOST_ID, size=count))) for _ in range(2))
    return [
        _prefixed("nm", pa.array(numbers)),
        pc.binary_join_element_wise(*called, " "),
        *[pa.nulls(count)] * 2,
        _CATEGORIES.take(rng.integers(len(_CATEGORIES), size=count)),
        pc.binary_join_element_wise(*known_for, ","),
    ]


def _prefixed(prefix: str, numbers: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pc.utf8_lpad(numbers.cast(pa.string()), 7, "0"), "")


def _lines(columns: Sequence[pa.Array]) -> pa.Buffer:
    cells = (column.cast(pa.string()).fill_null(_MISSING) for column in columns)
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, "\t"), "\n", "")
    lines = pa.chunked_array(lines).combine_chunks()
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()
