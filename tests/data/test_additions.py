from dataclasses import replace

import pandas as pd
import pytest

from igpl_engine import IgplError, add_ratings, load_dataset
from igpl_engine.core.dataset import Scale
from igpl_engine.data.library import Library
from igpl_engine.data.saved_tables.additions import plan_items, plan_ratings
from igpl_engine.reading.sources import Typed
from igpl_engine.reading.tables.options import TableOptions
from tests.reading.test_table import workbook

HEADER = b"user,item,rating\n"


def test_new_ratings_users_and_items(bundled):
    addition = plan_ratings(
        bundled, b"user,item,rating,title\n1,31,5,Ignored\nann,31,1,Ignored\nann,new,4,New"
    )
    grown = addition.dataset
    assert grown.ratings.iloc[-3:, :3].values.tolist() == [
        ["1", "31", 5],
        ["ann", "31", 1],
        ["ann", "new", 4],
    ]
    assert len(grown.ratings) == len(bundled.ratings) + 2 == 100_006
    pd.testing.assert_frame_equal(grown.items[:-1], bundled.items)
    assert grown.items["title"].iloc[-1] == "New"
    assert (grown.catalogue, grown.scale) == (bundled.catalogue, bundled.scale)
    assert grown.fingerprint != bundled.fingerprint
    assert (addition.new_users, addition.new_items, addition.replaced, addition.left_out) == (1, 1, 1, 0)
    assert addition.lines() == [
        "Kept 3 of 3 rows.",
        "Columns: user is the user, item is the item, rating is the rating, title is the title.",
        "New users: 1 (ann).",
        "New items: 1 (new).",
        "Earlier ratings replaced: 1.",
        "These rows have no dates, so they are dated now.",
    ]


def test_an_added_rating_leaves_the_test_split(bundled):
    split = bundled.hold_out(0.1, seed=0)
    assert len(add_ratings(split, split.test[:5]).test) == len(split.test) - 5


def test_the_later_date_wins_and_no_date_means_now():
    table = load_dataset(b"user,item,rating,date\na,x,1,2024-06-01\na,y,5,2024-06-01\na,z,5,2099-01-01")
    addition = plan_ratings(table, b"user,item,rating,date\na,x,2,2023-01-01\na,y,2,2024-07-01\na,z,2,")
    assert addition.dataset.ratings["rating"].tolist() == [1, 2, 2]
    assert (addition.replaced, addition.left_out) == (2, 1)


@pytest.mark.parametrize("rating", [9, 8, 5.5, 0])
def test_a_rating_off_the_scale_is_a_question(rating):
    table, row = load_dataset(b"a,x,0.5\nb,x,5"), HEADER + f"c,x,3\nc,y,{rating}".encode()
    with pytest.raises(IgplError, match=r"outside the table's scale of 0\.5 to 5") as asked:
        add_ratings(table, row)
    assert asked.value.option == ("scale" if rating else "unrated")
    assert add_ratings(table, row, TableOptions(scale=(0, 10))).scale == Scale(0, 10, 0.5)
    for answer in TableOptions(unrated=rating), TableOptions(scale=(0.5, 5)):
        grown = add_ratings(table, row, answer)
        assert (grown.scale, grown.ratings["rating"].tolist()) == (table.scale, [0.5, 5, 3])


def test_a_files_own_scale_does_not_become_the_tables(bundled):
    with pytest.raises(IgplError, match="not converted"):
        add_ratings(bundled, HEADER + b"c,1,9", scale=(1, 10))


def test_a_half_star_makes_the_steps_finer():
    assert add_ratings(load_dataset(b"a,x,1\nb,x,5"), b"c,x,1.5").scale == Scale(1, 5, 0.5)


def test_swapped_columns_are_a_question_where_nothing_is_remembered():
    table = replace(load_dataset(b"x,ann,1\ny,bob,5", columns="item,user,rating"), reading={})
    with pytest.raises(IgplError, match="other way round"):
        add_ratings(table, b"x,ann,2\ny,bob,4")


