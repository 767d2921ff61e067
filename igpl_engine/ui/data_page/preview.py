"""A table's first rows, and the means to correct how it is read."""

from dataclasses import replace
from typing import Any

import streamlit as st

from igpl_engine.core.columns import AVERAGE_RATING, GENRES, ITEM, POPULARITY, RATING, TITLE, USER, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.scales import describe
from igpl_engine.data.table import TablePreview, preview_names, preview_table
from igpl_engine.reading.headings import EVENT
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.memory import DEFAULTS, SETTLED
from igpl_engine.reading.tables.options import NO_COLUMN, ROLES, UNSAID, TableOptions
from igpl_engine.ui.data_page.fields import answers, choice_field, text_field
from igpl_engine.ui.plots.theme import shortened
from igpl_engine.ui.text import FIELDS, plain

_NAME_LABELS = {
    ITEM: "Item ids",
    TITLE: "Names",
    YEAR: "Years",
    GENRES: "Categories",
    POPULARITY: "Popularity",
    AVERAGE_RATING: "Average ratings",
}
_MARKS = {".": "Point, as in 4.5", ",": "Comma, as in 4,5"}
_DATES = {"day-first": "Day first, as in 31/01", "month-first": "Month first, as in 01/31"}
_SHOWN_ROWS, _SHOWN_COLUMNS, _FIELDS_IN_A_ROW = 5, 50, 4


def correct(source: TableLike, key: str, like: Dataset | None = None) -> tuple[TableOptions, TablePreview]:
    """Show the preview, and give the options as corrected with what they make of the table.

    With `like`, the table is an addition to that data set, and the fields start as that one remembers them.
    """
    rows, roles, values = st.container(), st.container(), st.container()
    remembered = _remembered(like)
    answered = {role: given[-1] for role in ROLES if (given := answers(key, role))}
    options = replace(_correct_format(key, remembered), **answered)
    preview = preview_table(source, options, like)
    if preview.rows.empty:
        return options, preview
    with rows:
        _show_rows(preview)
    with roles:
        labels = {role: FIELDS[role] for role in ROLES if not (preview.is_matrix and role in (USER, ITEM))}
        chosen = _choose_columns(preview, labels, key)
        if preview.order_assumed:
            st.caption("The columns' names do not say what they hold, so check that these are right.")
    with_roles = replace(options, **chosen)
    if chosen:
        preview = preview_table(source, with_roles, like)
    with values:
        corrected = _correct_values(preview, with_roles, key, like, remembered)
        if corrected != with_roles:
            preview = preview_table(source, corrected, like)
        if preview.notes:
            st.caption(plain(" ".join(preview.notes)))
    return corrected, preview


def correct_names(source: TableLike, key: str, options: TableOptions, like: Dataset | None) -> TableOptions:
    """Show the start of a table of items, and give the options with its columns as corrected."""
    if given := answers(key, "names_columns"):
        options = replace(options, names_columns=given[-1])
    preview = preview_names(source, options, like)
    if preview.error:
        raise preview.error
    _show_rows(preview)
    chosen = _choose_columns(preview, _NAME_LABELS, f"{key}-names")
    if not (roles := {position: role for role, position in chosen.items()}):
        return options
    guessed = set(preview.roles.values())  # a column that was taken from its role is not guessed again
    unlisted = [NO_COLUMN if name in guessed else UNSAID for name in preview.rows.columns]
    return replace(options, names_columns=[roles.get(at, word) for at, word in enumerate(unlisted, 1)])


def _show_rows(preview: TablePreview) -> None:
    shown = preview.rows.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS].map(lambda cell: plain(shortened(cell, 40)))
    st.table(shown.rename(columns=plain), hide_index=True)


