from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.recommend.gallery import extremes
from igpl_engine.recommend.influence import influential_part, typical_part, with_paths
from tests.builders import random_dataset, untrained

MINE = {"1": 4.5, "47": 3.5, "1214": 5, "260": 5, "541": 4.5, "356": 2, "597": 1}


def table(*rows, **options):
    return igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]), **options)


def part_of(recommender, who, item, most=12):
    return influential_part(recommender.subgraph(who, item), recommender.explain(who, item), most)


def test_paths_are_real_and_carry_exact_effects(bundled):
    recommender = igpl.Recommender(bundled)
    part = part_of(recommender, MINE, "2571", most=4)
    given = bundled.ratings.set_index(["user", "item"]).rating
    score = recommender.score(MINE, "2571").score[0]
    strongest = recommender.explain(MINE, "2571").set_index("item").effect.abs().nlargest(4).index
    assert part.nodes.query("label == 3").id.tolist() == strongest.tolist()
    assert len({path.person for path in part.paths}) == 3
    for path in part.paths:
        item, person = part.nodes.id[path.item], part.nodes.id[path.person]
        without = {other: rating for other, rating in MINE.items() if other != item}
        assert path.effect == pytest.approx(score - recommender.score(without, "2571").score[0], abs=1e-4)
        assert (path.own_rating, path.their_rating) == (MINE[item], given[person, item])
        assert path.their_verdict == given[person, "2571"]
        assert abs(path.own_rating - path.their_rating) <= 1


def test_people_are_ranked_by_agreement():
    opinions = {"opposite": {"a": 1, "b": 5}, "stranger": {}, "once": {"a": 5}, "twin": {"a": 5, "b": 1}}
    rows = [(user, *rated) for user, own in opinions.items() for rated in (own | {"goal": 4}).items()]
    part = part_of(igpl.Recommender(table(*rows)), {"a": 5, "b": 1}, "goal")
    people = part.nodes.query("label == 2")
    assert people.id.tolist() == ["twin", "once", "opposite", "stranger"]
    assert people.alike.fillna(0).tolist() == [2, 1, 0, 0]
    assert {part.nodes.id[path.person] for path in part.paths} <= {"twin", "once"}


def test_a_large_subgraph_is_cut_and_says_by_how_much(bundled):
    part = part_of(igpl.Recommender(bundled), "547", "2571")
    whole = part.whole.to_networkx()
    assert len(whole) > 400
    assert part.nodes.label.value_counts().to_dict() == {0: 1, 1: 1, 2: 12, 3: 12}
    assert len(part.edges) == whole.subgraph(part.nodes.index).number_of_edges()
    assert f"Left out: {len(whole) - 26:,} nodes" in part.coverage()


@pytest.mark.slow
def test_a_sample_says_so_and_gets_back_the_paths_that_it_lost():
    rows = [(f"u{user}", "goal", 4) for user in range(3000)]
    rows += [("ann", "a", 5), ("ann", "goal", 5), ("bob", "b", 4), ("bob", "goal", 5), ("bob", "a", 1)]
    dataset, mine = table(*rows, scale="1..5"), {"a": 5, "b": 4}
    recommender = igpl.Recommender(dataset)
    sample, reasons = recommender.subgraph(mine, "goal"), recommender.explain(mine, "goal").assign(effect=1.0)
    assert sample.sampled_from == (3002, 2)
    assert not {"ann", "bob"} <= set(sample.nodes.id)

    part = influential_part(with_paths(sample, dataset, reasons), reasons)
    ids = part.whole.nodes.id
    assert {(ids[path.item], ids[path.person]) for path in part.paths} == {("a", "ann"), ("b", "bob")}
    edges = sorted((ids[user], ids[item], rating) for user, item, rating in part.whole.edges.to_numpy())
    assert [edge for edge in edges if edge[0] in ("ann", "bob")] == sorted(rows[3000:])
    assert f"a sample: {(sample.nodes.label == 2).sum():,} of its 3,002 people." in part.coverage()
    assert {"ann", "bob"} <= set(recommender.subgraph(mine, "goal", paths=True).nodes.id)
    assert recommender.subgraph(mine, "a").sampled_from is None


