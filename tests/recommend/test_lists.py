"""Lists are personal, can be steered, and lose nothing to the shortlist."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from benchmarks.generated import TASTES, draw_history, generate

FAVOURITES = {
    # The Shining, The Exorcist, Halloween, A Nightmare on Elm Street, Scream
    "Horror": ["1258", "1997", "1982", "1347", "1407"],
    # Love Actually, Bridget Jones's Diary, You've Got Mail, Notting Hill, 10 Things I Hate About You
    "Romance": ["6942", "4246", "2424", "2671", "2572"],
    # The Matrix, Blade Runner, Alien, The Terminator, 2001: A Space Odyssey
    "Sci-Fi": ["2571", "541", "1214", "1240", "924"],
}
HORROR, ROMANCE, SCIENCE_FICTION = (dict.fromkeys(items, 5) for items in FAVOURITES.values())


def details(recommender, listed):
    counts = recommender.dataset.ratings.item.value_counts()
    return listed.merge(recommender.dataset.items, on="item").assign(
        count=counts.reindex(listed.item).to_numpy()
    )


@pytest.mark.parametrize("genre", FAVOURITES)
def test_five_films_of_a_genre_bring_more_of_it(default, genre):
    loved, hated = (default.recommend(dict.fromkeys(FAVOURITES[genre], rating)) for rating in (5, 1))
    assert details(default, loved).genres.str.contains(genre).sum() >= 4
    assert set(hated.item) != set(loved.item)
    for other in FAVOURITES.keys() - {genre}:
        assert len(set(default.recommend(dict.fromkeys(FAVOURITES[other], 5)).item) & set(loved.item)) <= 3


@pytest.mark.slow
def test_a_mixed_profile_gets_well_liked_films_with_enough_ratings(each, named):
    dataset = named("ml-latest-small")
    mine = {"1": 4.5, "47": 3.5, "168252": 5, "168248": 4, "166534": 5}
    listed = igpl.Recommender(dataset, each.model).recommend(mine)
    crowd = dataset.ratings.groupby("item").rating.agg(["mean", "count"]).loc[listed.item]
    assert crowd["mean"].min() > 3.4
    assert crowd["count"].min() >= (10 if each.model.card.ranks else 20)


@pytest.mark.slow
def test_the_shortlist_keeps_the_exact_top_ten(default, bundled):
    kept = []
    for seed, (_, theirs) in enumerate(list(bundled.ratings.groupby("user"))[::20]):
        theirs = theirs.sample(min(len(theirs), (5, 20, 60)[seed % 3]), random_state=seed)
        mine = dict(zip(theirs.item, theirs.rating, strict=True))
        kept.append(default.recommend(mine).item.isin(default.recommend(mine, exact=True).item).mean())
    assert np.mean(kept) >= 0.95


def test_filters_apply_before_the_cut(default):
    filters = igpl.Filters(
        genres=["western", "War"], without_genres="Drama", from_year=1950, to_year=1999, min_ratings=8
    )
    listed = details(default, default.recommend(ROMANCE, n=15, filters=filters))
    assert len(listed) == 15
    assert listed.genres.str.contains("Western|War").all()
    assert not listed.genres.str.contains("Drama").any()
    assert listed.year.between(1950, 1999).all()
    assert listed["count"].min() >= 8
    assert default.recommend(ROMANCE, filters=igpl.Filters(from_year=2100), reasons=True).empty


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": {"colour": "red"}}, "no column 'colour'. Choose from item, title"),
        ({"where": {"genres": {"min": 1}}}, "no numbers in the column 'genres'"),
        ({"where": {"year": {"above": 1}}}, '"min", "max"'),
        ({"where": {"year": {"min": 2, "max": 1}}}, "over the maximum"),
        ({"where": {"year": [[1990]]}}, "list of values"),
        ({"at_most": {"genres": 0}}, "at_most"),
        ({"boost": {"genres": 2}}, "a factor for each value"),
        ({"boost": {"genres": {"War": 0}}}, "greater than 0"),
        ({"again": "always"}, 'True, False or "only"'),
        ({"order_by": "rating"}, "only named items"),
        ({"from_year": 2000, "to_year": 1990}, "after"),
        ({"discovery": 2}, "discovery"),
    ],
)
def test_a_wrong_filter_is_named(default, settings, message):
    with pytest.raises(igpl.IgplError, match=message):
        default.recommend(ROMANCE, filters=igpl.Filters(**settings))


def test_discovery_moves_from_well_known_to_hidden(each):
    lists = [each.recommend(SCIENCE_FICTION, filters=igpl.Filters(discovery=share)) for share in (0, 0.5, 1)]
    famous, middling, hidden = (details(each, listed)["count"].mean() for listed in lists)
    assert famous > middling > hidden
    assert hidden < famous / 2


def test_a_watchlist_can_be_ranked_or_left_out(each):
    top = each.recommend(HORROR).item
    profile = igpl.Profile(HORROR, watchlist={top[0], "1562", "108"})  # the last has very few ratings
    only, without = (
        each.recommend(profile, filters=igpl.Filters(watchlist=mode)) for mode in ("only", "exclude")
    )
    assert set(only.item) == profile.watchlist
    assert list(without.item[:9]) == list(top[1:])


def test_a_group_list_suits_everyone_better_than_one_members_list(default):
    together = default.recommend_together({"a": HORROR, "b": ROMANCE})
    assert not set(together.item) & (HORROR.keys() | ROMANCE.keys())
    assert together.score.is_monotonic_decreasing
    pd.testing.assert_series_equal(
        together.predicted_rating, together[["rating for a", "rating for b"]].min(axis=1), check_names=False
    )
    assert together.predicted_rating.min() > 3.5
    for person, other in ((HORROR, ROMANCE), (ROMANCE, HORROR)):
        others_list = default.recommend(other).item
        assert (
            default.score(person, together.item).score.min() > default.score(person, others_list).score.min()
        )


def test_reasons_name_the_largest_effects(default):
    listed = default.recommend(HORROR, n=2, reasons=True)
    strongest = default.explain(HORROR, listed.item[1]).iloc[0]
    assert listed.because[1].startswith(f"{strongest.title} (5)")


def without_signals():
    """IGPL+ as 0.1.0 had it, which draws its lists from a neighbourhood on large data."""
    return replace(igpl.load_model(), mixer=None)


@pytest.mark.slow
@pytest.mark.parametrize("model", [igpl.load_model, without_signals])
def test_planted_tastes_are_found(model):
    dataset = generate(200_000, seed=1)
    recommender = igpl.Recommender(dataset, model(), neighbours=150)
    assert recommender.ranker.is_large == (model is without_signals)
    personal, popular = [], []
    for seed, taste in enumerate(TASTES[:6]):
        mine = draw_history(dataset, taste, 20, seed)
        for shares, who in ((personal, mine), (popular, igpl.Profile(dismissed=set(mine)))):
            shares.append(details(recommender, recommender.recommend(who)).genres.eq(taste).mean())
    assert np.mean(personal) > 3 * np.mean(popular)


def test_reasons_and_subgraphs_stay_true_in_a_neighbourhood(bundled):
    recommender = igpl.Recommender(bundled, without_signals(), neighbours=100)
    item, score = recommender.recommend(HORROR).loc[0, ["item", "score"]]
    reason = recommender.explain(HORROR, item).iloc[0]
    without = {key: 5 for key in HORROR if key != reason["item"]}
    assert reason.effect == pytest.approx(score - recommender.score(without, [item]).score[0], abs=1e-4)
    raters = recommender.subgraph(HORROR, item).nodes.query("label == 2")["id"]
    assert 0 < len(raters) <= 100
    assert set(raters) <= set(bundled.ratings.user[bundled.ratings.item == item])
