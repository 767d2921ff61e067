"""Tables with no ratings, mixed tables, and tables of items."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from igpl_engine import IgplError, cli, load_dataset
from igpl_engine.core.questions import Question
from igpl_engine.data.saved_tables.additions import plan_items
from igpl_engine.data.table import preview_table
from igpl_engine.reading.headings import plain_heading
from igpl_engine.reading.ids import basket_hashes
from igpl_engine.reading.tables.event_kinds import usual_weight
from igpl_engine.reading.tables.loading import load_table, read_unsettled
from igpl_engine.reading.tables.options import TableOptions
from tests.reading.test_table import load, of_ratings, zipped

PLAYS = [1, 2, 3, 5, 8, 13, 40, 150, 900, 3302] * 4
STARS = [0.5, 2, 3, 3.5, 4, 5] * 3


def events(text, **settings):
    return load(text, **settings).events.astype(object).fillna("").to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "user,item\na,x\nb,y\na,x",
        "a,x\nb,y\na,x",
        "customer,product,price\na,x,9.99\nb,y,5\na,x,9.99",
        "user,item,rating\na,x,1\nb,y,1\na,x,1",
        "user,item,rating\na,x,\nb,y,\na,x,",
        "name,title\na,x\nb,y\na,x",
        pd.DataFrame({"user": list("aba"), "item": list("xyx")}),
    ],
)
def test_clicks_keep_their_repeats(text):
    assert not load(text).has_ratings
    assert events(text) == [["a", "x"], ["b", "y"], ["a", "x"]]


def test_times_and_order():
    assert events("a,x,20240131\nb,y,20240131") == [["a", "x", 1706659200], ["b", "y", 1706659200]]
    ordered = load("user,item,order\na,x,1\na,y,0")
    assert (ordered.events["timestamp"].tolist(), ordered.has_dates) == ([1, 0], False)
    assert load("user,item,order,date\na,x,1,2024-01-31").has_dates
    assert load("".join(f"{n // 15},i{n},{n % 15}\n" for n in range(45))).times_are_order
    assert "timestamp" not in load("user,item,order\na,x,A-17").events


@pytest.mark.parametrize("heading", ["quantity", "Qty", "plays", "play_count", "hours", "Menge", "weight"])
def test_counts_are_weights(heading):
    dataset = load(f"user;item;{heading}\na;x;2,5\na;y;\nb;x;0\nb;y;300")
    assert (dataset.has_ratings, dataset.arrays.weights.tolist()) == (False, [2.5, 1, 300])
    assert dataset.report.dropped == {"the weight is 0": 1}


@pytest.mark.parametrize(
    "values", [PLAYS, [1] * 30 + [2] * 8 + [3, 3, 4, 5], [0.1, 0.5, 1.2, 3, 14.9, 60, 87] * 5, [7, 3302]]
)
def test_counts_under_the_heading_rating_are_a_question(values):
    with pytest.raises(Question, match="look like counts") as asked:
        load_dataset(of_ratings(values))
    counts, ratings = (load_dataset(of_ratings(values), **answer) for answer in asked.value.answers.values())
    assert not counts.has_ratings
    assert counts.arrays.weights.tolist() == pytest.approx(values)
    assert ratings.arrays.values.tolist() == values


def test_plain_counts_with_no_header_are_weights():
    dataset = load(of_ratings(PLAYS).to_csv(index=False, header=False))
    assert (dataset.has_ratings, dataset.arrays.weights.tolist()) == (False, PLAYS)
    assert "column 3 is the weight" in dataset.report.notes[0]


@pytest.mark.parametrize(
    "values", [range(1, 101), [1] * 12 + [2, 3, 4] * 4 + [5] * 9, [0, 1] * 20, STARS * 9]
)
def test_ratings_are_not_taken_for_counts(values):
    assert load_dataset(of_ratings(list(values))).arrays.values.tolist() == list(values)


@pytest.mark.parametrize(
    ("values", "stray"), [(STARS, 8), (STARS * 9, 6), (STARS * 9, -3), ([1, 7, 10] * 9, 15)]
)
def test_one_stray_rating_is_a_question(values, stray):
    table = of_ratings([*values, stray])
    with pytest.raises(Question, match=f"The rating {stray} ") as asked:
        load_dataset(table)
    unrated, slip, real = (load_dataset(table, **answer) for answer in asked.value.answers.values())
    assert (len(unrated.events), len(slip.events)) == (len(values) + 1, len(values))
    assert unrated.scale == slip.scale == load_dataset(of_ratings(values)).scale
    assert stray in (real.scale.low, real.scale.high)


def test_a_return_takes_back_the_latest_purchases_before_it():
    text = "user,item,quantity,time\na,x,-4,3\na,x,5,1\na,x,2,2\na,y,-1,1\na,y,1,2\nb,x,1,1\nb,x,-1,1"
    assert events(text) == [["a", "x", 1, 3], ["a", "y", 2, 1]]
    assert load(text).report.dropped == {"a return, or what it took back": 5}
    with pytest.raises(IgplError, match="no ratings or events"):
        load("user,item,quantity\na,x,-1")


def test_kinds_of_event():
    text = "a,x,view\na,x,Add to cart\na,y,purchase\nb,x,impression\nb,y,purchase\nb,y,refund\nb,z,zoom"
    kept = [["a", "x", 1], ["a", "x", 3], ["a", "y", 5], ["b", "z", 1]]
    assert events(text) == events(f"visitorid,itemid,event\n{text}") == kept
    assert "Add to cart 3" in " ".join(load(text).report.notes)
    for given in "view=0, ZOOM=2,5", {"view": 0, "zoom": 2.5}:
        assert load(text, event_weights=given).arrays.weights.tolist() == [3, 5, 2.5]
    assert events("user,item,type,qty\na,x,view,0\na,y,buy,2") == [["a", "x", 1], ["a", "y", 10]]
    assert events("user,item,type\na,x,TV\na,y,Movie") == [["a", "x"], ["a", "y"]]
    with pytest.raises(IgplError, match="needs a number"):
        load(text, event_weights="view")


def test_a_rating_outlasts_a_later_row_with_none():
    text = "user,item,rating,event,time\na,x,4,rate,1\na,x,,view,2\na,y,,buy,3\nb,x,2,skip,4"
    assert events(text) == [["a", "x", 4, 1, 2], ["a", "y", "", 3, 5], ["b", "x", 2, 4, 1]]
    assert load("user,item,rating,views\na,x,4,0\nb,x,2,900").arrays.weights is None


def test_a_row_that_says_no_is_no_event():
    assert events("email,sku,clicked\na,x,True\na,y,False") == [["a", "x", 1]]


def test_a_title_with_two_years_is_two_items():
    text = "User,Title,Year,Rating\nann,Dune,1984,2\nann,Dune,2021,5\nbob,Heat,1995,4\ncy,Heat,,3"
    assert [item for _, item, _ in events(text)] == ["Dune (1984)", "Dune (2021)", "Heat", "Heat"]


def test_one_bad_row_is_reported_and_left_out():
    for bad in "c,x,3,oops", "c,x,good", ",x,3", "c":
        dataset = load(f"user,item,rating\na,x,1\n{bad}\nb,x,2\nb,y,3")
        assert (dataset.arrays.values.tolist(), sum(dataset.report.dropped.values())) == ([1, 2, 3], 1)


@pytest.mark.parametrize("heading", ["name", "product", "Description", "product_name"])
def test_names_beside_the_ids(heading):
    items = load(f"user,product_id,{heading},category\na,1,,\nb,1,Kettle,Kitchen\nb,2,Rake,Garden").items
    assert items[["title", "genres"]].to_numpy().tolist() == [["Kettle", "Kitchen"], ["Rake", "Garden"]]


def test_the_customers_name_names_no_item():
    text = "user,item,name\n" + "".join(
        f"{user},{item},N{user}\n" for user in range(5) for item in range(300)
    )
    assert load(text).items["title"][0] == "0"
    assert load(text, title="name").items["title"][0] == "N0"


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        ("Artikel;Bezeichnung\n1;Kettle\n2;Rake", None),
        ("wat;hoe\n1;Kettle\n2;Rake", None),
        ("id,product\n1,Kettle\n2,Rake", None),
        ("sku,description\n1,Kettle\n2,Rake", None),
        ("1,Kettle\n2,Rake", None),
        (",item,name\n0,1,Kettle\n1,2,Rake", None),
        ("a,b,c\nx,Kettle,1\ny,Rake,2", "-,title,item"),
    ],
)
def test_a_file_of_names(names, columns):
    dataset = load("a,1\nb,1", item_names=names.encode(), names_columns=columns)
    assert dataset.items.iloc[:, :2].to_numpy().tolist() == [["1", "Kettle"], ["2", "Rake"]]
    assert dataset.items.shape[1] == 4
    assert "1 item(s) have no events yet." in dataset.report.notes


def test_attributes_and_popularity():
    items = pd.DataFrame(
        {"item": range(20), "tags": [["a", "b"]] * 20, "members": "1,200", "brand": "A, Inc."}
    )
    items = items.assign(rating=np.arange(20) / 2, url="https://example.com/x", directors="Ann, Bob")
    files = zipped({"shop.csv": "a,0\nb,77", "shop-items.csv": items.to_csv()})
    for dataset in load("a,0\nb,77", item_names=items), load(files):
        first, last = (dataset.items.iloc[at].dropna().to_dict() for at in (0, -1))
        assert first == {
            **{
                "item": "0",
                "title": "0",
                "genres": "",
                "popularity": 1200,
                "tags": "a|b",
                "brand": "A, Inc.",
            },
            **{"average_rating": 0, "directors": "Ann|Bob"},
        }
        assert set(last.values()) == {"77", ""}


def test_an_addition_is_read_as_the_first_file_was():
    first = load("x;ann;8,5\ny;ann;0\ny;bob;3", columns="item,user,rating", unrated=0)
    assert json.loads(json.dumps(first.reading)) == first.reading
    added = read_unsettled(b"z;cy;0\nz;di;1,250", TableOptions(), first)
    assert added.events.fillna(-1).to_numpy().tolist() == [["cy", "z", -1], ["di", "z", 1.25]]
    named = read_unsettled(b"user,item,rating\ncy,z,4", TableOptions(), first)
    assert named.events.to_numpy().tolist() == [["cy", "z", 4]]
    counts = load(of_ratings(PLAYS), weight="rating")
    for more in b"item,rating,user\nz,2,cy", b"cy,z,2":
        assert read_unsettled(more, TableOptions(), counts).arrays.weights.tolist() == [2]


def test_the_command_takes_the_new_options(tmp_path, capsys):
    (log := tmp_path / "log.csv").write_bytes("кто;что;как;сколько\nа;1;чек;2\nб;1;вид;1".encode("cp1251"))
    (names := tmp_path / "names.csv").write_bytes("x;y\nЧайник;1".encode("cp1251"))
    options = (
        "--encoding cp1251 --columns user,item --event-column как --weight-column 4 --event-weights чек=5"
    )
    named = ["--item-names", str(names), "--names-columns", "title,item"]
    assert cli.run(["datasets", "save", "log", str(log), *options.split(), *named]) == 0
    assert "2 events with no ratings" in capsys.readouterr().err
    saved = load_dataset("log")
    assert (saved.arrays.weights.tolist(), saved.items["title"].tolist()) == ([10, 1], ["Чайник"])


def test_the_preview_of_counts():
    preview = preview_table(of_ratings(PLAYS).to_csv(index=False, header=False).encode())
    assert (preview.roles["weight"], preview.scale, preview.problem) == ("column 3", None, None)


@pytest.mark.parametrize(
    ("name", "rows", "columns"),
    [
        ("amazon-games", 287_107, "timestamp"),
        ("anime", 520_609, "rating"),
        ("book-crossing", 272_678, ""),
        ("lastfm-2k", 92_834, "weight"),
        ("ml-1m-titled", 998_539, ""),
        ("movietweetings-100k", 100_000, "rating timestamp"),
        ("online-retail", 397_924, "timestamp weight basket"),
        ("steam-200k", 128_804, "weight"),
    ],
)
def test_public_tables(name, rows, columns):
    folder = Path(os.environ.get("IGPL_DATA_DIR", "")) / "tables"
    if not (path := folder / f"{name}.csv.gz").exists():
        pytest.skip(f"{path} is not there")
    names = next(folder.glob(f"{name}-items*"), None)
    dataset = load_table(path, TableOptions(item_names=names))
    assert (len(dataset.arrays), list(dataset.events)[2:]) == (rows, columns.split())
    assert (dataset.items["title"] != dataset.items["item"]).mean() == pytest.approx(
        1 if names else 0, abs=0.01
    )


def test_an_order_is_the_same_basket_in_every_file():
    first = load("order_id,user,item\nA7,ann,x\nA7,ann,y\n,bob,x\nB1,bob,y")
    assert first.arrays.baskets.tolist() == basket_hashes(["A7", "A7", None, "B1"]).tolist()
    assert len(set(first.arrays.baskets)) == 3 and first.arrays.baskets[2] == 0
    assert len(set(basket_hashes([7, 7.0, "7", " 7.0"]))) == 1
    assert first.fingerprint == load("user,item\nann,x\nann,y\nbob,x\nbob,y").fingerprint


def test_later_prices_join_the_numbers_or_the_ranges_that_a_table_has():
    shop = load("a,x\nb,y", item_names=b"item,price,aisle_id,review score\nx,$4.50,7,4.5\ny,20,7,")
    assert shop.items[["price", "aisle_id", "average_rating"]].iloc[0].tolist() == [4.5, "7", 4.5]
    later = b"item,price\nz,30\nw,1"
    assert plan_items(shop, later).dataset.items["price"].tolist() == [4.5, 20, 30, 1]
    ranged = replace(shop, items=shop.items.assign(price=["2 to 9", "10 to 25"]))
    assert plan_items(ranged, later).dataset.items["price"].tolist()[2:] == ["10 to 25", "2 to 9"]
    assert plan_items(ranged, b"item,price\nx,3\ny,21").dataset.items["price"].tolist() == [3, 21]


@pytest.mark.parametrize(
    ("kind", "weight"),
    {
        **dict.fromkeys(["returning_visit", "view_order", "view_cart", "open_basket_help"]),
        **{"unfollow": -2, "remove_from_cart": -3, "Order Refunded": -5, "product_added_to_cart": 3},
        **{"view_item": 1, "page_view": 1, "Product Viewed": 1, "add_to_wishlist": 2, "orders": 5},
        **{"Refunded Order": -5, "Cancelled Order": -5},
    }.items(),
)
def test_a_kind_of_event_is_known_by_its_whole_name(kind, weight):
    assert usual_weight(plain_heading(kind)) == weight
