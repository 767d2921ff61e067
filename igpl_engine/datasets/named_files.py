"""A named data set's files: where they lie, and how each kind is read."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, ITEM, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.core.dataset import Dataset, RatingArrays, Scale
from igpl_engine.datasets.clicks import click_splits
from igpl_engine.reading.ids import basket_hashes
from igpl_engine.reading.movielens import BUNDLED_FOLDER, MOVIELENS, bundled_films
from igpl_engine.reading.tables.cache import load_cached
from igpl_engine.reading.tables.item_details import describe_items
from igpl_engine.reading.tables.loading import load_table, read_names
from igpl_engine.reading.tables.options import TableOptions
from igpl_engine.runtime.paths import data_dir

MATRIX_FILE = "training_test_dataset.mat"
GROCERY_FILES = ("transactions.parquet", "products.parquet")
_PRODUCT_COLUMNS = {
    "product_id": ITEM,
    "manufacturer_id": "manufacturer",
    "product_category": "category",
    "product_type": "type",
    "package_size": "size",
}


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
    megabytes: int = 0  # of the download, where it is large and known
    origin: str = ""  # in words, where there is no address to download it from

    @property
    def downloads(self) -> list[tuple[str, str]]:
        """Each address and its SHA-256, which is empty where it is not known."""
        loose = [(f"{self.url}/{file}", one) for file, one in zip(self.files, self.file_hashes, strict=False)]
        return loose or [(self.url, self.sha256)]

    @property
    def addresses(self) -> str:
        return self.origin or " and ".join(url for url, _ in self.downloads)

    @property
    def is_clicks(self) -> bool:
        return any(file.endswith((".txt", ".txt.gz", ".parquet")) for file in self.files)

    @property
    def folder(self) -> Path:
        return BUNDLED_FOLDER if not self.files else data_dir() / self.name

    @property
    def installed(self) -> bool:
        return all((self.folder / file).is_file() for file in self.files)


def read_named(entry: NamedDataset, folder: Path, cached: bool = True) -> Dataset:
    if not entry.files:  # the bundled one
        ratings = pd.read_parquet(folder / "ratings.parquet")
        return replace(_numbered(entry, [ratings], bundled_films()), catalogue=MOVIELENS)
    if entry.name == "ml-100k":
        splits = [
            pd.read_csv(folder / file, sep="\t", names=[USER, ITEM, RATING, TIMESTAMP], dtype=np.int64)
            for file in entry.files[:2]
        ]
        return _numbered(entry, splits, read_names(folder / "u.item", TableOptions()).items)
    if entry.files == GROCERY_FILES:
        return _grocery(entry, folder)
    if entry.is_clicks:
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


def _grocery(entry: NamedDataset, folder: Path) -> Dataset:
    sold, products = (pd.read_parquet(folder / file) for file in entry.files)
    sold = sold[sold["quantity"] > 0]
    times = sold["transaction_timestamp"].astype("datetime64[s]").astype(np.int64)
    events = {USER: sold["household_id"], ITEM: sold["product_id"], RATING: np.nan, TIMESTAMP: times}
    dataset = _numbered(entry, [pd.DataFrame(events)], None)
    products = products.astype("str").fillna("").rename(columns=_PRODUCT_COLUMNS)
    products[TITLE] = (products["type"] + " " + products["size"]).str.strip()
    names = products.assign(**{YEAR: pd.Series(index=products.index, dtype="Int64"), GENRES: ""})
    places, baskets = pd.factorize(sold["basket_id"])
    arrays = replace(
        dataset.arrays, weights=sold["quantity"].to_numpy(np.float32), baskets=basket_hashes(baskets)[places]
    )
    return replace(dataset, arrays=arrays, items=describe_items(dataset.item_ids, names))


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
