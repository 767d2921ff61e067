import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from igpl_engine import IgplError, load_dataset
from igpl_engine.core.dataset import Scale
from igpl_engine.data.export import to_csv
from igpl_engine.data.table import preview_table
from igpl_engine.reading import delimited
from igpl_engine.reading import text as texts
from igpl_engine.reading.sources import Upload
from igpl_engine.reading.tables.loading import read_pairs
from igpl_engine.reading.tables.options import TableOptions

SAMPLES = Path(__file__).with_name("tables")
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
SETTINGS = {"unrated-marker.csv": {"unrated": -1}, "item-first.csv": {"columns": "item,user,rating,time"}}
CLEAN = "user,item,rating\nZoë,007,4.5\nZoë,7,3\nNA,007,1\nbob,x y,2.5\n"
ROWS = [["Zoë", "007", 4.5], ["Zoë", "7", 3], ["NA", "007", 1], ["bob", "x y", 2.5]]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])


def load(text, **settings):
    return load_dataset(text.encode() if isinstance(text, str) else text, **settings)


def rows(dataset):
    return dataset.ratings.to_numpy().tolist()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(**sheets):
    data = io.BytesIO()
    with pd.ExcelWriter(data) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return data.getvalue()


@pytest.fixture(params=["whole", "in chunks"])
def either_parser(request, monkeypatch):
    """Small files never reach the chunked parser, unless its chunks are tiny."""
    if request.param == "in chunks":
        monkeypatch.setattr(texts, "BLOCK_BYTES", 128)
        monkeypatch.setattr(delimited, "_BATCH_BYTES", 100)


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(name):
    dataset = load_dataset(SAMPLES / name, **SETTINGS.get(name, {}))
    found = (
        len(dataset.ratings),
        len(dataset.user_ids),
        len(dataset.items),
        dataset.scale.low,
        dataset.scale.high,
    )
    assert found == tuple(EXPECTED[name][key] for key in ("ratings", "users", "items", "lowest", "highest"))


SAME_AS_CLEAN = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "double colons": CLEAN.replace(",", "::"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("007", '"007"'),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308", 1),
    "title and blank rows": "Export of 3 May, 2024\n\n" + CLEAN.replace("\n", "\n \n,,\n"),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header in other words": CLEAN.replace("user,item,rating", " Customer ID,PRODUCT-ID ,Stars"),
    "header in another language": CLEAN.replace("user,item,rating", "Kunde,Artikel,Bewertung"),
    "no header": CLEAN.partition("\n")[2],
    "empty last column": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,14,11\n",
    "other order and an index": FRAME.iloc[:, ::-1].to_csv(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "zip": zipped({"export/my.csv": CLEAN, "README.txt": "Hello", "__MACOSX/._my.csv": "?"}),
    "a French header": CLEAN.replace("user,item,rating", "Client,Produit,Note (sur 5)"),
    "an unknown header": CLEAN.replace("user,item,rating", "wie,wat,cijfer"),
    "fractions": CLEAN.replace("4.5", "4.5/5").replace(",3", ",6/10").replace(",1", ",★"),
    "typed decimal commas": CLEAN.replace(",", ", ").replace(".", ","),
    "padded cells": CLEAN.replace("bob", "bob\0\0"),
    "spaces and decimal commas": CLEAN.replace("x y", '"x y"').replace(",", " ").replace(".", ","),
    "two exports joined": CLEAN.replace("NA,", "user,item,rating\nNA,"),
    "pandas's own header": pd.DataFrame(ROWS).to_csv(),
    "pandas's own header with no index": pd.DataFrame(ROWS).to_csv(index=False),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "gzipped json lines": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    **{
        f"json {form}": FRAME.to_json(orient=form)
        for form in ("records", "columns", "split", "values", "table")
    },
    "nested json": json.dumps(
        {"all": [{"user": {"id": u}, "item": {"id": i}, "stars": r} for u, i, r in ROWS]}
    ),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(About=pd.DataFrame({"note": ["hello"]}), Ratings=FRAME),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_files_as_people_save_them(form):
    dataset = load(SAME_AS_CLEAN[form])
    assert rows(dataset) == ROWS
    assert dataset.catalogue == load(CLEAN).catalogue


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.astype("category"),
        FRAME.astype(object),
        FRAME.set_index(["user", "item"]),
        pd.DataFrame(ROWS),
    ],
)
def test_frames(source):
    assert rows(load_dataset(source)) == ROWS