def test_a_title_stands_for_its_item(bundled):
    rows = b'K3,the  matrix,4\nK3,King Kong (1933),3\nK3,"Monsters, Inc.",5\nK4,2571,1\nK4,1408,2'
    grown = add_ratings(bundled, HEADER + rows)
    added = {(user, item): rating for user, item, rating, _ in grown.ratings[-5:].values}
    assert added == {
        ("K3", "2571"): 4,
        ("K3", "2366"): 3,
        ("K3", "4886"): 5,
        ("K4", "2571"): 1,
        ("K4", "1408"): 2,
    }
    assert len(grown.items) == len(bundled.items)
    with pytest.raises(IgplError, match="Items called 'King Kong': 3"):
        add_ratings(bundled, HEADER + b"K3,King Kong,4")


def test_names_come_later():
    table = add_ratings(load_dataset(b"a,x,1\nb,y,5"), b"user,item,rating,title\nc,x,2,Kettle")
    assert table.items["title"].tolist() == ["Kettle", "y"]
    addition = plan_items(table, b"item,title,year\nx,,2020\ny,Jam,\nz,Pie,")
    assert addition.dataset.items.fillna(0).values.tolist() == [
        ["x", "Kettle", 2020, ""],
        ["y", "Jam", 0, ""],
        ["z", "Pie", 0, ""],
    ]
    assert (addition.new_items, addition.replaced) == (1, 2)
    assert plan_items(addition.dataset, b"item,title\ny,Jam\nx,Pot").replaced == 1


def saved(content, **options):
    Library().save("shop", load_dataset(content, **options))
    return Library()


def test_the_marker_and_the_decimal_mark_are_remembered():
    library = saved(b"user;item;rating\na;x;9\na;y;0\nb;x;1,250\n", unrated=0, scale=(1, 10), decimal=",")
    grown = library.add_ratings("shop", b"user;item;rating\na;x;0\na;y;2,500\nc;x;0\n")
    assert grown.ratings.values.tolist() == [["a", "x", 9], ["b", "x", 1.25], ["a", "y", 2.5]]
    assert (grown.scale.low, grown.scale.high, len(grown.events)) == (1, 10, 4)


@pytest.mark.parametrize("header", [b"", b"a,b,c\n"])
def test_corrected_columns_are_remembered(header):
    file = header + b"1,2,4\n2,1,3\n3,1,5\n"
    addition = saved(file, columns="item,user,rating").preview_ratings("shop", file)
    assert (addition.replaced, addition.new_users, addition.new_items) == (3, 0, 0)


def test_a_typed_decimal_comma():
    grown = saved(b"K1,0002,1\nK2,0002,5\n").add_ratings("shop", b"K3, 0002, 4,5")
    assert grown.ratings.values[-1].tolist() == ["K3", "0002", 4.5]


def test_exports_of_a_log_may_overlap():
    header, twice = b"user,item,date,quantity\n", b"a,x,2024-01-01,2\n" * 2
    library = saved(header + twice)
    addition = library.preview_ratings("shop", header + twice + b"a,x,2024-01-01,3\na,x,2024-02-01,4\n")
    assert (addition.left_out, addition.dataset.events["weight"].tolist()) == (2, [2, 2, 3, 4])
    assert "replaced" not in " ".join(addition.lines())


@pytest.mark.parametrize("header", ["user,item,note", "user,item,position"])
def test_a_log_with_no_dates_is_not_added_twice(header):
    def log(pairs):
        rows = (
            f"{user},{item},{at % 6 if 'position' in header else ''}" for at, (user, item) in enumerate(pairs)
        )
        return "\n".join([header, *rows]).encode()

    pairs = [(user, item) for user in "ab" for item in "uvwxyz"]
    library = saved(log(pairs))
    for file, rows in (pairs, 12), (pairs[::-1], 24), (pairs[::-1], 24), (pairs[:2], 26):
        assert len(library.add_ratings("shop", log(file)).events) == rows


def test_ratings_join_a_log_only_when_their_scale_is_given():
    library = saved(b"user,item\na,x\na,x\nb,y\n")
    assert "count twice" in library.preview_ratings("shop", b"user,item\na,x\n").lines()[-1]
    with pytest.raises(IgplError, match="has no ratings"):
        library.add_ratings("shop", HEADER + b"b,y,4")
    grown = library.add_ratings("shop", HEADER + b"b,y,4", scale=(1, 5))
    assert (grown.events.fillna(0).values.tolist(), grown.scale) == (
        [["a", "x", 0], ["b", "y", 4]],
        Scale(1, 5, 1),
    )


