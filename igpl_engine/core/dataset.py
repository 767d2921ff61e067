"""A data set: text ids at the boundary, dense integers inside."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import IntegerArray
from xxhash import xxh3_64_hexdigest, xxh3_128

from igpl_engine.core.columns import BASKET, ITEM, RATING, TIMESTAMP, USER, WEIGHT
from igpl_engine.core.prepared import Prepared

DAY = 86_400  # seconds, the unit of timestamps
NO_TIME = 0  # the timestamp of a row whose time is not known
EDITION, HAS_RATINGS = "edition", "has_ratings"  # keys in `Dataset.reading`


@dataclass(frozen=True)
class Scale:
    """The ratings that a data set allows. `step` is None where they are continuous."""

    low: float
    high: float
    step: float | None = None


STARS = Scale(1.0, 5.0, 1.0)
HALF_STARS = Scale(0.5, 5.0, 0.5)


@dataclass(frozen=True)
class LoadReport:
    """What became of each row of a table: `rows` is the ratings kept, the duplicates and the dropped."""

    rows: int
    duplicates: int = 0  # earlier ratings of a pair that was rated again
    dropped: dict[str, int] = field(default_factory=dict)  # rows for each reason
    notes: tuple[str, ...] = ()  # what was assumed or left out, as sentences
    scale_guessed: bool = False

    def lines(self) -> list[str]:
        """The report as plain sentences."""
        kept = self.rows - self.duplicates - sum(self.dropped.values())
        lines = [f"Kept {kept:,} of {self.rows:,} rows."]
        if self.duplicates:
            lines.append(f"Dropped {self.duplicates:,}: duplicate, and the later rating of the pair counts.")
        return [
            *lines,
            *(f"Dropped {count:,}: {reason}." for reason, count in self.dropped.items()),
            *self.notes,
        ]


@dataclass(frozen=True, eq=False)
class RatingArrays:
    """Events as parallel arrays: ratings, and rows that say only that a user met an item.

    A data set with ratings has at most one row for each pair. One with none keeps every repeat.
    """

    users: np.ndarray  # int32 positions in Dataset.user_ids
    items: np.ndarray  # int32 rows of Dataset.items
    values: np.ndarray  # float64; NaN where the row has no rating
    timestamps: np.ndarray | None = None  # int64 seconds since 1970, or an order (see Dataset.has_dates)
    weights: np.ndarray | None = None  # float32 above 0: a quantity, a play count or an event kind's weight
    baskets: np.ndarray | None = None  # int64 hash of the order's id; 0 for a row that is in no basket
    is_stamped: np.ndarray | None = None  # bool: the row came with no date, and has that of its arrival

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | slice) -> "RatingArrays":
        """The ratings at these positions, or where this mask is true."""
        return RatingArrays(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, np.ndarray]:
        """The arrays that there are, by their fields' names."""
        return {name: column for name, column in vars(self).items() if column is not None}

    def rated(self) -> "RatingArrays":
        """The rows that have a rating."""
        blank = np.isnan(self.values)
        return self.take(~blank) if blank.any() else self