def test_open_files_and_uploads():
    assert rows(load_dataset(io.StringIO(CLEAN))) == rows(load_dataset(io.BytesIO(CLEAN.encode()))) == ROWS
    assert load_dataset(Upload("shop.csv", CLEAN.encode())).name == "shop"


def test_numeric_ids_do_not_gain_a_decimal_point():
    frame = pd.DataFrame({"user": [1, None, 10**15], "item": [5, 6, "b"], "rating": np.float32([0.1, 2, 3])})
    assert rows(load_dataset(frame)) == rows(load(frame.to_csv())) == [["1", "5", 0.1], [str(10**15), "b", 3]]


def test_ids_that_look_like_formulas_survive_a_download():
    frame = pd.DataFrame({"user": ["@bob", "=1+1"], "item": ["<b>x</b>", "-5"], "rating": [-2.0, 3.0]})
    assert rows(load(to_csv(frame))) == rows(load_dataset(frame)) == frame.to_numpy().tolist()


@pytest.mark.parametrize("separator", [",", ";", "\t", "::", " "])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_long_files(either_parser, separator, encoding):
    expected = [[f"u{n % 7}", f"café{n}" if n > 40 else f"0{n}", n % 5 + 0.5] for n in range(60)]
    lines = [separator.join(map(str, row)) for row in [["user", "item", "rating"], *expected]]
    lines[30] += "\r\n  "
    assert rows(load("\r\n".join(lines).encode(encoding))) == expected


def test_line_breaks_inside_reviews(either_parser):
    frame = pd.DataFrame({"user": "a", "item": list(map(str, range(50))), "rating": [1.0, 2.0] * 25})
    assert_frame_equal(load(frame.assign(review='So "good",\n1,2,3').to_csv(index=False)).ratings, frame)


def test_every_row_is_accounted_for(either_parser):
    good = "".join(f"u{n},i,{n % 5 + 1}\n" for n in range(120))
    bad = "u1,i,5\n,i,3\nv,,3\nv,i,\nv,j,n/a\nv,k,inf\nv,l,0\nv,m,9\nv,n,3,4\n"
    dataset = load(f"user,item,rating\n{good}{bad}", scale="1-5", unrated=0)
    assert (len(dataset.ratings), dataset.report.rows, dataset.report.duplicates) == (120, 129, 1)
    assert dataset.report.dropped == {
        "no user": 1,
        "no item": 1,
        "the rating is not a number": 1,
        "outside the scale 1 to 5": 1,
        "more cells than the table has columns": 1,
    }
    assert dataset.report.lines()[0] == "Kept 123 of 129 rows."
    assert dataset.events.query("user == 'v' and rating.isna()")["item"].tolist() == ["i", "j", "l"]


def test_the_later_rating_of_a_pair_wins():
    assert rows(load("a,x,1\nb,x,2\na,x,3")) == [["b", "x", 2], ["a", "x", 3]]
    assert rows(load("user,item,rating,time\na,x,1,9\nb,x,2,5\na,x,3,8")) == [
        ["a", "x", 1, 9],
        ["b", "x", 2, 5],
    ]


@pytest.mark.parametrize(
    "written",
    [
        "1706659200",
        "1706659200000",
        "1.7066592e18",
        "2024-01-31",
        "2024-01-31T01:00:00+01:00",
        "20240131",
        "20240131000000",
        "31.01.2024",
        "31.01.24",
        "1/31/2024 12:00 AM",
        "1/31/2024",
        "31 January 2024",
        '"Jan 31, 2024"',
    ],
)
def test_times(written):
    assert load(f"a,x,1,{written}\nb,x,2,{written}").ratings["timestamp"].tolist() == [1706659200] * 2


