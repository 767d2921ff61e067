import contextlib
import gzip
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from igpl_engine import IgplError, Profile, read_profile
from igpl_engine.core.dataset import Scale
from igpl_engine.data.export import to_csv
from igpl_engine.data.profile_export import profile_frame
from igpl_engine.profiles.importing import MAX_BYTES, MAX_ROWS

SAMPLES = Path(__file__).with_name("samples")
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
LETTERBOXD = "Date,Name,Year,Letterboxd URI"
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def table(bundled, ids, titles=None, rated=True, **changes):
    ids = pd.Series(ids, dtype="str")
    years = pd.array([None] * len(ids), "Int64")
    items = pd.DataFrame({"item": ids, "title": titles or ids, "year": years, "genres": ""})
    arrays = bundled.arrays.take(bundled.arrays.items < len(ids))
    arrays = arrays if rated else replace(arrays, values=arrays.values * float("nan"))
    return replace(bundled, items=items, arrays=arrays, **{"catalogue": "table"} | changes)


@pytest.mark.parametrize("catalogue", ["with IMDb ids", "bundled"])
@pytest.mark.parametrize("sample", EXPECTED)
def test_samples(sample, catalogue, bundled, named):
    dataset = bundled if catalogue == "bundled" else named("ml-latest-small")
    expected, profile = EXPECTED[sample], read_profile(SAMPLES / sample, dataset)
    renumbered = {"170705": "7502"} if catalogue == "bundled" else {}
    ratings = {renumbered.get(item, item): rating for item, rating in expected["ratings"].items()}
    assert profile.ratings == {item: rating for item, rating in ratings.items() if item in dataset.item_ids}
    assert profile.seen == set(expected.get("seen_unrated", []))
    assert profile.watchlist == set(expected.get("watchlist", []))
    if catalogue != "bundled":
        assert profile.report["title"][profile.report["item"].isna()].tolist() == expected.get(
            "not_matched", []
        )


@pytest.mark.parametrize(
    ("sample", "summary"),
    [
        ("tmdb.csv", "TMDB, rated 1 to 10: 1 matched, 1 TV."),
        ("imdb-current-italian.csv", "IMDb, rated 1 to 10: 2 matched, 1 TV."),
        ("movielens-ratings.csv", "movielens.org, rated 0.5 to 5: 2 matched, 1 too new."),
        ("criticker.csv", "Criticker, rated 0 to 100: 3 matched, 1 too new."),
        ("criticker-out-of-ten.csv", "Criticker, rated 0 to 10: 3 matched."),
        (
            "letterboxd-diary-semicolons.csv",
            "Letterboxd, rated 0.5 to 5: 2 matched, 1 seen but unrated, 1 not found.",
        ),
    ],
)
def test_the_summary_names_source_scale_and_every_row(bundled, sample, summary):
    assert read_profile(SAMPLES / sample, bundled).summary() == summary


@pytest.mark.parametrize(
    "text",
    [
        "item,rating\n1,4.5\n8644,2",
        "1,4.5\n8644,2",
        "1 4.5\n8644 2",
        "item;rating\n1;4,5\n8.644;2\nTotal;6,5",
        "1.0,4.5\n8644.0,2",
        "userId,movieId,rating,timestamp\n7,1,4.5,964982703\n7,8644,2,964982704",
        "item,rating\nToy Story,4.5\nI Robot,2",
        "movie,rating\n1,4.5\n8644,2",
        "title,rating\nToy Story,4.5\nI, Robot,2",
        "Toy Story,4.5\nI, Robot,2",
        "Toy Story,1995,4.5\nI Robot,2004,2",
        "Toy Story\t4.5\t1995\tlovely\nI, Robot\t2\t2004\t",
        "Films\nToy Story;4,5\nI, Robot;2",
        "Rating,Title\n4.5,Toy Story\n2,I, Robot",
        "title,rating\nToy Story,4.5,lovely\nI Robot,2",
        "id,title,rating\n2,Toy Story,4.5\n3,I Robot,2",
        "item,title,rating\n1,Toy Story,4.5\n50,I Robot,2",
        "Titel;Bewertung\nToy Story;4,5\nI, Robot;2",
        "What;Verdict\nToy Story;4,5\nI, Robot;2",
        "title,verdict\nToy Story,4.5\nI Robot,2",
        "title,rating (1-10)\nToy Story,9\nI Robot,4",
        "title,rating\nToy Story,9/10\nI Robot,40%",
        "title,rating\nToy Story,★★★★½\nI Robot,2 stars",
        "Toy Story - 4.5\nI, Robot - 2",
        "My films\n1. Toy Story (1995): 4,5\n2. I, Robot: 2",
        "Toy Story 4.5\nI Robot 2",
        "title,rating\nToy Story,1\nI Robot,2\ntitle,rating\nToy Story,4.5",
    ],
)
def test_lists_as_people_type_them(bundled, text):
    assert read_profile(text.encode(), bundled).ratings == {"1": 4.5, "8644": 2}


