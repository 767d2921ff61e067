"""A profile as a table that `read_profile` reads back unchanged, and a list as Letterboxd imports it."""

from collections.abc import Iterable

import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TITLE, YEAR
from igpl_engine.core.dataset import NO_TIME, Dataset
from igpl_engine.core.scales import describe
from igpl_engine.data.export import to_csv
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import LIST, Entry, Mark
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import Reference, matcher_for
from igpl_engine.titles.spelling import names


@public
def backup_csv(profile: Profile, dataset: Dataset) -> str:
    """The whole profile. Imported into an empty one, it gives the same profile."""
    return to_csv(profile_frame(profile, dataset, everything=True))


@public
def profile_frame(profile: Profile, dataset: Dataset, *, everything: bool = False) -> pd.DataFrame:
    """The ratings, for `to_csv`. `everything` adds the lists, the dates and the rows that are not matched.

    Each row names its scale and its catalogue, so that another data set goes by its title and not its id.
    """
    matcher = matcher_for(dataset)
    if profile.catalogue not in (None, dataset.catalogue):
        raise IgplError(f"This profile holds another catalogue's ids. Read it again for {dataset.name}.")

    def entry(mark: Mark, item: str, rating: float | None = None) -> Entry:
        time = profile.times.get(item, NO_TIME) if mark in (Mark.RATED, Mark.SEEN, Mark.LIKED) else NO_TIME
        return Entry(mark, matcher.reference(item), rating=rating, time=time)

    entries = [entry(Mark.RATED, item, rating) for item, rating in profile.ratings.items()]
    if everything:
        lists = {
            Mark.SEEN: profile.seen - profile.liked,
            Mark.LIKED: profile.liked,
            Mark.WATCHLIST: profile.watchlist,
            Mark.DISMISSED: profile.dismissed,
        }
        entries += [entry(mark, item) for mark, items in lists.items() for item in sorted(items)]
        entries += [row.entry for row in (*profile.unused_ratings, *profile.unmatched)]
    frame = pd.DataFrame([one.reference for one in entries], columns=list(Reference._fields))
    frame[RATING] = pd.array([one.rating for one in entries], "float64")
    frame[LIST] = [one.mark.value for one in entries]
    frame["scale"] = [describe(one.scale or dataset.scale) for one in entries]
    seconds = pd.Series([None if one.time == NO_TIME else one.time for one in entries], dtype="Int64")
    frame["date"] = pd.to_datetime(seconds, unit="s").dt.strftime("%Y-%m-%d %H:%M:%S")
    more = [LIST, "date", "original_title", "type", "namesake", "turned_down"] if everything else []
    frame = frame.rename(columns={"medium": "type"}).astype({YEAR: "Int64"})
    return frame[[ITEM, RATING, TITLE, YEAR, IMDB_ID, "scale", "catalogue", *more]]


@public
def letterboxd_csv(items: Iterable[str], dataset: Dataset) -> str:
    """These films in this order, for Letterboxd's import into a list or a watchlist."""
    films = map(matcher_for(dataset).reference, items)
    # Letterboxd does not read the doubled quotes of a CSV, and finds a film without them.
    rows = [(names(film.title)[0].replace('"', ""), film.year, film.imdb_id) for film in films]
    return to_csv(pd.DataFrame(rows, columns=["Title", "Year", "imdbID"]).astype({"Year": "Int64"}))
