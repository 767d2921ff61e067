"""The people whom a list is for, with an account of each file's rows."""

from pathlib import Path

import pandas as pd

from igpl_engine.cli.output import say
from igpl_engine.core.columns import ITEM, STATUS, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import CANDIDATES
from igpl_engine.profiles.importing import read_profile
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import Status

_ROWS_NAMED, _CANDIDATES_NAMED = 10, 3
_REASONS = {
    Status.CHECK: "is in doubt",
    Status.NOT_FOUND: "was not found in the catalogue",
    Status.TOO_NEW: "is too new for the catalogue",
    Status.TV: "is TV, which the catalogue lacks",
}


def gather_people(
    dataset: Dataset, files: list[str], users: list[str], saved: list[str], scale: str | None, all_rows: bool
) -> dict[str, Profile | str]:
    """Everyone, by the name that heads their column in a group's list."""
    for user in users:
        if user not in dataset.user_ids:
            raise IgplError(
                f"There is no user {user!r} in {dataset.name}, whose ids are like {dataset.user_ids[0]!r}. "
                "For someone new, give a FILE of their ratings."
            )
    profiles = {file: _read(file, dataset, scale, len(files) > 1) for file in files}
    for file, profile in profiles.items():
        say(f"{file}: {profile.summary()}")
        unused = _unused_rows(profile, dataset, None if all_rows else _ROWS_NAMED)
        say(*(f"  Not used: {line}" for line in unused))
        if more := int(profile.report[ITEM].isna().sum()) - len(unused):
            say(f"  And {more:,} more, which --all-rows names.")
    stems = [Path(file).stem for file in profiles]
    names = stems if len({*stems, *saved}) == len(stems) + len(saved) else list(profiles)
    people = dict(zip(names, profiles.values(), strict=True))
    if saved:
        from igpl_engine.data.profile_store import ProfileStore

        people |= {
            f"profile {name}" if name in people else name: ProfileStore().load(name, dataset)
            for name in saved
        }
    if len(people) == 1 and not users and not any(profile.ratings for profile in people.values()):
        say("With no ratings to go by, these are the most liked.")
    return {**people, **{f"user {user}": user for user in users}}


def _read(file: str, dataset: Dataset, scale: str | None, is_one_of_many: bool) -> Profile:
    try:
        profile = read_profile(file, dataset, scale=scale)
    except IgplError as error:
        option = "file_scale" if error.option == "scale" else None  # the others are for the data set
        raise IgplError(f"{file}: " * is_one_of_many + error.message, option) from None
    if len(profile.report) and profile.report[ITEM].isna().all():
        examples = " ".join(_unused_rows(profile, dataset, 3))
        raise IgplError(
            f"Nothing in {file} matches the data set {dataset.name}. {examples} "
            "Check the titles or ids, or choose another --dataset."
        )
    return profile


def _unused_rows(profile: Profile, dataset: Dataset, most: int | None) -> list[str]:
    """A sentence for each row that matched nothing, those that a person can mend first."""
    rows = profile.report[profile.report[ITEM].isna()]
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
    return f'"{title[:100]}"' if pd.isna(year) or f"({year})" in title else f'"{title[:100]} ({year})"'
