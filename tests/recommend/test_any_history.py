"""Clicks, order, repeats, items with no events and dislikes, with the shipped model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine import Filters, IgplError, Profile, Recommender

AISLES, SHELF = 5, 30
RINGS = ["4993", "5952", "7153"]


@pytest.fixture(scope="module")
def shop():
    """Each user keeps to one aisle, and mostly goes from an item to the next on its shelf."""
    rng, rows = np.random.default_rng(0), []
    for user in range(600):
        place = rng.integers(SHELF)
        for _ in range(6):
            rows.append((f"u{user}", f"{'abcde'[user % AISLES]}{place}", 10**9 + 3600 * len(rows)))
            place = (place + 1 if rng.random() < 0.8 else rng.integers(SHELF)) % SHELF
    return Recommender(igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "timestamp"])))


@pytest.fixture(scope="module")
def films(bundled):
    return Recommender(bundled)


@pytest.mark.slow
def test_clicks_get_a_list_and_no_predicted_rating(shop):
    listed = shop.recommend(["b3", "b4"], reasons=True)
    assert list(listed.columns) == ["rank", "item", "title", "score", "because", "despite"]
    assert listed["item"].str.startswith("b").all()
    with pytest.raises(IgplError, match="no ratings"):
        shop.predict(pd.DataFrame({"user": ["u1"], "item": ["b3"]}))
    with pytest.raises(IgplError, match="list of item ids"):
        shop.recommend({"b3": 5})


def test_the_order_of_a_history_counts(shop):
    # Blind to order, a model could follow the later item in at most half of these.
    pairs = [(place, (place + SHELF // 2) % SHELF) for place in range(SHELF)]
    firsts = {last: shop.recommend([f"c{first}", f"c{last}"], 1)["item"][0] for first, last in pairs}
    assert np.mean([item == f"c{(last + 1) % SHELF}" for last, item in firsts.items()]) > 0.7
    timeless = [shop.recommend(who, filters=Filters(recency=0)) for who in (["c3", "c20"], ["c20", "c3"])]
    pd.testing.assert_frame_equal(*timeless)


def test_a_reason_is_the_drop_without_that_event(shop):
    history = ["a1", "d7", "d8"]
    reasons = shop.explain(history, "d9")
    assert reasons["item"][0] == "d8"
    for item, effect in zip(reasons["item"], reasons["effect"], strict=True):
        without = [one for one in history if one != item]
        drop = shop.score(history, "d9")["score"][0] - shop.score(without, "d9")["score"][0]
        assert effect == pytest.approx(drop, abs=1e-4)
    assert set(shop.subgraph(history, "d9").nodes["id"]) >= {*history, "d9"}


def test_items_are_offered_again_only_when_asked(shop):
    history, everything = ["e1", "e2", "e3"], len(shop.dataset.items)
    assert not set(shop.recommend(history, everything)["item"]) & set(history)
    assert set(history) <= set(shop.recommend(history, everything, filters=Filters(again=True))["item"])


def test_a_stranger_gets_what_is_popular_lately():
    old, new = (
        [(f"u{n}", "old", 10**9) for n in range(50)],
        [(f"u{n}", "new", 10**9 + 10**8) for n in range(5)],
    )
    clicks = igpl.load_dataset(pd.DataFrame(old + new, columns=["user", "item", "timestamp"]))
    assert Recommender(clicks).recommend([])["item"].tolist() == ["new", "old"]


def test_similar_items_and_likely_users_keep_to_the_aisle(shop):
    similar = shop.similar("a5", 5)
    assert list(similar.columns) == ["rank", "item", "title", "score"]
    assert similar["item"].str.startswith("a").all() and "a5" not in set(similar["item"])
    users, events = shop.likely_users("a5"), shop.dataset.events
    assert (users["user"].str[1:].astype(int) % AISLES == 0).all()
    assert not set(users["user"]) & set(events.loc[events["item"] == "a5", "user"])
    assert users["score"][0] == pytest.approx(shop.score(users["user"][0], "a5")["score"][0], abs=1e-4)


def test_a_rare_film_is_not_like_the_best_known_ones(films):
    ids = films.dataset.items.set_index("title")["item"]
    similar = films.similar(ids.filter(like="Stalker").iloc[0])
    assert films.dataset.ratings["item"].value_counts()[similar["item"]].max() < 100
    assert set(films.similar(RINGS[0], 2)["item"]) == set(RINGS[1:])


def test_a_filter_changes_no_score(films):
    mine = {"1": 4.5, "47": 3.5, "1214": 5}
    everything = films.recommend(mine, 9000, exact=True, filters=Filters(whole_series=True))
    everything = everything.set_index("item")["score"]
    for filters in (Filters(), Filters(genres="Western"), Filters(to_year=1940)):
        listed = films.recommend(mine, filters=filters)
        np.testing.assert_allclose(listed["score"], everything[listed["item"]], atol=1e-4)


def test_films_that_were_only_watched_make_a_list_personal(films):
    horror = {"1258", "1214", "1997", "1982", "2288", "1347", "1407"}
    genres = films.dataset.items.set_index("item")["genres"]
    listed = films.recommend(Profile(seen=horror))
    assert genres[listed["item"]].str.contains("Horror").sum() >= 4
    assert not horror & set(listed["item"])


def test_dates_of_one_sitting_give_no_order(films):
    mine = {"1": 4.5, "47": 3.5, "1214": 5}
    entered = Profile(ratings=mine, times={item: 1_700_000_000 + 9 * at for at, item in enumerate(mine)})
    pd.testing.assert_frame_equal(films.recommend(entered), films.recommend(mine))


def test_a_disliked_series_is_not_continued(films):
    assert RINGS[2] not in set(films.recommend(dict.fromkeys(RINGS[:2], 0.5))["item"])
    assert films.recommend(dict.fromkeys(RINGS[:2], 5))["item"][0] == RINGS[2]


def test_lists_for_five_hated_films_hold_nothing_predicted_as_bad(films):
    known, rng = films.dataset.ratings["item"].value_counts().index[:500], np.random.default_rng(0)
    lists = [films.recommend(dict.fromkeys(rng.choice(known, 5, False), 1.0)) for _ in range(40)]
    assert sum(listed["predicted_rating"].min() < 2 for listed in lists) <= 1


@pytest.mark.slow
def test_items_with_no_events_are_listed_by_taste_and_popularity_and_count_in_a_history(bundled):
    kinds = ["Horror", "Animation|Children"]
    new = pd.DataFrame(
        [(f"{kind[0]}{fame}", 2020, kind, fame) for kind in kinds for fame in (1, 200)],
        columns=["item", "year", "genres", "popularity"],
    )
    counts = np.bincount(bundled.arrays.items, minlength=len(bundled.items))
    items = pd.concat(
        [bundled.items.assign(popularity=counts), new.assign(title=new["item"])], ignore_index=True
    )
    recommender = Recommender(replace(bundled, items=items))
    for mine, best in (({"1258": 5, "1997": 5, "1982": 5}, "H200"), ({"1": 5, "364": 5, "588": 5}, "A200")):
        listed = recommender.recommend(mine, filters=Filters(from_year=2020))
        assert listed["item"][0] == best and len(listed) == 4
        assert listed["predicted_rating"].between(0.5, 5).all()
    scores = [recommender.score({item: 5}, "1997")["score"][0] for item in ("H200", "A200")]
    assert scores[0] > scores[1]
