"""How many films with no ratings a top 10 holds, beside how many people went on to like.

It needs `tables/ml-32m-sample.csv.gz`, a sample of that edition's users, and the stand-ins' `films` folder.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import igpl_engine as igpl
from benchmarks.stand_ins.catalogue import read_catalogue
from benchmarks.timing import show
from igpl_engine.core.dataset import Scale
from igpl_engine.core.metrics import is_relevant, list_gains
from igpl_engine.paths import data_dir

_FIRST_NEW_YEAR, _MOMENTS, _NEXT = 2017, 12, 20
_LENGTHS = {"5": 5, "50": 50, "All so far": None}
_UNBOUND = igpl.Filters(from_year=1)  # any filter lifts the rule


def main() -> None:
    films = read_catalogue(data_dir() / "films").rename(columns={"count": "popularity"})
    whole = igpl.load_dataset(
        data_dir() / "tables" / "ml-32m-sample.csv.gz",
        item_names=films[["movieId", "title", "genres", "popularity"]],
    )
    years = whole.items.set_index("item")["year"]
    new, events = set(years.index[years.fillna(0) >= _FIRST_NEW_YEAR]), whole.events.sort_values("timestamp")
    is_late = events["timestamp"] >= pd.Timestamp(_FIRST_NEW_YEAR + 2, 1, 1).timestamp()
    people = events[events["user"].isin(events.loc[is_late, "user"])]
    is_known = ~whole.events["user"].isin(people["user"]) & ~whole.events["item"].isin(new)
    recommender = igpl.Recommender(whole.with_split(whole.arrays.take(is_known.to_numpy())), cache=False)
    cases = [case for _, own in people.groupby("user") for case in _cases(own, is_late, whole.scale)]
    header = [
        "History",
        "Lists",
        "Liked next",
        "By score alone",
        "As listed",
        "NDCG@10 by score",
        "As listed",
    ]
    show("New films", header, ([name, *_measure(recommender, cases, new, n)] for name, n in _LENGTHS.items()))


def _cases(own: pd.DataFrame, is_late: pd.Series, scale: Scale) -> Iterator[tuple[pd.Series, pd.Index]]:
    ratings, first = own.set_index("item")["rating"], max(int((~is_late[own.index]).sum()), 5)
    for at in np.arange(first, len(own), _NEXT)[:_MOMENTS]:
        coming = ratings[at : at + _NEXT]
        if len(liked := coming.index[is_relevant(coming.to_numpy(), scale)]):
            yield ratings[:at], liked


def _measure(
    recommender: igpl.Recommender, cases: list[tuple[pd.Series, pd.Index]], new: set[str], length: int | None
) -> list[str]:
    rows_of = recommender.dataset.item_ids.get_indexer
    shares, gains = [np.mean([liked.isin(new).mean() for _, liked in cases])], []
    for filters in (_UNBOUND, igpl.Filters()):
        lists = []
        for past, _ in cases:
            shown = past[-length:] if length else past
            person = igpl.Profile(shown.to_dict(), dismissed=set(past.index) - set(shown.index))
            lists.append(recommender.recommend(person, filters=filters)["item"])
        shares.append(np.mean([items.isin(new).mean() for items in lists]))
        gains.append(list_gains([*map(rows_of, lists)], [rows_of(liked) for _, liked in cases]).ndcg.mean())
    return [f"{len(cases):,}", *(f"{share:.0%}" for share in shares), *(f"{gain:.3f}" for gain in gains)]