def test_a_first_film_with_no_rating_is_not_taken_for_a_heading(bundled):
    profile = read_profile(b"My films\nAlien,\nToy Story,4\n---", bundled)
    assert (profile.ratings, profile.seen, len(profile.report)) == ({"1": 4}, {"1214"}, 2)


def test_titles_that_look_like_ids_or_ratings(bundled):
    assert read_profile(b"300,4\n2012,2\nToy Story,5", bundled).ratings == {"51662": 4, "72378": 2, "1": 5}
    assert read_profile(b"Apollo 13,5\nToy Story 2,5", bundled).ratings == {"150": 5, "3114": 5}
    only_titles = read_profile(b"Toy Story 2\nToy Story 3\nApollo 13", bundled, unrated_as="seen")
    assert (only_titles.ratings, only_titles.seen) == ({}, {"3114", "78499", "150"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "title,rating\nHeat,4\nAlien,8",
            r"Row 2 \('Alien'\): the rating 8 is off the scale of 0.5 to 5.*1-10",
        ),
        ("1,0", "the rating 0 is off the scale"),
        ("title,rating\nHeat,11/10", "off the scale of 1 to 10"),
        ("title,rating\nHeat,good\nAlien,great\nFargo,4", r"Row 1 \('Heat'\): 'good' is not a rating"),
        ("title,rating\nHeat,inf", "not a rating"),
        ("title,rating\nHeat,4\nToy Story,4,5\nAlien,3,5", "Write decimals with a point"),
        ("title,plot,acting\nHeat,4,5", "name it"),
        ("title,rating,rating\nHeat,4,5", "could each be the rating"),
        ("user,item,rating\na,1,4\nb,1,5", "several users"),
        ("1,1,4\n2,1,5", "which column"),
        ("Date Joined,Username,Email Address\n2020-01-01,a,a@example.com", "No column is named title"),
        ("Letterboxd list export v7\nDate,Name,Tags,URL\n2020-01-01,Best,,x", "holds no films"),
        ("title,rating\n", "no rows"),
        ("\n\n", "empty"),
    ],
)
def test_what_cannot_be_read_says_why(bundled, text, message):
    with pytest.raises(IgplError, match=message):
        read_profile(text.encode(), bundled)


@pytest.mark.parametrize("scale", ["1-10", "1 to 10", (1, 10), Scale(1, 10)])
def test_a_stated_scale(bundled, scale):
    profile = read_profile(b"1,4\n2,10", bundled, scale=scale)
    assert (profile.ratings, profile.scale) == ({"1": 2, "2": 5}, Scale(1, 10))


@pytest.mark.parametrize("scale", ["ten", (5, 1), (1, float("nan")), 10])
def test_what_is_not_a_scale(bundled, scale):
    with pytest.raises(IgplError, match="scale"):
        read_profile(b"1,4", bundled, scale=scale)


def test_a_scale_stated_by_its_top_starts_at_zero(bundled):
    assert read_profile(b"item,score out of 100\n1,0\n2,80", bundled).ratings == {"1": 0.5, "2": 4}


def test_paths_and_uploads(bundled, tmp_path):
    upload = io.BytesIO(f"{LETTERBOXD}\n2024-01-01,Alien,1979,x".encode())
    assert read_profile(upload, bundled, unrated_as="seen").seen == {"1214"}
    upload.name = "Watchlist (1).csv"
    profile = read_profile(upload, bundled)
    assert (profile.seen, profile.watchlist) == (set(), {"1214"})
    for path, message in [(tmp_path, "not an export from"), (tmp_path / "none.csv", "Cannot open")]:
        with pytest.raises(IgplError, match=message):
            read_profile(path, bundled)


def test_any_source_that_a_table_has(bundled, tmp_path):
    frame = pd.DataFrame({"Film": ["Toy Story", "I, Robot"], "Note": [4.5, 2]})
    text = frame.to_csv(index=False).encode()
    (tmp_path / "mine.csv").write_bytes(text)
    nested = json.dumps([{"movie": {"title": title}, "rating": rating} for title, rating in frame.values])
    for source in frame, gzip.compress(text), frame.to_parquet(), nested.encode(), tmp_path, [text]:
        assert read_profile(source, bundled).ratings == {"1": 4.5, "8644": 2}
    assert read_profile(frame.to_csv().encode("utf-16-be"), bundled, encoding="utf-16-be").ratings["1"] == 4.5


