"""What each family of signals, and the factorisation blend, adds on the validation parts of every task.

    python -m scripts.shipped.ablation FOLDER [MODEL]

A family is switched off as `Recommender.without` does it, with no training. The subgraph network is off too.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import torch
import typer
from torch import Tensor

import igpl_engine as igpl
from igpl_engine.core.columns import YEAR
from igpl_engine.core.dataset import DAY
from igpl_engine.core.items import numbers_of
from igpl_engine.core.metrics import list_gains, rmse
from igpl_engine.evaluation import splits
from igpl_engine.evaluation.cases import (
    ListCases,
    basket_cases,
    list_cases,
    next_basket_cases,
    next_event_cases,
)
from igpl_engine.experiments import protocols
from igpl_engine.graph.baskets import by_basket
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.recommend.people import usual_recency
from igpl_engine.runtime.workers import share_out
from igpl_engine.signals.families.first_guess import REFERENCES
from igpl_engine.signals.signals import Signals, families_of
from igpl_engine.signals.store import Preparation
from scripts.shipped import tables
from scripts.shipped.tastes import before

_EDGE = 2009
Case = tuple[np.ndarray, np.ndarray, np.ndarray]  # candidates, wanted items, and features after their mean


def main(folder: Path, model: Annotated[str, typer.Argument()] = "igpl-plus") -> None:
    loaded = igpl.load_model(model)
    assert loaded.mixer is not None
    found = {}
    for name, make in tasks(folder).items():
        cases = make()
        found[name] = changes(loaded.mixer, featured(cases, loaded.mixer), cases.split.top)
    print(pd.DataFrame(found).fillna("–").to_string())
    for name in ("flixster", "douban", "yahoo_music", "ml-100k"):
        print(name, "RMSE with and without the blend: {:.4f}, {:.4f}".format(*blend_errors(name, loaded)))


def tasks(folder: Path) -> dict[str, Callable[[], ListCases]]:
    return {
        "Ratings": lambda: list_cases(splits.at_random(_training_part("ml-100k")), 800),
        "By time": lambda: list_cases(
            _earlier(igpl.load_dataset(folder / "tables" / f"{tables.TWEETS}.csv.gz")), 1000, as_served=True
        ),
        "Cold films": lambda: _cold_films(folder),
        "Cold, genres only": lambda: list_cases(splits.new_items(_training_part("ml-100k"), 1997)),
        "ML-1M": lambda: _clicks("ml-1m-clicks", 1200),
        "Gowalla": lambda: _clicks("gowalla", 2000),
        "Beauty": lambda: _clicks("amazon-beauty", 4000),
        "Again": lambda: next_basket_cases(_grocery(), 500),
        "Basket": lambda: basket_cases(_grocery(), 1000, smallest=4),
        "Diginetica": lambda: _sessions("diginetica-sessions"),
        "RetailRocket": lambda: _sessions("retailrocket-sessions"),
    }


def featured(cases: ListCases, mixer: Mixer) -> list[Case]:
    known = cases.split.known
    graph = (by_basket(known) if cases.queries[0].history.is_basket else None) or known
    signals = Signals(graph, families_of(mixer.columns), Preparation())

    def case(row: int) -> Case:
        asked, allowed = cases.queries[row], cases.allowed.copy()
        allowed[asked.barred] = False
        query = signals.query(asked.history._replace(recency=usual_recency(known, asked.history)))
        items = signals.candidates(query, allowed, REFERENCES)
        features, rows = signals.features(query, items)
        features = np.vstack([features[:REFERENCES].mean(0), features[rows]])
        return items, cases.relevant[row], features.astype(np.float16)

    return share_out(case, [row for row, wanted in enumerate(cases.relevant) if len(wanted)])


def changes(mixer: Mixer, cases: list[Case], top: int) -> dict[str, str]:
    """The change of NDCG without each family. A star marks one that is over two standard errors."""
    family_of = np.array([column.partition(".")[0] for column in mixer.columns])

    @torch.inference_mode()
    def listed(is_off: Tensor, case: Case) -> np.ndarray:
        rows = torch.from_numpy(case[2]).float()
        rows[:, is_off] = rows[0, is_off]
        return case[0][np.argsort(-mixer.first(rows[1:])[0].numpy(), kind="stable")[:top]]

    def gains(is_off: np.ndarray) -> np.ndarray:
        lists = share_out(partial(listed, torch.from_numpy(np.flatnonzero(is_off))), cases)
        return list_gains(lists, [wanted for _, wanted, _ in cases], top).ndcg

    whole, varies = gains(family_of == ""), np.any([np.ptp(one[2][1:], axis=0) > 0 for one in cases[:50]], 0)
    found = {"NDCG with all": f"{whole.mean():.3f}"}
    for family in np.unique(family_of[varies]):
        change = gains(family_of == family) - whole
        is_clear = abs(change.mean()) > 2 * change.std() / np.sqrt(len(change))
        found[family] = f"{change.mean() / whole.mean():+.0%}{'*' * int(is_clear)}"
    return found


def blend_errors(name: str, model: igpl.Model) -> tuple[float, float]:
    split = _training_part(name).hold_out(0.1, 0, 5000)
    scorer, hidden = igpl.Recommender(split, model, cache=False).ranker.scorer, split.test_arrays
    assert hidden is not None
    pairs = scorer.graph.known_pairs(hidden.users, hidden.items)
    blended, scorer.blend = rmse(scorer(pairs).ratings, hidden.values), None
    return blended, rmse(scorer(pairs).ratings, hidden.values)


def _training_part(name: str) -> igpl.Dataset:
    dataset = igpl.load_dataset(name)
    return dataset.with_split(dataset.arrays)


def _earlier(dataset: igpl.Dataset) -> splits.Split:
    return splits.by_time(splits.by_time(dataset).known)


def _clicks(name: str, most: int) -> ListCases:
    split = protocols.clicks(igpl.load_dataset(name))
    return list_cases(replace(split.validation(), top=split.top), most)


def _grocery() -> splits.Split:
    """The December of the even households, which is neither learned from nor tested on."""
    dataset = igpl.load_dataset("complete-journey")
    assert dataset.arrays.timestamps is not None
    split = splits.after(dataset, (int(dataset.arrays.timestamps.min()) // DAY + 334) * DAY - 1)
    return replace(
        split, hidden=split.hidden.take((dataset.user_ids.astype(int) % 2 == 0)[split.hidden.users])
    )


def _sessions(name: str) -> ListCases:
    """The last 3,000 training sessions."""
    dataset = _training_part(name)
    numbers, rows = dataset.user_ids.str.extract(r"(\d+)")[0].astype(int).to_numpy(), dataset.arrays
    users = np.unique(rows.users)
    is_late = np.isin(rows.users, users[np.argsort(numbers[users])][-3000:])
    split = splits.given_test(dataset.with_split(rows.take(~is_late), rows.take(is_late)))
    return next_event_cases(replace(split, top=20), 2000)


def _cold_films(folder: Path) -> ListCases:
    """As the new-items experiment, with other users and with the films of 2009 to 2015."""
    ratings = folder / "tables" / f"{tables.FILMS}.csv.gz"
    dataset = before(tables.with_imdb(folder, ratings), tables.TESTED_FROM)
    split, n_users = splits.new_items(dataset, _EDGE), len(dataset.user_ids)
    liked = np.bincount(split.hidden.users[split.hidden.values >= 4], None, n_users)
    is_judged = (liked >= 3) & (np.bincount(split.known.arrays.users, None, n_users) >= 5)
    hidden, is_new = (
        split.hidden.take(is_judged[split.hidden.users]),
        numbers_of(dataset.items, YEAR) >= _EDGE,
    )
    return list_cases(replace(split, hidden=hidden, candidates=is_new))


if __name__ == "__main__":
    typer.run(main)
