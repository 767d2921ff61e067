"""A profile as a table that `read_profile` reads back unchanged."""

import pandas as pd

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.scales import describe
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import LIST, Mark
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import Reference, matcher_for


def profile_frame(profile: Profile, dataset: Dataset, *, everything: bool = False) -> pd.DataFrame:
    """The ratings, for `to_csv`. `everything` adds the three lists and the rows that are not matched.

    Each row names its scale and its catalogue, so that another data set goes by its title and not its id.
    """
    if profile.catalogue not in (None, dataset.catalogue):
        raise IgplError(f"This profile holds another catalogue's ids. Read it again for {dataset.name}.")
    matcher = matcher_for(dataset)
    marked: list[tuple[str, float | None, str]] = [(i, r, Mark.RATED) for i, r in profile.ratings.items()]
    rows: list[tuple[Reference, float | None, str]] = []
    if everything:
        lists = {
            Mark.SEEN: profile.seen,
            Mark.WATCHLIST: profile.watchlist,
            Mark.DISMISSED: profile.dismissed,
        }
        marked += [(item, None, mark) for mark, items in lists.items() for item in sorted(items)]
        rows += [(row.entry.reference, row.rating, row.entry.mark) for row in profile.unmatched]
    rows += [(matcher.reference(item), rating, mark) for item, rating, mark in marked]
    frame = pd.DataFrame([reference for reference, _, _ in rows], columns=list(Reference._fields))
    frame[RATING] = pd.array([rating for _, rating, _ in rows], "float64")
    frame[LIST] = [str(mark) for _, _, mark in rows]
    frame = frame.assign(scale=describe(dataset.scale)).rename(columns={"medium": "type"})
    more = [LIST, "original_title", "type"] if everything else []
    return frame[[ITEM, RATING, TITLE, YEAR, IMDB_ID, "scale", "catalogue", *more]].astype({YEAR: "Int64"})