def test_an_export_zipped_again_in_a_folder(bundled):
    ratings = f"{LETTERBOXD},Rating\n2024-01-01,Alien,1979,x,"
    files = {
        "me/ratings.csv": ratings + "4",
        "me/orphaned/ratings.csv": ratings + "1",
        "me/profile.csv": b"\xff",
    }
    assert read_profile(zipped(files), bundled).ratings == {"1214": 4}
    with pytest.raises(IgplError, match="not an export from"):
        read_profile(zipped({"profile.csv": "title,rating\nAlien,4"}), bundled)


@pytest.mark.parametrize("days", [("2024-02-13", "2020-05-02"), ("13/02/2024", "02/05/2020")])
def test_the_last_viewing_counts_though_logged_first(bundled, days):
    diary = f"{LETTERBOXD},Rating,Watched Date\n,Alien,1979,x,5,{days[0]}\n,Alien,1979,x,2,{days[1]}"
    assert read_profile(diary.encode(), bundled).ratings == {"1214": 5}


def test_limits(bundled):
    for data, message in [
        (zipped({"ratings.csv": b"0" * (MAX_BYTES + 1)}), "once unpacked"),
        (b"0" * (MAX_BYTES + 1), "larger than"),
        (b"1,4\n" * MAX_ROWS * 10, "at most"),
        ((b"a," * 150 + b"\n") * 40_000, "too many cells"),
        (b"Heat" + b",4" * 300, "over 200 columns"),
    ]:
        with pytest.raises(IgplError, match=message):
            read_profile(data, bundled)


@pytest.mark.parametrize(
    ("scale", "values"),
    [(Scale(-9.95, 9.938), [-9.95, 0.1 + 0.2, -1, 0, 1e-7, 9.938]), (Scale(1, 100, 1), [1, 2, 3, 4, 5, 2])],
)
def test_an_export_loads_back_unchanged(bundled, scale, values):
    ids = ["007", "7", "NA", "=1+1", 'a,"b";c', "'-1.0"]
    for titles in (None, ["-30-", "title", "<b>x</b>", "Same (1999)", "Same (1999)", "two\nlines"]):
        dataset = table(bundled, ids, titles, scale=scale)
        mine = Profile(dict(zip(ids, values, strict=True)))
        assert read_profile(to_csv(profile_frame(mine, dataset)).encode(), dataset).ratings == mine.ratings
    assert read_profile(to_csv(profile_frame(Profile(), dataset)).encode(), dataset).ratings == {}


def test_a_full_export_keeps_lists_and_unmatched_rows(bundled):
    mine = replace(read_profile(SAMPLES / "letterboxd-export.zip", bundled), dismissed={"2"})
    back = read_profile(to_csv(profile_frame(mine, bundled, everything=True)).encode(), bundled)
    for field in ("ratings", "seen", "watchlist", "dismissed"):
        assert getattr(back, field) == getattr(mine, field)
    assert ("Dune", 4.5) in [(row.entry.label, row.rating) for row in back.unmatched]


def test_ids_never_cross_catalogues(bundled):
    other = table(
        bundled, ["1", "2571", "597"], ["Alien (1979)", "Toy Story (1995)", "597"], scale=Scale(1, 10, 1)
    )
    export = to_csv(profile_frame(Profile({"1": 4.5, "597": 1}), bundled)).encode()
    assert read_profile(export, other).ratings == {"2571": 9}
    assert read_profile(SAMPLES / "movielens-ratings.csv", other).ratings == {}
    unnamed = table(bundled, ["300", "B01"])
    export = to_csv(profile_frame(Profile({"300": 4, "B01": 2}), unnamed)).encode()
    assert read_profile(export, bundled).ratings == {}
    assert read_profile(export, replace(unnamed, catalogue="another")).ratings == {}


def reads_or_refuses(data, dataset):
    with contextlib.suppress(IgplError):
        profile = read_profile(data, dataset)
        assert all(
            0.5 <= rating <= 5 and item in dataset.item_ids for item, rating in profile.ratings.items()
        )
        assert profile.summary()


@seeded
@given(st.binary(max_size=200))
def test_any_bytes_give_a_profile_or_a_message(bundled, data):
    reads_or_refuses(data, bundled)


@seeded
@given(st.sampled_from(sorted(EXPECTED)), st.integers(0, 5000), st.integers(0, 40), st.binary(max_size=4))
def test_any_damaged_sample_gives_a_profile_or_a_message(bundled, sample, place, cut, patch):
    data = (SAMPLES / sample).read_bytes()
    place %= len(data)
    reads_or_refuses(data[:place] + patch + data[place + cut :], bundled)


WORDS = (
    "title|item|rating|year|const|movie|scale|list|watched date|note|"
    "|1|5|-1|1e9|1995|²|★|0/0|5-5|Heat|(|: |tt0"
)


@seeded
@given(st.lists(st.lists(st.sampled_from(WORDS.split("|")), max_size=4), max_size=5))
def test_any_rows_give_a_profile_or_a_message(bundled, rows):
    reads_or_refuses("\n".join(map(",".join, rows)).encode(), bundled)
