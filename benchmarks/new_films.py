"""How many films with no ratings a top 10 holds, beside how many people went on to like.

The graph is the bundled data, which ends in 2016, and the later films come from ml-32m's catalogue. The
people are those of `tables/ml-32m-sample.csv.gz`, a sample of its users, who were still rating in 2019.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import igpl_engine as igpl
from benchmarks.stand_ins.catalogue import read_catalogue
from benchmarks.timing import show
from igpl_engine.core.dataset import HALF_STARS
from igpl_engine.core.metrics import is_relevant, list_gains
from igpl_engine.reading.movielens import film_items
from igpl_engine.runtime.paths import data_dir

Case = tuple[pd.Series, pd.Index]  # the ratings so far, and the films that were liked next
_FEWEST_RATINGS, _MOMENTS, _NEXT = 50, 12, 20
_LENGTHS = {"The last 5": 5, "The last 50": 50, "All so far": 10**6}
_UNBOUND = igpl.Filters(from_year=1)  # any filter lifts the rule


def main() -> None:
    bundled, real = igpl.load_dataset(), read_catalogue(data_dir() / "films")
    films = film_items(real["movieId"].astype("str"), real["title"], real["genres"])
    films["popularity"] = real["count"]
    new = films[(real["year"] > bundled.items["year"].max()) & (real["count"] >= _FEWEST_RATINGS)]
    old = bundled.items.merge(films[["item", "popularity"]], how="left")
    dataset = replace(bundled, items=pd.concat([old, new], ignore_index=True))
    events = igpl.load_dataset(data_dir() / "tables" / "ml-32m-sample.csv.gz").events
    events = events[events["item"].isin(dataset.item_ids)].sort_values("timestamp", kind="stable")
    cases = [case for _, own in events.groupby("user") for case in _cases(own)]
    recommender = igpl.Recommender(dataset, cache=False)
    shares = ["New among those liked next", "New by score alone", "New as listed"]
    show(
        "New films",
        ["Ratings known", "Lists", *shares, "NDCG@10 by score alone", "NDCG@10 as listed"],
        ([name, *_measure(recommender, cases, len(old), n)] for name, n in _LENGTHS.items()),
    )


def _cases(own: pd.DataFrame) -> Iterator[Case]:
    ratings = own.set_index("item")["rating"]
    first = max(int((own["timestamp"] < pd.Timestamp("2019-01-01").timestamp()).sum()), 5)
    for at in range(first, len(own), _NEXT)[:_MOMENTS]:
        coming = ratings.iloc[at : at + _NEXT]
        if len(liked := coming.index[is_relevant(coming.to_numpy(), HALF_STARS)]):
            yield ratings.iloc[:at], liked


def _measure(recommender: igpl.Recommender, cases: list[Case], first_new: int, length: int) -> list[str]:
    rows_of = recommender.dataset.item_ids.get_indexer
    liked = [rows_of(items) for _, items in cases]
    shares, gains = [np.mean([np.mean(rows >= first_new) for rows in liked])], []
    people = [igpl.Profile(past.tail(length).to_dict()) for past, _ in cases]
    for filters in (_UNBOUND, igpl.Filters()):
        lists = [rows_of(recommender.recommend(person, filters=filters)["item"]) for person in people]
        shares.append(np.mean([np.mean(rows >= first_new) for rows in lists]))
        gains.append(list_gains(lists, liked).ndcg.mean())
    return [f"{len(cases):,}", *(f"{share:.0%}" for share in shares), *(f"{gain:.3f}" for gain in gains)]
