"""Who made each film: from IMDb's credits, which are ids, to columns of names."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.columns import CAST, DIRECTORS, WRITERS

ROLES = (DIRECTORS, WRITERS, CAST)
TITLE_ROW, PERSON = "title_row", "person"  # the columns of a table of credits, both whole numbers
_MOST_IN_A_ROLE = 6
_NAMELESS = re.compile(r"nm[0-9]+")
_NAMESAKE = re.compile(r" \([0-9]+\)$")


def leading(credits: pd.DataFrame) -> pd.DataFrame:
    """Each title's first few people, once each. The credits come in order of billing."""
    credits = credits.drop_duplicates([TITLE_ROW, PERSON])
    credits = credits[credits.groupby(TITLE_ROW).cumcount() < _MOST_IN_A_ROLE]
    return credits.sort_values(TITLE_ROW, kind="stable")


def votes_by_person(roles: dict[str, pd.DataFrame], votes: np.ndarray) -> pd.Series:
    credits = pd.concat(roles.values())
    return pd.Series(votes[credits[TITLE_ROW]]).groupby(credits[PERSON].to_numpy()).sum()


def labels(votes: pd.Series, names: pd.Series) -> pd.Series:
    """A label for each person that no other has. Of namesakes, the second best known is "Name (2)".

    One whose name is not known keeps the id, which still links that person's films.
    """
    people = votes.sort_values(ascending=False, kind="stable").index
    ids = "nm" + people.to_series().astype("str").str.zfill(7)
    known = names.reindex(people).str.replace("|", "/").fillna(ids)
    places = known.groupby(known).cumcount() + 1
    return known.where(places == 1, known + " (" + places.astype("str") + ")")


def as_column(credits: pd.DataFrame, labelled: pd.Series, n_titles: int) -> pd.Series:
    """Each title's people, joined by "|"."""
    people = pa.chunked_array(pa.array(labelled)).combine_chunks().cast(pa.string())
    starts = np.searchsorted(credits[TITLE_ROW], np.arange(n_titles + 1))
    lists = pa.ListArray.from_arrays(starts, people.take(labelled.index.get_indexer(credits[PERSON])))
    return pc.binary_join(lists, "|").to_pandas().astype("str")


def name_of(label: str) -> str:
    """What to call a person in a sentence. It is empty where IMDb's file of names was not installed."""
    return "" if _NAMELESS.fullmatch(label) else _NAMESAKE.sub("", label)
