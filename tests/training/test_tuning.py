"""Training the mixer: what it may see, and when its result is kept."""

from copy import deepcopy
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import torch

import igpl_engine as igpl
from igpl_engine.core.dataset import pair_keys
from igpl_engine.errors import Cancelled
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.training import validation
from igpl_engine.training.mixer import loop
from igpl_engine.training.mixer.episodes import AGAIN, BASKET, LATER, NEW, NEXT, Mix, draw_episodes
from igpl_engine.training.mixer.folds import folds_of
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.state import RunState


@pytest.fixture(scope="module")
def contrary():
    """Everyone's last item is a rare one of their own kind, which no other table would suggest."""
    rng, rows = np.random.default_rng(0), []
    for user in range(900):
        items = [*(f"common{n}" for n in rng.choice(30, 5, False)), f"rare{rng.integers(90)}"]
        rows += [(f"u{user}", item, order) for order, item in enumerate(items)]
    table = igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "order"]))
    return table.with_split(table.arrays, table.arrays.take(slice(0)))  # so that no last item is held out


def tuned(dataset, **how):
    start = igpl.load_model()
    recipe = make_recipe("igpl-plus", {"epochs": 1, "list_examples": 1500}, start.card.design)
    return start, igpl.train(dataset, start=start, recipe=recipe, **how)


@pytest.mark.parametrize("mix", [Mix(split=0.5, newcomer=0.2, last=0.3), Mix(later=0.2)])
def test_no_wanted_event_is_in_the_graph_or_the_history(bundled, mix):
    graph, episodes = draw_episodes(bundled, mix, 400, np.random.default_rng(0))
    known = pd.Index(pair_keys(graph.arrays))
    assert len(episodes) > 50
    for episode in episodes:
        assert episode.task == NEW
        assert (known.get_indexer((int(episode.user) << 32) | episode.wanted.astype(np.int64)) < 0).all()
        assert not np.isin(episode.wanted, episode.history.items).any()


@pytest.mark.slow
def test_tuning_learns_a_tables_own_habits_and_survives_saving(contrary, tmp_path):
    fractions = []
    start, model = tuned(contrary, on_progress=lambda now: fractions.append(now.fraction))
    assert model.card.validation["ndcg"] > model.card.validation["ndcg before"]
    assert "rmse" not in model.card.validation and not model.card.is_unchanged
    assert fractions == sorted(fractions) and len(fractions) > 3
    model.save(tmp_path / "tuned.safetensors")
    history, models = (
        ["common1", "common2", "common3"],
        (start, model, igpl.load_model(tmp_path / "tuned.safetensors")),
    )
    before, after, reloaded = (igpl.Recommender(contrary, one).recommend(history) for one in models)
    assert after["item"].str.startswith("rare").sum() > before["item"].str.startswith("rare").sum()
    pd.testing.assert_frame_equal(after, reloaded)


@pytest.mark.slow
def test_a_tuning_that_does_harm_is_not_kept(contrary, monkeypatch):
    def ruined(mixer, *_):
        ruin = loop.new_mixer(0)
        with torch.no_grad():
            ruin.load_state_dict(mixer.state_dict())
            ruin.first_out.weight *= -5
        return ruin

    start, good = tuned(contrary)
    monkeypatch.setattr(loop, "fit_mixer", ruined)
    model = igpl.train(contrary, start=good, epochs=0.1)
    assert (
        model.card.is_unchanged
        and model.card.weights_hash == good.card.weights_hash != start.card.weights_hash
    )


@pytest.mark.slow
def test_cancel_is_heard_while_the_mixer_learns(contrary, monkeypatch):
    update, steps = RunState.update, []
    monkeypatch.setattr(RunState, "update", lambda state, *how: steps.append(state) or update(state, *how))
    with pytest.raises(Cancelled) as raised:
        tuned(contrary, should_stop=lambda: any(isinstance(state.network, Mixer) for state in steps))
    assert "run_steps" in [entry.name for entry in raised.traceback]  # and not by a later stage


@pytest.mark.slow
def test_clicks_train_from_scratch(contrary):
    model = igpl.train(contrary, epochs=0.1)
    assert model.card.started_from is None and model.card.mixes
    assert len(igpl.Recommender(contrary, model).recommend("u1")) == 10


def test_dated_data_is_judged_at_its_latest_moment_and_learned_at_earlier_ones(bundled):
    latest, *others = folds_of(bundled, 200, 0, True)
    ends = [fold.graph.arrays.timestamps.max() for fold in (latest, *others[::3])]
    assert len(ends) > 3 and (np.diff(ends) < 0).all()
    assert LATER in {one.task for one in latest.judged} and not latest.learned
    assert all(fold.learned and not fold.judged for fold in others[::3])


@pytest.fixture(scope="module")
def shop():
    """Everyone buys their own three staples each week, with two others that go together."""
    rng, rows = np.random.default_rng(0), []
    for user in range(150):
        staples = rng.choice(40, 3, False)
        for week in range(12):
            moment, pair = 10**9 + (7 * week + user % 7) * 86_400, rng.integers(30)
            items = [*(f"staple{n}" for n in staples), f"left{pair}", f"right{pair}"]
            rows += [(f"u{user}", item, moment, f"{user}-{week}") for item in items]
    return igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket"]))


def test_a_shops_folds_ask_every_question_and_hide_their_answers(shop):
    tasks = set()
    for fold in islice(folds_of(shop, 200, 0, True), 5):
        assert not {one.user for one in fold.learned} & {one.user for one in fold.judged}
        rows = fold.graph.arrays
        for episode in fold.learned:
            tasks.add(episode.task)
            if episode.task == BASKET:
                assert episode.user not in rows.users
            elif episode.offers_own:
                assert (rows.timestamps[rows.users == episode.user] <= episode.history.times.max()).all()
    assert tasks == {NEW, AGAIN, NEXT, BASKET}


@pytest.mark.slow
def test_a_tuning_that_harms_one_task_is_not_kept(shop, monkeypatch):
    def forgetful(mixer, *_):
        changed = deepcopy(mixer)
        changed.untrained[changed.columns.index("repeats.is_own")] = -30
        return changed

    judge_lists = validation.judge_lists

    def with_a_gain(*how):
        return judge_lists(*how) | {NEW: np.array([[1.0] * 500, [0.0] * 500])}

    monkeypatch.setattr(loop, "fit_mixer", forgetful)
    monkeypatch.setattr(validation, "judge_lists", with_a_gain)
    card = tuned(shop)[1].card
    assert card.is_unchanged and {"ndcg again", "ndcg basket"} <= card.validation.keys()


@pytest.mark.slow
@pytest.mark.parametrize(("table", "share"), [("shop", 0.5), ("contrary", 1.0)])
def test_a_tuning_goes_half_way_where_there_are_dates(table, share, request, monkeypatch):
    def doubled(mixer, *_):
        changed = deepcopy(mixer)
        changed.first_out.weight.data *= 2
        return changed

    monkeypatch.setattr(loop, "fit_mixer", doubled)
    monkeypatch.setattr(validation, "judge_lists", lambda *_: {NEW: np.array([[1.0] * 50, [0.0] * 50])})
    start, model = tuned(request.getfixturevalue(table))
    torch.testing.assert_close(model.mixer.first_out.weight, (1 + share) * start.mixer.first_out.weight)
