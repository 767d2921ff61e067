"""Whatever is passed to a public call, it works or raises an IgplError."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.arguments import public
from igpl_engine.data.export import to_csv
from igpl_engine.data.library import Library
from igpl_engine.data.profile_export import letterboxd_csv, profile_frame
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.recommend.batch import recommend_all
from igpl_engine.training.recipe import make_recipe
from tests.builders import random_dataset

ODD = [None, 2.5, -1, "zz", b"x", [[1]], {"a": []}, object(), pd.DataFrame({"a": [1]}), np.ones((2, 2))]


@pytest.fixture(scope="module")
def recommender():
    return igpl.Recommender(random_dataset(0))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::igpl_engine.UnknownItemsWarning")
def test_no_odd_argument_raises_anything_else(recommender, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, store = recommender.dataset, ProfileStore(tmp_path / "profiles")
    item, me, name = data.item_ids[0], {data.item_ids[1]: 4}, store.create("Me")
    profile = {"ratings": me, "seen": set(), "liked": set(), "dismissed": set(), "times": {}}
    calls = [
        (recommender.recommend, {"who": me, "n": 1, "exact": False, "filters": None}),
        (recommender.recommend_together, {"people": {"a": me}}),
        (recommender.score, {"who": me, "items": [item]}),
        (recommender.rank, {"who": me, "items": [item]}),
        (recommender.similar, {"item": item, "n": 1}),
        (recommender.explain, {"who": me, "item": item}),
        (recommender.predict, {"pairs": data.ratings[:1], "on_progress": None}),
        (lambda **fields: recommender.recommend(igpl.Profile(**fields)), profile),
        (lambda **fields: recommender.recommend(igpl.Activity(**fields)), {"user": "u1", "events": [item]}),
        (partial(igpl.Recommender, model=recommender.model), {"dataset": data, "device": "cpu"}),
        (igpl.load_model, {"name": "igmc"}),
        (partial(igpl.load_dataset, data.ratings), {"scale": None, "columns": None}),
        (partial(igpl.train, should_stop=lambda: True), {"dataset": None, "start": None, "recipe": None}),
        (partial(igpl.evaluate, split="none"), {"dataset": data, "methods": ()}),
        (partial(recommend_all, out="no.format"), {"recommender": recommender, "n": 1, "filters": None}),
        (make_recipe, {"architecture": "igmc", "settings": {}}),
        (recommender.model.save, {"path": "model"}),
        (igpl.SubgraphDataset, {"dataset": data}),
        (store.mark, {"name": name, "dataset": data, "item": item, "mark": "seen"}),
        (Library(tmp_path / "tables").save, {"name": "table", "dataset": data}),
        (profile_frame, {"profile": igpl.Profile(me), "dataset": data}),
        (letterboxd_csv, {"items": [item], "dataset": data}),
        (to_csv, {"frame": data.ratings[:1]}),
    ]
    for call, arguments in calls:
        for changed in ({key: value} for key in arguments for value in ODD):
            with suppress(igpl.IgplError):
                call(**arguments | changed)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.recommend("u1", filters={"genres": "Horror"}), "as a Filters"),
        (lambda r: r.recommend_together(["u1", "u2"]), "people by name"),
        (lambda r: r.score("u1", 2571), "as a list of ids"),
        (lambda r: r.recommend("u1", top=3), "unexpected keyword argument 'top'. It takes who, n"),
        (lambda r: r.predict(pd.DataFrame([[1, 2, 3]], columns=["user", "item", "item"])), "once each"),
        (lambda r: igpl.train("bundled"), "dataset must be a Dataset, not str"),
    ],
)
def test_a_mistake_is_named(recommender, call, message):
    with pytest.raises(igpl.IgplError, match=message):
        call(recommender)


def test_a_fault_of_our_own_is_not_blamed_on_the_caller():
    @public
    def faulty(count: int, share: float = 0.5):
        return count + "x"

    with pytest.raises(TypeError):
        faulty(np.int64(1), 1)