def test_further_hops_hang_on_what_is_drawn():
    dataset = random_dataset(0, 80, 100, 0.06)
    network = untrained(dataset, "igmc", hops=3)
    recommender = igpl.Recommender(dataset, replace(igpl.load_model("igmc"), networks=(network,)))
    user, item = dataset.ratings.iloc[0][["user", "item"]]
    part = part_of(recommender, user, item, most=6)
    assert set(part.nodes.label) == set(range(8))
    assert set(part.nodes.index[2:]) <= {*part.edges.user, *part.edges.item}


@pytest.mark.parametrize("who", [{}, {"a": 2}, "ann"])
def test_three_ratings_are_drawn_whole(who):
    recommender = igpl.Recommender(table(("ann", "a", 1), ("ann", "b", 5), ("bob", "c", 3)))
    part = part_of(recommender, who, "c")
    assert not part.paths
    assert part.coverage().startswith("The whole subgraph is drawn")
    gallery = extremes(recommender)
    assert sorted(one.true_rating for one in gallery.highest + gallery.lowest) == [1, 3, 5]


def test_a_typical_part_keeps_the_mix_of_ratings():
    rows = [(f"u{user}", "goal", 5 if user % 4 else 1) for user in range(100)]
    subgraph = igpl.Recommender(table(*rows, scale="1..5")).subgraph({}, "goal")
    assert sorted(typical_part(subgraph, 8).edges.rating) == [1] * 2 + [5] * 6


def test_the_gallery_holds_the_extremes_of_the_test_split(bundled):
    split = bundled.hold_out(0.003, seed=0)
    recommender = igpl.Recommender(split)
    gallery, predicted = extremes(recommender), recommender.predict(split.test)
    assert (gallery.from_test, gallery.scored, gallery.available) == (True, 300, 300)
    predicted = predicted[predicted["item"].isin(split.ratings["item"])]  # no rating backs the others
    ordered, truth = np.sort(predicted.predicted_rating), predicted.set_index(["user", "item"]).rating
    assert [one.predicted_rating for one in gallery.highest] == pytest.approx(ordered[:-6:-1], abs=1e-4)
    assert [one.predicted_rating for one in gallery.lowest] == pytest.approx(ordered[:5], abs=1e-4)
    assert all(one.true_rating == truth[tuple(one.nodes.id[:2])] for one in gallery.highest + gallery.lowest)


@pytest.mark.parametrize("model", ["igpl-plus", "igmc"])
def test_a_path_goes_through_someone_whose_verdict_agrees_with_its_effect(bundled, model):
    recommender = igpl.Recommender(bundled, igpl.load_model(model))
    paths = [path for item in ("2", "2571", "1721", "153") for path in part_of(recommender, MINE, item).paths]
    assert {path.effect > 0 for path in paths} == {True, False}
    assert all(path.their_verdict >= 3.5 if path.effect > 0 else path.their_verdict <= 2.5 for path in paths)


def test_clicks_have_paths_and_a_gallery_but_no_predicted_rating():
    clicks = igpl.load_dataset(random_dataset(0).ratings[["user", "item"]].head(60))
    recommender, user = igpl.Recommender(clicks), clicks.user_ids[0]
    part = part_of(recommender, user, recommender.recommend(user)["item"][0])
    assert np.isnan(part.whole.predicted_rating)
    assert 0 < len(part.paths) <= part.path_count
    gallery = extremes(recommender)
    best = gallery.highest[0].nodes.id
    assert gallery.figures[0] == max(gallery.figures) == recommender.score(best[0], best[1]).score[0]
