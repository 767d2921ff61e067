"""The people whom a list is for, with an account of each file's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from igpl_engine.cli.output import say
from igpl_engine.core.columns import ITEM, STATUS, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import CANDIDATES, FILM, ImportedFile, Mark
from igpl_engine.profiles.files import export_of, some_names
from igpl_engine.profiles.importing import WhichList, read_entries
from igpl_engine.profiles.profile import Profile
from igpl_engine.profiles.resolving import to_profile
from igpl_engine.titles.matching import Status
from igpl_engine.titles.spelling import with_year

_ROWS_NAMED, _CANDIDATES_NAMED = 10, 3
_REASONS = {
    Status.CHECK: "is in doubt",
    Status.NOT_FOUND: "was not found in the catalogue",
    Status.TOO_NEW: "is too new for the catalogue",
    Status.TV: "is TV, which the catalogue lacks",
}
# What this command calls the reader's options.
_OPTIONS = {"scale": "file_scale", "encoding": "file_encoding", "person": "person"}


@dataclass(frozen=True)
class FileOptions:
    seen: Sequence[str] = ()
    wanted: Sequence[str] = ()
    one_person: bool = False
    person: str | None = None
    file_scale: str | None = None
    file_encoding: str | None = None
    all_rows: bool = False


def gather_people(
    dataset: Dataset, files: list[str], users: list[str], saved: list[str], options: FileOptions
) -> dict[str, Profile | str]:
    """Everyone, by the name that heads their column in a group's list."""
    for user in users:
        if user not in dataset.user_ids:
            example = "".join(f", whose ids are like {one!r}" for one in dataset.user_ids[:1])
            raise IgplError(
                f"There is no user {user!r} in {dataset.name}{example}. "
                "For someone new, give a FILE of their history."
            )
    profiles = _read_people(dataset, files, options)
    stems = [Path(file).stem for file in profiles]
    names = stems if len({*stems, *saved}) == len(stems) + len(saved) else list(profiles)
    people = dict(zip(names, profiles.values(), strict=True))
    if saved:
        from igpl_engine.data.profile_store import ProfileStore

        people |= {
            f"profile {name}" if name in people else name: ProfileStore().load(name, dataset)
            for name in saved
        }
    if len(people) == 1 and not users and not any(one.ratings or one.seen for one in people.values()):
        say("With no history to go by, these are the most liked.")
    return {**people, **{f"user {user}": user for user in users}}


def _read_people(dataset: Dataset, files: list[str], options: FileOptions) -> dict[str, Profile]:
    """A profile for each person, by their first file.

    The files of an export are one person's, and so are files of which only one has ratings.
    """
    lists = dict.fromkeys(options.seen, Mark.SEEN) | dict.fromkeys(options.wanted, Mark.WATCHLIST)
    exports: dict[str, list[str]] = {}
    for file in dict.fromkeys([*files, *lists]):
        exports.setdefault(file if file in lists else export_of(file), []).append(file)
    readings, account = {}, []
    for group in exports.values():
        readings[group[0]] = _read(group, dataset, options, lists.get(group[0]), len(exports) > 1)
        account += _account(some_names(group), readings[group[0]], dataset, options, len(exports) > 1)
    rated = [file for file, reading in readings.items() if reading.scale]
    if len(readings) > 1 and (options.one_person or len(rated) == 1 or (lists and not rated)):
        account.append("These files are read as one person's.")
        entries = [entry for reading in readings.values() for entry in reading.entries]
        readings = {next(iter(rated or readings)): ImportedFile(entries, "", None)}
    elif len(readings) > 1 and lists:
        raise IgplError(
            "--seen and --wanted add to one person's files, and several of these have ratings. If they are "
            "all one person's, add --one-person."
        )
    say(*account)
    return {file: to_profile(reading, dataset) for file, reading in readings.items()}


def _read(
    files: list[str], dataset: Dataset, options: FileOptions, mark: Mark | None, is_one_of_many: bool
) -> ImportedFile:
    name = some_names(files)
    try:
        return read_entries(
            files,
            dataset,
            scale=options.file_scale,
            encoding=options.file_encoding,
            unrated_as=mark,
            person=options.person,
        )
    except WhichList as error:
        raise IgplError(f"{error.message} Put --seen or --wanted before the file's name.") from None
    except IgplError as error:
        start = f"{name}: " * (is_one_of_many and Path(name).name not in error.message)
        raise IgplError(start + error.message, _OPTIONS.get(error.option or "")) from None


def _account(
    name: str, reading: ImportedFile, dataset: Dataset, options: FileOptions, is_one_of_many: bool
) -> list[str]:
    """What became of the rows of one export or list."""
    profile = to_profile(reading, dataset)
    unmatched = profile.report[profile.report[ITEM].isna()].drop_duplicates(FILM)
    if len(unmatched) and profile.report[ITEM].isna().all() and (reading.scale or not is_one_of_many):
        raise IgplError(
            f"Nothing in {name} matches the data set {dataset.name}. "
            f"{' '.join(_unused_rows(unmatched, dataset, 3))} "
            "Check the titles or ids, or choose another --dataset."
        )
    unused = _unused_rows(unmatched, dataset, None if options.all_rows else _ROWS_NAMED)
    lines = [f"{name}: {profile.summary()}", *(f"  Not used: {line}" for line in unused)]
    if more := len(unmatched) - len(unused):
        lines.append(f"  And {more:,} more, which --all-rows names.")
    return lines


def _unused_rows(rows: pd.DataFrame, dataset: Dataset, most: int | None) -> list[str]:
    """A sentence for each row that matched nothing, those that a person can mend first."""
    rows = pd.concat([rows[rows[STATUS] == status] for status in _REASONS])[:most]
    lines = []
    for title, year, status, candidates in rows[[TITLE, YEAR, STATUS, CANDIDATES]].itertuples(index=False):
        line = f"{_quoted(title, year)} {_REASONS[status]}."
        if status == Status.CHECK and candidates:
            items = dataset.items.iloc[dataset.item_ids.get_indexer(list(candidates[:_CANDIDATES_NAMED]))]
            line += f" If you mean {' or '.join(map(_quoted, items[TITLE], items[YEAR]))}, write it so."
        lines.append(line)
    return lines


def _quoted(title: str, year: int) -> str:
    return f'"{with_year(title[:100], year)}"'
