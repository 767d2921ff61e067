"""A file of items: the column that joins it to a table, and the roles of its other columns."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, IMDB_ID, ITEM, RESERVED, RUNTIME, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import filled_cells, is_total, mostly_ratings, parse_number
from igpl_engine.reading.headings import HINT, is_key, names_things
from igpl_engine.reading.ids import among
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.movielens import ML_100K_GENRES
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.tables.item_details import tidy_names
from igpl_engine.reading.tables.memory import ITEMS_FILE, Record, columns_as_before, record_of
from igpl_engine.reading.tables.options import NAME_ROLES, UNSAID, TableOptions, skipped_positions
from igpl_engine.reading.values import are_dates

_ROLES = (*NAME_ROLES, IMDB_ID, RUNTIME)
_ML_100K_FLAGS = range(5, 5 + len(ML_100K_GENRES))
_MOST_COLUMNS, _MOST_ATTRIBUTES = 100, 30
_LONGEST_ATTRIBUTE = 200  # on average; longer ones are prose
_OPTION = "names_columns"


@dataclass(frozen=True, eq=False)
class ItemNames:
    items: pd.DataFrame  # the columns of `Dataset.items`; a title is empty where the file has none
    notes: tuple[str, ...]
    record: Record


class ItemsFile:
    """One table of items, which is to describe the items of `like`."""

    def __init__(self, table: RawTable, options: TableOptions, like: Dataset | None = None) -> None:
        self.table, self._like = table, like
        self._skipped, chosen = skipped_positions(options.names_columns), options.chosen_name_columns()
        earlier = like.reading.get(ITEMS_FILE) if like and options.names_columns is None else None
        try:
            header = find_layout(table.head, _ROLES, chosen, table.has_header)
            if earlier and (before := columns_as_before(header, chosen, earlier, _ROLES)):
                chosen = {role: position for role, position in before.items() if position}
                header = find_layout(table.head, _ROLES, chosen, table.has_header)
        except IgplError as error:
            raise IgplError(error.message, _OPTION) from error
        self._header, self._chosen, self._body = header, chosen, table.head[header.start :]

    def fit(self) -> float:
        """From 0 to 1: how surely this has one row for each of the items, as a sheet of events has not."""
        return max((found * self._share_distinct(at) for at, found in self._matches.items()), default=0)

    def is_about_items(self) -> bool:
        """Whether the sheet's name or a heading says so. The ids of customers may match by chance."""
        keys = {*self._header.suggested(ITEM), *self._named_as_in_table}
        return names_things(self.table.sheet or "") or bool(keys & self._matches.keys())

    @cached_property
    def layout(self) -> Layout:
        """Where the header does not say, the ids come first and the titles next."""
        header, chosen = self._header, self._chosen
        roles = {role: at for role, at in header.roles.items() if role in chosen}
        if ITEM not in roles and (key := self._key()) is not None:
            roles[ITEM] = key
        if TITLE not in roles and (
            titles := self._titles([at for at in self._usable if at not in roles.values()])
        ):
            roles[TITLE] = titles[0]
        for role, at in header.roles.items():
            if role not in (*roles, ITEM, TITLE) and at in self._usable and at not in roles.values():
                roles[role] = at
        tests = {YEAR: _are_years, TITLE: _are_titles, GENRES: lambda cells: "|" in "".join(cells)}
        if header.has_header:
            tests = {TITLE: _are_titles} if not header.roles or len(header.names) == 2 else {}
        for role in (role for role in tests if role not in roles):
            free = [at for at in self._usable if at not in roles.values()]
            is_third = role == GENRES and len(header.names) == 3
            if fitting := [at for at in free if is_third or tests[role](filled_cells(self._body, at))]:
                roles[role] = fitting[0]
        return replace(header, roles=roles)

    def read(self) -> ItemNames:
        table, layout = self.table, self.layout
        layout.require((ITEM,) if len(layout.names) > 1 else (ITEM, TITLE), table.name, _OPTION)
        if table.name.lower() == "u.item" and len(layout.names) == _ML_100K_FLAGS.stop:
            flags, genres = self._cells[list(_ML_100K_FLAGS)] == "1", np.array(ML_100K_GENRES)
            names = pd.DataFrame({ITEM: self._cells[0], TITLE: self._cells[1]})
            return ItemNames(
                tidy_names(names.assign(**{GENRES: ["|".join(genres[row]) for row in flags.to_numpy()]})),
                (),
                {},
            )
        columns = layout.roles | self._attributes()
        names = self._with_variants_filled()[list(columns.values())].set_axis(list(columns), axis=1)
        names = names[
            ~(names[ITEM] + names.get(TITLE, "")).str.fullmatch(r"[-=`_]*")
        ]  # a rule under the header
        names = names.assign(**{ITEM: self._padded(names[ITEM])})
        items = tidy_names(names[:-1] if any(map(is_total, names[ITEM][-1:])) else names)
        where = f"the sheet {table.sheet}" if table.sheet else "the file of items"
        return ItemNames(items, (f"In {where}, {layout.describe()}.",), record_of(layout, _ROLES))

    @cached_property
    def _cells(self) -> pd.DataFrame:
        """Whole columns as text, by position."""
        header = self._header
        columns = [
            at for at in range(len(header.names)) if at in header.roles.values() or not self._is_prose(at)
        ]
        columns = list(dict.fromkeys([0, *header.roles.values(), *columns[:_MOST_COLUMNS]]))
        cells = self.table.read_text(header, {str(at): at for at in columns}).set_axis(columns, axis=1)
        self.table.check_overlong(allowed=max(1, len(cells) // 10))
        return cells

    @cached_property
    def _usable(self) -> list[int]:
        return [at for at in sorted(self._cells) if at not in self._skipped and (self._cells[at] != "").any()]

    @cached_property
    def _named_as_in_table(self) -> list[int]:
        record = self._like.reading if self._like else {}
        if not record.get("header"):
            return []
        heading = record["header"][record["columns"][ITEM] - 1]
        return [at for at, own in enumerate(self._header.headings) if own == heading]

    @cached_property
    def _matches(self) -> dict[int, float]:
        """For each column that holds some of the table's items, the share that it holds."""
        if self._like is None:
            return {}
        ids = self._like.item_ids
        found = {at: among(ids, self._padded(self._cells[at].str.removesuffix(".0"))) for at in self._usable}
        return {
            at: is_in.sum() / min(len(ids), len(self._cells)) for at, is_in in found.items() if is_in.any()
        }

    def _padded(self, cells: pd.Series) -> pd.Series:
        """Where the table's ids are digits of one length, a spreadsheet may have cut zeros off these."""
        if not self._width:
            return cells
        return cells.mask(cells.str.isdigit(), cells.str.pad(self._width, fillchar="0"))

    @cached_property
    def _width(self) -> int:
        ids = self._like.item_ids if self._like else pd.Index([], dtype="str")
        is_padded = ids.str.startswith("0").any() and ids.str.len().nunique() == 1 and ids.str.isdigit().all()
        return len(ids[0]) if is_padded else 0

    def _key(self) -> int | None:
        """The column that matches the table. Where none does, the one that the header suggests."""
        header, usable = (
            self._header,
            [at for at in self._usable if at not in map(self._header.roles.get, self._chosen)],
        )
        named = [at for at in (*self._named_as_in_table, *header.suggested(ITEM)) if at in usable]
        keys = [at for at in usable if header.has_header and is_key(header.names[at])]
        bare = [at for at in keys if re.fullmatch(r"id|key|code|nr|no|ref|ean", header.headings[at])]
        is_title = (
            bool(named) and TITLE not in header.roles and named[0] in header.suggested(TITLE)
        )  # as in id,product
        usual = (
            bare
            if is_title and bare
            else named or bare or [at for at in usable if header.written[at:][:1] != ("",)]
        )
        default = next(iter(usual or usable), None)
        # Prices and stock counts match small ids by chance, so other numbers must be called ids.
        matches = {
            at: share
            for at, share in self._matches.items()
            if at in (default, *self._named_as_in_table)
            or (
                at in usable
                and share >= 0.5
                and self._share_distinct(at) > 0.9
                and (
                    at in (*named, *keys)
                    or not self._matches.keys() & {*named, *keys}
                    or not mostly_ratings(filled_cells(self._body, at))
                )
            )
        }
        if not matches:
            return default
        most = max(matches.values())
        if same := [at for at in self._named_as_in_table if matches.get(at, 0) >= most / 2]:
            return same[0]
        best, *others = sorted(
            (at for at in matches if matches[at] >= 0.8 * most), key=lambda at: -matches[at]
        )
        if rivals := [at for at in others if not self._cells[at].equals(self._cells[best])]:
            columns = {
                header.names[at][:40]: ",".join([UNSAID] * at + [ITEM]) for at in sorted([best, *rivals])
            }
            raise Question(
                f"In {self.table.name}, {' and '.join(columns)} each hold the table's item ids. "
                "Say which is meant.",
                _OPTION,
                {f"Join on {name}": {_OPTION: roles} for name, roles in columns.items()},
            )
        return best

    def _titles(self, free: list[int]) -> list[int]:
        """A usual heading, or else a name, a description, the items' type, or words that tell them apart."""
        ranks, names = self._header.suggested(TITLE), self._header.names
        texts = [at for at in free if self._header.has_header and _are_titles(filled_cells(self._body, at))]
        texts = sorted(
            (at for at in texts if not is_key(names[at])), key=lambda at: -self._share_distinct(at)
        )
        usual = [at for at in ranks if at in free and ranks[at] < HINT]
        described = [at for at in usual if "descr" in self._header.headings[at]]
        hinted = [at for at in texts if at in ranks and at not in usual and self._share_distinct(at) > 1 / 3]
        kinds = [at for at in texts if names_things(names[at]) and at not in self._header.roles.values()]
        unnamed = [at for at in texts if self._share_distinct(at) > 0.9 and self._has_words(at)]
        return [*(at for at in usual if at not in described), *hinted, *described, *kinds, *unnamed]

    def _has_words(self, at: int) -> bool:
        cells = filled_cells(self._body, at)
        return 2 * sum(" " in cell for cell in cells) > len(cells) and not are_dates(cells)

    def _share_distinct(self, at: int) -> float:
        filled = self._cells[at][self._cells[at] != ""]
        return filled.nunique() / max(len(filled), 1)

    def _with_variants_filled(self) -> pd.DataFrame:
        """Shopify names a product on its first row only. Its variants follow, with the same first cell."""
        cells, roles = self._cells, self.layout.roles
        if TITLE not in roles or roles[ITEM] == 0:
            return cells
        follows = (cells[roles[TITLE]] == "") & (cells[0] != "") & (cells[0] == cells[0].shift())
        if not follows.any():
            return cells
        first = cells.groupby((~follows).cumsum()).transform("first")
        first[roles[ITEM]] = ""
        return cells.mask(cells == "", first)

    def _attributes(self) -> dict[str, int]:
        """The other named columns, but for prose, addresses and ids of other systems."""
        layout, found = self.layout, {}
        free, title = layout.free(), layout.roles.get(TITLE)
        if title is not None and title not in layout.suggested(TITLE) and names_things(layout.names[title]):
            free.append(title)  # a product's type, which stands in for its name
        for at in (at for at in free if layout.has_header and at in self._usable):
            name = layout.names[at]
            is_id = (
                re.search(r"^$|^index$|^unnamed|id$", layout.headings[at]) and self._share_distinct(at) == 1
            )
            if not (is_id or self._is_prose(at)):
                found[f"item {name}" if name in RESERVED else name] = at
        return dict(list(found.items())[:_MOST_ATTRIBUTES])

    def _is_prose(self, at: int) -> bool:
        cells, heading = filled_cells(self._body, at), "".join(self._header.headings[at : at + 1])
        is_long = sum(map(len, cells)) > _LONGEST_ATTRIBUTE * len(cells) or re.search("descr|desc$", heading)
        return self._header.has_header and bool(
            is_long or any("://" in cell or "</" in cell for cell in cells)
        )


def best_items_file(tables: list[RawTable], options: TableOptions, like: Dataset | None) -> ItemsFile:
    """Of a file's sheets, the one that describes the items."""
    files = [ItemsFile(table, options, like) for table in tables]
    return files[0] if len(files) == 1 else max(files, key=lambda file: (file.is_about_items(), file.fit()))


def _are_years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(1[89]|20)\d\d", cell) for cell in cells)


def _are_titles(cells: list[str]) -> bool:
    return any(parse_number(cell) is None for cell in cells)
