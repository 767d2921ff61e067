"""What a file of new rows or names would make of a data set, and the questions that it raises."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.columns import ITEM, TITLE, USER, YEAR
from igpl_engine.core.dataset import Dataset, LoadReport, Scale
from igpl_engine.core.merging import Merged, item_details, scale_holding, with_events, with_items
from igpl_engine.core.questions import Question
from igpl_engine.core.repeats import shares_a_pair
from igpl_engine.core.scales import describe, spanned_scale
from igpl_engine.errors import IgplError
from igpl_engine.reading.headings import EVENT
from igpl_engine.reading.ids import among
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.event_kinds import kind_unit
from igpl_engine.reading.tables.loading import read_names, read_unsettled
from igpl_engine.reading.tables.memory import ITEMS_FILE, completed
from igpl_engine.reading.tables.options import TableOptions, with_settings

_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Addition:
    dataset: Dataset  # as it is afterwards
    summary: str  # as in "12 ratings"
    new_users: int = 0
    new_items: int = 0
    replaced: int = 0  # earlier rows, or the details of known items
    left_out: int = 0  # rows of the file

    def lines(self) -> list[str]:
        """What it does, in plain sentences."""
        return self.dataset.report.lines() if self.dataset.report else []


@public
def add_ratings(
    dataset: Dataset, ratings: TableLike, options: TableOptions | None = None, **settings: Any
) -> Dataset:
    """A new data set with these ratings or events too. Its `report` accounts for their rows."""
    return plan_ratings(dataset, ratings, options, **settings).dataset


def plan_ratings(
    dataset: Dataset, ratings: TableLike, options: TableOptions | None = None, **settings: Any
) -> Addition:
    options = with_settings(options, settings)
    new = read_unsettled(ratings, options, dataset)
    if options.user is None and options.item is None:
        _check_not_swapped(dataset, new)
    new, titled = _with_ids_for_titles(dataset, new)
    scale = _scale_for(dataset, new, options.declared_scale())
    new, weighed = _with_kinds_weighed(dataset, new)
    merged = with_events(replace(dataset, scale=scale), new)
    grown = merged.dataset

    users, items = grown.user_ids[len(dataset.user_ids) :], grown.item_ids[len(dataset.items) :]
    notes = [f"New users: {_counted(users)}.", f"New items: {_counted(items)}."]
    if grown.has_ratings:
        notes.append(f"Earlier {dataset.row_noun}s replaced: {merged.replaced:,}.")
    elif merged.replaced:
        notes.append(f"Earlier events that a return took back, or that now have a date: {merged.replaced:,}.")
    if titled:
        notes.append(f"Titles taken for the items that have them: {_counted(titled)}.")
    notes += [*weighed, *_side_effects(dataset, new, merged)]
    report = new.report or LoadReport(len(new.arrays))
    dropped = dict(Counter(report.dropped) + Counter(merged.left_out))
    report = replace(report, dropped=dropped, notes=(*report.notes, *notes))
    return Addition(
        replace(grown, report=report, reading=completed(grown.reading, new.reading)),
        f"{merged.taken:,} {new.row_noun}(s)",
        len(users),
        len(items),
        merged.replaced,
        report.rows - merged.taken,
    )


def plan_items(
    dataset: Dataset, names: TableLike, options: TableOptions | None = None, **settings: Any
) -> Addition:
    """Names and other details for known items, and new items that nobody has met yet."""
    found = read_names(names, with_settings(options, settings), dataset)
    given = found.items
    grown = with_items(dataset, given, overwrite=True)
    known = len(dataset.items)
    after = item_details(grown.items[:known])
    before = item_details(dataset.items).reindex(columns=after.columns)
    changed = after.index[
        (after.astype("string").fillna("") != before.astype("string").fillna("")).any(axis=1)
    ]
    items = grown.item_ids[known:]
    notes = [
        *found.notes,
        f"New items: {_counted(items)}.",
        f"Known items with new details: {_counted(changed)}.",
    ]
    if len(items) == len(given):
        notes.append("None of these ids is in the table. If they should be, check which column holds them.")
    report, reading = LoadReport(len(given), notes=tuple(notes)), dataset.reading | {ITEMS_FILE: found.record}
    grown = replace(grown, report=report, reading=reading)
    summary = f"details of {len(items) + len(changed):,} item(s)"
    return Addition(grown, summary, new_items=len(items), replaced=len(changed))


def _check_not_swapped(dataset: Dataset, new: Dataset) -> None:
    """A row is swapped if one of its ids is known only on the other side, and neither is known on its own."""
    users, items, titles = new.user_ids, new.item_ids, _folded(dataset.items[TITLE])
    is_item = among(users, dataset.item_ids) | (
        among(_folded(users.to_series()), titles) & ~users.str.isdigit()
    )
    as_item, as_user = is_item[new.arrays.users], among(items, dataset.user_ids)[new.arrays.items]
    is_known = (
        among(users, dataset.user_ids)[new.arrays.users] | among(items, dataset.item_ids)[new.arrays.items]
    )
    if among(dataset.user_ids, dataset.item_ids).any():  # a new user's number may then be some item's too
        is_swapped = as_item & as_user & ~is_known.any()
    else:
        is_swapped = (as_item | as_user) & ~is_known
    if is_swapped.sum() > len(is_swapped) / 20:
        row, user, item = is_swapped.argmax(), *(new.reading["columns"][role] for role in (USER, ITEM))
        answers = {"Swap the columns": {USER: item, ITEM: user}} if not is_known.any() else {}
        raise Question(
            f"{users[new.arrays.users[row]][:60]!r} would be a user and "
            f"{items[new.arrays.items[row]][:60]!r} an item, but the table has them the other way round. "
            "Correct the rows, or say which column holds the users and which the items.",
            USER,
            answers | {"They are right as they are": {USER: user, ITEM: item}},
        )


def _with_ids_for_titles(dataset: Dataset, new: Dataset) -> tuple[Dataset, list[str]]:
    """People type "Heat" where its id belongs. Gives the rows with such ids put right, and those titles."""
    is_stranger = ~among(new.item_ids, dataset.item_ids) & (new.items[TITLE] == new.items[ITEM])
    if is_stranger.any() and dataset.item_ids.str.isdigit().all():
        is_stranger &= ~new.item_ids.str.isdigit()  # 2012 is then the next id, and not the film
    typed = new.items[ITEM][is_stranger]
    if typed.empty:
        return new, []
    titles = dataset.items[TITLE][dataset.items[TITLE] != dataset.items[ITEM]]
    spellings = pd.concat([titles, titles + " (" + dataset.items[YEAR].astype("str") + ")"]).dropna()
    meant = pd.merge(
        pd.DataFrame({"spelling": _folded(typed), "typed": typed, "row": typed.index}),
        pd.DataFrame({"spelling": _folded(spellings), ITEM: dataset.item_ids[spellings.index]}),
    ).drop_duplicates()
    if len(doubtful := meant[meant.duplicated("row", keep=False)]):
        title = doubtful["typed"].iloc[0]
        ids = doubtful[ITEM][doubtful["typed"] == title]
        raise IgplError(
            f"Items called {title[:100]!r}: {_counted(ids)}. "
            "Write the id of the one that you mean, or put its year in brackets after the title."
        )
    items = new.items.copy()
    items.loc[meant["row"], [ITEM, TITLE]] = meant[[ITEM, ITEM]].to_numpy()
    positions = pd.factorize(items[ITEM])[0].astype(np.int32)
    arrays = replace(new.arrays, items=positions[new.arrays.items])
    items = items.drop_duplicates(ITEM, ignore_index=True)
    return replace(new, items=items, arrays=arrays), meant["typed"].tolist()


def _with_kinds_weighed(dataset: Dataset, new: Dataset) -> tuple[Dataset, list[str]]:
    unit, weights = kind_unit(dataset.reading, dataset.has_ratings), new.arrays.weights
    if unit == 1 or weights is None or EVENT not in new.reading["columns"] or new.reading["event_weights"]:
        return new, []
    note = f"The table's rows have no kinds and count as purchases, so these weights are times {unit:g}."
    return replace(new, arrays=replace(new.arrays, weights=weights * np.float32(unit))), [note]


def _folded(titles: pd.Series) -> pd.Series:
    return titles.str.lower().str.replace(r"\s+", " ", regex=True)


def _scale_for(dataset: Dataset, new: Dataset, given: Scale | None) -> Scale:
    """The table's scale, which only the user may widen."""
    values, scale = new.arrays.rated().values, dataset.scale
    if not len(values):
        return scale
    if not dataset.has_ratings:
        if given is None:
            raise IgplError(
                "The table has no ratings, and these rows have some. With ratings, it would keep only "
                "one row for each user and item. If you want that, give the scale. If not, leave their "
                "column out.",
                "scale",
            )
        return spanned_scale(values, given)
    span = f"the table's scale of {describe(scale)}"
    if given and given.low <= scale.low and scale.high <= given.high:
        scale = scale_holding(scale, np.array([given.low, given.high]))
    elif given and (given.low < scale.low or scale.high < given.high):
        raise IgplError(
            f"{describe(given)} does not include {span}. Ratings are not converted from "
            "another scale, so do that in the file.",
            "scale",
        )
    if len(outside := values[(values < scale.low) | (values > scale.high)]):
        odd, wider = f"{outside[0]:g}", describe(scale_holding(scale, values))
        raise Question(
            f"The rating {odd} is outside {span} ({len(outside):,} such row(s)). Correct it or, if it means "
            '"not rated", say so. If it is real, give a wider scale for the whole table. To leave such rows '
            "out, give the table's own scale.",
            "unrated" if outside[0] <= 0 else "scale",
            {
                "Leave such rows out": {"scale": describe(scale)},
                f"{odd} means unrated": {"unrated": odd},
                f"Widen the table's scale: {wider}": {"scale": wider},
            },
        )
    return scale