def test_the_later_date_wins_however_it_is_written():
    unclear = "user,item,rating,date\na,x,1,01/02/2024\na,x,5,02/01/2024\nb,x,3,02/01/2024"
    with pytest.raises(IgplError, match="the day or the month"):
        load(unclear)
    assert [rows(load(unclear, dates=f"{part}-first"))[0][2] for part in ("day", "month")] == [1, 5]
    apart = "user,item,rating,when,time\na,x,1,20240131,1:30 PM\na,x,5,20240131,09:00\nb,x,3,20240131,"
    assert rows(load(apart)) == [["a", "x", 1, 1706659200 + 13.5 * 3600], ["b", "x", 3, 1706659200]]


def test_a_late_row_shows_which_number_is_the_day(either_parser):
    text = "".join(f"u{n},x,01/02/2024\n" for n in range(60)) + "v,x,31/01/2024"
    assert load(text).arrays.timestamps.tolist() == [1706659200 + 86400] * 60 + [1706659200]


def test_typed_times_and_unclear_dates():
    assert set(load_dataset(FRAME.assign(date=45322)).ratings["timestamp"]) == {1706659200}
    frame = FRAME.assign(date=pd.Timestamp("2024-01-31", tz="UTC"))
    assert set(load(frame.to_parquet()).ratings["timestamp"]) == {1706659200}
    unclear = load_dataset(FRAME.assign(date="01/02/2024"))
    assert "timestamp" not in unclear.ratings
    assert "Write dates as" in unclear.report.notes[1]


def of_ratings(values):
    return pd.DataFrame({"user": range(len(values)), "item": "x", "rating": values})


@pytest.mark.parametrize(
    ("values", "marker"),
    [
        ([-1, 7, 9], -1),
        ([0, 0, 0, 0, 1, 8, 10], 0),
        ([-9.5, 3.25, 99, 99], 99),
        ([1, 2, 3, 45], 45),
        ([-1, 0, 1], None),
        ([-1, 1], None),
        ([0, 1, 1, 0], None),
        ([0, 1, 2, 3, 4, 5], None),
        ([-2, -1, 0, 1, 2], None),
        ([10, 55, 80, 99], None),
    ],
)
def test_a_marker_is_never_learned_silently(values, marker):
    table = of_ratings(values)
    assert preview_table(table).suspected_unrated == marker
    if marker is not None:
        with pytest.raises(IgplError, match=f"The rating {marker} .*option: unrated"):
            load_dataset(table)
        assert marker not in load_dataset(table, unrated=marker).arrays.values
    assert load_dataset(table, scale=None if marker is None else "-10..100").arrays.values.tolist() == values


@pytest.mark.parametrize(
    ("values", "scale"),
    [([1, 5], Scale(1, 5, 1)), ([0.5, 2, 5], Scale(0.5, 5, 0.5)), ([-9.281, 3], Scale(-9.281, 3, None))],
)
def test_scales(values, scale):
    assert load_dataset(of_ratings(values)).scale == scale


