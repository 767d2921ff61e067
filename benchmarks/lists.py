"""One new user's top 10 on ml-latest-small."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median

import igpl_engine as igpl
from benchmarks import plain
from benchmarks.timing import duration, median_seconds, random_profiles, seconds, show
from igpl_engine.graph.enclosing import NO_CAP
from igpl_engine.networks.network import build_network

_ROUNDS = 3
_EVERY_ITEM = igpl.Filters(min_ratings=1, whole_series=True)


def main() -> None:
    dataset = igpl.load_dataset("ml-latest-small")
    default, igmc = igpl.Recommender(dataset), igpl.load_model("igmc")
    header = ["Ratings", "Plain IGMC, every item", "Default top 10", "Ratio"]
    header += ["IGMC `exact=True`", "Ratio", "IGMC, every item, no cap", "Ratio"]
    show(
        "A top 10", header, _against_plain(default, igpl.Recommender(dataset, igmc), _uncapped(dataset, igmc))
    )
    show(
        "Reasons and exact lists", ["Ratings", "Ten lists of reasons", "IGPL+ `exact=True`"], _extras(default)
    )


def _uncapped(dataset: igpl.Dataset, model: igpl.Model) -> igpl.Recommender:
    """The same weights on the baseline's very subgraphs."""
    design = model.card.design.model_copy(update={"cap": NO_CAP})
    network = build_network(design, model.card.shape)
    network.load_state_dict(model.networks[0].state_dict())
    return igpl.Recommender(dataset, replace(model, networks=(network,)))


def _against_plain(
    default: igpl.Recommender, igmc: igpl.Recommender, uncapped: igpl.Recommender
) -> Iterator[list[str]]:
    dataset = default.dataset
    ours: list[tuple[Callable[..., object], int]] = [
        (default.recommend, 10),
        (partial(igmc.recommend, exact=True), 3),
        (partial(uncapped.recommend, exact=True, filters=_EVERY_ITEM), 1),
    ]
    for work, _ in ours:
        work(*random_profiles(dataset, 5, 1))
    for length in (5, 50, 300, 2000):
        # The contestants take turns, so that a busy spell of the machine slows them all.
        rounds = [
            [plain.catalogue_seconds(dataset, random_profiles(dataset, length, 1)[0])]
            + [median_seconds(work, random_profiles(dataset, length, count)) for work, count in ours]
            for _ in range(_ROUNDS)
        ]
        baseline, *times = map(median, zip(*rounds, strict=True))
        cells = [cell for time in times for cell in (duration(time), f"{baseline / time:.0f}×")]
        yield [f"{length:,}", duration(baseline), *cells]


def _extras(default: igpl.Recommender) -> Iterator[list[str]]:
    for length in (5, 50, 300, 2000):
        profiles = random_profiles(default.dataset, length, 5)
        reasons = median(
            seconds(default.explain_many, mine, default.recommend(mine).item) for mine in profiles
        )
        exact = median_seconds(partial(default.recommend, exact=True), profiles[:3])
        yield [f"{length:,}", duration(reasons), duration(exact)]