def _side_effects(dataset: Dataset, new: Dataset, merged: Merged) -> Iterable[str]:
    grown = merged.dataset
    if dataset.has_ratings and (unrated := len(new.arrays) - len(new.arrays.rated())):
        yield f"Rows with no rating: {unrated:,}. They count as seen, and replace no rating."
    if grown.has_ratings and grown.scale != dataset.scale:
        low, high, step = vars(grown.scale).values()
        steps = f"in steps of {step:g}" if step else "with no steps"
        yield f"The table's scale becomes {low:g} to {high:g}, {steps}."
    if new.has_dates and not dataset.has_dates:
        yield "The table has no dates, so these rows count as its latest, and their dates are not kept."
    if merged.taken and dataset.has_dates and not new.has_dates:
        yield "These rows have no dates, so they are dated now."
    if merged.taken and not (grown.has_ratings or (new.has_dates and dataset.has_dates)):
        added = grown.arrays.take(slice(-merged.taken, None))
        if shares_a_pair(added, dataset.arrays).all():
            yield "Every row repeats a known pair. If this file was added before, its rows count twice."


def _counted(ids: pd.Index | pd.Series | list[str]) -> str:
    """As in "12 (ann, bob, cy, …)"."""
    shown = [name[:40] for name in islice(ids, _EXAMPLES)] + ["…"] * (len(ids) > _EXAMPLES)
    return f"{len(ids):,} ({', '.join(shown)})" if shown else "0"
