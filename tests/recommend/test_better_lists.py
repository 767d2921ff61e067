"""Series, hidden gems, new releases, running times, and what is said of a pick."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.films.links import film_links
from igpl_engine.recommend.columns import first_new_year

FELLOWSHIP, TOWERS, KING = RINGS = ["4993", "5952", "7153"]
FANTASY = {"4896": 5, "2571": 5, "6539": 4.5, "260": 5, "4306": 4}


def rings(recommender, who, **filters):
    listed = recommender.recommend(who, 40, filters=igpl.Filters(**filters)).item
    return sorted(listed[listed.isin(RINGS)])


def test_a_series_takes_one_place_with_its_first_unseen_film(default):
    assert rings(default, FANTASY, whole_series=True) == RINGS
    assert rings(default, FANTASY) == [FELLOWSHIP]
    assert rings(default, igpl.Profile(FANTASY, seen={FELLOWSHIP})) == [TOWERS]
    assert rings(default, FANTASY, from_year=2003) == [KING]
    assert rings(default, FANTASY, only=RINGS) == RINGS
    assert rings(default, FANTASY | {FELLOWSHIP: 5}, again=True) == [FELLOWSHIP, TOWERS]
    assert len(set(default.recommend_together({"a": FANTASY, "b": FANTASY}, 30).item) & set(RINGS)) == 1


def test_not_interested_covers_the_series_but_not_the_watchlist(default):
    assert rings(default, igpl.Profile(FANTASY, dismissed={TOWERS})) == []
    assert rings(default, igpl.Profile(FANTASY, dismissed={TOWERS}, watchlist={KING})) == [KING]


def test_a_dislike_ends_a_series_unless_another_of_it_was_liked(default):
    assert rings(default, FANTASY | {FELLOWSHIP: 2}) == []
    assert rings(default, FANTASY | {FELLOWSHIP: 5, TOWERS: 2.5}) == [KING]


@pytest.mark.slow
def test_only_films_form_series(bundled):
    assert rings(igpl.Recommender(replace(bundled, is_films=False)), FANTASY) == RINGS


def test_gems_are_little_known_for_their_age_and_predicted_above_ones_mean(default, bundled):
    items, counts = bundled.items.set_index("item"), bundled.ratings.item.value_counts()
    latest = bundled.ratings.groupby("user").timestamp.min().nlargest(8).index
    lists = {user: default.recommend(user, filters=igpl.Filters(discovery=1)) for user in latest}
    for user, listed in lists.items():
        mean = bundled.ratings.rating[bundled.ratings.user == user].mean()
        assert listed.predicted_rating.mean() >= min(mean, 3.875)
    gems = pd.concat(lists.values()).item
    assert len(gems) > 70 and counts[gems].median() < 25
    assert (items.year[gems] >= 2008).mean() < 0.5
    assert "Iron Man 2" not in set(items.title[gems])


def test_someone_who_names_only_favourites_still_gets_gems(default):
    tastes = dict.fromkeys(FANTASY, 5), dict.fromkeys(["1258", "1997", "1982", "1347", "1407"], 5)
    fantasy, horror = (set(default.recommend(one, filters=igpl.Filters(discovery=1)).item) for one in tastes)
    assert len(fantasy | horror) >= 18


@pytest.fixture(scope="module")
def with_new_films(bundled):
    """Every film has a running time, votes and a director, and nobody has rated the last two."""
    new = {"item": ["tt1", "tt2"], "title": ["Rust", "Moss"], "year": 2016, "genres": ["Sci-Fi", "Western"]}
    items = pd.concat([bundled.items, pd.DataFrame(new)], ignore_index=True)
    counts = np.bincount(bundled.arrays.items, minlength=len(items))
    items = items.assign(runtime=80 + items.index % 90, popularity=100 * counts, directors="")
    items.loc[items.item == "tt1", "popularity"] = 41_000
    items.loc[items.item.isin(["tt1", "2571"]), "directors"] = ["nm1|nm2", "nm2"]
    return igpl.Recommender(replace(bundled, items=items, reading={"edition": "bundled+imdb"}), cache=False)


@pytest.mark.slow
def test_running_time_and_new_releases(default, with_new_films):
    items = with_new_films.dataset.items.set_index("item")
    short = with_new_films.recommend(FANTASY, filters=igpl.Filters(min_runtime=85, max_runtime=95))
    assert len(short) == 10 and items.runtime[short.item].between(85, 95).all()
    new = with_new_films.recommend(FANTASY, 30, filters=igpl.Filters(new_releases=True))
    assert set(items.year[new.item]) == {2015, 2016}
    with pytest.raises(igpl.IgplError, match="no running times"):
        default.recommend(FANTASY, filters=igpl.Filters(max_runtime=90))


def test_with_no_history_films_with_no_ratings_go_by_their_votes(with_new_films):
    items = with_new_films.dataset.items
    voted = replace(with_new_films.dataset, items=items.assign(popularity=items.index))
    assert igpl.Recommender(voted).rank({}, ["tt1", "tt2", "1"]).item.tolist() == ["1", "tt2", "tt1"]


def test_a_year_that_has_hardly_begun_does_not_push_out_the_new_releases(bundled):
    years = [2023] * 40 + [2024] * 50 + [2025] * 30 + [2026] * 2 + [2205]
    assert first_new_year(replace(bundled, items=pd.DataFrame({"year": years}))) == 2024


def test_a_pick_with_no_ratings_says_what_it_rests_on(with_new_films):
    listed = with_new_films.rank(FANTASY, ["tt1", "tt2", "1"], reasons=True).set_index("item")
    assert listed.rests_on.to_dict() == {
        "tt1": "the same director as The Matrix",
        "tt2": "",
        "1": "",
    }
    assert listed.predicted_rating.between(0.5, 5).all()


def test_a_ranked_list_keeps_all_that_is_known_and_goes_by_predicted_rating(default):
    items, me = [*RINGS, "2571", "1562", 1], igpl.Profile(FANTASY, dismissed={"1562"})
    with pytest.warns(igpl.UnknownItemsWarning):
        ranked = default.rank(me, [*items, "gone", KING], filters=igpl.Filters(order_by="rating"))
    scored = default.score(me, items).sort_values("score", ascending=False, ignore_index=True)
    assert ranked.item.tolist() == scored.sort_values("predicted_rating", ascending=False).item.tolist()
    assert ranked.score.tolist() == ranked.predicted_rating.tolist()
    by_score = default.rank(me, items, filters=igpl.Filters(order_by="score"))
    pd.testing.assert_frame_equal(by_score.drop(columns="rank"), scored, atol=1e-4)
    assert default.rank(me, []).empty


def test_favourites_alone_lift_their_own_kind_against_the_crowds_best(default):
    horror = dict.fromkeys(["1982", "1974", "1347", "1407", "1345", "1994"], 5)
    items = ["1983", "2459", "912", "1207"]  # two slashers, Casablanca and To Kill a Mockingbird
    by_rating, ranked = igpl.Filters(order_by="rating"), default.rank(horror, items)
    fits = ranked.set_index("item").eval("score - predicted_rating")
    assert fits[items[:2]].min() > fits[items[2:]].max()
    watching = igpl.Profile(horror, watchlist=set(items))
    assert default.recommend(watching, filters=igpl.Filters(watchlist="only")).item.equals(ranked.item)
    breakdown = default.breakdown(watching, "912", filters=igpl.Filters(watchlist="only"))
    assert breakdown.part.tolist() == ["predicted rating", "fit"]
    varied = horror | {"1": 2, "356": 3, "597": 1, "539": 2}
    pd.testing.assert_frame_equal(default.rank(varied, items), default.rank(varied, items, filters=by_rating))


def test_links_go_by_id_or_else_by_search():
    assert film_links("Heat", 1995, "tt0113277") == {
        "Letterboxd": "https://letterboxd.com/imdb/tt0113277/",
        "IMDb": "https://www.imdb.com/title/tt0113277/",
    }
    assert film_links("Face/Off & Co? (Volte-face)", None, None) == {
        "Letterboxd": "https://letterboxd.com/search/films/Face+Off+%26+Co%3F/",
        "IMDb": "https://www.imdb.com/find/?q=Face+Off+%26+Co%3F&s=tt",
    }


def test_how_well_never_sees_what_it_guesses(default, bundled):
    theirs = bundled.ratings[bundled.ratings.user == "73"].sample(200, random_state=0)
    knowing = default.how_well(dict(zip(theirs.item, theirs.rating, strict=True)))
    averages = bundled.ratings.groupby("item").rating.mean()[theirs.item].to_numpy()
    assert knowing.average_error == pytest.approx(np.abs(averages - theirs.rating).mean())
    assert (knowing.ratings, knowing.places) == (200, 50)
    coin = np.random.default_rng(0).choice([1.0, 5.0], 200)
    assert knowing.error < 0.8
    assert default.how_well(dict(zip(theirs.item, coin, strict=True))).error > 1.7


def test_the_first_films_are_well_known_and_from_different_series(default, bundled):
    first = default.first_to_rate(30)
    assert first.item.is_unique and bundled.ratings.item.value_counts()[first.item].min() > 50
    assert first.title.str.contains("Lord of the Rings").sum() == 1