def test_a_comma_that_could_mean_thousands():
    text = "user;item;plays\na;x;1,250\nb;x;700"
    with pytest.raises(IgplError, match=r"1,250 could have decimals or thousands"):
        load(text)
    assert load(text, decimal=".").arrays.weights.tolist() == [1250, 700]
    assert load(text, decimal=",").arrays.weights.tolist() == [1.25, 700]
    assert load(text + "\nc;x;0,125").arrays.weights.tolist() == [1.25, 700, 0.125]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "empty"),
        ("user,item,rating\n", {}, "holds no ratings"),
        ("title,rating\nAlien,5\nHeat,4\n", {}, "no user column"),
        ("1,2,3,4,5,1,2,3,4,5\n" * 3, {}, "If it is a matrix"),
        ("user,item,value\n1,2,3\n1,3,4", {}, "value holds numbers"),
        ('<?xml version="1.0"?>\n<a>1,2,3</a>', {}, "XML"),
        ("<ratings>\n<r>1,2,3</r></ratings>", {}, "XML"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5", {}, "matrix"),
        ('{"user": 1, "item": 2}\n{"user": 1, "it', {}, "broken on line 2"),
        ('["a", "b"]', {}, "not a list of records"),
        ('```json\n{"user": 1, "item": 2}\n```', {}, "JSON with other text"),
        ("- user: a\n  item: x\n- user: b\n  item: y", {}, "does not look like a table"),
        ("1 7 8 9 12\n2 7 9\n1 8\n4 7 8 9 11", {"columns": "user,item"}, "does not look like a table"),
        ("user,isbn,rating\n1,9.78014E+12,4\n2,9.78045E+12,3", {}, "rounded long ids"),
        ("5,3,0,1\n4,0,0,1\n1,1,0,5", {}, "If it is a matrix"),
        ("user,item,liked\na,x,yes\na,y,no", {}, "liked holds"),
        ("K3,0002,4,5", {}, "decimal commas"),
        (CLEAN.encode() + b"\0" * 512 + b",1,2", {}, "not text"),
        (CLEAN, {"encoding": "ascii"}, "not text in ascii"),
        (CLEAN, {"encoding": "rot13"}, "no encoding"),
        ("user,item,rating,rating\n1,2,3,4\n", {}, "could each be the rating"),
        ("user,item,rating\n1,2,5\n1,3,5\n", {}, "Every rating is 5"),
        ("user,item,rating\n1,2,3,5\n1,3,4\n", {}, "decimal commas"),
        ("1,2,3,5\n1,3,4\n1,4,2,5\n", {}, "decimal commas"),
        ("user,item,rating\n1,2,good\n1,3,bad\n", {}, "not numbers, such as 'good'"),
        ('user,item,rating,note\n1,2,3,"oh\n1,3,4,\n', {}, "never closes"),
        ('user,item,rating\n1,"a,3\n1,b",4\n2,c,5\n', {}, "stray quote"),
        (CLEAN, {"rating": "stars"}, "no column 'stars'"),
        (CLEAN, {"user": 1, "item": "user"}, "two roles"),
        (CLEAN, {"columns": "user,thing,rating"}, "Cannot use 'thing'"),
        (CLEAN, {"scale": "5..1"}, "lowest and then its highest"),
        (CLEAN, {"seperator": ";"}, "no table option"),
        (CLEAN, {"item_names": b"id,name\nq,Quince"}, "none of the table's items"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), {}, "a.csv, b.csv"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_the_message_names_the_cause(text, settings, message):
    with pytest.raises(IgplError, match=message):
        load(text, **settings)


@pytest.mark.parametrize("separator", ",\t;")
def test_spaces_and_comments_do_not_split_two_columns(separator):
    text = "# Exported on 3 May\n# From the shop\nuser,item\nAnn Lee,Toy Story 2\nBo Li,Top Hat 3"
    assert rows(load(text.replace(",", separator))) == [["Ann Lee", "Toy Story 2"], ["Bo Li", "Top Hat 3"]]


def test_another_encoding():
    assert rows(load(CLEAN.replace("Zoë", "Зоя").encode("cp1251"), encoding="cp1251"))[0][0] == "Зоя"


def test_ids_that_read_like_a_header_are_data():
    assert len(load("a,x,1\nmember,book,2\nb,x,3").ratings) == 3


def test_roles_by_name_or_position():
    text = "Sales, 2024\nwer,Preis,was,Note\na,9,x,1\nb,8,y,2\n"
    by_name, by_order = (
        load(text, user="WER", item=3, rating="note"),
        load(text, columns="user,-,item,rating"),
    )
    assert rows(by_name) == rows(by_order) == [["a", "x", 1], ["b", "y", 2]]
    assert by_name.report.notes == (
        "Skipped 1 row(s) above the table.",
        "Columns: wer is the user, was is the item, Note is the rating.",
        "No item has a name, so lists show ids.",
    )


def test_preview_shows_an_assumed_order_and_follows_corrections():
    preview = preview_table(SAMPLES / "item-first.csv")
    assert preview.order_assumed
    assert preview.rows[preview.roles["user"]][0] == "B000000001"
    assert "Assumed that column 1 is the user" in load_dataset(SAMPLES / "item-first.csv").report.notes[0]
    corrected = preview_table(SAMPLES / "item-first.csv", TableOptions(user="column 2", item="column 1"))
    assert (corrected.roles["user"], corrected.scale, corrected.problem) == ("column 2", Scale(3, 5, 1), None)


def test_preview_works_where_loading_would_ask():
    preview = preview_table(SAMPLES / "unrated-marker.csv")
    assert (preview.suspected_unrated, preview.scale, len(preview.rows)) == (-1, Scale(6, 10, 1), 10)
    assert "-1" in preview.problem
    assert len(preview_table(b"user,item,rating,rating\n1,2,3,4").rows) == 1


def test_item_names():
    names = "ID;Name;Year;Genre\n007;<b>Bond</b>, The;1962;Spy, Action\n7;;;\nunrated;Other;;\n"
    dataset = load(CLEAN, item_names=names.encode())
    assert dataset.items.astype(object).fillna(0).to_numpy().tolist() == [
        ["7", "7", 0, ""],
        ["007", "<b>Bond</b>, The", 1962, "Spy|Action"],
        ["x y", "x y", 0, ""],
        ["unrated", "Other", 0, ""],
    ]
    assert not dataset.is_films
    assert load(CLEAN, item_names=b"name,id\nWhy,x y").items["title"][2] == "Why"


def test_titles_in_the_table_name_its_items_unless_they_are_headlines():
    assert load_dataset(FRAME.assign(title=["A a", "B", "A\xa0a", "C"])).items["title"].tolist() == [
        "B",
        "A a",
        "C",
    ]
    reviews = of_ratings([1, 2, 5]).assign(title=["Bad", "Poor", "Great"])
    assert load_dataset(reviews).items["title"].tolist() == ["x"]


def test_a_tables_ids_are_its_own():
    first, second = load("1,1,5\n1,2,3"), load("1,1,2\n1,2,3")
    assert first.items["title"].tolist() == ["1", "2"]
    assert len({first.catalogue, second.catalogue, "movielens"}) == 3


def test_movielens_zip_and_folder(tmp_path):
    files = {
        "ratings.dat": b"1::2::5::978300760\n1::10::3::978302109\n",
        "movies.dat": "2::Misérables, Les (1995)::Drama|War\n3::M (1931)::Crime\n10::Up (2009)::\n".encode(
            "latin-1"
        ),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for dataset in load_dataset(tmp_path), load(zipped({f"ml/{name}": data for name, data in files.items()})):
        assert dataset.is_films
        assert dataset.items.iloc[0].tolist() == ["2", "Les Misérables", 1995, "Drama|War"]
        assert dataset.ratings["item"].tolist() == ["2", "10"]
    assert load_dataset(tmp_path / "ratings.dat").items["title"].tolist() == ["2", "10"]


def test_a_folder_inside_one_of_its_name_as_windows_unzips_it(tmp_path, monkeypatch):
    monkeypatch.setattr("igpl_engine.reading.tables.cache.FEWEST_RATINGS", 1)
    (inner := tmp_path / "shop" / "shop").mkdir(parents=True)
    for rows in "ann,x\n", "ann,x\nbob,y\n":  # the second is not taken from the cache
        (inner / "orders.csv").write_text(f"user,item\n{rows}")
        assert len(load_dataset(inner.parent).arrays) == rows.count("\n")


def test_pairs_keep_their_rows_and_other_columns():
    pairs = read_pairs(b"My pairs\nNote;Movie ID;User ID\nb;007;1\n;;2\n\nb;007;1\n")
    assert pairs.to_dict("list") == {
        "Note": ["b", "", "b"],
        "item": ["007", "", "007"],
        "user": ["1", "2", "1"],
    }
    assert read_pairs(b"ann,alien\nbob,heat").to_dict("list") == {
        "user": ["ann", "bob"],
        "item": ["alien", "heat"],
    }
    assert read_pairs(b"user,item\n").empty
    frame = pd.DataFrame({"user": [1, 2], "item": [3.0, 4.0], "weight": [0.5, 1]}, index=[9, 4])
    assert_frame_equal(read_pairs(frame), frame.assign(user=["1", "2"], item=["3", "4"]))
    with pytest.raises(IgplError, match="no item column"):
        read_pairs(b"user,rating\n1,5")