def _remembered(like: Dataset | None) -> dict[str, str]:
    """How a data set's own file was read, as it would be typed."""
    record = like.reading if like else {}
    texts = {
        option: str(record[option]) for option in (*DEFAULTS, *SETTLED) if record.get(option) is not None
    }
    if "unrated" in texts:
        texts["unrated"] = texts["unrated"].removesuffix(".0")
    weights = ", ".join(f"{kind}={weight:g}" for kind, weight in (record.get("event_weights") or {}).items())
    return texts | {"event_weights": weights}


def _changed(typed: dict[str, Any], remembered: dict[str, str]) -> dict[str, Any]:
    """The options that the fields set. To empty one that is remembered says that this file has none."""
    return {
        option: text or (NO_COLUMN if option in ("unrated", "guest") else None)
        for option, text in typed.items()
        if (text or "") != remembered.get(option, "")
    }


def _correct_format(key: str, remembered: dict[str, str]) -> TableOptions:
    with st.expander("Sheet, decimal mark, dates and encoding"):
        first, second, third, fourth = st.columns(4)
        typed = {
            "sheet": text_field(first, key, "sheet", start=remembered.get("sheet", "")),
            "decimal": choice_field(
                second, FIELDS["decimal"], key, "decimal", _MARKS, remembered.get("decimal")
            ),
            "dates": choice_field(third, FIELDS["dates"], key, "dates", _DATES, remembered.get("dates")),
            "encoding": text_field(
                fourth,
                key,
                "encoding",
                tip="Such as cp1251 or shift_jis.",
                start=remembered.get("encoding", ""),
            ),
        }
    return TableOptions(**_changed(typed, remembered))


def _choose_columns(preview: TablePreview, labels: dict[str, str], key: str) -> dict[str, Any]:
    """Each role's position, or nothing as long as the guesses stand."""
    names: dict[str | int, str] = {NO_COLUMN: "None"}
    names.update(enumerate(preview.rows.columns, 1))
    positions = {name: position for position, name in names.items() if position != NO_COLUMN}
    guessed = {role: positions.get(preview.roles.get(role, ""), NO_COLUMN) for role in labels}
    version = str(hash((*names.values(), *guessed.values())))  # another sheet starts from its own guesses
    chosen, per_row = {}, len(labels) if len(labels) <= _FIELDS_IN_A_ROW + 1 else _FIELDS_IN_A_ROW
    for number, (role, label) in enumerate(labels.items()):
        if number % per_row == 0:
            places = st.columns(per_row)
        chosen[role] = choice_field(places[number % per_row], label, key, role, names, guessed[role], version)
    changed = {role: position for role, position in chosen.items() if position != guessed[role]}
    if not (changed and preview.roles):
        return changed
    if (
        USER in labels
        and not preview.order_assumed
        and USER not in changed
        and chosen[USER] not in changed.values()
    ):
        del chosen[USER]  # so that a second id may still stand in where that one is blank
    return chosen


def _correct_values(
    preview: TablePreview, options: TableOptions, key: str, like: Dataset | None, remembered: dict[str, str]
) -> TableOptions:
    fields = {}
    if RATING in preview.roles:
        fields["unrated"] = "None", "Some tables write 0, -1 or 99 for no rating. Such rows count as seen."
        if like and like.has_ratings:
            fields["scale"] = describe(like.scale), "The whole table's. Widen it if a real rating is outside."
        else:
            span = describe(preview.scale) if preview.scale else "1 to 5"
            fields["scale"] = span, "The lowest and highest rating. Left empty, it is read off the ratings."
    elif preview.roles:
        fields["guest"] = (
            "Found for you",
            "Some shops file every guest's order under one id, such as 0. Type - for none.",
        )
    if EVENT in preview.roles:
        fields["event_weights"] = "view=1, purchase=5", "How much each kind of event counts. 0 leaves it out."
    typed: dict[str, Any] = {
        option: text_field(place, key, option, example, tip, remembered.get(option, ""))
        for place, (option, (example, tip)) in zip(st.columns(_FIELDS_IN_A_ROW), fields.items(), strict=False)
    }
    return replace(options, **_changed(typed, remembered))
