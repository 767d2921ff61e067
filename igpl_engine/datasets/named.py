"""The data sets that have a name: what they are, where they come from and how each is read."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TIMESTAMP, USER
from igpl_engine.core.dataset import HALF_STARS, STARS, Dataset, RatingArrays, Scale
from igpl_engine.datasets.cache import load_cached
from igpl_engine.datasets.clicks import click_splits
from igpl_engine.datasets.films import BUNDLED_FOLDER, MOVIELENS, bundled_films
from igpl_engine.datasets.item_names import describe_items, read_item_names
from igpl_engine.datasets.table_options import TableOptions
from igpl_engine.datasets.tables import load_table
from igpl_engine.errors import IgplError
from igpl_engine.paths import data_dir
from igpl_engine.reading.sources import as_source

BUNDLED = "bundled"
MATRIX_FILE = "training_test_dataset.mat"
_MODERN_FILES = ("ratings.csv", "movies.csv", "links.csv")
_GROUPLENS = "GroupLens: research use with credit, and no commercial use without permission."
_NOT_SHARED = f"{_GROUPLENS} It may not be redistributed."
_MONTI = "The split of Monti et al. (2017), published for research with no licence stated."
_ULTRAGCN = "xue-pai/UltraGCN/raw/b220010d62af08bd895963a3d71c7c8e55ee1f56/data"
_S3REC = "RUCAIBox/CIKM2020-S3Rec/raw/2a81540ae18615d88ef88227b0c066e5b74781e5/data"
_SEQUENCES = "Sequences as in S3-Rec (Zhou et al., 2020), published for research with no licence stated."


@dataclass(frozen=True)
class NamedDataset:
    name: str
    ratings: int  # with its test split
    last_year: int | None  # of its films; None where items have no titles
    scale: Scale
    terms: str
    files: tuple[str, ...] = ()
    url: str = ""
    sha256: str = ""
    file_hashes: tuple[str, ...] = ()  # of files that are fetched one by one from the folder at `url`

    @property
    def downloads(self) -> list[tuple[str, str]]:
        """Each address and its SHA-256, which is empty where it is not known."""
        loose = [(f"{self.url}/{file}", one) for file, one in zip(self.files, self.file_hashes, strict=False)]
        return loose or [(self.url, self.sha256)]

    @property
    def addresses(self) -> str:
        return " and ".join(url for url, _ in self.downloads)

    @property
    def folder(self) -> Path:
        return BUNDLED_FOLDER if self.name == BUNDLED else data_dir() / self.name

    @property
    def installed(self) -> bool:
        return all((self.folder / file).is_file() for file in self.files)


def _movielens(
    name: str, ratings: int, last_year: int, scale: Scale, terms: str, files: tuple[str, ...], sha256: str
) -> NamedDataset:
    url = f"https://files.grouplens.org/datasets/movielens/{name}.zip"
    return NamedDataset(name, ratings, last_year, scale, terms, files, url, sha256)


def _matrix(name: str, ratings: int, scale: Scale, sha256: str) -> NamedDataset:
    url = f"https://github.com/muhanzhang/IGMC/raw/5fa0e3cb1bdc46ffcb97fa6e0249a553e2e0b438/raw_data/{name}"
    return NamedDataset(name, ratings, None, scale, _MONTI, (MATRIX_FILE,), f"{url}/{MATRIX_FILE}", sha256)


def _clicks(name: str, events: int, terms: str, folder: str, hashes: dict[str, str]) -> NamedDataset:
    url = f"https://github.com/{folder}"
    return NamedDataset(name, events, None, STARS, terms, tuple(hashes), url, "", tuple(hashes.values()))


NAMED = {
    entry.name: entry
    for entry in (
        NamedDataset(BUNDLED, 100_004, 2016, HALF_STARS, _GROUPLENS),
        _movielens(
            "ml-latest-small",
            100_836,
            2018,
            HALF_STARS,
            _GROUPLENS,
            _MODERN_FILES,
            "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
        ),
        _movielens(
            "ml-100k",
            100_000,
            1998,
            STARS,
            _NOT_SHARED,
            ("u1.base", "u1.test", "u.item"),
            "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        ),
        _movielens(
            "ml-1m",
            1_000_209,
            2000,
            STARS,
            _NOT_SHARED,
            ("ratings.dat", "movies.dat"),
            "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        ),
        _movielens(
            "ml-32m",
            32_000_204,
            2023,
            HALF_STARS,
            _GROUPLENS,
            _MODERN_FILES,
            "e4a68655d7386b8f95f2f2424b2ff975dfdd15ffd59e0d864a14dca43e99d6ee",
        ),
        _matrix(
            "flixster", 26_173, HALF_STARS, "8b07e0387edfe7ffdccead2826bb3844ddbd9e6a8ccba264ce81a3b59b273197"
        ),
        _matrix("douban", 136_891, STARS, "1f4476321cbfe0f606e7e35d0695ca15447a1b0b2c811df130109b6cb9a067ae"),
        _matrix(
            "yahoo_music",
            5_335,
            Scale(1.0, 100.0, 1.0),
            "56a80de836537544d0d6ba36fc59937dfe87f738ac5e2a701cc8226faf4f31ec",
        ),
        _clicks(
            "gowalla",
            1_027_370,
            "Check-ins as split for UltraGCN (Mao et al., 2021), published with no licence stated.",
            f"{_ULTRAGCN}/gowalla",
            {"train.txt": "", "test.txt": "099a2a73924e4b754dc6efd730d764f492321b53c38eb93298850c83acf57be3"},
        ),
        _clicks(
            "ml-1m-clicks",
            895_699,
            _NOT_SHARED,
            f"{_ULTRAGCN}/ml-1m",
            {
                "train.txt": "f088986b22f14f17136f9c4ef6f1269201f83dfb9ce259f1fd4ed46d72a92599",
                "test.txt": "7ca364f7f9321417b521745833b12719a2feb13253bccece2c04d5afe9fc3e15",
            },
        ),
        _clicks(
            "amazon-beauty",
            198_502,
            _SEQUENCES,
            _S3REC,
            {"Beauty.txt": "226cce9c3105299ca0db9615d7d3fb32b3175e90da43100ae352599f0f0107b8"},
        ),
        _clicks(
            "amazon-sports",
            296_337,
            _SEQUENCES,
            _S3REC,
            {"Sports_and_Outdoors.txt": "2a095e0648872beb9982408958290f5d655db5be2911c3756b5446de9f0b8de2"},
        ),
    )
}


def find_named(name: str) -> NamedDataset:
    if name.casefold() not in NAMED:
        raise IgplError(f"There is no data set named {name!r}. Choose from: {', '.join(NAMED)}.")
    return NAMED[name.casefold()]


def load_named(name: str) -> Dataset:
    """A named data set. It never reads another path, and never downloads."""
    entry = find_named(name)
    if not entry.installed:
        raise IgplError(
            f"{entry.name} is not installed. Run `igpl datasets download {entry.name}`, or get "
            f"{entry.addresses} yourself and run `igpl datasets install {entry.name} FILE`."
        )
    try:
        return read_named(entry, entry.folder)
    except (OSError, ValueError, KeyError) as error:
        raise IgplError(f"{entry.name} is damaged. Delete {entry.folder} and download it again.") from error


def read_named(entry: NamedDataset, folder: Path, cached: bool = True) -> Dataset:
    if entry.name == BUNDLED:
        ratings = pd.read_parquet(folder / "ratings.parquet")
        return replace(_numbered(entry, [ratings], bundled_films()), catalogue=MOVIELENS)
    if entry.name == "ml-100k":
        splits = [
            pd.read_csv(folder / file, sep="\t", names=[USER, ITEM, RATING, TIMESTAMP], dtype=np.int64)
            for file in entry.files[:2]
        ]
        return _numbered(entry, splits, read_item_names(as_source(folder / "u.item")))
    if entry.files[0].endswith(".txt"):
        clicks = _numbered(entry, click_splits([folder / file for file in entry.files]), None)
        return replace(clicks, times_are_order=clicks.arrays.timestamps is not None)
    if MATRIX_FILE in entry.files:
        return _numbered(entry, _matrix_splits(folder / MATRIX_FILE), None)
    dataset = (load_cached if cached else load_table)(folder, TableOptions(scale=entry.scale))
    if (
        entry.name == "ml-1m"
    ):  # some of its ids were given to other films later, and it has no published split
        return replace(dataset, name=entry.name, catalogue=entry.name, report=None).hold_out(0.1, seed=0)
    return dataset.relabelled(name=entry.name, catalogue=MOVIELENS, report=None)


def _matrix_splits(path: Path) -> list[pd.DataFrame]:
    import h5py

    with h5py.File(path) as file:  # MATLAB stores the matrices transposed
        values = file["M"][()].T
        pairs = [np.nonzero(file[split][()].T) for split in ("Otraining", "Otest")]
    return [pd.DataFrame({USER: users, ITEM: items, RATING: values[users, items]}) for users, items in pairs]


def _numbered(entry: NamedDataset, splits: list[pd.DataFrame], films: pd.DataFrame | None) -> Dataset:
    """From a training split, and perhaps a test split, whose ids are whole numbers."""
    users, rated = (
        pd.Index(np.unique(np.concatenate([split[role] for split in splits]))) for role in (USER, ITEM)
    )
    items = describe_items(rated.astype("str"), None) if films is None else films
    item_ids = pd.Index(items[ITEM].astype("int64[pyarrow]").to_numpy())
    if not rated.isin(item_ids).all():
        raise ValueError("a rated film is not in the catalogue")
    train, *test = (
        RatingArrays(
            users.get_indexer(split[USER]).astype(np.int32),
            item_ids.get_indexer(split[ITEM]).astype(np.int32),
            split[RATING].to_numpy(float, copy=True),
            split[TIMESTAMP].to_numpy(np.int64, copy=True) if TIMESTAMP in split else None,
        )
        for split in splits
    )
    held = test[0] if test else None
    return Dataset(
        entry.name, users.astype("str"), items, train, entry.scale, held, entry.name, films is not None
    )