def test_names_under_any_headings():
    library, names = saved(b"a,0001,1\nb,0002,5"), "Bezeichnung;Artikel\nKäse;0002\n".encode()
    grown = library.add_items("shop", names, names_columns="title,item")
    assert grown.items["title"].tolist() == ["0001", "Käse"]


def test_the_order_of_day_and_month_is_remembered():
    header = b"Ref;Panelist;Verdict;When\n"
    library = saved(header + b"9;C1;5;31/07/2024\n8;C2;1;01/02/2024", columns="item,user,rating,time")
    grown = library.add_ratings("shop", header + b"9;C1;1;02/01/2024\n8;C2;3;02/03/2024\n7;C2;4;last week")
    assert grown.ratings["rating"].tolist() == [5, 3]
    assert "Dropped 1: a date that cannot be read, such as 'last week'." in grown.report.lines()


def test_an_unclear_date_is_a_question_once():
    header = b"user,item,date\n"
    library = saved(header + b"a,x,2024-06-01")
    with pytest.raises(IgplError, match="02/01/2024 could start with the day or the month"):
        library.add_ratings("shop", header + b"a,y,02/01/2024")
    library.add_ratings("shop", header + b"a,y,02/01/2024", dates="day-first")
    times = library.add_ratings("shop", header + b"a,z,03/01/2024").events.set_index("item")["timestamp"]
    assert times["z"] - times["y"] == 86_400


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_the_encoding_is_remembered(encoding):
    library = saved("user,item,rating\nАнна,x,1\nПётр,x,5".encode("cp1251"), encoding="cp1251")
    assert library.preview_ratings("shop", "user,item,rating\nПётр,y,2".encode(encoding)).new_users == 0


def test_the_sheet_is_remembered():
    short, long = (pd.DataFrame({"user": "a", "item": list(items)}) for items in ("x", "uvw"))
    library = saved(workbook(Sales=short, Samples=long), sheet="Sales")
    assert (
        library.preview_ratings("shop", workbook(Sales=short.assign(item="y"), Samples=long)).new_items == 1
    )
    assert library.preview_ratings("shop", b"user,item\na,z").new_items == 1


def test_the_guests_id_is_remembered():
    header = b"order_id,customer_id,sku\n"
    library = saved(header + b"1,0,x\n2,0,y\n3,7,x\n4,0,z")
    assert library.add_ratings("shop", header + b"5,0,x").user_ids[-1] == "guest 5"


@pytest.mark.parametrize(
    "text", ["zed, Kettle\nbob, 12\ncy, 12", "customer, 7\nbob, 12\ncy, 12", "user, item\nzed, 7\nb, 7\nc, 7"]
)
def test_no_typed_line_is_taken_for_a_header(text):
    table = load_dataset(b"item,user,title\n7,ann,Kettle\n12,bob,Rake")
    addition = plan_ratings(table, Typed("typed", text.encode()))
    assert (len(addition.dataset.arrays), addition.new_items) == (5, 0)


def test_typed_rows_start_with_the_user_and_may_have_a_date():
    table = load_dataset(b"x,ann,5,2024-07-01\ny,bob,1,2024-07-01", columns="item,user,rating,time")
    grown = add_ratings(table, Typed("typed", b"cy, x, good\nann, x, 1, 2024-01-02\nbob, y, 2\ncy, y, 3"))
    assert (grown.ratings["rating"].tolist(), grown.report.dropped["the rating is not a number"]) == (
        [5, 2, 3],
        1,
    )


def test_a_typed_date_that_cannot_be_read_is_not_taken_for_today():
    table = load_dataset(b"user,item,rating,time\nann,x,5,2024-07-01\nbob,y,1,2024-07-01")
    with pytest.raises(IgplError, match="a date that cannot be read, such as 'last May'"):
        add_ratings(table, Typed("typed", b"ann, x, 1, last May"))
    assert "they are dated now" in plan_ratings(table, Typed("typed", b"ann, x, 1")).lines()[-1]


@pytest.mark.parametrize("text", [b"7, ann", b"7, zed", b"Kettle, zed", b"bob, 7\n12, ann"])
def test_a_swapped_typed_row_is_a_question(text):
    table = load_dataset(b"item,user,title\n7,ann,Kettle\n12,bob,Rake")
    with pytest.raises(IgplError, match="other way round") as asked:
        plan_ratings(table, Typed("typed", text))
    assert plan_ratings(
        table, Typed("typed", text), **asked.value.answers["They are right as they are"]
    ).new_users
