"""The rules compose, on any column, and every caller gets the same list."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.graph.events import events_of
from igpl_engine.methods.method import Query
from igpl_engine.methods.networks import Checkpoint
from igpl_engine.recommend.batch import recommend_all
from tests.builders import table_of

MINE = {"1": 4.5, "47": 3.5, "2571": 5, "1214": 5, "597": 1}
BRANDS = ["Acme", "Acme", "Acme", "Zed", "Zed|Acme", "Moss", "Fern", "Oak", "Elm", ""]


@pytest.fixture(scope="module")
def shop():
    """Customers come back to items, and the first of them has bought i0 43 times."""
    random = np.random.default_rng(0)
    rows = [("c0", "i0", None, 10**9 + day * 86_400) for day in range(43)]
    rows += [("c1", f"i{item}", None, 10**9) for item in range(300)]
    for user, item in zip(random.integers(0, 60, 2000), random.zipf(1.3, 2000) % 300, strict=True):
        rows.append((f"c{user}", f"i{item}", None, 10**9 + int(random.integers(4 * 10**6))))
    table = table_of(rows)
    numbers = table.items.item.str[1:].astype(int)
    prices = numbers.astype("Float64").mask(numbers % 50 == 7)
    items = table.items.assign(brand=[BRANDS[one % 10] for one in numbers], price=prices)
    return igpl.Recommender(replace(table, items=items), cache=False)


def listed(shop, n=10, who="c0", offset=0, exact=False, **filters):
    frame = shop.recommend(who, n, filters=igpl.Filters(**filters), offset=offset, exact=exact)
    return frame.merge(shop.dataset.items[["item", "brand", "price"]], how="left")


@pytest.mark.slow
def test_where_takes_values_and_bounds_on_any_column(shop):
    found = listed(shop, 300, again=True, where={"brand": ["zéd ", "Moss"], "price": {"min": 5, "max": 20}})
    assert set(found.item) == {"i5", "i13", "i14", "i15"}
    found = listed(shop, 300, again=True, where={"Brand": {"not": "Acme"}, "price": {"max": 9}})
    assert set(found.item) == {"i3", "i5", "i6", "i8", "i9"}  # the price of i7 is not known
    assert set(listed(shop, again=True, where={"price": [3, "4"], "item": ["i4", "i5"]}).item) == {"i4"}


def test_a_value_that_no_item_has_matches_nothing(shop, default):
    assert listed(shop, where={"brand": "Nobody"}).empty and listed(shop, where={"price": "cheap"}).empty
    usual = listed(shop)
    assert usual.equals(listed(shop, where={"brand": {"not": "Nobody"}}, boost={"item": {"gone": 9}}))
    assert default.recommend(MINE, filters=igpl.Filters(genres="Polka")).empty


@pytest.mark.parametrize("at_most", [{"brand": 1}, {"brand": 2, "price": 1}])
def test_at_most_fills_the_list_as_a_walk_down_the_whole_order_does(shop, at_most):
    counts, expected = Counter(), []
    for item, brand in listed(shop, 300, exact=True, boost={"brand": {"Acme": 10**6}})[
        ["item", "brand"]
    ].values:
        brands = set(brand.split("|")) - {""}
        if all(counts[one] < at_most["brand"] for one in brands):
            counts.update(brands)
            expected.append(item)
    found = listed(shop, 15, exact=True, at_most=at_most, boost={"brand": {"Acme": 10**6}})
    assert found.item.tolist() == expected[:15] and len(found) == 15


def test_a_boost_multiplies_the_odds_and_reaches_past_the_shortlist(shop):
    last = listed(shop, 300).iloc[-1]
    found = listed(shop, boost={"item": {last["item"]: 1e12}, "brand": {"Moss": 0.5}})
    assert found.item[0] == last["item"]
    gains = found.score - shop.score("c0", found.item).score
    factors = np.where(found.brand == "Moss", 0.5, 1) * np.where(found.index == 0, 1e12, 1)
    np.testing.assert_allclose(gains, np.log(factors), atol=1e-4)


def test_buying_again(shop):
    events = shop.dataset.events
    assert set(listed(shop, 300, again="only").item) == set(events.item[events.user == "c0"])
    assert "i0" not in set(listed(shop, 300).item)
    assert listed(shop, who=[], again="only").empty


def test_a_named_category_keeps_every_item(shop):
    category = [f"i{item}" for item in range(0, 300, 2)]
    assert sorted(listed(shop, 150, only=category).item) == sorted(category)
    assert sorted(shop.rank("c0", category).item) == sorted(category)
    assert "i0" not in set(listed(shop, 150, only=category, again=False).item)


@pytest.mark.parametrize("filters", [{}, {"at_most": {"brand": 9}}, {"discovery": 0.5}])
def test_pages_neither_repeat_nor_skip(shop, filters):
    pages = pd.concat([listed(shop, 24, offset=at, again=True, **filters) for at in range(0, 330, 24)])
    assert pages["rank"].tolist() == list(range(1, len(pages) + 1)) and pages.item.is_unique
    brands = pages.brand.str.split("|").explode()
    assert len(pages) == 300 if "at_most" not in filters else set(brands[brands != ""].value_counts()) == {9}


@pytest.mark.slow
def test_hidden_items_are_on_no_list(shop):
    hiding = igpl.Recommender(replace(shop.dataset, hidden=frozenset({"i1"})), cache=False)
    lists = hiding.rank("c0", ["i1", "i2"]), hiding.similar("i0", 300), hiding.bought_together(["i0"], 300)
    assert [len(one) for one in lists] == [1, 298, 298]


def test_bought_together_reads_a_basket_in_any_order(shop):
    with pytest.warns(igpl.UnknownItemsWarning):
        found = shop.bought_together(["i7", "i9", "gone"], 5, filters=igpl.Filters(where={"brand": "Zed"}))
    assert list(found) == ["rank", "item", "title", "score"] and len(found) == 5
    assert {int(item[-1]) for item in found.item} <= {3, 4}
    assert shop.bought_together(["i7", "i9"]).equals(shop.bought_together(["i9", "i7", "i9"]))


def test_a_filter_that_rules_nothing_out_changes_nothing(default):
    usual = default.recommend(MINE)
    for filters in ({"watchlist": "exclude"}, {"at_most": {"series": 1}}, {"without_genres": "Polka"}):
        pd.testing.assert_frame_equal(default.recommend(MINE, filters=igpl.Filters(**filters)), usual)


def test_a_series_is_a_column_like_any_other(default):
    rings = {"series": "The Lord of the Rings: The Fellowship of the Ring (2001)"}
    for most, expected in ((1, {"4993"}), (2, {"4993", "5952"})):
        found = default.recommend(MINE, filters=igpl.Filters(where=rings, at_most={"series": most}))
        assert set(found.item) == expected


def test_a_group_gets_every_rule_and_reasons(default, bundled):
    filters = igpl.Filters(where={"year": {"min": 1990}}, at_most={"year": 1}, boost={"genres": {"War": 1e9}})
    found = default.recommend_together({"Ann": MINE, "Bob": {"1258": 5}}, 4, filters=filters, reasons=True)
    films = bundled.items.set_index("item").loc[found.item]
    assert len(films) == 4 and films.year.is_unique and films.year.min() >= 1990
    assert films.genres.str.contains("War").all()
    assert found.because.str.contains("Ann: ").any()


def test_one_list_for_python_the_evaluator_and_every_users_file(bundled, tmp_path):
    few = bundled.with_split(bundled.arrays.take(bundled.arrays.users < 12))
    few = replace(few, user_ids=few.user_ids[:12])
    recommender, method = igpl.Recommender(few, cache=False), Checkpoint()
    served = [item for user in few.user_ids for item in recommender.recommend(user).item]
    method.fit(few)
    queries = [Query(one, one.items) for one in map(events_of(few).history, range(12))]
    evaluated = np.concatenate([one.items for one in method.top(queries, np.ones(len(few.items), bool))])
    assert few.item_ids[evaluated].tolist() == served
    recommend_all(recommender, tmp_path / "all.parquet")
    assert pd.read_parquet(tmp_path / "all.parquet").item.tolist() == served
