"""How many hidden gems are recent films, which have had little time to collect ratings."""

from collections.abc import Iterator

import numpy as np

import igpl_engine as igpl
from benchmarks.timing import show
from igpl_engine.recommend.people import find_person
from igpl_engine.recommend.rankers.base import Picks

_USERS, _RECENT_FROM = 40, 2008


def main() -> None:
    header = ["Users", "List", f"From {_RECENT_FROM} on", "Predicted below their mean", "Ratings (median)"]
    show(
        f"Top 10s for {_USERS} users of the bundled data",
        header,
        _rows(igpl.Recommender(igpl.load_dataset())),
    )


def _rows(recommender: igpl.Recommender) -> Iterator[list[str]]:
    dataset, ranker = recommender.dataset, recommender.ranker
    counts, years = ranker.events.item_counts, dataset.items["year"].fillna(0).to_numpy()
    usual, gems = recommender.lists(None), recommender.lists(igpl.Filters(discovery=1))
    arrivals = dataset.ratings.groupby("user")["timestamp"].min().sort_values().index
    groups = {"Of all years": arrivals[:: len(arrivals) // _USERS][:_USERS], "The latest": arrivals[-_USERS:]}
    for group, users in groups.items():
        people = [find_person(dataset, user) for user in users]
        for name, lists in {
            "Well known": [usual.top(one, 10) for one in people],
            "Gems": [gems.top(one, 10) for one in people],
        }.items():
            means = np.repeat(
                [one.history.ratings.mean() for one in people], [len(one.items) for one in lists]
            )
            picks = Picks.joined(lists)
            shares = years[picks.items] >= _RECENT_FROM, picks.ratings < means
            yield [
                group,
                name,
                *(f"{one.mean():.0%}" for one in shares),
                f"{np.median(counts[picks.items]):g}",
            ]
