"""How to speak of a film's people and facts. Any table whose items have these columns is spoken of so."""

import pandas as pd

from igpl_engine.core.columns import AVERAGE_RATING, CAST, DIRECTORS, RUNTIME, WRITERS
from igpl_engine.core.dataset import Dataset
from igpl_engine.films.imdb.copies import has_imdb
from igpl_engine.films.imdb.people import name_of

CREDITS = {DIRECTORS: "directed by", WRITERS: "written by", CAST: "with"}
NAMELESS_CREDITS = {DIRECTORS: "the same director as", WRITERS: "the same writer as", CAST: "an actor of"}
_DIRECTORS_NAMED = 2


def facts_of(dataset: Dataset, row: int) -> list[str]:
    """Those that are known, as in "Ridley Scott", "117 min" and "IMDb 8.5"."""
    directors, minutes, average = (
        dataset.items[column].iat[row] if column in dataset.items else None
        for column in (DIRECTORS, RUNTIME, AVERAGE_RATING)
    )
    people = directors.split("|")[:_DIRECTORS_NAMED] if isinstance(directors, str) else []
    facts = [
        ", ".join(filter(None, map(name_of, people))),
        "" if pd.isna(minutes) else f"{minutes:.0f} min",
        f"IMDb {average:.1f}" if has_imdb(dataset) and pd.notna(average) else "",
    ]
    return list(filter(None, facts))
