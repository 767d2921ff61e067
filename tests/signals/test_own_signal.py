"""A researcher's own family of signals, and what can be seen and switched off."""

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.signals.signal import defined


class NextNumber(igpl.Signal):
    name, columns = "next_number", ["follows"]

    def prepare(self, dataset):
        self.numbers = dataset.item_ids.astype(int).to_numpy()

    def features(self, query, items):
        return np.isin(self.numbers[items] - 1, self.numbers[query.items])


@pytest.fixture(scope="module")
def table():
    """People end on the item whose number follows their first one's. Most such pairs occur once."""
    rng, rows = np.random.default_rng(0), []
    for user in range(1200):
        items = rng.choice(179, 4, False)
        rows += [(user, item, order) for order, item in enumerate(dict.fromkeys([*items, items[0] + 1]))]
    table = igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "order"]))
    return table.with_split(table.arrays, table.arrays.take(slice(0)))  # so that no last item is held out


@pytest.fixture(scope="module")
def tuned(table):
    return igpl.train(table, start=igpl.load_model(), epochs=0.1, signals=[NextNumber])


@pytest.mark.slow
def test_a_tuning_learns_its_weight_and_it_shows_in_the_breakdown(table, tuned):
    recommender, mine = igpl.Recommender(table, tuned), ["10", "50", "90"]
    assert set(recommender.recommend(mine, 3)["item"]) == {"11", "51", "91"}
    parts = recommender.breakdown(mine, "11").set_index("part")["contribution"]
    assert parts.drop("typical").idxmax() == "next_number"
    signals = recommender.signals(mine, ["11", "12"])["next_number.follows"]
    assert signals.iloc[0] > signals.iloc[1] == 0
    off = recommender.without(["next_number"]).score(mine, ["11"])["score"]
    assert off.item() < parts.sum() - 1


@pytest.mark.slow
def test_its_checkpoint_needs_the_class(tuned, tmp_path, monkeypatch):
    tuned.save(tmp_path / "mine.safetensors")
    assert igpl.load_model(tmp_path / "mine.safetensors").card.signals == tuned.card.signals
    monkeypatch.delitem(defined, "next_number")
    with pytest.raises(igpl.IgplError, match=r"next_number\.follows.*define its class"):
        igpl.load_model(tmp_path / "mine.safetensors")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"columns": ["a"]}, "needs a name"),
        ({"name": "odd", "columns": "ab"}, "names for its columns"),
        ({"name": "walks", "columns": ["a"]}, "built-in"),
        ({"name": "odd", "columns": ["a", "b"], "features": lambda *_: np.ones(3)}, "a row for each"),
    ],
)
def test_a_mistake_in_the_class_is_named(table, fields, message):
    with pytest.raises(igpl.IgplError, match=message):
        igpl.train(table, start=igpl.load_model(), epochs=0.01, signals=[type("Odd", (igpl.Signal,), fields)])
