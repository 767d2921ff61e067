"""From a table's rows to ratings and other events, with an account of every row that is left out."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from igpl_engine.core.columns import BASKET, ITEM, RATING, TIMESTAMP, TITLE, USER, WEIGHT, YEAR
from igpl_engine.core.dataset import NO_TIME, STARS, Dataset, LoadReport, RatingArrays
from igpl_engine.core.questions import Question
from igpl_engine.core.repeats import TAKEN_BACK, settled
from igpl_engine.core.scales import LARGEST_RATING, Counts, describe, look_like_counts, spanned_scale
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import is_total
from igpl_engine.reading.headings import EVENT, ORDER, names_role, plain_heading
from igpl_engine.reading.ids import basket_hashes, dense_ids
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.tables.columns import VISITOR, TableColumns
from igpl_engine.reading.tables.event_kinds import usual_weight
from igpl_engine.reading.tables.guests import find_guest, tell_guests_apart
from igpl_engine.reading.tables.item_details import describe_items, tidy_names
from igpl_engine.reading.tables.layout import DETAILS, check_layout
from igpl_engine.reading.tables.memory import record_of
from igpl_engine.reading.tables.options import IDS, NO_COLUMN, ROLES, TableOptions
from igpl_engine.reading.tables.sample import ENOUGH_ROWS
from igpl_engine.reading.values import UNREADABLE_TIME

_MOST_KINDS = 50


def read_events(
    table: RawTable, layout: Layout, options: TableOptions, like: Dataset | None, batches: int | None = None
) -> Dataset:
    """The table, or its first `batches`, as a data set whose scale and catalogue are not settled yet.

    With `like`, its rows join that data set, which has settled what their numbers mean.
    """
    check_layout(table, layout, options)
    rows, alone = _Rows(table, layout, options, like, batches), like is None
    rows.drop_non_events()
    if alone and options.scale is None:
        rows.tell_counts_from_ratings()
    return rows.dataset(alone)


class _Rows:
    def __init__(
        self,
        table: RawTable,
        layout: Layout,
        options: TableOptions,
        like: Dataset | None,
        batches: int | None,
    ) -> None:
        self.table, self.layout, self.options, self.like = table, layout, options, like
        self.columns = TableColumns(table, layout, options.decimal, options.day_first(), batches)
        if (day_first := self.columns.clock.day_first) is None and like:
            day_first = TableOptions(dates=like.reading.get("dates")).day_first()
        if self.columns.clock.unclear and day_first is not None:  # a later row showed it, or an earlier file
            table.forget_overlong()
            self.columns = TableColumns(table, layout, options.decimal, day_first, batches)
        self.numbers = self.columns.numbers
        self.keep = np.ones(self.columns.rows, bool)
        self.dropped = Counter({"more cells than the table has columns": table.overlong})
        self.notes: list[str] = []
        self.event_weights = options.weights_of_events()
        self.guest = None if options.guest is None else str(options.guest).strip()
        table.check_overlong(allowed=max(self.columns.rows // 100, self.columns.rows > 2))

    def drop_non_events(self) -> None:
        no_user, no_item = (self.columns.equals(role, "") for role in IDS)
        if (blank := no_user & no_item).any():
            self.keep &= ~(blank & np.isnan(self.numbers.get(RATING, np.nan)))
        if self.keep.any():
            last = len(self.keep) - 1 - int(self.keep[::-1].argmax())
            role = ITEM if no_user[last] else USER
            if (
                is_total(label := self.columns.text(role, last))
                and (rows := self.columns.equals(role, label)).sum() == 1
            ):
                self._drop("a row of totals", rows)
        if self.layout.has_header:
            users, items = (
                self.columns.equals(role, self.layout.names[self.layout.roles[role]]) for role in IDS
            )
            if not self.layout.names[self.layout.roles[USER]].isdigit():
                self._drop("the header again", users & items)
        self._drop_without_user()
        self._drop_without_item(no_item)
        heading = self.layout.headings[self.layout.roles[ITEM]] if self.layout.has_header else ""
        if YEAR in self.layout.roles and heading != ITEM and names_role(heading, TITLE):
            self.columns.tell_namesakes_apart()
        if RATING in self.numbers:
            self._check_ratings(self.numbers[RATING])

    def tell_counts_from_ratings(self) -> None:
        if RATING not in self.numbers:
            return
        values = self.numbers[RATING] if self.keep.all() else self.numbers[RATING][self.keep]
        at, verdict = self.layout.roles[RATING], look_like_counts(values)
        name, is_assumed = self.layout.names[at], RATING in self.layout.assumed
        is_mostly_1 = (
            len(values) >= ENOUGH_ROWS and 2 * (values == 1).sum() > len(values) and values.max() > 2
        )
        if verdict is Counts.SURELY and is_assumed:
            self.numbers[WEIGHT] = self.numbers.pop(RATING)
            self.layout = self.layout.with_role_as(RATING, WEIGHT)
        elif verdict is not Counts.NO or (is_assumed and is_mostly_1):
            span = describe(spanned_scale(values))
            raise Question(
                f"The numbers under {name!r} run from {span} and look like counts, not ratings. If they are "
                "counts, name that column as the weight. If they are ratings, give their scale.",
                WEIGHT,
                {"They are counts": {WEIGHT: at + 1, RATING: NO_COLUMN}, "They are ratings": {"scale": span}},
            )
        elif len(values) and (values == 1).all():
            del self.numbers[RATING]
            self.layout = replace(self.layout, roles={r: p for r, p in self.layout.roles.items() if p != at})
            self.notes.append("Every rating is 1, so the rows are read as clicks.")

    def dataset(self, alone: bool) -> Dataset:
        values = self.numbers[RATING] if RATING in self.numbers else np.full(len(self.keep), np.nan)
        weights, times = self._weights(np.isnan(values)), self._times()
        if not self.keep.any():
            raise self._nothing_left()
        kept = slice(None) if self.keep.all() else self.keep
        (user_ids, users), (item_ids, items) = (
            dense_ids(texts, codes[kept]) for texts, codes in map(self.columns.texts.pop, IDS)
        )
        chosen, roles = self.options.chosen_columns(), filter(self.columns.texts.get, DETAILS)
        found = {role: self.columns.of_each_item(role, items, kept, role in chosen) for role in roles}
        details = {role: column for role, column in found.items() if column is not None}
        names = tidy_names(pd.DataFrame({ITEM: item_ids, **details})) if details else None
        read = RatingArrays(
            users,
            items,
            values[kept],
            *(c if c is None else c[kept] for c in (times, weights, self._baskets())),
        )
        net = settled(read, is_rated=not np.isnan(read.values).all())
        duplicates = int((~net.is_kept & ~net.is_taken_back).sum())
        arrays, returns = net.arrays, net.returns
        if returns and not alone:  # they may take back rows of the table that these join
            arrays, returns, duplicates = read, None, 0
        self.dropped[TAKEN_BACK] = len(read) - len(arrays) - duplicates
        if not len(arrays):
            raise self._nothing_left()
        if duplicates and (date := self.columns.clock.unclear):
            raise _which_is_the_day(
                f"Some pairs are rated twice, and the later rating counts, but the date {date}"
            )
        if np.isnan(arrays.values).any() and RATING in self.numbers:
            self.notes.append(f"{np.isnan(arrays.values).sum():,} row(s) have no rating, and count as seen.")
        rows = len(arrays) + duplicates + self.dropped.total()
        report = LoadReport(rows, duplicates, dict(+self.dropped), self._all_notes())
        return Dataset(
            self.table.name,
            user_ids,
            describe_items(item_ids, names),
            arrays,
            STARS,
            report=report,
            times_are_order=times is not None and ORDER in self.numbers,
            reading=record_of(self.layout, (*ROLES, VISITOR)) | self._record(),
            returns=returns,
        )

    def _drop(self, reason: str, rows: np.ndarray) -> None:
        self.dropped[reason] += int(np.count_nonzero(rows := rows & self.keep))
        self.keep ^= rows

    def _drop_without_user(self) -> None:
        names, roles = self.layout.names, self.layout.roles
        if self.guest is None and RATING not in roles:
            is_shop = self.layout.has_header and not names[roles[USER]].lower().startswith(
                ("user", "session")
            )
            self.guest = find_guest(self.columns, is_shop, self.like.user_ids if self.like else None)
        guest = None if self.guest == NO_COLUMN else self.guest
        nobody, filled = tell_guests_apart(self.columns, guest)
        if guest:
            self.notes.append(f"The user {guest[:30]} stands for guests, who are not one person.")
        for by, count in filled.items():
            self.notes.append(
                f"{count:,} row(s) name no user of their own, so {names[roles[by]][:40]} tells them apart."
            )
        self._drop("no user", nobody)

    def _drop_without_item(self, blank: np.ndarray) -> None:
        if TITLE in self.columns.texts and blank.any():
            filled = self.columns.fill_in(ITEM, blank, TITLE, "")
            if count := np.count_nonzero(filled & self.keep):
                self.notes.append(f"{count:,} row(s) have no item id, so they go by the item's name.")
            blank &= ~filled
        self._drop("no item", blank)

    def _drop_unreadable(self, role: str, rows: np.ndarray) -> None:
        reader, reason = self.columns.readers[role], f"the {role} is not a number"
        reader.check_marks()
        self._drop(reason, rows)
        if self.dropped[reason] > np.count_nonzero(self.keep & ~np.isnan(self.numbers[role])):
            raise IgplError(
                f"Most {role}s in {self.table.name} are not numbers, such as {reader.unreadable or 'inf'!r}. "
                "Write them as plain numbers, or name another column.",
                role,
            )

    def _check_ratings(self, values: np.ndarray) -> None:
        values += 0.0  # which turns -0 into 0
        self._drop_unreadable(RATING, (values > LARGEST_RATING) | (values < -LARGEST_RATING))
        if (marker := self.options.unrated_value()) is not None:
            values[values == marker] = np.nan
        if scale := self.options.declared_scale():
            self._drop(f"outside the scale {describe(scale)}", (values < scale.low) | (values > scale.high))

    def _weights(self, is_unrated: np.ndarray) -> np.ndarray | None:
        """The quantity times the weight of the event's kind. A rating is never left out for its weight."""
        kinds, amounts = self._weights_of_kinds(), self.numbers.get(WEIGHT)
        is_chosen = WEIGHT in self.options.chosen_columns() or self.event_weights
        if (kinds is None and amounts is None) or not (is_chosen or (is_unrated & self.keep).any()):
            return None
        weights = np.ones(len(self.keep), np.float32) if kinds is None else kinds
        self._drop("its kind of event has the weight 0", is_unrated & (weights == 0))
        if amounts is not None:
            name = self.layout.names[self.layout.roles[WEIGHT]]
            self.notes.append(f"The numbers under {name!r} are read as weights, not as ratings.")
            self._drop_unreadable(WEIGHT, is_unrated & (np.abs(amounts) > LARGEST_RATING))
            is_given = (np.abs(amounts) <= LARGEST_RATING) & (
                (amounts != 0) | (kinds is None)
            )  # a view has none
            amounts = np.where(is_given, amounts, 1).astype(np.float32)
            weights = np.abs(weights * amounts) * np.where((weights < 0) | (amounts < 0), np.float32(-1), 1)
            self._drop("the weight is 0", is_unrated & (weights == 0))
        weights[~is_unrated & (weights <= 0)] = 1
        return weights

    def _weights_of_kinds(self) -> np.ndarray | None:
        if EVENT not in self.columns.texts:
            return None
        texts, codes = self.columns.texts[EVENT]
        used = np.flatnonzero(np.bincount(codes[self.keep]))
        if len(used) > _MOST_KINDS:
            raise IgplError(
                f"{self.table.name} has over {_MOST_KINDS} kinds of event. Name another column as the event, "
                'or give "-" for none.',
                EVENT,
            )
        weights, shown = np.ones(len(texts), np.float32), {}
        for code, text in zip(used, texts.take(used).to_pylist(), strict=True):
            weight = self.event_weights.get(kind := plain_heading(text), usual_weight(kind))
            weights[code] = shown[text[:30] or "blank"] = 1 if weight is None else weight
        listed = ", ".join(f"{kind} {weight:g}" for kind, weight in shown.items())
        self.notes.append(f"The kinds of event have these weights: {listed}.")
        return weights[codes]

    def _baskets(self) -> np.ndarray | None:
        if BASKET not in self.columns.texts:
            return None
        texts, codes = self.columns.texts[BASKET]
        return basket_hashes(pd.Series(texts, dtype="str"))[codes]

    def _times(self) -> np.ndarray | None:
        if (order := self.numbers.get(ORDER)) is not None:
            is_known = np.abs(order) < 2.0**62
            if (order[is_known] % 1).any():
                order[is_known] = np.unique(order[is_known], return_inverse=True)[1]
            times = np.where(is_known, order, NO_TIME).astype(np.int64)
        elif TIMESTAMP in self.numbers:
            times = self.numbers[TIMESTAMP]
            self._check_dates(unreadable := times == UNREADABLE_TIME)
            times[unreadable] = NO_TIME
            is_known = times != NO_TIME
        else:
            return None
        if unknown := np.count_nonzero(self.keep & ~is_known):
            advice = ", or say whether the day comes first" if self.columns.clock.unclear else ""
            self.notes.append(
                f"Kept {unknown:,} row(s) with no clear time. Write dates as 2024-01-31{advice}."
            )
        return times if (self.keep & is_known).any() else None

    def _check_dates(self, unreadable: np.ndarray) -> None:
        """In an addition, a row with no date happened now. One whose date cannot be read did not."""
        if not (self.like and self.like.has_dates and (unreadable & self.keep).any()):
            return
        if date := self.columns.clock.unclear:
            raise _which_is_the_day(f"The date {date}")
        self._drop(f"a date that cannot be read, such as {self.columns.clock.unreadable!r}", unreadable)

    def _record(self) -> dict[str, object]:
        scale, marks = self.options.declared_scale(), [r.decimal for r in self.columns.readers.values()]
        return {
            "unrated": self.options.unrated_value(),
            "scale": scale and [scale.low, scale.high],
            "decimal": next(filter(None, marks), None),
            "dates": {True: "day-first", False: "month-first", None: None}[self.columns.clock.day_first],
            "encoding": self.options.encoding,
            "sheet": self.table.sheet,
            "guest": self.guest,
            "event_weights": self.event_weights,
        }

    def _all_notes(self) -> tuple[str, ...]:
        notes, layout = list(self.table.notes), self.layout
        if above := layout.start - layout.has_header:
            notes.append(f"Skipped {above:,} row(s) above the table.")
        if {*layout.assumed} & {*IDS, RATING, WEIGHT}:
            notes.append(f"Assumed that {layout.describe()}. If not, say which column is which.")
        else:
            notes.append(f"Columns: {layout.describe()}.")
        if (lost := np.count_nonzero(~self.keep)) > len(self.keep) / 5:
            notes.append(
                f"A large share of the rows was dropped ({lost / len(self.keep):.0%}). Check the columns."
            )
        if RATING not in layout.roles and layout.free():
            unused = ", ".join(layout.names[at][:30] for at in layout.free()[:10])
            notes.append(f"No column holds ratings. These are not used: {unused}.")
        return (*notes, *self.notes)

    def _nothing_left(self) -> IgplError:
        reasons = "; ".join(f"{count:,} dropped: {reason}" for reason, count in (+self.dropped).items())
        return IgplError(
            f"{self.table.name} holds no ratings or events ({reasons or 'no rows of data'}). "
            "Check the file and its columns."
        )


def _which_is_the_day(doubt: str) -> Question:
    answers = {f"The {part} comes first": {"dates": f"{part}-first"} for part in ("day", "month")}
    return Question(f"{doubt} could start with the day or the month. Say which.", "dates", answers)