def pair_keys(arrays: RatingArrays) -> np.ndarray:
    """One int64 for each rating, equal where the user and the item are."""
    keys = arrays.users.astype(np.int64)
    keys <<= 32
    keys |= arrays.items
    return keys


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings and their catalogue. It never changes, so threads and visitors can share one.

    `items` has the columns item, title, year (nullable), genres (joined by "|", or empty) and,
    where known, imdb_id ("tt0114709"). An item with no name has its id as its title. It may also have
    runtime (minutes) and popularity (a count such as votes), both nullable numbers. Any further column is
    an attribute: a number such as a price, or text such as the directors, joined by "|" like the genres.

    With no ratings at all, `scale` means nothing.
    """

    name: str
    user_ids: pd.Index
    items: pd.DataFrame
    arrays: RatingArrays
    scale: Scale
    test_arrays: RatingArrays | None = None
    catalogue: str = ""  # equal for data sets whose item ids mean the same things
    is_films: bool = False
    report: LoadReport | None = None  # for a user's table, or the last ratings added
    times_are_order: bool = False  # the timestamps only order each user's own events
    reading: dict[str, Any] = field(default_factory=dict)  # how its file was read, for later ones; plain JSON
    returns: RatingArrays | None = None  # every row of the pairs with a return, as it came; see core.repeats
    hidden: frozenset[str] = frozenset()  # the ids of items that no list may hold
    deleted_items: frozenset[str] = frozenset()
    deleted_users: dict[str, int] = field(default_factory=dict)  # when, by a hash of the id
    table_id: str = ""  # of the saved table that it is, or is a part of
    prepared: Prepared = field(default_factory=Prepared, init=False)

    def __repr__(self) -> str:
        sizes = (
            f"{len(self.arrays):,} {self.row_noun}s, {len(self.user_ids):,} users, {len(self.items):,} items"
        )
        return f"Dataset({self.name!r}: {sizes})"

    @cached_property
    def item_ids(self) -> pd.Index:
        return pd.Index(self.items[ITEM])

    @cached_property
    def has_ratings(self) -> bool:
        """False for clicks, purchases and the like, which get no predicted rating."""
        if not len(self.arrays):
            return self.reading.get(HAS_RATINGS, True)
        return not np.isnan(self.arrays.values).all()

    @cached_property
    def is_all_rated(self) -> bool:
        return not np.isnan(self.arrays.values).any()

    @property
    def edition(self) -> str:
        """Its name or, for `films`, what that is made of now, such as "bundled" or "ml-32m+imdb"."""
        return self.reading.get(EDITION, self.name)

    @property
    def row_noun(self) -> str:
        """What to call a row when they are counted."""
        return "rating" if self.is_all_rated and self.has_ratings else "event"

    @property
    def has_dates(self) -> bool:
        """Whether the times of different users can be compared."""
        return self.arrays.timestamps is not None and not self.times_are_order

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """The columns user, item, rating and, where known, timestamp. Of a benchmark, its training split.

        Of a table with no ratings, its `events`.
        """
        return self.frame_of(self.arrays.rated()) if self.has_ratings else self.events

    @cached_property
    def events(self) -> pd.DataFrame:
        """Every row, rated or not: user, item and, where the table has them, rating, timestamp and so on."""
        return self.frame_of(self.arrays)

    @cached_property
    def test(self) -> pd.DataFrame | None:
        """A benchmark's test split, which is never part of the graph."""
        return None if self.test_arrays is None else self.frame_of(self.test_arrays)

    @cached_property
    def content_hash(self) -> str:
        """A hash of all that a result can depend on, without the test split. It is the key of every cache."""
        columns = self.arrays.columns()
        layout = self.scale, self.times_are_order, self.is_films, list(columns), list(self.items)
        digest = xxh3_128(repr(layout).encode())
        for array in columns.values():
            digest.update(np.ascontiguousarray(array).data)
        for labels in (self.user_ids, self.items):
            digest.update(pd.util.hash_pandas_object(labels, index=False, categorize=False).to_numpy().data)
        return digest.hexdigest()

    @property
    def owner(self) -> str:
        """What the names of its cached files start with, so that those of one saved table can be found."""
        return xxh3_64_hexdigest((self.table_id or self.catalogue).encode())

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the rows, without the test split.

        Checkpoints store it, so for a table of plain ratings it stays what it has been: without the times.
        """
        digest = hashlib.sha256(f"{len(self.user_ids)} {len(self.items)}".encode())
        columns = replace(self.arrays, baskets=None, is_stamped=None).columns()
        if self.is_all_rated and self.arrays.weights is None:
            columns.pop("timestamps", None)
        else:
            columns["values"] = np.nan_to_num(self.arrays.values, nan=np.inf)  # NaN has many bit patterns
            digest.update(f"{list(columns)} {self.has_dates}".encode())
        for array in columns.values():
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    def with_split(self, train: RatingArrays, test: RatingArrays | None = None) -> "Dataset":
        """The same users, items and scale with other ratings."""
        return replace(self, arrays=train, test_arrays=test, returns=None)

    def with_rows(self, change: Callable[[RatingArrays], RatingArrays], **fields: Any) -> "Dataset":
        """With the same change to all of its rows, as when users or items get other positions."""
        parts = {name: getattr(self, name) for name in ("arrays", "test_arrays", "returns")}
        changed: dict[str, Any] = {name: change(rows) for name, rows in parts.items() if rows is not None}
        return replace(self, **(fields | changed))

    def hold_out(self, share: float, seed: int, most: int | None = None) -> "Dataset":
        """Move a random share of the ratings, at most `most` of them, into a new test split.

        A table with no ratings gives up a share of its pairs, each with all of its repeats.
        """
        held = self.drawn_rows(share, seed, most)
        return self.with_split(self.arrays.take(~held), self.arrays.take(held))

    def drawn_rows(self, share: float, seed: int, most: int | None = None) -> np.ndarray:
        """A mask of the rows that `hold_out` moves."""

        def chosen(total: int) -> np.ndarray:
            count = min(round(share * total), total if most is None else most)
            mask = np.zeros(total, bool)
            mask[np.random.default_rng(seed).choice(total, count, replace=False)] = True
            return mask

        if self.has_ratings:
            held = ~np.isnan(self.arrays.values)
            held[held.copy()] = chosen(int(held.sum()))
        else:
            pair_of_row, pairs = pd.factorize(pair_keys(self.arrays))
            held = chosen(len(pairs))[pair_of_row]
        return held

    def relabelled(self, **labels: Any) -> "Dataset":
        """The same ratings with another name, catalogue or report, without hashing them again."""
        dataset = replace(self, **labels)
        vars(dataset).update(fingerprint=self.fingerprint, has_ratings=self.has_ratings)
        return dataset

    def frame_of(self, arrays: RatingArrays) -> pd.DataFrame:
        """These rows with their ids."""
        columns = {
            USER: self.user_ids.take(arrays.users),
            ITEM: self.item_ids.take(arrays.items),
            RATING: arrays.values if self.has_ratings else None,
            TIMESTAMP: arrays.timestamps,
            WEIGHT: arrays.weights,
            BASKET: None if arrays.baskets is None else IntegerArray(arrays.baskets, arrays.baskets == 0),
        }
        return pd.DataFrame({name: column for name, column in columns.items() if column is not None})
